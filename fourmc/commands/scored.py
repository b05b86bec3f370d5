"""The scores that a run, a model or another tool's table gives to held-out windows."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fourmc.commands.frames import id_prefix
from fourmc.data.dataset import Examples, Labels
from fourmc.data.overlap import overlapping
from fourmc.data.partition import Partition
from fourmc.data.prior import seen_before
from fourmc.data.seen import seen_by_shipped
from fourmc.data.splits import split_kind
from fourmc.errors import UserError
from fourmc.evaluation.paired import Scored
from fourmc.evaluation.thresholds import reported_cutoff
from fourmc.formats.score_tables import read_scores
from fourmc.models.card import ModelCard
from fourmc.sequence import Windows, decode
from fourmc.tracking.loading import Location, locate
from fourmc.tracking.models import model_card
from fourmc.tracking.scores import read_part
from fourmc.tracking.store import Store
from fourmc.tracking.tags import Tag

_RUN = re.compile(r"(?:runs:/)?([0-9a-f]{32})/?")
_TABLE_ENDINGS = (".csv", ".tsv", ".txt", ".xlsx", ".gz")


@dataclass(frozen=True)
class Subject:
    """One of the things that are compared. A table has only its file, and a `cv` run only its run."""

    name: str
    file: Path | None = None
    location: Location | None = None
    card: ModelCard | None = None
    run_id: str = ""  # The run that holds its scores.
    arch: str = ""

    @classmethod
    def find(cls, store: Store, name: str) -> "Subject":
        if Path(name).is_file() or (name.lower().endswith(_TABLE_ENDINGS) and not Path(name).is_dir()):
            return cls(name, file=Path(name))
        model = name
        if run_id := _RUN.fullmatch(name):
            if not (run := store.find_run(run_id[1])):
                raise UserError(f"This workspace has no run {run_id[1]}. The MLflow UI shows each run's id.")
            if run.data.tags.get(Tag.KIND) == "cv":
                return cls(name, run_id=run_id[1], arch=run.data.params["arch"])
            if run.data.tags.get(Tag.KIND) == "seeds":
                raise UserError(f"The run {run_id[1]} holds a model for each seed. Name one of the runs under it.")
            model = f"runs:/{run_id[1]}"
        location = locate(model)
        if not location.in_store:
            card = location.load().card
            return cls(name, location=location, card=card, arch=card.arch)
        stored = location.stored(store)
        card = model_card(store, stored)
        return cls(name, location=location, card=card, run_id=stored.run_id, arch=card.arch)


def score_subject(store: Store, subject: Subject, parts: Partition, part: str) -> tuple[Scored, Labels | None]:
    """With the windows that overlap its training, if that is known. A window with no score has NaN."""
    examples: Examples = getattr(parts, part)
    if subject.file:
        return score_from_table(subject.file, examples, id_prefix(parts, part)), None
    if not subject.location or not subject.card:
        raise UserError(f"{subject.name} is a cross-validation, which keeps no model. Compare it with others by folds.")
    card, own = subject.card, subject.location.fitted_on(store, subject.card)
    is_own = own is not None and np.array_equal(getattr(own, part).windows, examples.windows)
    logged = read_part(store, subject.run_id, part) if is_own else None
    if logged is not None and len(logged) == len(examples):
        scores = logged.sort_values("row")["score"].to_numpy()
    else:
        scores = subject.location.load().score(examples.windows)
    is_held_out = is_own and split_kind(card.split) == parts.info.split
    return Scored(scores, [reported_cutoff(card.stringencies)]), seen_by_model(examples.windows, own, card, is_held_out)


def seen_by_model(windows: Windows, own: Partition | None, card: ModelCard, is_held_out: bool) -> Labels | None:
    """Which windows overlap what the model learnt from. `is_held_out` says that its own split has set them aside."""
    if own is None:
        return seen_by_shipped(windows) if card.pretrained else None
    seen = seen_before(own, windows)
    if not is_held_out:
        seen |= overlapping(windows, np.concatenate([own.development.windows, own.pooled.windows]))
    return seen


def score_from_table(path: Path, examples: Examples, prefix: str | None) -> Scored:
    """`prefix` starts the windows' ids. Scores from 0 to 1 are called at 0.5, and any others at 0."""
    table = read_scores(path)
    if table.by_sequence:
        keys = decode(examples.windows)
    elif prefix:
        keys = [f"{prefix}{row}" for row in range(1, len(examples) + 1)]
    else:
        raise UserError(f"{path} gives only ids, which belong to one part. Add a sequence column, or drop --whole.")
    scores = table.scores_of(keys)
    if len(set(examples.labels[~np.isnan(scores)])) < 2:
        raise UserError(
            f"{path} scores {np.sum(~np.isnan(scores)):,} of the {len(examples):,} windows, and not both kinds. "
            "`fourmc data export` writes the windows for a tool to score."
        )
    # Rows that match no window, such as a spreadsheet's total, have no say.
    is_probability = 0 <= np.nanmin(scores) <= np.nanmax(scores) <= 1
    return Scored(scores, [0.5 if is_probability else 0.0])
