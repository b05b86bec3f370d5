"""`select`: Deep4mC's feature selection and stacking on a whole dataset."""

from fourmc.evaluation.result import Result
from fourmc.fingerprint import fingerprint
from fourmc.options import DataConfig, Values
from fourmc.reporting import selection
from fourmc.tracking import results
from fourmc.tracking.session import Session, Step
from fourmc.tracking.store import Run
from fourmc.training.classical.selection_study import study_selection
from fourmc.training.classical.stack import StackSettings


class SelectionResult(Result):
    """The curves are the paper's way of scoring, and `metrics` has the nested estimates beside them."""

    selection_curve: dict[int, float]  # AUC by the number of columns.
    stacking_curves: dict[str, list[float]]  # AUC by classifier and round.
    chosen: list[str]
    labels: list[bool]
    tsne: dict[str, list[list[float]]]


def select(session: Session, data: DataConfig, settings: Values, folds: int, seed: int) -> SelectionResult:
    source, stack = session.store.library.load(data.dataset), StackSettings.parse(settings)

    def work(run: Run) -> SelectionResult:
        results.log_datasets(run, {source.name: source.digest}, "cross-validation")
        run.log({"split": data.split, "folds": folds, "seed": seed} | stack.model_dump(exclude={"select"}))
        study = study_selection(source.examples, stack, folds, seed, data.split, session.workers)
        metrics = {"nested_selection": study.nested_selection, "nested_stack": study.nested_stack}
        results.log_metrics(run, metrics)
        curves = study.model_dump(exclude=set(metrics))
        result = SelectionResult(run_id=run.id, dataset=source.name, metrics=metrics, **curves)
        with run.artifacts() as folder:
            (folder / "chosen-columns.txt").write_text("\n".join(study.chosen) + "\n")
            for plot in selection.plots([result.model_dump(mode="json")]):
                plot.save(folder / f"{plot.name}.png")
        return result

    key = fingerprint(source.name, source.digest, source.species, data.split, stack.model_dump(), folds, seed)
    step = Step("selection", f"selection and stacking on {source.name}", source.species, key)
    return session.once(step, SelectionResult, work)
