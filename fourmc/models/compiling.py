"""Compiling kernels with Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


def compiled(**options: Any) -> Callable[[Kernel], Kernel]:
    """`numba.njit` without the interpreter's lock, cached on disk wherever Numba has a folder that it can write to."""

    def decorate(kernel: Kernel) -> Kernel:
        try:
            return cast(Kernel, numba.njit(cache=True, nogil=True, **options)(kernel))
        except RuntimeError:
            # A container often has a read-only installation and no home. Each process then compiles for itself.
            return cast(Kernel, numba.njit(nogil=True, **options)(kernel))

    return decorate
