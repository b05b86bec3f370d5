"""Choosing a species' champion."""

from dataclasses import dataclass

from fourmc.data.dataset import Dataset
from fourmc.data.species import canonical_species
from fourmc.errors import UserError, unknown
from fourmc.evaluation.contest import Contest, common_validation, hold_contest
from fourmc.models.card import Metrics
from fourmc.tracking import registry, results, tags
from fourmc.tracking.models import load_model, load_partition
from fourmc.tracking.registry import Candidate, Version
from fourmc.tracking.store import Store
from fourmc.workflows.training import assess_on_test


@dataclass(frozen=True)
class Promotion:
    version: Version
    changed: bool
    contest: Contest | None  # Absent where the user named the champion.
    figures: dict[str, Metrics]


def promote(store: Store, species: str, dataset: str | None = None) -> Promotion:
    """With `dataset`, only its models challenge, and on its validation windows."""
    species, digest = canonical_species(species), dataset and store.library.load(dataset).digest
    with store.workspace.lock("registry"):
        before = registry.champion(store, species)
        # The lock holds on one machine only, and an alias has no compare-and-set. So look again after every move.
        while True:
            entrants = _entrants(store, species, digest)
            winner, contest = _contest(store, entrants, digest)
            if set(_entrants(store, species, digest)) <= set(entrants):
                promotion = _crown(store, winner, before, contest)
                after = _entrants(store, species, digest)
                if after[0] == winner and set(after) <= set(entrants):
                    return promotion


def register_best(store: Store, dataset: Dataset) -> tuple[Promotion, Version]:
    """The best of this dataset's own models, and the species' champion. It is that model, unless another dataset's
    reigns: two strains of a species can have different marks, and neither model is then the better one."""
    with store.workspace.lock("registry"):
        before = registry.champion(store, dataset.species)
        entrants = registry.shortlist(store, dataset.species, dataset.digest)
        entrants.sort(key=lambda each: before is None or each != before.candidate)
        winner, contest = _contest(store, entrants, dataset.digest)
        if before and before.labels.get("dataset") != dataset.name:
            version, figures = register(store, winner, contest)
            return Promotion(version, False, contest, figures), before
        promotion = _crown(store, winner, before, contest)
        return promotion, promotion.version


def appoint(store: Store, species: str, version: int | None = None, model: str | None = None) -> Promotion:
    """Make a version, or any logged model, champion with no contest. This is how to roll back."""
    species = canonical_species(species)
    with store.workspace.lock("registry"):
        if model:
            candidate = registry.candidate_of(store, registry.resolve_uri(store, model))
            if (theirs := load_model(store, candidate.model_id).card.species) != species:
                raise UserError(f"{model} is a model of {theirs}, not of {species}.")
        else:
            known = {str(each.number): each.candidate for each in registry.versions(store, species)}
            if str(version) not in known:
                raise unknown(f"version of {species}", str(version), known)
            candidate = known[str(version)]
        return _crown(store, candidate, registry.champion(store, species), None)


def _entrants(store: Store, species: str, digest: str | None) -> list[Candidate]:
    """The champion first."""
    champion = registry.champion(store, species)
    entrants = ([champion.candidate] if champion else []) + registry.shortlist(store, species, digest)
    if not entrants:
        raise UserError(
            f"There is no model of {species} to promote. Run `fourmc train` or `fourmc search` first; "
            "models trained with --split random do not count."
        )
    return list(dict.fromkeys(entrants))


def _contest(store: Store, entrants: list[Candidate], digest: str | None) -> tuple[Candidate, Contest]:
    partitions = [load_partition(store, key) for key in sorted({each.partition for each in entrants})]
    predictors = {each.model_id: load_model(store, each.model_id) for each in entrants}
    contest = hold_contest(predictors, common_validation(partitions, digest))
    return next(each for each in entrants if each.model_id == contest.winner.model), contest


def register(store: Store, candidate: Candidate, contest: Contest | None = None) -> tuple[Version, dict[str, Metrics]]:
    predictor, run = load_model(store, candidate.model_id), store.client.get_run(candidate.run_id)
    card, figures = predictor.card, results.read_figures(run)
    if "test" not in figures:
        # A trial meets the test part only now, when the choice has been made.
        partition = load_partition(store, candidate.partition)
        figures["test"] = assess_on_test(store.handle(run), predictor, partition).metrics
    labels = {tags.ARCH: card.arch, "dataset": card.dataset}
    labels |= {f"{part}_{name}": f"{getattr(figures[part], name):.4f}" for part in figures for name in ("auc", "ap")}
    if contest:
        # A tag's length is limited.
        labels[tags.CONTEST] = contest.model_copy(update={"standings": contest.standings[:20]}).model_dump_json()
    description = f"{card.arch}, trained on {card.credit} {card.caveat}"
    return registry.register(store, card.species, candidate, labels, description), figures


def _crown(store: Store, winner: Candidate, before: Version | None, contest: Contest | None) -> Promotion:
    version, figures = register(store, winner, contest)
    registry.crown(store, version)
    return Promotion(version, before is None or before.number != version.number, contest, figures)
