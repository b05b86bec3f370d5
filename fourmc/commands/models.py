"""`models`: the registered and the shipped models."""

from pathlib import Path
from typing import TypedDict

from fourmc.models.bundle import load_card
from fourmc.models.card import Metrics, ModelCard
from fourmc.tracking import registry
from fourmc.tracking.loading import shipped
from fourmc.tracking.models import has_files, model_card
from fourmc.tracking.store import Store
from fourmc.tracking.tags import Tag
from fourmc.tracking.versions import measured
from fourmc.tracking.workspace import MODEL_PREFIX


class ListedModel(TypedDict):
    """`role` is champion, shipped or empty. A model has no test figures if its labels have since been replaced."""

    species: str
    mark: str
    model: str
    role: str
    arch: str
    dataset: str
    test_auc: float | None
    test_ap: float | None
    note: str


def list_models(store: Store) -> list[ListedModel]:
    """Every registered version, and then the shipped models."""
    rows = _registered(store) if store.workspace.has_store else []
    for location in shipped().values():
        card = load_card(Path(str(location.folder)))
        rows.append(_row(location.name, "shipped", card, card.metrics.get("test")))
    return rows


def _registered(store: Store) -> list[ListedModel]:
    reigning = {version.uri for version in registry.champions(store).values()}
    was_replaced = store.library.replacements()
    rows = []
    for version in registry.versions(store):
        role = "champion" if version.uri in reigning else ""
        if has_files(store, version.model):
            card = model_card(store, version.model)
            if was_replaced(card):
                rows.append(_row(version.uri, role, card, None, "its data has been replaced"))
            else:
                rows.append(_row(version.uri, role, card, measured(store, version.model, card).get("test")))
        elif version.name.startswith(MODEL_PREFIX):
            row = _row(version.uri, role, None, None, "its files are missing")
            row["species"], row["mark"] = registry.target(store, version).species, version.tags.get(Tag.MARK, "")
            rows.append(row)
    return rows


def _row(model: str, role: str, card: ModelCard | None, test: Metrics | None, note: str = "") -> ListedModel:
    return ListedModel(
        species=card.species if card else "",
        mark=card.mark if card else "",
        model=model,
        role=role,
        arch=card.arch if card else "",
        dataset=card.dataset if card else "",
        test_auc=test.auc if test else None,
        test_ap=test.ap if test else None,
        note=note,
    )
