"""A model's or a tool's figures on a test part, or on a whole dataset."""

from dataclasses import dataclass
from typing import Self

from fourmc.data.dataset import Dataset, Examples, Labels
from fourmc.data.partition import Partition
from fourmc.data.splits import held_out_groups
from fourmc.evaluation.assessment import Assessment, assess_scores
from fourmc.evaluation.metrics import measure
from fourmc.evaluation.paired import Scored
from fourmc.models.card import Metrics
from fourmc.options import SplitKind

WITHOUT_OVERLAP = "test_without_overlap"


@dataclass(frozen=True)
class HeldOut:
    """A test part, or a whole dataset."""

    examples: Examples
    label: str
    split: SplitKind
    training: Examples | None
    megabases: float | None

    @classmethod
    def of(cls, source: Dataset, parts: Partition | None, split: SplitKind) -> Self:
        if parts is None:
            return cls(source.examples, "whole dataset", split, None, source.megabases)
        return cls(parts.test, parts.info.test_label, split, parts.train, parts.info.test_megabases)

    def assess(self, scored: Scored, kept: Labels, note: str) -> Assessment:
        examples = self.examples[kept]
        groups = held_out_groups(examples, self.split)
        megabases = self.megabases and self.megabases * kept.mean()
        (cutoff,) = scored.thresholds
        return assess_scores(scored.scores[kept], cutoff, examples, groups, self.label + note, self.training, megabases)

    def can_measure(self, kept: Labels) -> bool:
        return len(set(self.examples.labels[kept])) == 2

    def without_overlap(self, scored: Scored, clear: Labels) -> dict[str, Metrics]:
        if not self.can_measure(clear):
            return {}
        examples, label = self.examples[clear], f"{self.label}, only windows that overlap no training window"
        groups = held_out_groups(examples, "overlap-aware")
        return {WITHOUT_OVERLAP: measure(examples.labels, scored.scores[clear], scored.thresholds[0], label, groups)}
