"""Cross-validation over a whole dataset, as papers report it. It leaves no model behind."""

from typing import Any, ClassVar

from pydantic import Field

from fourmc.data.splits import describe_split
from fourmc.errors import UserError
from fourmc.parallel import INLINE, Workers
from fourmc.search.loop import run_search
from fourmc.search.samplers import SamplerName
from fourmc.search.space import Space
from fourmc.search.study import Study, TrialRecord
from fourmc.search.trial import Outcome
from fourmc.tracking import results
from fourmc.tracking.store import Store
from fourmc.training.recipe import Recipe, Regimen
from fourmc.training.trainer import cross_validate_recipe
from fourmc.workflows.jobs import Job, PoolingJob, Result, keep_result


class CrossValidateJob(PoolingJob, Recipe):
    kind: ClassVar[str] = "cv"

    folds: int = Field(10, ge=0)
    trials: int = Field(0, ge=0)  # Of a search on the training and validation parts, which tunes what is not set.
    sampler: SamplerName = "random"

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"settings": self.resolved().settings, "fixed": self.trials and self.settings}

    def run(self, store: Store, workers: Workers = INLINE) -> Result:
        if not self.cross_validates:
            raise UserError("Cross-validation needs 2 or more folds or repeats.")
        dataset, recipe, trials = self.datasets(store)[0], self.resolved(), []
        with self.tracked(store, f"{self.label} CV") as run:
            if self.trials:
                study = self._tune(store, workers)
                trials = [vars(record) for record in study.records]
                recipe = self.recipe(self.arch, study.best.settings) if study.best else recipe
            data = {"dataset": dataset.name, "dataset_digest": dataset.digest, "pool": ", ".join(self.pool)}
            results.log_recipe(run, recipe, data | {"split": describe_split(dataset.examples, self.split)})
            pooled = self.partition(store).pooled if self.pool else dataset.examples[:0]
            cv = cross_validate_recipe(recipe, dataset.examples, pooled, self.split, workers)
            results.log_figures(run, {"cv": cv.mean})
            results.log_folds(run, cv)
            details = {"settings": recipe.settings, "trials": trials}
            result = Result(
                run_id=run.id, dataset=dataset.name, arch=self.arch, figures={"cv": cv.mean}, details=details
            )
            return keep_result(run, result)

    def _tune(self, store: Store, workers: Workers) -> Study:
        study = Study("tuning", None, Space.of([self.arch], self.settings, {}), self.sampler, self.seed, {})
        regimen = self.model_copy(update={"folds": 0, "repeats": 1})
        run_search(study, self.trials, regimen, self.partition(store), _Unrecorded(), workers=workers)
        return study


class _Unrecorded:
    """A grid's cells have thousands of tuning trials between them. Each cell keeps its own as one table."""

    def started(self, number: int, recipe: Recipe) -> None:
        pass

    def ended(self, number: int, outcome: Outcome) -> str:
        return ""

    def counted(self, record: TrialRecord, study: Study) -> None:
        pass


class SelectJob(Job):
    """Deep4mC's feature selection and stacking on a whole dataset."""

    kind: ClassVar[str] = "selection"

    settings: dict[str, Any] = Field(default_factory=dict)  # Those of `stack`.
    folds: int = Field(10, ge=2)
    seed: int = Field(0, ge=0)

    def run(self, store: Store, workers: Workers = INLINE) -> Result:
        from fourmc.reporting import selection
        from fourmc.training.classical.protocol import study_selection
        from fourmc.training.classical.stack import StackSettings

        dataset, settings = self.datasets(store)[0], StackSettings.parse(self.settings)
        regimen = Regimen(folds=self.folds, seed=self.seed)
        with self.tracked(store, "selection and stacking") as run:
            run.log(self.model_dump(exclude={"settings"}) | settings.model_dump(exclude={"select"}))
            study = study_selection(dataset.examples, settings, regimen, self.split, workers)
            figures = {"nested_selection": study.nested_selection, "nested_stack": study.nested_stack}
            results.log_figures(run, figures)
            details = study.model_dump(mode="json", exclude=set(figures))
            result = Result(run_id=run.id, dataset=dataset.name, figures=figures, details=details)
            with run.artifacts() as folder:
                (folder / "chosen-columns.txt").write_text("\n".join(study.chosen) + "\n")
                for figure in selection.figures([result.model_dump(mode="json")]):
                    figure.save(folder / f"{figure.name}.png")
            return keep_result(run, result)
