"""Everything that touches Keras and TensorFlow, and the switches that they read once."""

import os

from fourmc.cores import available_cores

# Dividing one operation among threads changes its sums, and so the fit. Running two side by side does not.
os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")
os.environ.setdefault("TF_NUM_INTEROP_THREADS", str(min(2, available_cores())))
# Otherwise the first process takes a GPU's whole memory.
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
# This overrides a user's keras.json, since the training loop and the export need TensorFlow.
os.environ["KERAS_BACKEND"] = "tensorflow"
