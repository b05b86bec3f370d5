"""The whole loop: search, fit the best settings as an ensemble, distil that, and promote."""

from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field

from fourmc import defaults
from fourmc.formats.atomic import atomic_path
from fourmc.models.bundle import save_bundle
from fourmc.parallel import INLINE, Workers
from fourmc.tracking.store import Store
from fourmc.workflows.evaluating import EvaluateJob
from fourmc.workflows.jobs import Result
from fourmc.workflows.loading import locate
from fourmc.workflows.promotion import Promotion, promote
from fourmc.workflows.searching import SearchJob
from fourmc.workflows.training import TrainJob, distil


class PipelineJob(SearchJob):
    """Every stage is skipped if it has finished before, so the same command carries on."""

    kind: ClassVar[str] = "pipeline"

    trials: int = Field(defaults.TRIALS, ge=0)  # With none, the first architecture's known good settings are used.
    ensemble: int = Field(defaults.FINAL_ENSEMBLE, ge=1)  # Of the final fit. A trial is one model.
    student: dict[str, Any] = Field(default_factory=dict)  # Settings of `lookup`.

    def fit(self, store: Store, workers: Workers = INLINE) -> None:
        arch, settings = self.arch if isinstance(self.arch, str) else self.arch[0], self.settings
        if self.trials:
            search = SearchJob.parse(self.model_dump(include=set(SearchJob.model_fields) - {"ensemble"}))
            best = search.run(store, workers).details["best"]
            arch, settings = best["arch"], best["settings"]
        shared = self.model_dump(include=set(TrainJob.model_fields) - {"folds", "repeats"})
        teacher = TrainJob.parse(shared | {"arch": arch, "settings": settings, "test": False}).once(store, workers)
        distil(store, str(teacher.model), self.student, self.seed, test=False)

    def promote(self, store: Store, workers: Workers = INLINE) -> Promotion:
        self.fit(store, workers)
        dataset = self.datasets(store)[0]
        return promote(store, dataset.species, dataset.name)

    def run(self, store: Store, workers: Workers = INLINE) -> Result:
        return self.assess(store, self.promote(store, workers))

    def assess(self, store: Store, promotion: Promotion) -> Result:
        """The promoted model on this dataset's test part, whichever dataset it was fitted on."""
        result = EvaluateJob(dataset=self.dataset, model=promotion.version.uri).once(store)
        return result.model_copy(update={"model": promotion.version.uri, "figures": promotion.figures | result.figures})


class DistilJob(TrainJob):
    """Train a teacher and distil it. With `bundles`, the student is written to a folder there, named by its species."""

    kind: ClassVar[str] = "distil"

    student: dict[str, Any] = Field(default_factory=dict)
    bundles: Path | None = None

    def run(self, store: Store, workers: Workers = INLINE) -> Result:
        teacher = TrainJob.parse(self.model_dump(include=set(TrainJob.model_fields))).once(store, workers)
        student = distil(store, str(teacher.model), self.student, self.seed, self.test)
        if self.bundles:
            predictor = locate(str(student.model)).load()
            self.bundles.mkdir(parents=True, exist_ok=True)
            with atomic_path(self.bundles / predictor.card.species) as folder:
                save_bundle(predictor, folder)
        theirs = {f"teacher_{part}": figures for part, figures in teacher.figures.items()}
        return student.model_copy(update={"figures": student.figures | theirs})
