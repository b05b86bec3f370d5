"""Heads for scikit-learn classifiers that have no form as plain arrays. Neither holds a pickle."""

import io
import zipfile
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from .arrays import require, require_arrays

Values = NDArray[np.float64]
Features = NDArray[np.float32]

# skops trusts scikit-learn's estimators, but not these parts of them, which hold only numbers.
_TRUSTED_MODULES = (
    "sklearn.calibration",
    "sklearn.gaussian_process._gpc",
    "sklearn.gaussian_process.kernels",
    "sklearn.neural_network._stochastic_optimizers",
    "sklearn.utils._bunch",
)
# How kernel machines, Gaussian processes and nearest neighbours keep their training rows, in ONNX and in scikit-learn.
_OPERATORS_OVER_ROWS = {"SVMClassifier", "Scan", "CDist"}
_ATTRIBUTES_OF_ROWS = ("support_vectors_", "_fit_X", "X_fit_", "X_train_", "X_", "component_indices_")
# Keeps the log-odds of a unanimous vote finite.
_SOFTENING = 1e-3


def log_odds(shares: Values) -> Values:
    return np.log(shares + _SOFTENING) - np.log(1 - shares + _SOFTENING)


def estimator_logits(estimator: Any, features: Features) -> Values:
    if hasattr(estimator, "predict_proba"):
        return log_odds(estimator.predict_proba(features)[:, 1].astype(np.float64))
    if hasattr(estimator, "decision_function"):
        return estimator.decision_function(features).astype(np.float64)
    return log_odds(estimator.predict(features).astype(np.float64))


def _require_trees(attributes: dict[str, Any]) -> None:
    """ONNX Runtime would follow a cycle for ever. A descent meets none if each node has only one way in."""
    trees, nodes, if_true, if_false = (
        np.array(attributes[f"nodes_{name}ids"].ints) for name in ("tree", "node", "truenode", "falsenode")
    )
    is_fork = np.array([mode != b"LEAF" for mode in attributes["nodes_modes"].strings])
    is_root = np.append(True, trees[1:] != trees[:-1])
    ways_in = ((nodes, is_root), (if_true, is_fork), (if_false, is_fork))
    entered = np.concatenate([(trees[rows] << 32) + targets[rows] for targets, rows in ways_in])
    require(np.diff(np.sort(entered)).all(), "a tree has a cycle")


@dataclass(frozen=True)
class Graph:
    """A classifier in ONNX. The last column of its second output is the probability, or else the margin."""

    requirements: ClassVar[tuple[str, ...]] = ("onnx", "onnxruntime")

    graph: NDArray[np.uint8]
    is_probability: NDArray[np.bool_]

    def logits(self, features: Features) -> Values:
        inputs = {self._session.get_inputs()[0].name: features}
        scores = self._session.run(None, inputs)[1].reshape(len(features), -1)[:, -1].astype(np.float64)
        return log_odds(scores) if self.is_probability else scores

    def check(self, width: int) -> None:  # noqa: ARG002
        require_arrays(self, np.uint8, graph=(len(self.graph),))
        require_arrays(self, np.bool_, is_probability=())
        for node in self._nodes():
            attributes = {each.name: each for each in node.attribute}
            weights = (each.floats for each in node.attribute if each.name != "nodes_values")  # Those are thresholds.
            require(all(np.isfinite(each).all() for each in weights), "a weight is not finite")
            if "nodes_treeids" in attributes:
                _require_trees(attributes)

    def holds_windows(self) -> bool:
        return any(node.op_type in _OPERATORS_OVER_ROWS for node in self._nodes())

    def _nodes(self) -> Any:
        import onnx

        return onnx.load_from_string(self.graph.tobytes()).graph.node

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        """For the trip between a worker and its parent, which a session cannot make."""
        return type(self), (self.graph, self.is_probability)

    @cached_property
    def _session(self) -> Any:
        from .network import open_session

        return open_session(self.graph.tobytes())


@dataclass(frozen=True)
class Estimator:
    """A classifier in skops' format, which scikit-learn itself runs."""

    requirements: ClassVar[tuple[str, ...]] = ("scikit-learn", "skops")

    archive: NDArray[np.uint8]

    def logits(self, features: Features) -> Values:
        return estimator_logits(self._estimator, features)

    def check(self, width: int) -> None:  # noqa: ARG002
        require_arrays(self, np.uint8, archive=(len(self.archive),))

    def holds_windows(self) -> bool:
        with zipfile.ZipFile(io.BytesIO(self.archive.tobytes())) as archive:
            schema = archive.read("schema.json").decode()
        return any(f'"{name}"' in schema for name in _ATTRIBUTES_OF_ROWS)

    @cached_property
    def _estimator(self) -> Any:
        import skops.io

        archive = self.archive.tobytes()
        types = skops.io.get_untrusted_types(data=archive)
        if untrusted := [name for name in types if name.rpartition(".")[0] not in _TRUSTED_MODULES]:
            raise UserError(
                f"The classifier holds {untrusted[0]}, which a model may not carry, since loading it could run code. "
                "Build it from scikit-learn's own parts, or register a converter for it with skl2onnx."
            )
        return skops.io.loads(archive, trusted=types)
