"""`clean`: reclaim the disk that losing trials' models take."""

from collections.abc import Sequence
from dataclasses import dataclass

from fourmc.tracking import registry
from fourmc.tracking.candidates import shortlist
from fourmc.tracking.models import StoredModel, delete_model, find_model, model_bytes
from fourmc.tracking.store import FINISHED, WITH_MODEL, Store
from fourmc.tracking.tags import Tag


@dataclass(frozen=True)
class Reclaimable:
    """A losing trial's model."""

    model: StoredModel
    name: str
    bytes: int


def losing_models(store: Store) -> list[Reclaimable]:
    """The models of trials that are not the best of their study, registered, a teacher, or in line for promotion."""
    trials = list(store.runs({Tag.KIND: "trial"}, FINISHED, WITH_MODEL, order="metrics.score ASC"))
    best_of_study = {run.data.tags[Tag.PARENT]: run.data.tags[Tag.MODEL] for run in trials}
    kept = _registered(store) | set(best_of_study.values())
    for species in {run.data.tags[Tag.SPECIES] for run in trials}:
        kept |= {model.id for model in shortlist(store, species)}
    kept |= {run.data.params["teacher"].removeprefix("models:/") for run in store.runs({Tag.KIND: "distil"}, FINISHED)}
    losing = []
    for run in trials:
        model_id = run.data.tags[Tag.MODEL]
        if model_id not in kept and (model := find_model(store, model_id)):
            name = f"{run.data.tags[Tag.STUDY]} {run.info.run_name}"
            losing.append(Reclaimable(model, name, model_bytes(store, model)))
    return losing


def remove_models(store: Store, losing: Sequence[Reclaimable]) -> None:
    """Their runs, with all their metrics and scores, stay."""
    with store.workspace.lock("registry"):
        registered = _registered(store)
        for each in losing:
            if each.model.id not in registered:
                store.client.delete_tag(each.model.run_id, Tag.MODEL)
                delete_model(store, each.model)


def _registered(store: Store) -> set[str]:
    return {version.model.id for version in registry.versions(store)}
