"""`explain`: every view that applies to a model, as plots and as numbers."""

import json
import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from fourmc.commands.evaluate import log_subject, partition_for
from fourmc.data.dataset import Examples
from fourmc.evaluation.assessment import Curves, curves
from fourmc.evaluation.result import Result
from fourmc.fingerprint import fingerprint
from fourmc.formats.atomic import atomic_path
from fourmc.interpret import mutagenesis
from fourmc.interpret.shapley import sampled_shapley
from fourmc.models.card import Record
from fourmc.models.ensemble import EnsembleScorer
from fourmc.models.predictor import Predictor
from fourmc.sequence import MARK, Windows, one_hot, parse_window
from fourmc.tracking.loading import announced, locate
from fourmc.tracking.session import Session, Step
from fourmc.tracking.store import Run, Store
from fourmc.training.ensembling import ENSEMBLE
from fourmc.training.registry import ARCHITECTURES, source_digests
from fourmc.training.restoring import networks_of, restore

Matrix = list[list[float]]

_CODE = ("interpret", "reporting/explanations.py")
_NUMBERS = "explanation.json"
_PER_CLASS, _MUTATED = 250, 100


class Attributions(Record):
    method: str
    additivity_error: float
    logo: Matrix  # (41, 4)


class Maps(Record):
    labels: list[bool]
    maps: dict[str, Matrix]  # By layer: a point for each label.


class Explanation(Result):
    """A view that was not asked for is None. `left_out` says why any other is."""

    mark: str = MARK
    position_importance: list[float]
    mutagenesis: Matrix  # (41, 4)
    score: float | None = None  # Of the one window, if it is of one.
    motifs: dict[str, dict[str, float]] = Field(default_factory=dict)
    curves: Curves | None = None
    attributions: Attributions | None = None
    attention: dict[str, Matrix] | None = None  # Mean weights by class.
    umap: Maps | None = None
    left_out: dict[str, str] = Field(default_factory=dict)
    plots: list[str] = Field(default_factory=list)  # Their files' names.


class _DoesNotApplyError(Exception):
    pass


def explain_dataset(
    session: Session,
    model: str,
    dataset: str,
    views: Sequence[str],
    motifs: Sequence[str],
    arch: str | None,
    image_format: str,
) -> Explanation:
    """`arch` is what the user has named, to build a network from outside."""
    location = locate(model)
    predictor, source = announced(location), session.store.library.load(dataset)
    predictor.require_base(source.mark, source.name)
    parts = partition_for(session.store.library, predictor.card, source)

    def work(run: Run) -> Explanation:
        log_subject(run, location, source)
        subject = _Views(predictor, parts.test, arch)
        fields = _mutagenesis(predictor, subject.positives[:_MUTATED])
        fields["left_out"] = {}
        negatives = subject.negatives[:_MUTATED]
        fields["motifs"] = {motif: mutagenesis.probe_motif(predictor, motif, negatives) for motif in motifs}
        for view in views:
            try:
                if view != "mutagenesis":
                    fields[view] = getattr(subject, view)()
            except _DoesNotApplyError as reason:
                fields["left_out"][view] = str(reason)
        return _publish(
            run, Explanation(run_id=run.id, dataset=source.name, arch=predictor.card.arch, **fields), image_format
        )

    key = fingerprint(
        location.name, predictor.card.model_dump(), parts.key, views, motifs, source_digests([arch]), image_format
    )
    name = f"explain {location.name} ({predictor.card.arch}) on {source.name}"
    return session.once(Step("explain", name, source.species, key, _CODE), Explanation, work)


def explain_window(session: Session, model: str, window: str, image_format: str) -> Explanation:
    location = locate(model)
    predictor = announced(location)
    card = predictor.card
    windows = parse_window(window, card.mark)

    def work(run: Run) -> Explanation:
        run.log({"model": location.name, "window": window})
        fields = _mutagenesis(predictor, windows) | {"score": predictor.score(windows).item()}
        return _publish(run, Explanation(run_id=run.id, dataset="one window", arch=card.arch, **fields), image_format)

    key = fingerprint(location.name, card.model_dump(), window, image_format)
    step = Step("explain", f"explain {location.name} ({card.arch}) on {window}", card.species, key, _CODE)
    return session.once(step, Explanation, work)


def write_files(store: Store, explanation: Explanation, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in (*explanation.plots, _NUMBERS):
        with store.downloaded(explanation.run_id, name) as path, atomic_path(folder / name) as partial:
            shutil.copyfile(path, partial)


def _mutagenesis(predictor: Predictor, windows: Windows) -> dict[str, Any]:
    effects = mutagenesis.saturate(predictor, windows)
    return {
        "mark": predictor.card.mark,
        "position_importance": mutagenesis.position_importance(effects).tolist(),
        "mutagenesis": mutagenesis.preferences(effects).tolist(),
    }


def _publish(run: Run, explanation: Explanation, image_format: str) -> Explanation:
    from fourmc.reporting import explanations

    plots = {f"{plot.name}.{image_format}": plot for plot in explanations.plots(explanation.summary())}
    explanation = explanation.model_copy(update={"plots": list(plots)})
    with run.artifacts() as folder:
        for name, plot in plots.items():
            plot.save(folder / name)
        (folder / _NUMBERS).write_text(json.dumps(explanation.summary()))
    return explanation


class _Views:
    def __init__(self, predictor: Predictor, test: Examples, arch: str | None) -> None:
        self._arch = arch
        self._networks = networks_of(predictor)
        self._predictor = predictor
        self._test = test
        shuffled = test[np.random.default_rng(0).permutation(len(test))]
        self.positives = shuffled.windows[shuffled.labels][:_PER_CLASS]
        self.negatives = shuffled.windows[~shuffled.labels][:_PER_CLASS]

    def curves(self) -> Curves:
        return curves(self._test.labels, self._predictor.score(self._test.windows))

    def attributions(self) -> Attributions:
        if self._is_from_outside:
            values = sampled_shapley(self._predictor.scorer, self.positives, self.negatives)
            return Attributions(method="sampled Shapley values", additivity_error=0, logo=self._logo(values))
        network = self._network
        from fourmc.training.neural.inspection import TOLERANCE, attribute

        found = attribute(network, self.positives, self.negatives)
        if found.error > TOLERANCE:
            raise _DoesNotApplyError(f"they miss the change in output by {found.error:.0%}, so they cannot be trusted.")
        method = found.method
        if isinstance(self._predictor.scorer, EnsembleScorer):
            method += " of the ensemble's first network"
        return Attributions(method=method, additivity_error=found.error, logo=self._logo(found.values))

    def attention(self) -> dict[str, Matrix]:
        weights, count = self._layers[1], len(self.positives)
        if weights is None:
            raise _DoesNotApplyError(f"{self._predictor.card.arch} has no attention layer.")
        by_class = {self._predictor.card.mark: weights[:count], "other": weights[count:]}
        return {name: each.mean(axis=0).tolist() for name, each in by_class.items()}

    def umap(self) -> Maps:
        if not self._layers[0]:
            raise _DoesNotApplyError("no layer's name starts with convolution, bilstm, attention or fully_connected.")
        from fourmc.interpret.embedding import umap_of_layers

        labels = [True] * len(self.positives) + [False] * len(self.negatives)
        return Maps(labels=labels, maps=umap_of_layers(self._layers[0]))

    def _logo(self, values: np.ndarray) -> Matrix:
        return (values[..., None] * one_hot(self.positives)).mean(axis=0).tolist()

    @property
    def _is_from_outside(self) -> bool:
        if self._networks:
            return not self._networks[0].is_ours
        return self._predictor.card.arch not in (*ARCHITECTURES, ENSEMBLE)

    @cached_property
    def _layers(self) -> tuple[dict[str, Any], Any]:
        network = self._network
        from fourmc.training.neural.inspection import layer_outputs

        return layer_outputs(network, np.concatenate([self.positives, self.negatives]))

    @cached_property
    def _network(self) -> Any:
        """Of an average or an ensemble, the first network."""
        if not self._networks:
            raise _DoesNotApplyError(f"{self._predictor.card.arch} is not a neural network.")
        first = self._networks[0]
        if not first.is_ours and not self._arch:
            raise _DoesNotApplyError(f"it needs the code of {first.model.arch}. Give that with --arch.")
        return restore(first, self._arch)
