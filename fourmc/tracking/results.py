"""What a run records of its data, its settings and its metrics."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from mlflow.entities import Run as MlflowRun

from fourmc.data.partition import Partition, PartitionInfo
from fourmc.evaluation.assessment import Assessment
from fourmc.evaluation.crossval import CrossValidation
from fourmc.models.card import METRICS, Metrics
from fourmc.options import FitConfig
from fourmc.tracking.datasets import log_datasets
from fourmc.tracking.models import StoredModel, log_model
from fourmc.tracking.scores import log_scores
from fourmc.tracking.store import Run
from fourmc.tracking.tags import Tag
from fourmc.training.architecture import Epoch
from fourmc.training.trainer import Trained

ASSESSMENT = "assessment.json"
SOURCE = "source"
_FIELDS = (*METRICS, "windows", "positives", "threshold")
# A trial has a provisional score at step 0. MLflow shows the value at the highest step.
FINAL_STEP = 1


def log_partition(run: Run, info: PartitionInfo) -> None:
    log_datasets(run, info.datasets, "training")
    run.log({"split": info.split_label})
    if info.lineage:
        run.log({"lineage": " > ".join(info.lineage)})


def log_config(run: Run, config: FitConfig) -> None:
    model = config.model
    run.log(
        {"arch": model.arch, **asdict(config.training), **asdict(config.folds), **model.settings},
        tags={Tag.ARCH: model.arch},
    )
    if config.init:
        run.log({"init": config.init})
    if config.outside:
        run.log({"source_digest": ", ".join(each.digest for each in config.outside)})
        with run.artifacts() as folder:
            (folder / SOURCE).mkdir()
            for outside in config.outside:
                for name, source in outside.files.items():
                    (folder / SOURCE / name).write_bytes(source)


def log_epochs(run: Run, epochs: Sequence[Epoch]) -> None:
    names = ("loss", "validation_loss", "validation_score")
    run.log(series={f"epoch_{name}": {epoch.number: getattr(epoch, name) for epoch in epochs} for name in names})


def log_metrics(run: Run, by_part: Mapping[str, Metrics], model_id: str | None = None) -> None:
    """As `test_auc`, `test_auc_low`, `test_auc_high`, `test_windows` and so on, with the split as a tag."""
    flat: dict[str, float] = {}
    for part, metrics in by_part.items():
        flat |= {f"{part}_{name}": getattr(metrics, name) for name in _FIELDS}
        for name, (low, high) in metrics.intervals.items():
            flat |= {f"{part}_{name}_low": low, f"{part}_{name}_high": high}
    run.log(metrics=flat, tags={f"{part}_split": each.split for part, each in by_part.items()}, model_id=model_id)


def read_metrics(run: MlflowRun) -> dict[str, Metrics]:
    """The reverse of `log_metrics`."""
    flat, tags = run.data.metrics, run.data.tags
    return {
        part: Metrics(
            **{name: flat[f"{part}_{name}"] for name in _FIELDS},
            intervals={name: (flat[f"{part}_{name}_low"], flat[f"{part}_{name}_high"]) for name in METRICS},
            split=tags[f"{part}_split"],
        )
        for part in ("validation", "cv", "test")
        if f"{part}_split" in tags
    }


def log_assessment(run: Run, assessment: Assessment, model_id: str | None = None) -> None:
    log_metrics(run, {"test": assessment.metrics}, model_id)
    if assessment.motif_baseline:
        log_metrics(run, {"motif_baseline": assessment.motif_baseline})
    run.log_json(ASSESSMENT, assessment.model_dump(mode="json"))


def log_folds(run: Run, cv: CrossValidation) -> None:
    series: dict[str, Any] = {
        f"fold_{name}": {number: fold[name] for number, fold in enumerate(cv.folds, start=1)} for name in METRICS
    }
    run.log(metrics={f"cv_{name}_sd": spread for name, spread in cv.spread.items()}, series=series)


def log_trained(run: Run, trained: Trained, partition: Partition, assessment: Assessment | None = None) -> StoredModel:
    """The model with its metrics, and its score for each held-out window."""
    predictor = trained.predictor
    log_scores(run, trained, partition, with_test=assessment is not None)
    if trained.cv:
        log_folds(run, trained.cv)
    if assessment:
        predictor = predictor.with_metrics({"test": assessment.metrics})
    summary = {name: getattr(trained, name) for name in ("validation_score", "windows_per_second", "fit_seconds")}
    summary["genome_recall"] = predictor.card.genome_recall
    model = log_model(run, predictor, {Tag.PARTITION: partition.key, Tag.DEVICE: trained.device}, summary)
    log_metrics(run, trained.predictor.card.metrics, model.id)
    run.log(series={"score": {FINAL_STEP: trained.score}}, model_id=model.id)
    if assessment:
        log_assessment(run, assessment, model.id)
    return model
