"""Choosing a species' champion."""

from dataclasses import dataclass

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
    species, dataset = canonical_species(species), dataset and store.library.resolve(dataset)
    with store.workspace.lock("registry"):
        before = registry.champion(store, species)
        # The lock holds on one machine only, and an alias has no compare-and-set. So look again after every move.
        while True:
            entrants = _entrants(store, species, dataset)
            contest = _contest(store, entrants)
            winner = next(each for each in entrants if each.model_id == contest.winner.model)
            if set(_entrants(store, species, dataset)) <= set(entrants):
                promotion = _crown(store, winner, before, contest)
                after = _entrants(store, species, dataset)
                if after[0] == winner and set(after) <= set(entrants):
                    return promotion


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


def _entrants(store: Store, species: str, dataset: str | None) -> list[Candidate]:
    """The champion first."""
    champion = registry.champion(store, species)
    entrants = ([champion.candidate] if champion else []) + registry.shortlist(store, species, dataset)
    if not entrants:
        raise UserError(
            f"There is no model of {species} to promote. Run `fourmc train` or `fourmc search` first; "
            "models trained with --split random do not count."
        )
    return list(dict.fromkeys(entrants))


def _contest(store: Store, entrants: list[Candidate]) -> Contest:
    partitions = [load_partition(store, key) for key in sorted({each.partition for each in entrants})]
    predictors = {each.model_id: load_model(store, each.model_id) for each in entrants}
    return hold_contest(predictors, common_validation(partitions))


def register(store: Store, candidate: Candidate, contest: Contest | None = None) -> tuple[Version, dict[str, Metrics]]:
    predictor, run = load_model(store, candidate.model_id), store.client.get_run(candidate.run_id)
    card, figures = predictor.card, results.read_figures(run)
    if "test" not in figures:
        # A trial meets the test part only now, when the choice has been made.
        partition = load_partition(store, candidate.partition)
        figures["test"] = assess_on_test(store.handle(run), predictor, partition).metrics
    labels = {tags.ARCH: card.arch, "dataset": next(iter(card.datasets))}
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
