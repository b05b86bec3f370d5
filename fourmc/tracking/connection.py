"""Reaching the MLflow store, and saying why that failed."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TypeVar

import requests
import sqlalchemy
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from fourmc.errors import UserError
from fourmc.formats.atomic import atomic_path
from fourmc.tracking.workspace import Workspace, sqlite_uri

_CONNECT_SECONDS = 5
_MOST_COLLISIONS = 4
_MISSING = "RESOURCE_DOES_NOT_EXIST"
# By what the cause says.
_REMEDIES = {
    "disk": "Free some disk space, and run this again.",
    "locked": "Wait for the other program that is using it, and run this again.",
    "readonly": "Make the workspace writable, or work in a copy.",
    "api request to": "Check that the tracking server is running. The same command then carries on.",
}

_Written = TypeVar("_Written")


@contextmanager
def store_errors() -> Iterator[None]:
    """A store that is full, locked or out of reach is for the user to put right."""
    try:
        yield
    except (MlflowException, sqlalchemy.exc.SQLAlchemyError, sqlite3.Error) as error:
        cause = str(error).strip().splitlines()[0][:300].rstrip(".")
        remedy = next((text for sign, text in _REMEDIES.items() if sign in cause.lower()), "--debug shows where.")
        raise UserError(f"The store failed: {cause}. {remedy}") from error


def is_missing(error: MlflowException) -> bool:
    """A missing alias is an invalid parameter to MLflow."""
    return error.error_code in (_MISSING, "INVALID_PARAMETER_VALUE")


def despite_collisions(write: Callable[[], _Written]) -> _Written:
    """MLflow sets an alias, tag or metric by looking and then inserting. Of two machines that do so at once, one breaks
    the database's key, and its next try finds the row and updates it."""
    for _ in range(_MOST_COLLISIONS):
        try:
            return write()
        except MlflowException as error:
            if error.error_code != "BAD_REQUEST":
                raise
    return write()


@cache
def connect(workspace: Workspace) -> MlflowClient:
    for uri in {workspace.tracking_uri, workspace.registry_uri}:
        check_reachable(uri)
    # Two processes that create the tables at once both fail.
    with workspace.lock("store"):
        if workspace.database:
            _create_whole(workspace.database)
        client = MlflowClient(workspace.tracking_uri, workspace.registry_uri)
        workspace.settle()
    return client


def check_reachable(uri: str) -> None:
    """MLflow would retry for minutes."""
    try:
        if uri.startswith(("http:", "https:")):
            requests.get(f"{uri.rstrip('/')}/health", timeout=_CONNECT_SECONDS)
        elif uri.startswith(("postgresql", "mysql")):
            sqlalchemy.create_engine(uri, connect_args={"connect_timeout": _CONNECT_SECONDS}).connect().close()
    except requests.exceptions.SSLError:
        pass  # Something answered, and MLflow has settings of its own for certificates.
    except ImportError as error:
        raise UserError(
            f"{uri} needs the database driver {error.name}. Install it; fourmc's `cluster` extra has PostgreSQL's."
        ) from error
    except (requests.RequestException, sqlalchemy.exc.OperationalError) as error:
        cause = str(error.orig).splitlines()[0] if hasattr(error, "orig") else type(error).__name__
        raise UserError(
            f"The tracking store at {uri} does not answer. The cause was: {cause}. Start it, or correct its address."
        ) from error


def _create_whole(database: Path) -> None:
    """An interrupted migration would leave a store that never opens, so the tables are made aside."""
    if not database.exists():
        with atomic_path(database) as partial:
            MlflowClient(sqlite_uri(partial), sqlite_uri(partial))
