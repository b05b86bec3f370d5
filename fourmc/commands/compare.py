"""`compare`: paired differences between runs, models and other tools. It moves no champion."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from fourmc.data.dataset import Examples
from fourmc.data.seen import HeldOutPart
from fourmc.data.splits import held_out_groups
from fourmc.errors import UserError
from fourmc.evaluation.crossval import held_out_share
from fourmc.evaluation.metrics import ranking_metric
from fourmc.evaluation.other_tools import ScoreFile
from fourmc.evaluation.paired import Pair, Scored
from fourmc.evaluation.result import Result
from fourmc.evaluation.shared import SharedWindows
from fourmc.fingerprint import fingerprint
from fourmc.options import DataConfig
from fourmc.sequence import decode
from fourmc.tracking.partitions import divide
from fourmc.tracking.scores import read_part
from fourmc.tracking.session import Session, Step
from fourmc.tracking.store import Run, Store
from fourmc.tracking.subjects import Subject, score_subject

Part = Literal[HeldOutPart, "cv"]
MOST_COMPARED = 50
# Two runs of the same folds differ only by the windows that a starting network has seen.
_LEAST_IN_SAME_FOLD = 0.99


class Comparison(Result):
    """`metrics` is by model. `pairs` holds each model against each later one."""

    part: str
    metric: str
    method: str
    archs: dict[str, str]  # By model. Empty for a table.
    tables: dict[str, str] = Field(default_factory=dict)  # By model: the column and the cut-off that were used.
    pairs: list[Pair]

    def summary(self) -> dict[str, Any]:
        found = self.model_dump(mode="json", exclude_none=True)
        found["models"] = found.pop("metrics")
        return found


def compare(
    session: Session,
    names: Sequence[str],
    *,
    dataset: str | None,
    part: Part | None,
    metric: str | None,
    overlap: bool,
    columns: Sequence[str],
    cutoffs: Sequence[float],
) -> Comparison:
    if not 2 <= len(names) <= MOST_COMPARED:
        raise UserError(f"Give from 2 to {MOST_COMPARED} runs, models or tables of scores.")
    store = session.store
    # The same thing may be named twice, as a check that it does not differ from itself.
    labels = [f"{name} ({place + 1})" if name in names[:place] else name for place, name in enumerate(names)]
    subjects = [replace(Subject.find(store, name), name=label) for name, label in zip(names, labels, strict=True)]
    subjects = _with_choices(subjects, columns, cutoffs)
    chosen = part or _default_part(subjects, dataset)
    shared = _folds(store, subjects, dataset) if chosen == "cv" else _part(store, subjects, dataset, chosen, overlap)
    metric = metric or ranking_metric(shared.examples)

    def work(run: Run) -> Comparison:
        evidence, method = shared.evidence()
        result = Comparison(
            run_id=run.id,
            dataset=shared.dataset,
            metrics=evidence.metrics,
            part=chosen,
            metric=metric,
            method=method,
            archs={each.name: each.arch for each in subjects},
            tables={name: each.origin for name, each in shared.models.items() if each.origin},
            pairs=evidence.pairs(metric),
        )
        run.log({"dataset": shared.dataset, "part": chosen, "metric": metric, "split": shared.split})
        run.log({f"model_{number}": name for number, name in enumerate(labels, start=1)})
        with run.artifacts() as folder:
            write_files(result, folder, "png")
        return result

    key = fingerprint(labels, shared.dataset, chosen, metric, shared.split, shared.digest())
    about = ", ".join(each.arch or Path(each.name).name for each in subjects)
    # The report keeps one result under each name, and two comparisons can be of the same architectures.
    step = Step("compare", f"compare {about[:150]} on {shared.dataset} ({key[:6]})", shared.species, key)
    return session.once(step, Comparison, work)


def write_files(comparison: Comparison, folder: Path, image_format: str) -> None:
    from fourmc.reporting import comparisons
    from fourmc.reporting.document import write_csv

    result = comparison.model_dump(mode="json")
    folder.mkdir(parents=True, exist_ok=True)
    write_csv(comparisons.model_numbers(result), folder / "models.csv")
    write_csv(comparisons.pair_numbers(result), folder / "pairs.csv")
    comparisons.differences(result).save(folder / f"differences.{image_format}")


def _with_choices(subjects: list[Subject], columns: Sequence[str], cutoffs: Sequence[float]) -> list[Subject]:
    """One column or cut-off is for every table, and several are for the tables in their order."""
    tables = [(place, each.file) for place, each in enumerate(subjects) if each.file]
    for flag, given in (("--score-column", columns), ("--cutoff", cutoffs)):
        if len(given) not in (0, min(1, len(tables)), len(tables)):
            raise UserError(f"There are {len(tables)} tables of scores. Give {flag} once, or once for each of them.")
    subjects = list(subjects)
    for (place, file), column, cutoff in zip(tables, cycle(columns or [None]), cycle(cutoffs or [None]), strict=False):
        subjects[place] = replace(subjects[place], file=ScoreFile(file.path, column, cutoff))
    return subjects


def _default_part(subjects: Sequence[Subject], dataset: str | None) -> Part:
    """Folds, if one has no model; or if all have folds and some have not been tested, as a search's trials have not."""
    if any(each.run_id and not each.location for each in subjects):
        return "cv"
    is_choosing = all("cv" in each.parts for each in subjects) and not all("test" in each.parts for each in subjects)
    return "cv" if is_choosing and not dataset else "test"


def _part(
    store: Store, subjects: Sequence[Subject], dataset: str | None, part: HeldOutPart, keep_overlap: bool
) -> SharedWindows:
    own = [(*next(iter(each.datasets.items())), each.split) for each in subjects if each.datasets]
    datasets = {dataset} if dataset else {name for name, _, _ in own}
    if len(datasets) != 1:
        raise UserError("Give --dataset, to say which windows these are compared on.")
    source = store.library.load(datasets.pop())
    # A random split leaks, so it is used only where it is every model's own.
    splits = {split if digest == source.digest else DataConfig.split for _, digest, split in own}
    parts = divide(store.library, DataConfig(source.name, "random" if splits == {"random"} else DataConfig.split))
    examples: Examples = getattr(parts, part)
    models, scored, seen = {}, np.ones(len(examples), bool), np.zeros(len(examples), bool)
    is_unknown = False
    for subject in subjects:
        models[subject.name], its_seen = score_subject(store, subject, parts, part)
        scored &= ~np.isnan(models[subject.name].scores)
        is_unknown |= its_seen is None
        seen |= False if its_seen is None else its_seen
    kept = scored if keep_overlap else scored & ~seen
    if len(set(examples.labels[kept])) < 2:
        raise UserError(
            f"Of the {len(examples):,} {part} windows, {np.sum(~scored):,} lack a score and {seen.sum():,} overlap a "
            "model's training, which leaves nothing to compare on. Use other data."
        )
    notes = [parts.info.test_label if part == "test" else parts.info.split_label]
    if not scored.all():
        notes.append(f"less {np.sum(~scored):,} windows that a table lacks")
    if count := np.sum(seen & scored):
        notes.append(f"{'with' if keep_overlap else 'less'} {count:,} windows that overlap a model's training")
    if is_unknown:
        notes.append("overlap with the training of some unknown")
    models = {name: replace(each, scores=each.scores[kept]) for name, each in models.items()}
    groups = held_out_groups(examples[kept], parts.info.split)
    return SharedWindows(source.name, source.species, examples[kept], models, ", ".join(notes), groups)


def _folds(store: Store, subjects: Sequence[Subject], dataset: str | None) -> SharedWindows:
    tables = [_fold_scores(store, subject) for subject in subjects]
    first = store.client.get_run(subjects[0].run_id).data
    if dataset and store.library.resolve(dataset) != first.params["dataset"]:
        raise UserError(f"The folds of {subjects[0].name} are of {first.params['dataset']}. Leave out --dataset.")
    shared = tables[0].index
    for subject, table in zip(subjects, tables, strict=True):
        in_same_fold = table.index.isin(tables[0].index)
        in_both = table.index.get_level_values("sequence").isin(tables[0].index.get_level_values("sequence"))
        shared = shared.intersection(table.index)
        if in_same_fold.sum() < max(_LEAST_IN_SAME_FOLD * in_both.sum(), 1):
            raise UserError(
                f"{subjects[0].name} and {subject.name} have different folds, so their scores cannot be paired. Run "
                "both with the same command, dataset, --split, --folds and --fold-seed."
            )
    folds, numbers = pd.factorize(shared.get_level_values("fold"), sort=True)
    models = {}
    for subject, table in zip(subjects, tables, strict=True):
        thresholds = table.groupby(level="fold")["threshold"].first()[numbers].tolist()
        models[subject.name] = Scored(table["score"].reindex(shared).to_numpy(), thresholds)
    labels = shared.get_level_values("label").to_numpy()
    held_out = held_out_share(int(first.params["folds"]))
    examples = Examples(np.empty((len(labels), 0), np.uint8), labels)
    species, split = first.tags["species"], first.tags["cv_split"]
    once = shared.droplevel("fold").unique().get_level_values("label").to_numpy()
    distinct = {"windows": len(once), "positives": int(once.sum())}
    return SharedWindows(first.params["dataset"], species, examples, models, split, folds, held_out, distinct)


def _fold_scores(store: Store, subject: Subject) -> pd.DataFrame:
    """Indexed by the fold, the window and its label. A window that a fold holds twice is numbered."""
    table = read_part(store, subject.run_id, "train" if subject.datasets else "cv")
    if table is not None and subject.datasets:
        if subject.partition is None:
            raise UserError(f"The windows of {subject.name}'s folds are gone. Compare with --part test.")
        table = table.assign(sequence=decode(subject.partition.train.windows[table["row"]]), threshold=subject.cutoff)
    if table is None:
        raise UserError(f"{subject.name} has no scores by fold. Run it with --folds, or compare with --part test.")
    keys = ["fold", "sequence", "label"]
    return table.assign(copy=table.groupby(keys).cumcount()).set_index([*keys, "copy"])
