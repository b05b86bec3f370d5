"""`promote`: choosing a species' champion. Every promotion goes through here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from fourmc.commands.contenders import Arena, Contender
from fourmc.commands.versions import log_shipped, measured, register, shipped_digest
from fourmc.data.dataset import Dataset, Examples
from fourmc.data.species import canonical_species
from fourmc.errors import UserError, unknown
from fourmc.evaluation.contest import Contest
from fourmc.models.card import Metrics, Record
from fourmc.sequence import MARK
from fourmc.tracking import registry
from fourmc.tracking.loading import SHIPPED_PREFIX, locate, shipped
from fourmc.tracking.models import StoredModel, has_files, model_card
from fourmc.tracking.registry import Version
from fourmc.tracking.store import Store
from fourmc.tracking.tags import Tag

# Two strains of a species can have different marks, and then neither model is the better one.
Rivals = Literal["any", "same dataset"]


class Promotion(Record):
    """`model` is the version that was chosen. It is the `champion`, unless that is of another mark or dataset."""

    species: str
    version: int
    model: str
    champion: str
    arch: str
    changed: bool
    reason: str
    contest: Contest | None
    metrics: dict[str, Metrics]

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        by_part = {part: each.model_dump() for part, each in self.metrics.items()}
        return self.model_dump(mode="json", exclude={"metrics"}) | by_part


@dataclass(frozen=True)
class _Verdict:
    winner: Contender
    contest: Contest | None
    reason: str
    takes_alias: bool = True


def promote(store: Store, species: str, dataset: str | None = None, rivals: Rivals = "any") -> Promotion:
    """With `dataset`, only its models challenge, and on its validation windows."""
    species, source = canonical_species(species), store.library.load(dataset) if dataset else None
    if source and source.species != species:
        raise UserError(f"{source.name} is a dataset of {source.species}, not of {species}.")
    arena = Arena(store)

    def look() -> tuple[Version | None, list[StoredModel]]:
        return registry.champion(store, species), registry.shortlist(store, species, source.digest if source else None)

    with store.workspace.lock("registry"):
        before = registry.champion(store, species)
        # The lock holds on one machine only, and an alias has no compare-and-set. So look again after every move.
        while True:
            champion, shortlist = look()
            seen = {*shortlist, *([champion.model] if champion else [])}
            verdict = _decide(arena, species, source, rivals, champion, shortlist)
            if not _are_among(look(), seen):
                continue
            promotion, version = _apply(store, species, verdict, before)
            after = look()
            holds = not verdict.takes_alias or (after[0] and after[0].model == version.model)
            if holds and _are_among(after, seen | {version.model}):
                return promotion


def appoint(store: Store, species: str, version: int | None = None, model: str | None = None) -> Promotion:
    """Make a version, or any logged or shipped model, champion with no contest. This is how to roll back."""
    species, arena = canonical_species(species), Arena(store)
    with store.workspace.lock("registry"):
        if model and model.startswith(SHIPPED_PREFIX):
            winner: Contender | None = arena.shipped(locate(model))
        elif model:
            winner = arena.contender(locate(model).stored(store))
        else:
            known = {str(each.number): each.model for each in registry.versions(store, species)}
            if str(version) not in known:
                raise unknown(f"version of {species}", str(version), known)
            winner = arena.contender(known[str(version)])
        if winner is None:
            raise UserError(f"The files of {model or f'version {version}'} are missing, so it cannot be champion.")
        if winner.card.species != species:
            raise UserError(f"{model} is a model of {winner.card.species}, not of {species}.")
        verdict = _Verdict(winner, None, "It was appointed, with no contest.")
        return _apply(store, species, verdict, registry.champion(store, species))[0]


def standing(store: Store, species: str, own: str | None = None, rivals: Rivals = "any") -> Promotion | None:
    """How things stand, with nothing moved. `own` is the version to give where the champion is no rival of it."""
    species = canonical_species(species)
    champion = registry.champion(store, species)
    usable = [each for each in registry.versions(store, species) if has_files(store, each.model)]
    cards = {each.uri: model_card(store, each.model) for each in usable if each.uri in (own, champion and champion.uri)}
    uri = champion.uri if champion and champion.uri in cards else own
    if uri not in cards:
        return None
    if own in cards:
        other_dataset = rivals == "same dataset" and cards[own].dataset != cards[uri].dataset
        uri = own if other_dataset or cards[own].mark != cards[uri].mark else uri
    version = next(each for each in usable if each.uri == uri)
    return _promotion(store, version, champion, False, "No new model has challenged it.", None)


def _are_among(found: tuple[Version | None, list[StoredModel]], seen: set[StoredModel]) -> bool:
    champion, shortlist = found
    return set(shortlist) <= seen and (champion is None or champion.model in seen)


def _decide(
    arena: Arena,
    species: str,
    source: Dataset | None,
    rivals: Rivals,
    champion: Version | None,
    shortlist: Sequence[StoredModel],
) -> _Verdict:
    defenders = _defenders(arena, species, champion)
    candidates = [each for model in shortlist if (each := arena.contender(model)) and each.partition]
    mark = source.mark if source else _mark_of(defenders, candidates)
    challengers = [each for each in candidates if each.card.mark == mark and not each.is_outdated]
    obstacle = _obstacle(defenders[0], mark, source, rivals) if defenders and challengers else None
    defenders = [] if obstacle else [each for each in defenders if each.card.mark == mark or not challengers]
    if not challengers and not defenders:
        raise UserError(
            f"There is no model of {species} to promote. Run `fourmc train` or `fourmc search` first; models trained "
            "with --split random, or on data that has since been replaced or divided anew, do not count."
        )
    verdict = _contests(arena, challengers, defenders, source.name if source else None)
    return replace(verdict, reason=f"{verdict.reason} {obstacle}", takes_alias=False) if obstacle else verdict


def _defenders(arena: Arena, species: str, champion: Version | None) -> list[Contender]:
    """The model in use comes first. A shipped model defends even behind a champion, which may be worse."""
    found = []
    location = shipped().get(species)
    copy_of = champion.model.tags.get(Tag.SHIPPED) if champion else None
    # The windows of an earlier release's shipped model are not on record, so any contest could flatter it.
    is_superseded = location and copy_of and copy_of != shipped_digest(location)
    if champion and not is_superseded and (reigning := arena.contender(champion.model)):
        found.append(replace(reigning, in_use=True))
    if location and not (found and copy_of):
        found.append(arena.shipped(location))
    return found


def _mark_of(defenders: Sequence[Contender], candidates: Sequence[Contender]) -> str:
    if defenders and not defenders[0].is_outdated:
        return defenders[0].card.mark
    marks = [each.card.mark for each in (*candidates, *defenders) if not each.is_outdated]
    return MARK if MARK in marks or not marks else marks[0]


def _obstacle(in_use: Contender, mark: str, source: Dataset | None, rivals: Rivals) -> str | None:
    """Why the challengers may not take the place of the model in use."""
    if in_use.is_outdated:
        return None
    if in_use.card.mark != mark:
        return f"It is a model of {mark}, so it does not replace the model in use, which is of {in_use.card.mark}."
    if rivals == "same dataset" and source and in_use.partition and in_use.card.dataset != source.name:
        return f"It does not replace the champion, which is a model of the dataset {in_use.card.dataset}."
    return None


def _contests(
    arena: Arena, challengers: Sequence[Contender], defenders: Sequence[Contender], dataset: str | None
) -> _Verdict:
    """A defender that has seen some of the judging windows meets only the winner, on the rest."""
    judges = arena.judges([*challengers, *defenders], dataset)
    if judges is None:
        return _Verdict(defenders[0], None, "No other model competed.")
    spoiled = arena.spoiled(challengers, judges)
    later = [each for each in defenders if (arena.spoiled([each], judges) & ~spoiled).any()]
    first = [each for each in defenders if each not in later]
    first += [each for each in challengers if each.name not in {defender.name for defender in first}]
    verdict = _verdict(arena, first, judges) if first else _Verdict(later.pop(0), None, "No other model competed.")
    if verdict is None:
        names = ", ".join(sorted({each.card.dataset for each in challengers}))
        raise UserError(
            f"The models of {names} leave too few validation windows that none was fitted on. Name one with --dataset, "
            "or import each dataset under a --species of its own."
        )
    for defender in later:
        if duel := _verdict(arena, [defender, verdict.winner], judges):
            verdict = duel
        elif defender is defenders[0] and not defender.is_outdated:
            verdict = _Verdict(defender, None, "It stays, since too few validation windows are new to it to judge on.")
    return verdict


def _verdict(arena: Arena, contenders: Sequence[Contender], judges: Examples) -> _Verdict | None:
    contest = arena.contest(contenders, judges)
    if contest is None:
        return None
    return _Verdict(arena.named(contest.winner.model, contenders), contest, contest.reason)


def _apply(store: Store, species: str, verdict: _Verdict, before: Version | None) -> tuple[Promotion, Version]:
    winner = verdict.winner
    model = winner.stored or log_shipped(store, locate(winner.name))
    changed = verdict.takes_alias and (before is None or before.model != model)
    version = register(store, model, winner.predictor, winner.partition, verdict.reason, verdict.contest, changed)
    if before and before.model == model:
        version = before  # A model may have been registered twice.
    if verdict.takes_alias:
        registry.set_champion(store, version)
    champion = version if verdict.takes_alias else before
    return _promotion(store, version, champion, changed, verdict.reason, verdict.contest), version


def _promotion(
    store: Store, version: Version, champion: Version | None, changed: bool, reason: str, contest: Contest | None
) -> Promotion:
    card = model_card(store, version.model)
    return Promotion(
        species=version.species,
        version=version.number,
        model=version.uri,
        champion=champion.uri if champion else SHIPPED_PREFIX + version.species,
        arch=card.arch,
        changed=changed,
        reason=reason,
        contest=contest,
        metrics=measured(store, version.model, card),
    )
