"""Fitted classical classifiers as plain arrays, which need no pickle and outlive scikit-learn's versions."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from .compiling import compiled
from .estimators import Estimator, Graph, log_odds

Values = NDArray[np.float64]
Features = NDArray[np.float32]

_DISTANCES_AT_ONCE = 1 << 22
# These rows descend a tree together: they stay in the cache, and none waits on a branch of another.
_ROWS_AT_ONCE = 32


class Head(Protocol):
    def logits(self, features: Features) -> Values: ...


@dataclass(frozen=True)
class Linear:
    weights: Values
    bias: Values

    def logits(self, features: Features) -> Values:
        return features @ self.weights + self.bias


@dataclass(frozen=True)
class Radial:
    """A weighted sum of Gaussians around support vectors or landmarks."""

    centres: Features
    gamma: Values
    weights: Values
    bias: Values

    def logits(self, features: Features) -> Values:
        parts = [np.exp(-self.gamma * block) @ self.weights for block in _squared_distances(features, self.centres)]
        return np.concatenate(parts) + self.bias


@dataclass(frozen=True)
class Neighbours:
    points: Features
    labels: NDArray[np.bool_]
    count: NDArray[np.int64]

    def logits(self, features: Features) -> Values:
        shares = []
        for distances in _squared_distances(features, self.points):
            # Sequence encodings tie often. All that tie with the last neighbour vote, so their order never counts.
            radius = np.partition(distances, self.count - 1, axis=1)[:, self.count - 1, None]
            near = distances <= radius + 1e-7
            shares.append(near[:, self.labels].sum(axis=1) / near.sum(axis=1))
        return log_odds(np.concatenate(shares))


@dataclass(frozen=True)
class Trees:
    """The nodes of all trees, end to end. A leaf has no left child, and the leaves' values add up."""

    roots: NDArray[np.int32]
    left: NDArray[np.int32]
    right: NDArray[np.int32]
    column: NDArray[np.int32]
    threshold: Values
    value: Values
    sums_to_probability: NDArray[np.bool_]  # Or else to log-odds.

    def logits(self, features: Features) -> Values:
        totals = _sum_of_leaves(features, self.roots, self.left, self.right, self.column, self.threshold, self.value)
        return log_odds(totals) if self.sums_to_probability else totals


HEADS: dict[str, type] = {
    "linear": Linear,
    "radial": Radial,
    "neighbours": Neighbours,
    "trees": Trees,
    "graph": Graph,
    "estimator": Estimator,
}


def _squared_distances(features: Features, points: Features) -> Iterator[Values]:
    """Blocks of rows of the distance matrix."""
    theirs = points.astype(np.float64)
    their_squares = (theirs**2).sum(axis=1)
    for block in np.array_split(features, 1 + len(features) * len(points) // _DISTANCES_AT_ONCE):
        ours = block.astype(np.float64)
        yield (ours**2).sum(axis=1)[:, None] + their_squares - 2 * ours @ theirs.T


@compiled(boundscheck=True)
def _sum_of_leaves(
    features: Features,
    roots: NDArray[np.int32],
    left: NDArray[np.int32],
    right: NDArray[np.int32],
    column: NDArray[np.int32],
    threshold: Values,
    value: Values,
) -> Values:
    totals, nodes = np.zeros(len(features)), np.empty(_ROWS_AT_ONCE, np.uint32)
    for start in range(0, len(features), _ROWS_AT_ONCE):
        block = features[start : start + _ROWS_AT_ONCE]
        for root in roots:
            nodes[:] = root
            descending = True
            while descending:
                descending = False
                for row in range(len(block)):
                    node = nodes[row]
                    low, high = left[node], right[node]
                    goes_right = block[row, np.uint32(max(column[node], 0))] > threshold[node]
                    nodes[row] = max(np.int64(node), low + goes_right * (high - low))  # A leaf stays where it is.
                    descending |= low >= 0
            for row in range(len(block)):
                totals[start + row] += value[nodes[row]]
    return totals
