"""Reaching the MLflow store, and saying why that failed."""

import atexit
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

import requests
import sqlalchemy
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from fourmc.errors import UserError
from fourmc.formats.atomic import atomic_path
from fourmc.tracking.workspace import Workspace, sqlite_uri

_CONNECT_SECONDS = 5
_MOST_COLLISIONS = 4
_WRITE_VERSION_OFFSET = 18  # In the header of a SQLite file.
_S3_PACKAGES = ("boto3", "botocore")
_MISSING = "RESOURCE_DOES_NOT_EXIST"
# By what the cause says.
_REMEDIES = {
    "disk": "Free some disk space, and run this again.",
    "locked": "Wait for the other program that is using it, and run this again.",
    "readonly": "Make the workspace writable, or work in a copy.",
    "api request to": "Check that the tracking server is running. The same command then carries on.",
}


@contextmanager
def store_errors() -> Iterator[None]:
    """A store that is full, locked or out of reach is for the user to put right."""
    try:
        yield
    except (MlflowException, sqlalchemy.exc.SQLAlchemyError, sqlite3.Error) as error:
        cause = str(_driver_error(error) or error).strip().splitlines()[0][:300].rstrip(".")
        remedy = next((text for sign, text in _REMEDIES.items() if sign in cause.lower()), "--debug shows where.")
        raise UserError(f"The store failed: {cause}. {remedy}") from error
    except ModuleNotFoundError as error:
        if str(error.name).partition(".")[0] not in _S3_PACKAGES:
            raise
        raise UserError("Artifacts under s3:// need boto3. Install fourmc with its `s3` extra.") from error
    except Exception as error:
        if type(error).__module__.partition(".")[0] not in _S3_PACKAGES:
            raise
        raise UserError(f"The artifact store failed: {error}. Check its address and your AWS credentials.") from error


def _driver_error(error: BaseException | None) -> BaseException | None:
    """The database's own words, before which SQLAlchemy and MLflow can put theirs."""
    if isinstance(error, sqlalchemy.exc.DBAPIError):
        return error.orig
    return error and _driver_error(error.__cause__)


def is_missing(error: MlflowException) -> bool:
    """A missing alias is an invalid parameter to MLflow."""
    return error.error_code in (_MISSING, "INVALID_PARAMETER_VALUE")


def despite_collisions[Written](write: Callable[[], Written]) -> Written:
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
    if workspace.is_read_only:
        return _read_only_client(workspace)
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


def _read_only_client(workspace: Workspace) -> MlflowClient:
    """Of a private copy of the store, since a container mounts it at another path, and its paths must follow."""
    folder = tempfile.mkdtemp(prefix="fourmc-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    copy = Path(folder, "mlflow.db")
    with closing(sqlite3.connect(str(workspace.database))) as original, closing(sqlite3.connect(copy)) as target:
        original.backup(target)
    replace(workspace, tracking_uri=sqlite_uri(copy)).settle()
    # A write to the copy would be lost in silence. SQLite refuses to write a file of this version, even for root.
    with copy.open("r+b") as file:
        file.seek(_WRITE_VERSION_OFFSET)
        file.write(b"\xff")
    is_apart = workspace.registry_uri != workspace.tracking_uri
    return MlflowClient(sqlite_uri(copy), workspace.registry_uri if is_apart else sqlite_uri(copy))


def _create_whole(database: Path) -> None:
    """An interrupted migration would leave a store that never opens, so the tables are made aside."""
    if not database.exists():
        with atomic_path(database) as partial:
            MlflowClient(sqlite_uri(partial), sqlite_uri(partial))
