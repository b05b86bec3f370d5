"""`train --seeds`: the same fit several times, on the same parts and folds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fourmc import progress
from fourmc.commands.train import FitResult, fit
from fourmc.fingerprint import fingerprint
from fourmc.models.card import METRICS, Metrics
from fourmc.options import DataConfig, FitConfig
from fourmc.tracking import results
from fourmc.tracking.partitions import divide
from fourmc.tracking.session import Session
from fourmc.tracking.tags import Tag
from fourmc.training.members import describe


class SeedsResult(FitResult):
    """`metrics` are the seeds' means, and `spread` their standard deviations. `model` is the first seed's."""

    spread: dict[str, dict[str, float]]
    seeds: dict[int, FitResult]


def train_seeds(session: Session, data: DataConfig, config: FitConfig, test: bool, count: int) -> SeedsResult:
    """Each seed is a fit of its own, so more seeds can be added later."""
    partition = divide(session.store.library, data)
    info, first = partition.info, config.training.seed
    if config.folds.fold_seed is None:
        config = replace(config, folds=replace(config.folds, fold_seed=first))
    key = fingerprint(partition.key, config, test, count)
    name = f"{count} seeds of {describe(config)} on {info.dataset}"
    tags = {Tag.SPECIES: info.species, Tag.FINGERPRINT: key}
    begin = session.store.start if session.rerun else session.store.resume
    with session.alone(f"fit of seeds {key}"), begin("seeds", name, info.species, tags) as run:
        fits = {}
        for seed in progress.track(range(first, first + count), "Seeds"):
            seeded = replace(config, training=replace(config.training, seed=seed))
            fits[seed] = fit(session.under(run), partition, seeded, test)
        result = _summarise(run.id, fits)
        results.log_partition(run, info)
        results.log_metrics(run, result.metrics)
        spreads = {f"{part}_{name}_seed_sd": sd for part, each in result.spread.items() for name, sd in each.items()}
        run.log({"arch": result.arch, "seeds": count}, spreads)
        return result


def _summarise(run_id: str, fits: dict[int, FitResult]) -> SeedsResult:
    first, *_ = every = list(fits.values())
    by_part = {part: [each.metrics[part] for each in every] for part in first.metrics}
    return SeedsResult(
        run_id=run_id,
        dataset=first.dataset,
        arch=first.arch,
        model=first.model,
        metrics={part: _mean(each) for part, each in by_part.items()},
        spread={part: _spread(each) for part, each in by_part.items()},
        score=float(np.mean([each.score for each in every])),
        windows_per_second=first.windows_per_second,
        fit_seconds=sum(each.fit_seconds for each in every),
        seeds={seed: each.model_copy(update={"assessment": None}) for seed, each in fits.items()},
    )


def _mean(metrics: Sequence[Metrics]) -> Metrics:
    """More seeds add no windows, so the interval is the mean of theirs and does not narrow."""
    means = {name: float(np.mean([getattr(each, name) for each in metrics])) for name in (*METRICS, "threshold")}
    intervals = {name: np.mean([each.intervals[name] for each in metrics], axis=0).tolist() for name in METRICS}
    split = f"{metrics[0].split}, mean of {len(metrics)} seeds"
    return Metrics.model_validate(metrics[0].model_dump() | means | {"intervals": intervals, "split": split})


def _spread(metrics: Sequence[Metrics]) -> dict[str, float]:
    return {name: float(np.std([getattr(each, name) for each in metrics], ddof=1)) for name in METRICS}
