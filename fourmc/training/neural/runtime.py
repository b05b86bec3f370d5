"""Keras, imported quietly."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from fourmc.errors import UserError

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


with _native_chatter_hidden():
    import keras
    import tensorflow as tf
    from keras import layers, ops

    ops.zeros(1)
if keras.backend.backend() != "tensorflow":
    raise UserError(f"Keras is already running on {keras.backend.backend()}. Set KERAS_BACKEND=tensorflow for fourmc.")
for _library in ("tensorflow", "tf2onnx", "absl"):
    logging.getLogger(_library).setLevel(logging.ERROR)


@contextmanager
def pinned_keras() -> Iterator[None]:
    """Layers read these defaults, which a user's keras.json can change, as they are made."""
    data_format, floatx = keras.config.image_data_format(), keras.config.floatx()
    keras.config.set_image_data_format("channels_last")
    keras.config.set_floatx("float32")
    try:
        yield
    finally:
        keras.config.set_image_data_format(data_format)
        keras.config.set_floatx(floatx)


@cache
def has_bfloat16() -> bool:
    """Whether training runs on a processor with instructions for it. On any other it is slower than float32."""
    from llvmlite.binding import get_host_cpu_features

    return bool(get_host_cpu_features().get("avx512bf16")) and not tf.config.list_logical_devices("GPU")


__all__ = ["has_bfloat16", "keras", "layers", "ops", "pinned_keras", "tf"]
