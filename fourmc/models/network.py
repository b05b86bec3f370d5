"""A trained network, run by ONNX Runtime."""

import io
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
import onnxruntime

from ..cores import available_cores
from ..sequence import Windows, one_hot
from .arrays import read_arrays
from .scorer import Logits

# Small batches keep a layer's activations in the cache, and bound memory whatever the input's size.
_BATCH = 256


def open_session(graph: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # An error is raised, and need not be printed as well.
    options.intra_op_num_threads = available_cores()
    # Idle threads would otherwise spin, and starve the next member of an ensemble.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class NetworkScorer:
    """The graph takes one-hot bases and does any further encoding itself, so the two cannot come apart."""

    kind: ClassVar[str] = "onnx"
    requirements: tuple[str, ...] = ("onnxruntime",)

    def __init__(self, graph: bytes, weights: bytes) -> None:
        self.graph = graph
        self.weights = weights  # The Keras model's arrays as an .npz file, for explanations that need gradients.
        self._session = open_session(graph)
        self._input = self._session.get_inputs()[0].name

    def __reduce__(self) -> tuple[type[Self], tuple[bytes, bytes]]:
        """For the trip between a worker and its parent, which a session cannot make."""
        return type(self), (self.graph, self.weights)

    def logits(self, windows: Windows) -> Logits:
        logits = np.empty(len(windows), np.float32)
        for start in range(0, len(windows), _BATCH):
            batch = one_hot(windows[start : start + _BATCH])
            logits[start : start + _BATCH] = self._session.run(None, {self._input: batch})[0].ravel()
        return logits

    def holds_windows(self) -> bool:
        return False

    def save(self, folder: Path) -> None:
        (folder / "network.onnx").write_bytes(self.graph)
        (folder / "weights.npz").write_bytes(self.weights)

    @classmethod
    def load(cls, folder: Path) -> Self:
        weights = (folder / "weights.npz").read_bytes()
        read_arrays(io.BytesIO(weights))
        return cls((folder / "network.onnx").read_bytes(), weights)
