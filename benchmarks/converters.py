"""Our classifiers as plain arrays, beside the same models converted by skl2onnx and run by ONNX Runtime. Both
score the encoded windows of lin2017/C.elegans on one core, in processor seconds."""

import os
import time
from collections.abc import Iterator
from unittest import mock

import numpy as np
from sklearn import ensemble, linear_model, neighbors, svm
from threadpoolctl import threadpool_limits

from benchmarks.page import Row
from fourmc.features.encodings import Features
from fourmc.models.heads import Head
from fourmc.tracking.library import Library
from fourmc.training.classical.classifiers import BEST_FOUR
from fourmc.training.classical.columns import fit_columns
from fourmc.training.classical.conversion import to_graph
from fourmc.training.registry import settings_class

_BATCH = 512


def _rate(head: Head, features: Features) -> float:
    head.logits(features[:_BATCH])
    start = time.process_time()
    for first in range(0, len(features), _BATCH):
        head.logits(features[first : first + _BATCH])
    return len(features) / (time.process_time() - start)


def measure() -> Iterator[Row]:
    examples = Library().load("lin2017/C.elegans").examples
    features, labels = fit_columns(examples, BEST_FOUR).of(examples.windows), examples.labels
    twins = {
        "gradient-boosting": ensemble.GradientBoostingClassifier(max_depth=4, max_features="sqrt", random_state=0),
        "random-forest": ensemble.RandomForestClassifier(min_samples_leaf=3, random_state=0),
        "logistic-regression": linear_model.LogisticRegression(alpha=1 / 0.3, max_iter=300),
        "svm": svm.SVC(gamma=1 / float(features.var(axis=0).sum())),
        "knn": neighbors.KNeighborsClassifier(25),
    }
    with threadpool_limits(1), mock.patch.dict(os.environ, OMP_NUM_THREADS="1"):
        for arch, twin in twins.items():
            ours = settings_class(arch)().head(features, labels, seed=0)
            theirs = to_graph(twin.fit(features, labels.astype(np.int64)), features)
            yield Row(arch, _rate(ours, features), "windows/s", ("skl2onnx", _rate(theirs, features)))
