"""The windows on which several models are compared."""

import hashlib
from dataclasses import dataclass, field, replace

import numpy as np

from fourmc.data.dataset import Examples
from fourmc.evaluation.paired import Evidence, Scored, over_folds, over_groups


@dataclass(frozen=True)
class SharedWindows:
    """The windows that every model has a fair score for."""

    dataset: str
    species: str
    examples: Examples
    models: dict[str, Scored]
    split: str
    units: np.ndarray  # Each window's group, or its fold.
    held_out: float | None = None  # The share of a fold.
    distinct: dict[str, int] = field(default_factory=dict)  # Repeated folds hold a window out several times.

    def evidence(self) -> tuple[Evidence, str]:
        labels, count = self.examples.labels, len(np.unique(self.units))
        if self.held_out is None:
            return over_groups(labels, self.models, self.units, self.split), f"a bootstrap of {count:,} groups"
        evidence = over_folds(labels, self.models, self.units, self.held_out, self.split)
        metrics = {name: each.model_copy(update=self.distinct) for name, each in evidence.metrics.items()}
        return replace(evidence, metrics=metrics), f"the corrected t test over {count} folds"

    def digest(self) -> str:
        content = hashlib.sha256(self.examples.labels.tobytes() + self.units.tobytes())
        for each in self.models.values():
            content.update(each.scores.tobytes() + np.array(each.thresholds).tobytes() + each.origin.encode())
        return content.hexdigest()
