"""`--from-run`: the options with which a run was fitted."""

import ast
import logging
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from mlflow.entities import Run as MlflowRun

from fourmc.data.splits import split_kind
from fourmc.errors import UserError
from fourmc.options import FoldConfig, TrainingConfig
from fourmc.tracking.store import FINISHED, Store
from fourmc.tracking.tags import Tag
from fourmc.training.ensembling import ENSEMBLE
from fourmc.training.outside import load_archs
from fourmc.training.registry import settings_class

_OPTIONS = [field.name for config in (TrainingConfig, FoldConfig) for field in fields(config)]
_log = logging.getLogger(__name__)


def with_options_of_run(store: Store, given: Mapping[str, Any]) -> dict[str, Any]:
    """`train`'s arguments, with those that the user left out taken from the run."""
    run_id, given = given["from_run"], {name: value for name, value in given.items() if value is not None}
    if "init" in given:
        raise UserError("--init takes the architecture of its network. Leave out --from-run.")
    named = store.find_run(run_id.removeprefix("runs:/"))
    run = named and _fit_of(store, named)
    if not named or not run or not {"arch", "dataset"} <= run.data.params.keys():
        raise UserError(f"This workspace has no fit or search with the id {run_id}. The MLflow UI shows each run's id.")
    params = run.data.params
    if params["arch"] == ENSEMBLE:
        raise UserError(f"The run {run_id} is an ensemble. Give one of its trials, or run its pipeline again.")
    (arch,) = load_archs([given["arch"]]).values() if "arch" in given else [params["arch"]]
    if arch != params["arch"]:
        raise UserError(f"The run {run_id} is of {params['arch']}, not of {arch}. Leave out --arch.")
    # MLflow keeps every parameter as text, from which the settings' own types read it back.
    texts = {name: params[name] for name in settings_class(arch).model_fields if name in params}
    settings = {name: None if text == "None" else text for name, text in texts.items()}
    options = {name: ast.literal_eval(params[name]) for name in _OPTIONS if name in params}
    for partner in () if "partners" in given else options.get("partners", ()):
        settings_class(partner)  # A run's word alone must not import a user's code.
    options |= {"init": params.get("init"), "seeds": int(named.data.params.get("seeds", 1))}
    options |= {"dataset": params["dataset"], "split": split_kind(params["split"])}
    options["pool"] = tuple(filter(None, params.get("pool", "").split(", ")))
    options |= given | {"arch": arch, "settings": settings | dict(given.get("settings", {}))}
    if isinstance(options["dataset"], str) and options["dataset"] == params["dataset"]:
        _say_if_changed(store, run, (options["dataset"], *options["pool"]))
    return options


def _fit_of(store: Store, run: MlflowRun) -> MlflowRun | None:
    """A search or a pipeline stands for its best trial, of whatever family, and a run of seeds for the first."""
    tags, children = run.data.tags, {Tag.PARENT: run.info.run_id}
    if tags.get(Tag.KIND) == "seeds":
        return min(store.runs(children, FINISHED), key=lambda each: int(each.data.params["seed"]), default=None)
    if tags.get(Tag.KIND) == "search":
        fits = list(store.runs(children | {Tag.STATE: "complete"}, FINISHED))
    elif tags.get(Tag.KIND) == "pipeline":
        # Before 0.3, a pipeline knew its search by name, and fitted the classifiers beside it.
        fits = list(store.runs(children | {Tag.KIND: "train"}, FINISHED))
        by_name = store.runs({Tag.KIND: "search", Tag.STUDY: tags.get(Tag.STUDY, "")}, order="start_time ASC")
        search = store.find_run(tags[Tag.SEARCH]) if Tag.SEARCH in tags else next(by_name, None)
        fits += filter(None, [search and _fit_of(store, search)])
    else:
        return run
    ranked = sorted(fits, key=lambda each: each.info.start_time)
    return max(ranked, key=lambda each: each.data.metrics.get("score", 0), default=None)


def _say_if_changed(store: Store, run: MlflowRun, names: tuple[str, ...]) -> None:
    then = {each.dataset.name: each.dataset.digest for each in (run.inputs.dataset_inputs if run.inputs else ())}
    then[run.data.params["dataset"]] = run.data.params["dataset_digest"]
    for name in then.keys() & names:
        if (now := store.library.load(name).digest) != then[name]:
            line = (
                "The dataset %s has changed since that run: its digest was %s, and is now %s. The figures will differ."
            )
            _log.warning(line, name, then[name], now)
