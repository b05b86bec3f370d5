"""Compiling kernels with Numba."""

import copy
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class _MachineCodeCache(FunctionCache):
    """Numba's own imports its whole compiler, and SciPy, before it reads a kernel. That is a third of a short command.

    Stored machine code needs only the allocator. Where none is stored, compiling imports the rest as usual.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        without_compiler = copy.copy(target_context)
        without_compiler.refresh = lambda: None
        return super().load_overload(sig, without_compiler)


def compiled[Kernel: Callable[..., Any]](**options: Any) -> Callable[[Kernel], Kernel]:
    """`numba.njit` without the interpreter's lock, cached on disk wherever Numba has a folder that it can write to."""

    def decorate(kernel: Kernel) -> Kernel:
        dispatcher: Any = numba.njit(nogil=True, **options)(kernel)
        # A container often has a read-only installation and no home. Each process then compiles for itself.
        with suppress(RuntimeError):
            dispatcher._cache = _MachineCodeCache(kernel)
        return cast(Kernel, dispatcher)

    return decorate
