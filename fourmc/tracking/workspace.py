"""Where a user's store, datasets and studies are. Finding them does not import MLflow."""

import hashlib
import json
import os
import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self
from urllib.parse import quote, unquote

from fourmc.data.species import Target
from fourmc.errors import UserError
from fourmc.sequence import MARK

if TYPE_CHECKING:
    from filelock import BaseFileLock

WORKSPACE_FORMAT = 1
MODEL_PREFIX, ALIAS = "fourmc-", "champion"
BUNDLE_FOLDER = "artifacts/bundle"  # Within an MLflow model.
_SQLITE = "sqlite:///"
_DATABASES = ("sqlite", "postgresql", "mysql", "mssql")
_DATABASE, _MARKER = "mlflow.db", "datasets/.fourmc"
# MLflow stores these paths whole, so a moved workspace would lose its models and a copy would write into the original.
_PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
    ("model_versions", "source"),
)
# A store that has moved, or has another format, gives no folder.
_CHAMPIONS_QUERY = """
    SELECT name, version, (SELECT storage_location FROM fourmc_workspace WHERE root = ? AND format = ?)
    FROM registered_model_aliases JOIN model_versions USING (name, version) WHERE alias = ? AND name GLOB ?
    ORDER BY name
"""
_DATASET_NAME = re.compile(r"\w[\w.-]*")


class StoredChampion(NamedTuple):
    target: Target
    uri: str
    bundle: Path

    @classmethod
    def of(cls, name: str, number: int, location: str) -> Self:
        bundle = Path(unquote(location), BUNDLE_FOLDER)
        mark = json.loads((bundle / "card.json").read_bytes()).get("mark", MARK)
        return cls(target_of(name, mark), version_uri(name, number), bundle)


@dataclass(frozen=True)
class Workspace:
    root: Path
    tracking_uri: str
    registry_uri: str
    study_uri: str

    @classmethod
    def find(cls) -> Self:
        """The nearest folder, from the current one up, that is a workspace; or else the current one.

        `MLFLOW_TRACKING_URI` can name a SQLite file elsewhere, as `mlflow run` does.
        """
        here = Path.cwd()
        root = here if (here / _DATABASE).exists() else next(filter(_is_workspace, (here, *here.parents)), here)
        uri = _normalised(os.environ.get("MLFLOW_TRACKING_URI") or sqlite_uri(root / _DATABASE))
        if database := _sqlite_file(uri):
            root = database.parent
        registry_uri = _normalised(os.environ.get("MLFLOW_REGISTRY_URI") or uri)
        study_uri = _normalised(os.environ.get("FOURMC_STUDY_URI") or sqlite_uri(root / "optuna.db"))
        return cls(root, uri, registry_uri, study_uri)

    @property
    def database(self) -> Path | None:
        """The store's file, if it is SQLite."""
        return _sqlite_file(self.tracking_uri)

    @property
    def datasets(self) -> Path:
        return self.root / "datasets"

    def dataset_file(self, name: str) -> Path | None:
        """Where this folder's copy of an import would be, if that can be an import's name."""
        return self.datasets / f"{name}.npz" if _DATASET_NAME.fullmatch(name) else None

    @property
    def has_store(self) -> bool:
        return self.database is None or self.database.exists()

    @property
    def is_read_only(self) -> bool:
        """SQLite writes to its file, and to a journal beside it."""
        paths = (self.database, self.root) if self.database and self.database.exists() else ()
        return not all(os.access(path, os.W_OK) for path in paths)

    def mark(self) -> None:
        """Let commands in its subfolders find a workspace that has datasets and no store yet."""
        (self.root / _MARKER).touch()

    def artifact_location(self, experiment: str) -> str | None:
        """For a new experiment. A server chooses its own, where MLflow's client would use the current folder."""
        if root := os.environ.get("FOURMC_ARTIFACT_URI"):
            return f"{root.rstrip('/')}/fourmc-{experiment}"
        if self.tracking_uri.startswith(_DATABASES):
            return _escaped(str(self.root / "mlruns" / f"fourmc-{experiment}"))
        return None

    def champions(self, species: str) -> list[StoredChampion] | None:
        """Those whose names start as the species' does, unless only MLflow can say.

        SQLite answers in a millisecond, where importing MLflow takes seconds.
        """
        if self.database is None or self.registry_uri != self.tracking_uri:
            return None
        if not self.database.exists():
            return []
        with (
            suppress(sqlite3.Error, OSError, ValueError),
            closing(sqlite3.connect(self.database, timeout=60)) as connection,
        ):
            values = (str(self.root), WORKSPACE_FORMAT, ALIAS, f"{MODEL_PREFIX}{species}*")
            rows = connection.execute(_CHAMPIONS_QUERY, values).fetchall()
            if all(location for _, _, location in rows):
                return [StoredChampion.of(*row) for row in rows]
        return None

    def lock(self, name: str) -> BaseFileLock:
        """Among the processes of one machine. The system releases it when its holder dies."""
        from filelock import FileLock
        from platformdirs import user_cache_path

        if self.is_read_only:
            raise UserError(f"The workspace {self.root} is read-only, and this command writes to it. Work in a copy.")
        folder = self.root / ".locks" if self.database else user_cache_path("fourmc") / "locks"
        return FileLock(folder / hashlib.sha256(f"{self.tracking_uri} {name}".encode()).hexdigest()[:24])

    def settle(self) -> None:
        """Check a SQLite store's format, and point its artifact paths to where it is now."""
        if self.database is None:
            return
        with closing(sqlite3.connect(self.database, timeout=60)) as connection, connection:
            connection.execute("CREATE TABLE IF NOT EXISTS fourmc_workspace (format INTEGER, root TEXT)")
            version, root = connection.execute("SELECT format, root FROM fourmc_workspace").fetchone() or (0, None)
            if version > WORKSPACE_FORMAT:
                raise UserError(f"The workspace {self.root} was written by a newer fourmc. Upgrade fourmc.")
            here = _escaped(f"{self.root}/mlruns/")
            if root == str(self.root):
                # Up to 0.2.0 the paths were not escaped. Finished runs are where that put them, and stay there.
                _move(connection, _PATH_COLUMNS[:1], f"{root}/mlruns/", here)
                return
            for there in {f"{root}/mlruns/", _escaped(f"{root}/mlruns/")} if root else ():
                _move(connection, _PATH_COLUMNS, there, here)
            connection.execute("DELETE FROM fourmc_workspace")
            connection.execute("INSERT INTO fourmc_workspace VALUES (?, ?)", (WORKSPACE_FORMAT, str(self.root)))


def _move(connection: sqlite3.Connection, columns: Sequence[tuple[str, str]], old: str, new: str) -> None:
    for table, column in columns if old != new else ():
        connection.execute(
            f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
            f"WHERE substr({column}, 1, length(:old)) = :old",
            {"old": old, "new": new},
        )


def registered_name(target: Target) -> str:
    return MODEL_PREFIX + target.slug


def target_of(name: str, mark: str) -> Target:
    """Of a registered model. Up to 0.2.0 its name never held the mark, so only its version can tell that."""
    return Target(name.removeprefix(MODEL_PREFIX).removesuffix(f"-{mark}"), mark)


def version_uri(name: str, number: int) -> str:
    return f"models:/{name}/{number}"


def sqlite_uri(path: Path) -> str:
    return _SQLITE + str(path).replace("%", "%25").replace("?", "%3F")


def _escaped(path: str) -> str:
    """MLflow reads a plain path as part of a URL."""
    return re.sub(r"[%?#]", lambda sign: quote(sign[0]), path)


def _sqlite_file(uri: str) -> Path | None:
    return Path(unquote(uri.removeprefix(_SQLITE))) if uri.startswith(_SQLITE) else None


def _normalised(uri: str) -> str:
    """SQLAlchemy takes a bare `postgresql://` to mean another driver than the one that fourmc installs."""
    if database := _sqlite_file(uri):
        return sqlite_uri(database.resolve())
    return re.sub(r"^postgres(ql)?://", "postgresql+psycopg2://", uri)


def _is_workspace(folder: Path) -> bool:
    """Another project's MLflow store further up is not one."""
    with suppress(OSError, sqlite3.Error):
        if (folder / _MARKER).exists():
            return True
        if (folder / _DATABASE).is_file():
            with closing(sqlite3.connect(folder / _DATABASE, timeout=60)) as connection:
                return bool(connection.execute("SELECT count(*) FROM fourmc_workspace"))
    return False
