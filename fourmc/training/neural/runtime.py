"""Keras, imported quietly and held to this process's share of the cores."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

from fourmc.cores import available_cores

_STDERR = 2


@contextmanager
def _native_chatter_hidden() -> Iterator[None]:
    """TensorFlow's C++ code reports on the processor and on missing GPUs before any log level takes effect."""
    kept = os.dup(_STDERR)
    try:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), _STDERR)
        yield
    finally:
        os.dup2(kept, _STDERR)
        os.close(kept)


os.environ.setdefault("TF_NUM_INTRAOP_THREADS", str(available_cores()))
os.environ.setdefault("TF_NUM_INTEROP_THREADS", str(min(2, available_cores())))
with _native_chatter_hidden():
    import keras
    import tensorflow as tf
    from keras import layers, ops

    ops.zeros(1)
for _library in ("tensorflow", "tf2onnx", "absl"):
    logging.getLogger(_library).setLevel(logging.ERROR)

__all__ = ["keras", "layers", "ops", "tf"]
