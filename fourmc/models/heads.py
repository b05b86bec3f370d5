"""Fitted classical classifiers as plain arrays, which need no pickle and outlive scikit-learn's versions."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from .arrays import require, require_arrays, require_indices
from .compiling import compiled
from .estimators import Estimator, Graph, log_odds

Values = NDArray[np.float64]
Features = NDArray[np.float32]

_DISTANCES_AT_ONCE = 1 << 22
# These rows descend a tree together: they stay in the cache, and none waits on a branch of another.
_ROWS_AT_ONCE = 32


class Head(Protocol):
    def logits(self, features: Features) -> Values: ...

    def check(self, width: int) -> None:
        """Raise `ValueError` unless it is whole, and takes this many columns."""

    def holds_windows(self) -> bool:
        """Whether it keeps rows of its training features."""


@dataclass(frozen=True)
class Linear:
    weights: Values
    bias: Values

    def logits(self, features: Features) -> Values:
        return features @ self.weights + self.bias

    def check(self, width: int) -> None:
        require_arrays(self, np.floating, weights=(width,), bias=())

    def holds_windows(self) -> bool:
        return False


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

    def check(self, width: int) -> None:
        count = len(self.centres)
        require_arrays(self, np.floating, centres=(count, width), gamma=(), weights=(count,), bias=())
        require(self.gamma > 0, "gamma is not above zero")

    def holds_windows(self) -> bool:
        return True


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

    def check(self, width: int) -> None:
        require_arrays(self, np.floating, points=(len(self.points), width))
        require_arrays(self, np.bool_, labels=(len(self.points),))
        require_arrays(self, np.integer, count=())
        require_indices(self.count - 1, len(self.points), "the count of neighbours")

    def holds_windows(self) -> bool:
        return True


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

    def check(self, width: int) -> None:
        nodes = (len(self.left),)
        require_arrays(self, np.int32, roots=(len(self.roots),), left=nodes, right=nodes, column=nodes)
        require_arrays(self, np.float64, threshold=nodes, value=nodes)
        require_arrays(self, np.bool_, sums_to_probability=())
        forks = np.flatnonzero(self.left >= 0)
        children = np.stack([self.left[forks], self.right[forks]])
        require_indices(np.append(self.roots, children), len(self.left), "a tree's node")
        require_indices(self.column.clip(0), width, "a tree's column")
        # A descent then only moves forward, and so must end.
        require((children > forks).all(), "a tree has a cycle")
        require((self.right[self.left < 0] < 0).all(), "a tree's node has one child")
        require(self.column[forks].min(initial=0) >= 0, "a tree's fork has no column")
        require(not self.sums_to_probability or self.value.min() >= 0, "a leaf's probability is below zero")

    def holds_windows(self) -> bool:
        return False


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
