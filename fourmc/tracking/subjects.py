"""The scores that a run, a model or another tool's table gives to held-out windows."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from fourmc.data.dataset import Examples, Labels
from fourmc.data.partition import Partition
from fourmc.data.seen import HeldOutPart, Seen
from fourmc.data.splits import split_kind
from fourmc.errors import UserError
from fourmc.evaluation.other_tools import ScoreFile, score_from_table
from fourmc.evaluation.paired import Scored
from fourmc.evaluation.thresholds import reported_cutoff
from fourmc.options import SplitKind
from fourmc.tracking.loading import Location, locate
from fourmc.tracking.models import model_card
from fourmc.tracking.partitions import fitted_on, seen_by, stored_partition
from fourmc.tracking.results import read_metrics
from fourmc.tracking.scores import read_part
from fourmc.tracking.store import Store
from fourmc.tracking.tags import Tag

_RUN = re.compile(r"(?:runs:/)?([0-9a-f]{32})/?")
_TABLE_ENDINGS = (".csv", ".tsv", ".txt", ".xlsx", ".gz")


@dataclass(frozen=True)
class Subject:
    """One of the things that are compared. A table has only its file, and a run may have no model."""

    name: str
    file: ScoreFile | None = None
    location: Location | None = None
    run_id: str = ""  # The run that holds its scores.
    arch: str = ""
    datasets: Mapping[str, str] = field(default_factory=dict)  # As on a card.
    split: SplitKind | None = None
    parts: Collection[str] = ()  # Those on which its run measured it.
    cutoff: float = 0.5
    partition: Partition | None = None
    seen: Seen | None = None

    @classmethod
    def find(cls, store: Store, name: str) -> Self:
        if Path(name).is_file() or (name.lower().endswith(_TABLE_ENDINGS) and not Path(name).is_dir()):
            return cls(name, file=ScoreFile(Path(name)))
        if not (run_id := _RUN.fullmatch(name)):
            return cls._of_model(store, name, locate(name))
        if not (run := store.find_run(run_id[1])):
            raise UserError(f"This workspace has no run {run_id[1]}. The MLflow UI shows each run's id.")
        tags = run.data.tags
        about: dict[str, Any] = {"run_id": run_id[1], "arch": run.data.params.get("arch", "")}
        if tags.get(Tag.KIND) == "cv":
            return cls(name, parts=["cv"], **about)
        if tags.get(Tag.KIND) == "seeds":
            raise UserError(f"The run {run_id[1]} holds a model for each seed. Name one of the runs under it.")
        if Tag.MODEL in tags or not (own := stored_partition(store, tags.get(Tag.PARTITION, ""))):
            return cls._of_model(store, name, locate(f"runs:/{run_id[1]}"))
        # `clean` has removed its model, and left its scores.
        info, metrics = own.info, read_metrics(run)
        about |= {"datasets": info.datasets, "split": info.split, "cutoff": metrics["validation"].threshold}
        return cls(name, parts=metrics, partition=own, seen=own.seen, **about)

    @classmethod
    def _of_model(cls, store: Store, name: str, location: Location) -> Self:
        stored = location.stored(store) if location.in_store else None
        card = model_card(store, stored) if stored else location.load().card
        return cls(
            name,
            location=location,
            run_id=stored.run_id if stored else "",
            arch=card.arch,
            datasets=card.datasets,
            split=split_kind(card.split),
            parts=card.metrics if stored else (),
            cutoff=reported_cutoff(card.stringencies),
            partition=fitted_on(store, location, card),
            seen=seen_by(store, location, card),
        )


def score_subject(store: Store, subject: Subject, parts: Partition, part: HeldOutPart) -> tuple[Scored, Labels | None]:
    """With the windows that cannot fairly score it, if that is known. A window with no score has NaN."""
    examples: Examples = getattr(parts, part)
    if subject.file:
        return score_from_table(subject.file, examples, parts.id_prefix(part)), None
    own, seen = subject.partition, subject.seen
    is_own = own is not None and np.array_equal(getattr(own, part).windows, examples.windows)
    logged = read_part(store, subject.run_id, part) if is_own else None
    if logged is not None and (len(logged) == len(examples) or not subject.location):
        scores = logged.set_index("row")["score"].reindex(range(len(examples))).to_numpy()
    elif subject.location:
        predictor = subject.location.load()
        predictor.require_base(parts.info.mark, parts.info.dataset)
        scores = predictor.score(examples.windows)
    else:
        raise UserError(f"{subject.name} has no model, and no scores of these windows. Compare it with --part cv.")
    unfair = seen.unfair(part, examples.windows, trust_split=subject.split == parts.info.split) if seen else None
    return Scored(scores, [subject.cutoff]), unfair
