"""What a run records of its data, its settings and its figures."""

from collections.abc import Mapping, Sequence
from typing import Any

from mlflow.entities import Run as MlflowRun

from fourmc.data.partition import Origin
from fourmc.evaluation.assessment import Assessment
from fourmc.evaluation.crossval import CrossValidation
from fourmc.models.card import METRICS, Metrics
from fourmc.tracking import tags
from fourmc.tracking.models import log_model
from fourmc.tracking.store import Run
from fourmc.training.architecture import Epoch
from fourmc.training.recipe import Recipe
from fourmc.training.trainer import Trained

ASSESSMENT = "assessment.json"
_FIGURES = (*METRICS, "windows", "positives", "threshold")


def data_params(origin: Origin) -> dict[str, Any]:
    dataset, *pooled = origin.datasets
    return {
        "dataset": dataset,
        "dataset_digest": origin.datasets[dataset],
        "pool": ", ".join(pooled),
        "split": origin.split_label,
    }


def log_recipe(run: Run, recipe: Recipe, data: Mapping[str, Any]) -> None:
    params = {**data, **recipe.model_dump(exclude={"settings"}), **recipe.settings}
    run.log(params, labels={tags.ARCH: recipe.arch})


def log_epochs(run: Run, epochs: Sequence[Epoch]) -> None:
    names = ("loss", "validation_loss", "validation_score")
    run.log(series={f"epoch_{name}": {epoch.number: getattr(epoch, name) for epoch in epochs} for name in names})


def log_figures(run: Run, figures: Mapping[str, Metrics]) -> None:
    """As `test_auc`, `test_auc_low`, `test_auc_high`, `test_windows` and so on, with the split as a tag."""
    metrics: dict[str, float] = {}
    for part, each in figures.items():
        metrics |= {f"{part}_{name}": getattr(each, name) for name in _FIGURES}
        for name, (low, high) in each.intervals.items():
            metrics |= {f"{part}_{name}_low": low, f"{part}_{name}_high": high}
    run.log(metrics=metrics, labels={f"{part}_split": each.split for part, each in figures.items()})


def read_figures(run: MlflowRun) -> dict[str, Metrics]:
    """The reverse of `log_figures`."""
    metrics, labels = run.data.metrics, run.data.tags
    return {
        part: Metrics(
            **{name: metrics[f"{part}_{name}"] for name in _FIGURES},
            intervals={name: (metrics[f"{part}_{name}_low"], metrics[f"{part}_{name}_high"]) for name in METRICS},
            split=labels[f"{part}_split"],
        )
        for part in ("validation", "cv", "test")
        if f"{part}_split" in labels
    }


def log_assessment(run: Run, assessment: Assessment) -> None:
    baseline = {"motif_baseline": assessment.motif_baseline} if assessment.motif_baseline else {}
    log_figures(run, {"test": assessment.metrics} | baseline)
    run.log_json(ASSESSMENT, assessment.model_dump(mode="json"))


def log_folds(run: Run, cv: CrossValidation) -> None:
    run.log(
        metrics={f"cv_{name}_sd": spread for name, spread in cv.spread.items()},
        series={f"fold_{name}": {at: getattr(fold, name) for at, fold in enumerate(cv.folds, 1)} for name in METRICS},
    )


def log_trained(run: Run, trained: Trained, origin: Origin) -> str:
    """The figures and the model. Returns the model's id."""
    log_figures(run, {part: each for part, each in trained.predictor.card.metrics.items() if part != "test"})
    if trained.cv:
        log_folds(run, trained.cv)
    names = ("validation_score", "windows_per_second", "fit_seconds", "export_seconds")
    run.log(metrics={name: getattr(trained, name) for name in names})
    return log_model(run, trained.predictor, origin.key)
