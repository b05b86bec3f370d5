"""Registering a model: its test metrics, its tags, and the description that says why it was chosen."""

from pathlib import Path

from fourmc.data.species import Target
from fourmc.evaluation.assessment import Assessment, assess_on_test
from fourmc.evaluation.contest import LEGEND, Contest
from fourmc.fingerprint import digest
from fourmc.models.bundle import MANIFEST
from fourmc.models.card import Metrics, ModelCard
from fourmc.models.predictor import Predictor
from fourmc.tracking import registry, results
from fourmc.tracking.loading import Location
from fourmc.tracking.models import StoredModel, find_model, has_files, log_model
from fourmc.tracking.partitions import fitted_on
from fourmc.tracking.registry import Version
from fourmc.tracking.store import WITH_MODEL, Store
from fourmc.tracking.tags import Tag

_KEPT = 4  # Of a contest's comparisons. The length of a tag and of a description is limited.


def measured(store: Store, model: StoredModel, card: ModelCard) -> dict[str, Metrics]:
    """The card's metrics, with those on the test part that were measured after it was written."""
    if "test" in card.metrics:
        return card.metrics
    if Tag.TEST in model.tags:
        return card.metrics | {"test": Metrics.model_validate_json(model.tags[Tag.TEST])}
    run = store.find_run(model.run_id)
    return card.metrics | (results.read_metrics(run) if run else {})


def register(
    store: Store,
    model: StoredModel,
    predictor: Predictor,
    reason: str,
    contest: Contest | None = None,
    is_news: bool = False,
) -> Version:
    """A model that has a version keeps it, and its description. If `is_news`, the reason is added to that.

    The version's tags hold its latest contest, whether it won its place there or kept it.
    """
    card = predictor.card
    metrics = measured(store, model, card)
    if "test" not in metrics and (partition := fitted_on(store, Location.of(model), card)):
        metrics = metrics | {"test": _test(store, model, assess_on_test(predictor, partition))}
    tags: dict[str, str] = {Tag.ARCH: card.arch, "dataset": card.dataset}
    tags |= {f"{part}_{name}": f"{getattr(metrics[part], name):.4f}" for part in metrics for name in ("auc", "ap")}
    if "test" in metrics:
        tags[Tag.TEST] = metrics["test"].model_dump_json()
    why: dict[str, str] = {Tag.REASON: reason, Tag.CONTEST: ""}
    paragraph = reason
    if contest:
        why[Tag.CONTEST] = contest.shortened(_KEPT).model_dump_json()
        paragraph += f"\n\n{_markdown(contest.shortened(_KEPT))}"
    description = f"{paragraph}\n\nThe model is {card.arch}, trained on {card.credit} {_quality(metrics)}{card.caveat}"
    version = registry.register(store, Target(card.species, card.mark), model, tags | why, description)
    has_other_reason = any(version.tags.get(name) != value for name, value in why.items())
    if has_other_reason and (is_news or contest):
        registry.set_tags(store, version, why)
    if has_other_reason and is_news:
        registry.add_to_description(store, version, f"Later it became champion. {paragraph}")
    return version


def is_copy(model: StoredModel | None, shipped: Location) -> bool:
    return model is not None and model.tags.get(Tag.SHIPPED) == _shipped_digest(shipped)


def log_shipped(store: Store, location: Location) -> StoredModel:
    """MLflow can serve only what is in the store."""
    tags = {Tag.SHIPPED: _shipped_digest(location)}
    for logged in store.runs(tags, WITH_MODEL):
        if (model := find_model(store, logged.data.tags[Tag.MODEL])) and has_files(store, model):
            return model
    predictor = location.load()
    species = predictor.card.species
    with store.at_top().start("shipped", location.description.removeprefix("the "), species) as run:
        model = log_model(run, predictor, tags, {})
        results.log_metrics(run, predictor.card.metrics, model.id)
        return model


def _shipped_digest(location: Location) -> str:
    return digest(Path(str(location.folder), MANIFEST).read_text())


def _quality(metrics: dict[str, Metrics]) -> str:
    if not (test := metrics.get("test")):
        return ""
    return f"On {test.windows:,} test windows, its AUC is {test.describe('auc')} and its AP {test.describe('ap')}. "


def _test(store: Store, model: StoredModel, assessment: Assessment) -> Metrics:
    """A trial meets the test part only now, when the choice has been made."""
    run = store.find_run(model.run_id)
    if run and run.info.lifecycle_stage == "active":
        results.log_assessment(store.handle(run), assessment, model.id)
    return assessment.metrics


def _markdown(contest: Contest) -> str:
    header, *rows = contest.table()
    lines = [header, ["---"] * len(header), *rows]
    table = "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
    return f"{table}\n\n{LEGEND}"
