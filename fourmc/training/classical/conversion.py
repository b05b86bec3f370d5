"""Fitting any scikit-learn classifier, and keeping it without a pickle."""

import warnings
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC, NuSVC

from fourmc.data.dataset import Labels
from fourmc.errors import UserError
from fourmc.features.encodings import Features
from fourmc.models.estimators import Estimator, Graph, estimator_logits
from fourmc.models.heads import Head

_CHECKED_ROWS = 200
_TOLERANCE = 0.01  # In log-odds. A graph computes in single precision.


def fit_estimator(estimator: Any, features: Features, labels: Labels, seed: int) -> Head:
    """As an ONNX graph where that gives the classifier's own scores, and else as the classifier itself."""
    if not is_classifier(estimator):
        raise UserError(f"`build` gave a {type(estimator).__name__}, which is no classifier. Return one that is.")
    unseeded = [name for name, value in estimator.get_params().items() if _is_unset_seed(name, value)]
    # A vote converts to ONNX only without this, which changes no score.
    flattening = [name for name in estimator.get_params() if name.endswith("flatten_transform")]
    estimator.set_params(**dict.fromkeys(unseeded, seed), **dict.fromkeys(flattening, False))
    try:
        estimator.fit(features, labels.astype(np.int64))
    except ValueError as error:
        if "negative" not in str(error).lower():
            raise
        raise UserError(
            "fourmc centres each column on zero, and this classifier takes no negative values. Build it as "
            "make_pipeline(MinMaxScaler(clip=True), ...)."
        ) from error
    # Each column is shuffled apart. On its own training rows, a classifier that memorises them would prove nothing.
    sample = np.random.default_rng(0).permuted(features[:: 1 + len(features) // _CHECKED_ROWS], axis=0)
    # The converter and ONNX Runtime refuse with errors of many types.
    with suppress(Exception):
        graph = to_graph(estimator, features)
        if np.allclose(graph.logits(sample), estimator_logits(estimator, sample), rtol=0, atol=_TOLERANCE):
            return graph
    import skops.io

    kept = Estimator(np.frombuffer(skops.io.dumps(estimator), np.uint8))
    kept.logits(features[:1])  # It may be refused, which is better found out now than by whoever loads it.
    return kept


def to_graph(estimator: Any, features: Features) -> Graph:
    from skl2onnx import to_onnx

    last = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    is_probability = hasattr(estimator, "predict_proba")
    # These converters would give a list of dictionaries, and the others refuse the option.
    options = {id(last): {"zipmap": False}} if is_probability or isinstance(last, SVC | NuSVC) else None
    with warnings.catch_warnings(action="ignore"):
        graph = to_onnx(estimator, features[:1], options=options).SerializeToString()
    return Graph(np.frombuffer(graph, np.uint8), np.array(is_probability))


def _is_unset_seed(name: str, value: object) -> bool:
    return name.rpartition("__")[2] == "random_state" and value is None
