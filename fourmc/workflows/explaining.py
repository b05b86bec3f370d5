"""Explaining a model: every view that applies to it, as figures and as numbers."""

import json
import shutil
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal, get_args

import numpy as np

from fourmc.data.dataset import Examples
from fourmc.evaluation.assessment import curves
from fourmc.interpret import mutagenesis
from fourmc.models.predictor import Predictor
from fourmc.parallel import INLINE, Workers
from fourmc.sequence import Windows, one_hot, parse_window
from fourmc.tracking.store import Run, Store
from fourmc.workflows.evaluating import ModelJob
from fourmc.workflows.jobs import Result, keep_result
from fourmc.workflows.loading import load

View = Literal["curves", "mutagenesis", "attributions", "attention", "umap"]

_PER_CLASS, _MUTATED = 250, 100


class _DoesNotApplyError(Exception):
    pass


class ExplainJob(ModelJob):
    kind: ClassVar[str] = "explain"

    view: tuple[View, ...] = get_args(View)
    motifs: tuple[str, ...] = ()  # To try out on the model.
    output: Path | None = None

    def run(self, store: Store, workers: Workers = INLINE) -> Result:
        predictor, dataset = load(self.model), self.datasets(store)[0]
        views = _Views(predictor, self.partition_for(predictor, dataset).test)
        with self.tracked(store, f"explain {predictor.card.arch}") as run:
            run.log({"model": self.model, "dataset": dataset.name, "dataset_digest": dataset.digest})
            details = _mutagenesis(predictor, views.positives[:_MUTATED])
            details["motifs"] = {
                motif: mutagenesis.probe_motif(predictor, motif, views.negatives[:_MUTATED]) for motif in self.motifs
            }
            for name in self.view:
                compute: Callable[[], dict[str, Any]] = getattr(views, name, dict)
                try:
                    details |= compute()
                except _DoesNotApplyError as reason:
                    details["left_out"][name] = str(reason)
            return _publish(
                run, Result(run_id=run.id, dataset=dataset.name, arch=predictor.card.arch, details=details), self.output
            )


def explain_window(store: Store, model: str, window: str, output: Path | None) -> Result:
    predictor, windows = load(model), parse_window(window)
    with store.start("explain", f"explain {predictor.card.arch} on a window", predictor.card.species) as run:
        run.log({"model": model, "window": window})
        details = _mutagenesis(predictor, windows) | {"score": predictor.score(windows).item()}
        return _publish(
            run, Result(run_id=run.id, dataset="one window", arch=predictor.card.arch, details=details), output
        )


def _mutagenesis(predictor: Predictor, windows: Windows) -> dict[str, Any]:
    effects = mutagenesis.saturate(predictor, windows)
    return {
        "position_importance": mutagenesis.position_importance(effects).tolist(),
        "mutagenesis": mutagenesis.preferences(effects).tolist(),
        "left_out": {},
    }


def _publish(run: Run, result: Result, output: Path | None) -> Result:
    from fourmc.reporting import explanations

    figures = explanations.figures(result.details)
    result.details["figures"] = [f"{figure.name}.png" for figure in figures]
    with run.artifacts() as folder:
        for figure in figures:
            figure.save(folder / f"{figure.name}.png")
        (folder / "explanation.json").write_text(json.dumps(result.details))
        if output:
            shutil.copytree(folder, output, dirs_exist_ok=True, copy_function=shutil.copyfile)
    return keep_result(run, result)


class _Views:
    def __init__(self, predictor: Predictor, test: Examples) -> None:
        self._predictor, self._test = predictor, test
        shuffled = test[np.random.default_rng(0).permutation(len(test))]
        self.positives, self.negatives = (
            shuffled.windows[shuffled.labels == label][:_PER_CLASS] for label in (True, False)
        )

    def curves(self) -> dict[str, Any]:
        return {"curves": curves(self._test.labels, self._predictor.score(self._test.windows)).model_dump()}

    def attributions(self) -> dict[str, Any]:
        network, windows = self._network, self.positives
        from fourmc.training.neural.inspection import TOLERANCE, attribute

        found = attribute(network, windows, self.negatives)
        if found.error > TOLERANCE:
            raise _DoesNotApplyError(f"they miss the change in output by {found.error:.0%}, so they cannot be trusted.")
        logo = (found.values[..., None] * one_hot(windows)).mean(axis=0)
        method = found.method + " of the ensemble's first network" * (self._predictor.scorer.kind == "ensemble")
        return {"attributions": {"method": method, "additivity_error": found.error, "logo": logo.tolist()}}

    def attention(self) -> dict[str, Any]:
        if "attention" not in self._predictor.card.arch and self._predictor.card.arch != "deep4mc":
            raise _DoesNotApplyError(f"{self._predictor.card.arch} has no attention layer.")
        weights, count = self._layers[1], len(self.positives)
        return {
            "attention": {"4mC": weights[:count].mean(axis=0).tolist(), "other": weights[count:].mean(axis=0).tolist()}
        }

    def umap(self) -> dict[str, Any]:
        from fourmc.interpret.embedding import umap_of_layers

        labels = [True] * len(self.positives) + [False] * len(self.negatives)
        return {"umap": {"labels": labels, "maps": umap_of_layers(self._layers[0])}}

    @cached_property
    def _layers(self) -> tuple[dict[str, Any], Any]:
        network = self._network
        from fourmc.training.neural.inspection import layer_outputs

        return layer_outputs(network, np.concatenate([self.positives, self.negatives]))

    @cached_property
    def _network(self) -> Any:
        from fourmc.training.registry import settings_class

        card, scorer = self._predictor.card, self._predictor.scorer
        settings = settings_class(card.arch).parse(card.settings)
        if not hasattr(settings, "restore"):
            raise _DoesNotApplyError(f"{card.arch} is not a neural network.")
        return settings.restore(getattr(scorer, "members", [scorer])[0])
