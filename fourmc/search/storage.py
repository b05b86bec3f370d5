"""Studies in SQL storage: finding the one that a command means, and keeping a second driver off it."""

import itertools
import re
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import optuna
from optuna.storages import RDBStorage

from fourmc.errors import UserError
from fourmc.fingerprint import code_version, digest
from fourmc.search.definition import Definition, Request
from fourmc.search.migration import definition_of_format_1
from fourmc.search.space import Space, archs_of

STUDY_FORMAT = 2
_NAME = re.compile(r"\w[\w.+-]*")
_HEARTBEAT_SECONDS, _LEASE_SECONDS = 10, 60


@dataclass(frozen=True)
class StoredStudy:
    name: str
    definition: Definition
    handle: optuna.Study

    def note_code(self) -> None:
        """Call before adding trials."""
        _write(self.handle, self.definition.model_copy(update={"code": code_version()}))

    def check_driver(self, driver: str) -> None:
        other = self.handle.user_attrs.get("driver")
        if other and other["name"] != driver and time.time() < other["seen"] + _LEASE_SECONDS:
            raise UserError(
                f"The study {self.name!r} is running elsewhere ({other['name']}). Wait until it ends, or a minute "
                "after it has stopped; or name another --study."
            )

    @contextmanager
    def driven_by(self, driver: str) -> Iterator[None]:
        """A lease, which holds among machines. A driver with the same name must be kept off by a lock."""
        stopped = threading.Event()

        def renew() -> None:
            self.check_driver(driver)
            self.handle.set_user_attr("driver", {"name": driver, "seen": time.time()})

        def beat() -> None:
            while not stopped.wait(_HEARTBEAT_SECONDS):
                with suppress(Exception):  # The driver meets the same fault itself, and reports it.
                    renew()

        renew()
        heart = threading.Thread(target=beat, daemon=True)
        heart.start()
        try:
            yield
        finally:
            stopped.set()
            heart.join()
            with suppress(Exception):  # The lease then runs out by itself.
                self.check_driver(driver)
                self.handle.set_user_attr("driver", None)


def open_storage(uri: str) -> RDBStorage:
    """The first call creates the tables, and must not run beside another."""
    options = {"connect_args": {"timeout": 60}} if uri.startswith("sqlite") else {"pool_pre_ping": True}
    return RDBStorage(uri, engine_kwargs=options)


def find_study(storage: RDBStorage, request: Request, rerun: bool) -> StoredStudy:
    """The latest study that the request means, or else a new one.

    A study that other fitting code has finished is not handed back unless it is named. An unfinished one is resumed.
    """
    given = request.search.study
    if given and not _NAME.fullmatch(given):
        raise UserError(f"{given!r} cannot name a study. Use letters, digits, dots, hyphens and underscores.")
    stored = {each.study_name: each.user_attrs for each in storage.get_all_studies()}
    if not rerun and (found := _named(storage, stored, request) if given else _matching(storage, stored, request)):
        return found
    definition = Definition.of(request)
    stem = given or f"{definition.species}-{digest(definition.model_dump())[:8]}"
    names = itertools.chain([stem], (f"{stem}.{number}" for number in itertools.count(2)))
    name = next(name for name in names if not stored.get(name))
    handle = optuna.create_study(storage=storage, study_name=name, direction="maximize", load_if_exists=True)
    _write(handle, definition)
    return StoredStudy(name, definition, handle)


def _named(storage: RDBStorage, stored: Mapping[str, Mapping[str, Any]], request: Request) -> StoredStudy | None:
    given = request.search.study
    for name, attributes in reversed(list(stored.items())):
        if attributes and given in (name, attributes.get("definition", {}).get("name")):
            definition = _read(name, attributes)
            if difference := definition.difference(request):
                raise UserError(
                    f"The study {name!r} cannot resume: {difference}. Restore that, or name another --study."
                )
            return _loaded(storage, name, definition)
    return None


def _matching(storage: RDBStorage, stored: Mapping[str, Mapping[str, Any]], request: Request) -> StoredStudy | None:
    wanted = Definition.of(request)
    for name, attributes in reversed(list(stored.items())):
        is_ours = "identity" in attributes or "definition" in attributes
        if is_ours and attributes.get("format", 0) <= STUDY_FORMAT and _is_of(attributes, wanted):
            definition = _read(name, attributes)
            if definition.matches(wanted, request):
                study = _loaded(storage, name, definition)
                return study if definition.code == wanted.code or _is_unfinished(study, request) else None
    return None


def _is_of(attributes: Mapping[str, Any], wanted: Definition) -> bool:
    """A cheap first look. Reading a study of format 1 imports its architectures, and so perhaps TensorFlow."""
    options = attributes["definition"]["options"] if "definition" in attributes else attributes["identity"]
    return options["the dataset"] == wanted.options["the dataset"]


def _is_unfinished(study: StoredStudy, request: Request) -> bool:
    space, search = Space.from_json(study.definition.space, archs_of(request.space)), request.search
    size = len(space.grid(0)) if search.sampler == "grid" else space.size
    done = sum("record" in trial.user_attrs for trial in study.handle.get_trials(deepcopy=False))
    return done < min(search.trials, size or search.trials)


def _loaded(storage: RDBStorage, name: str, definition: Definition) -> StoredStudy:
    return StoredStudy(name, definition, optuna.load_study(study_name=name, storage=storage))


def _read(name: str, attributes: Mapping[str, Any]) -> Definition:
    if attributes.get("format", 0) > STUDY_FORMAT:
        raise UserError(f"The study {name!r} was written by a newer fourmc. Upgrade fourmc.")
    if "definition" in attributes:
        return Definition.model_validate(attributes["definition"])
    if "identity" in attributes:
        return definition_of_format_1(name, attributes["identity"])
    raise UserError(f"The study {name!r} is not one of fourmc's. Name another --study.")


def _write(handle: optuna.Study, definition: Definition) -> None:
    handle.set_user_attr("definition", definition.model_dump())
    handle.set_user_attr("format", STUDY_FORMAT)
