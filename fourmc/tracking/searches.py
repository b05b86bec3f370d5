"""A study is its run: the definition is in its tags, and each trial's record in a tag of a child."""

import itertools
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from mlflow.entities import Run as MlflowRun
from pydantic import TypeAdapter

from fourmc.errors import UserError
from fourmc.fingerprint import code_version
from fourmc.search.definition import STUDY_FORMAT, Definition, Request
from fourmc.search.space import Space, archs_of
from fourmc.search.storage import OptunaStorage
from fourmc.search.study import Study
from fourmc.search.trial import TrialRecord
from fourmc.tracking.connection import check_reachable
from fourmc.tracking.runs import other_owner
from fourmc.tracking.store import Run, Store
from fourmc.tracking.tags import Tag

RECORD = TypeAdapter(TrialRecord)
_LONGEST_TAG = 5000
_NAME = re.compile(r"\w[\w.+-]*")


@dataclass(frozen=True)
class Search:
    run: Run
    name: str
    definition: Definition
    code: str  # The version of the fitting code that last added a trial.

    def study(self, request: Request, width: int = 1) -> Study:
        """A trial counts from the write that ends its run. Any other was interrupted, and runs again."""
        children = self.run.store.runs({Tag.PARENT: self.run.id}, deleted_too=True)
        ended = (each.data.tags for each in children if each.info.status in ("FINISHED", "FAILED"))
        records = [RECORD.validate_json(tags[Tag.RECORD]) for tags in ended if Tag.RECORD in tags]
        records.sort(key=lambda record: record.number)
        space = Space.from_json(self.definition.space, (*archs_of(request.space), *request.families))
        return Study(space, request.search.sampler, request.training.seed, records, width)


def check_study_name(name: str | None) -> None:
    if name and not _NAME.fullmatch(name):
        raise UserError(f"{name!r} cannot name a study. Use letters, digits, dots, hyphens and underscores.")


def find_search(store: Store, request: Request, rerun: bool) -> Search:
    """The search that the request means, or else a new one. A request that is refused has written nothing."""
    check_study_name(request.search.study)
    find = _named if request.search.study else _matching
    with store.workspace.lock("studies"):
        _adopt_earlier(store, request)
        return (None if rerun else find(store, request)) or _begin(store, request)


def check_search(store: Store, request: Request) -> None:
    """Refuse what `find_search` would, for a command that writes something first."""
    if request.search.study:
        with store.workspace.lock("studies"):
            _adopt_earlier(store, request)
            _named(store, request)


def optuna_copy(store: Store) -> OptunaStorage | None:
    """Where a user wants the trials too, for Optuna's own tools."""
    if not os.environ.get("FOURMC_STUDY_URI"):
        return None
    with store.workspace.lock("studies"):
        return _open_storage(store)


def _named(store: Store, request: Request) -> Search | None:
    """By its run's id. A name serves too, but only for the search that the command describes."""
    given = str(request.search.study)
    if (run := store.find_run(given)) and run.data.tags.get(Tag.KIND) == "search":
        runs = [run]
    else:
        runs = [*_searches(store, {Tag.STUDY_KEY: given})] or [*_searches(store, {Tag.STUDY: given})]
    refusal = None
    found = [(run, _search(store, run)) for run in runs]
    key = Definition.of(request).key if runs else None
    for run, search in sorted(found, key=lambda each: each[1].definition.key != key):
        owner = other_owner(run)
        difference = search.definition.difference(request)
        if not difference and given != search.run.id and search.definition.key != key and owner:
            difference = f"it is {owner}'s, with options that this command leaves open"
        if not difference:
            return search
        refusal = refusal or UserError(
            f"The study {search.name!r} cannot resume: {difference}. Name another --study, or to extend that one, "
            f"give its own options and --study {search.run.id}."
        )
    if refusal:
        raise refusal
    return None


def _matching(store: Store, request: Request) -> Search | None:
    """A study that other fitting code has finished is not handed back. An unfinished one is resumed."""
    for run in _searches(store, {Tag.STUDY_KEY: Definition.of(request).key}):
        search = _search(store, run)
        if not search.definition.difference(request):
            if search.code == code_version():
                return search
            study = search.study(request)
            return search if len(study.records) < study.total(request.search.trials) else None
    return None


def _begin(store: Store, request: Request) -> Search:
    definition, species = Definition.of(request), request.partition.info.species
    stem = request.search.study or f"{species}-{definition.key[:8]}"
    names = itertools.chain([stem], (f"{stem}.{number}" for number in itertools.count(2)))
    name = next(name for name in names if not any(_searches(store, {Tag.STUDY: name})))
    # The run has its definition from its first write, so there is never half a study.
    tags = {Tag.STUDY: name, Tag.SPECIES: species} | _defining(request.search.study, definition, code_version())
    run = store.start("search", f"search {name}", species, tags)
    # The lock holds on one machine only.
    if any(other.info.run_id != run.id for other in _searches(store, {Tag.STUDY: name})):
        run.end("KILLED")
        store.client.delete_run(run.id)
        raise UserError(f"Someone has just begun a study {name!r} too. Run this again, or name another --study.")
    return Search(run, name, definition, code_version())


def _defining(given_name: str | None, definition: Definition, code: str) -> dict[Any, str]:
    """The tags that hold a definition, in as many pieces as it takes."""
    text = definition.model_dump_json()
    starts = enumerate(range(0, len(text), _LONGEST_TAG))
    pieces = {f"{Tag.DEFINITION}.{number:04}": text[start : start + _LONGEST_TAG] for number, start in starts}
    return pieces | {Tag.STUDY_KEY: given_name or definition.key, Tag.CODE: code}


def _search(store: Store, run: MlflowRun) -> Search:
    tags = run.data.tags
    if Tag.STUDY_KEY not in tags:
        raise UserError(
            f"The study {tags[Tag.STUDY]!r} is not in the store: an earlier fourmc kept it "
            "in the optuna.db of another folder. Resume it there once, or name another --study."
        )
    text = "".join(piece for name, piece in sorted(tags.items()) if name.startswith(Tag.DEFINITION))
    if json.loads(text).get("format", STUDY_FORMAT) > STUDY_FORMAT:
        raise UserError(f"The study {tags[Tag.STUDY]!r} was written by a newer fourmc. Upgrade fourmc.")
    definition = Definition.model_validate_json(text)
    return Search(store.handle(run), tags[Tag.STUDY], definition, tags[Tag.CODE])


def _searches(store: Store, tags: dict[Tag, str], *conditions: str) -> Iterator[MlflowRun]:
    return store.runs({Tag.KIND: "search", **tags}, *conditions)


def _adopt_earlier(store: Store, request: Request) -> None:
    """Move the studies that the request may mean out of Optuna's storage, where releases before 0.3 kept them."""
    if not os.environ.get("FOURMC_STUDY_URI") and not (store.workspace.root / "optuna.db").exists():
        return
    storage = _open_storage(store)
    for run in list(_searches(store, {})):
        tags, info = run.data.tags, request.partition.info
        is_named = request.search.study in (tags[Tag.STUDY], run.info.run_id)
        if Tag.STUDY_KEY in tags or not (is_named or run.data.params.get("dataset_digest") == info.digest):
            continue
        children = {each.info.run_id: each for each in store.runs({Tag.PARENT: run.info.run_id}, deleted_too=True)}
        if earlier := storage.read(tags[Tag.STUDY], tags[Tag.SPECIES], children):
            for record in earlier.records:
                if children[record.run_id].info.lifecycle_stage == "active":
                    count_trial(store.handle(children[record.run_id]), record)
            store.handle(run).log(tags=_defining(earlier.given_name, earlier.definition, earlier.code))


def count_trial(run: Run, record: TrialRecord) -> TrialRecord:
    record = replace(record, run_id=run.id)
    run.log(tags={Tag.RECORD: RECORD.dump_json(record).decode()})
    run.end("FAILED" if record.state == "failed" else "FINISHED")
    return record


def _open_storage(store: Store) -> OptunaStorage:
    check_reachable(store.workspace.study_uri)
    return OptunaStorage(store.workspace.study_uri)
