"""`promote`: choosing the champion of a species and a mark. Every promotion goes through here."""

import shlex
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from fourmc.data.dataset import Dataset
from fourmc.data.species import Target
from fourmc.errors import UserError, unknown
from fourmc.evaluation.contest import Contest
from fourmc.evaluation.promotion import Rule
from fourmc.models.card import Metrics, Record
from fourmc.tracking import candidates, registry, versions
from fourmc.tracking.candidates import StoredCandidate
from fourmc.tracking.loading import locate, shipped, with_mark
from fourmc.tracking.models import StoredModel, has_files, model_card
from fourmc.tracking.registry import Version
from fourmc.tracking.store import Store


class Promotion(Record):
    """`model` and `champion` both name the version in use. `appoint` is a command that overrules the rule."""

    species: str
    mark: str
    version: int
    model: str
    champion: str
    arch: str
    changed: bool
    reason: str
    appoint: str | None = None
    contest: Contest | None
    metrics: dict[str, Metrics]

    @property
    def target(self) -> Target:
        return Target(self.species, self.mark)

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        by_part = {part: each.model_dump() for part, each in self.metrics.items()}
        return self.model_dump(mode="json", exclude={"metrics"}) | by_part


@dataclass(frozen=True)
class _Decision:
    winner: StoredCandidate
    reason: str
    contest: Contest | None = None
    passed_over: StoredCandidate | None = None  # The first challenger, where the model in use stays.


def promote(store: Store, target: Target, dataset: str | None = None) -> Promotion:
    """With `dataset`, only its models challenge, and only on its validation windows."""
    source = store.library.load(dataset) if dataset else None
    if source and (target.species != source.species or target.mark not in (None, source.mark)):
        raise UserError(f"{source.name} is a dataset of {Target(source.species, source.mark)}, not of {target}.")
    load = cache(partial(candidates.stored_candidate, store))
    with store.workspace.lock("registry"):
        registry.separate_marks(store, target.species)
        reigning_models = [version.model for version in registry.champions(store, target.species).values()]
        look = partial(candidates.shortlist, store, target.species, source, besides=reigning_models)
        shortlist = look()
        marks = [source.mark] if source else [each.card.mark for each in map(load, shortlist) if each]
        target = Target(source.species, source.mark) if source else _with_mark(store, target, marks)
        before = champion = registry.champion(store, target)
        # The lock holds on one machine only, and an alias has no compare-and-set. So look again after every move.
        while True:
            reigning = load(champion.model) if champion else None
            decision = _decide(store, target, reigning, [each for each in map(load, shortlist) if each], source)
            if registry.champion(store, target) == champion:
                promotion, champion = _apply(store, target, decision, before)
                looked_at, shortlist = shortlist, look()
                if set(shortlist) <= set(looked_at) and registry.champion(store, target) == champion:
                    return promotion
            champion = registry.champion(store, target)


def appoint(store: Store, target: Target, version: int | None = None, model: str | None = None) -> Promotion:
    """Make a version, or any logged or shipped model, champion with no contest. This is how to roll back."""
    with store.workspace.lock("registry"):
        registry.separate_marks(store, target.species)
        if model:
            winner = candidates.candidate(store, locate(model))
        else:
            winner = _numbered(store, _with_mark(store, target, []), str(version))
        own = Target(winner.card.species, winner.card.mark)
        if target not in (own, Target(own.species, None)):
            raise UserError(f"{model} is a model of {own.mark} in {own.species}, not of {target}.")
        decision = _Decision(winner, "It was appointed, with no contest.")
        return _apply(store, own, decision, registry.champion(store, own))[0]


def standing(store: Store, target: Target) -> Promotion | None:
    """How things stand, with nothing moved, if there is a champion."""
    champion = registry.champion(store, _with_mark(store, target, []))
    if champion is None or not has_files(store, champion.model):
        return None
    return _promotion(store, champion, changed=False, reason="No new model has challenged it.", contest=None)


def _with_mark(store: Store, target: Target, marks: list[str]) -> Target:
    fitted = [str(Target(target.species, mark)) for mark in marks]
    return with_mark(target, [*shipped(), *registry.champions(store, target.species), *fitted])


def _numbered(store: Store, target: Target, number: str) -> StoredCandidate:
    known = {str(each.number): each.model for each in registry.versions(store, target)}
    if number not in known:
        raise unknown(f"version of {target}", number, known)
    if (found := candidates.stored_candidate(store, known[number])) is None:
        raise UserError(f"The files of version {number} are missing, so it cannot be champion.")
    return found


def _decide(
    store: Store, target: Target, champion: StoredCandidate | None, others: list[StoredCandidate], only: Dataset | None
) -> _Decision:
    was_replaced = store.library.replacements()
    in_use = champion if champion and not was_replaced(champion.card) else None
    challengers = [each for each in others if each is not champion and each.card.mark == target.mark]
    challengers = [each for each in challengers if not was_replaced(each.card)]
    challengers.sort(key=lambda each: each.validation_score, reverse=True)
    if (location := shipped().get(str(target))) and not (champion and versions.is_copy(champion.model, location)):
        if in_use:
            challengers.append(candidates.candidate(store, location))
        else:
            in_use = candidates.candidate(store, location)
    if not in_use and not challengers and not (in_use := champion):
        raise UserError(
            f"There is no model of {target} to promote. Run `fourmc train` or `fourmc search` first; models trained "
            "with --split random, or on data that has since been replaced, do not count."
        )
    rule = Rule(candidates.dataset_validation(store, only) if only else None)
    winner = rule.choose(in_use, challengers)
    passed_over = challengers[0] if challengers and winner is in_use else None
    for model in candidates.best_student(store, winner.model) if winner.model else ():
        if (student := candidates.stored_candidate(store, model)) and rule.succeeds(student, winner):
            winner = student
    contest = rule.contest(winner)
    deposed = "The data of the former champion has been replaced. " if champion and in_use is not champion else ""
    if contest.comparisons:
        return _Decision(winner, deposed + contest.reason, contest, passed_over)
    return _Decision(
        winner, deposed + ("No model challenged it." if in_use else "It has the best score, and no model was in use.")
    )


def _apply(store: Store, target: Target, decision: _Decision, before: Version | None) -> tuple[Promotion, Version]:
    winner, contest = decision.winner, decision.contest
    model: StoredModel = winner.model or versions.log_shipped(store, winner.location)
    changed = before is None or before.model != model
    version = versions.register(store, model, winner.predictor, decision.reason, contest, changed)
    if before and not changed:
        version = before  # A model may have been registered twice.
    registry.set_champion(store, target, version)
    command = None
    if loser := decision.passed_over:
        command = shlex.join(["fourmc", "promote", "--species", str(target), "--model", loser.location.name])
    promotion = _promotion(store, version, changed=changed, reason=decision.reason, contest=contest, appoint=command)
    return promotion, version


def _promotion(store: Store, version: Version, **outcome: Any) -> Promotion:
    card = model_card(store, version.model)
    about = {"species": card.species, "mark": card.mark, "arch": card.arch, "version": version.number}
    metrics = versions.measured(store, version.model, card)
    return Promotion(model=version.uri, champion=version.uri, metrics=metrics, **about | outcome)
