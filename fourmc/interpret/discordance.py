"""The sites where a methylome's calls and a model that never saw them disagree."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fourmc.data.dataset import Examples, Labels
from fourmc.data.methylome import Methylome
from fourmc.data.survey import SiteFacts
from fourmc.formats.cells import text_cell, under_header, write_table
from fourmc.formats.tracks import Sites
from fourmc.models.ensemble import EnsembleScorer
from fourmc.models.predictor import Predictor
from fourmc.sequence import decode

NOT_CALLED, NOT_EXPECTED = "expected-not-called", "called-not-expected"
KINDS = (NOT_CALLED, NOT_EXPECTED)
NO_FOLD, _NEVER_FITTED = 0, -1

# A calibrated score is the chance of a call, so a listed site is one whose label had at most this chance.
EXPECTED_FROM, UNEXPECTED_UP_TO = 0.8, 0.05
_COLOURS = {NOT_CALLED: "0,114,178", NOT_EXPECTED: "213,94,0"}
_LISTED_SHARE_OF_CALLS, _LISTED_AT_LEAST = 0.05, 100


@dataclass(frozen=True)
class Discordance:
    sites: Sites  # In the genome's order.
    called: Labels
    facts: list[SiteFacts]
    found: dict[str, int]  # By kind, with those that were too many to list.
    judged: int  # How many sites had a score.
    calls_not_judged: int

    @property
    def kinds(self) -> list[str]:
        return [NOT_EXPECTED if called else NOT_CALLED for called in self.called.tolist()]

    def write_table(self, path: Path) -> None:
        rows = zip(self.sites.rows(text_cell), self.kinds, decode(self.sites.windows), self.facts, strict=True)
        lines = [
            "\t".join([contig, str(at + 1), "+-"[minus], kind, f"{score:.6f}", window, *facts]) + "\n"
            for (contig, at, minus, score), kind, window, facts in rows
        ]
        header = "\t".join(["contig", "position", "strand", "kind", "score", "window", *SiteFacts._fields])
        write_table(path, under_header(f"{header}\n", lines))

    def write_track(self, path: Path) -> None:
        """BED9, which browsers colour by kind."""
        lines = []
        for (contig, at, minus, score), kind in zip(self.sites.rows(), self.kinds, strict=True):
            span = f"{at}\t{at + 1}"
            lines.append(f"{contig}\t{span}\t{kind}\t{round(1000 * score)}\t{'+-'[minus]}\t{span}\t{_COLOURS[kind]}\n")
        write_table(path, map(str.encode, lines))


def held_out_scores(predictor: Predictor, examples: Examples, fold_of_block: Mapping[int, int]) -> NDArray[np.float64]:
    """Each example's score from those of a model's fold models that were not fitted on its block, or else NaN.

    `fold_of_block` has every training block, with the fold that held it out, from 1, or else `NO_FOLD`.
    """
    assert examples.blocks is not None
    blocks, block_of_row = np.unique(examples.blocks, return_inverse=True)
    folds = np.array([fold_of_block.get(block, _NEVER_FITTED) for block in blocks.tolist()])[block_of_row]
    whole, count = predictor.scorer, max(fold_of_block.values())
    scorers = {_NEVER_FITTED: whole}
    for at in range(count):
        assert isinstance(whole, EnsembleScorer)
        # An ensemble of several models holds the fold models of each in a row.
        scorers[at + 1] = EnsembleScorer(whole.members[at::count], whole.votes[at::count])
    scores = np.full(len(examples), np.nan)
    for fold, scorer in scorers.items():
        scores[folds == fold] = Predictor(scorer, predictor.card).score(examples.windows[folds == fold])
    return scores


def find_discordant(methylome: Methylome, scores: NDArray[np.float64], mark: str) -> Discordance:
    """`scores` has one for each example, from a model that was not fitted on its block, or else NaN.

    Of each kind, the most surprising are listed: up to 100, or a twentieth as many as there are calls.
    """
    examples = methylome.examples
    most = max(_LISTED_AT_LEAST, round(_LISTED_SHARE_OF_CALLS * examples.positives))
    not_called = np.flatnonzero(~examples.labels & (scores >= EXPECTED_FROM))
    not_expected = np.flatnonzero(examples.labels & (scores <= UNEXPECTED_UP_TO))
    highest = not_called[np.argsort(-scores[not_called], kind="stable")[:most]]
    lowest = not_expected[np.argsort(scores[not_expected], kind="stable")[:most]]
    rows = np.sort(np.concatenate([highest, lowest]))

    contigs, positions = methylome.reference.locate(methylome.sites[rows])
    minus = methylome.reference.is_minus(methylome.sites[rows])
    return Discordance(
        Sites(contigs, positions, minus, scores[rows], examples.windows[rows], mark),
        examples.labels[rows],
        methylome.survey.facts(methylome.sites[rows], mark),
        {NOT_CALLED: len(not_called), NOT_EXPECTED: len(not_expected)},
        judged=int(np.count_nonzero(~np.isnan(scores))),
        calls_not_judged=int(np.isnan(scores[examples.labels]).sum()) + len(methylome.training_only),
    )
