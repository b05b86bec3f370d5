"""The windows are simulated, and the server keeps them in SQLite and a folder, over loopback. Each bundle is imported
into a workspace that has a store and no champion. The 50 partitions are datasets of one species, with a model each."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from benchmarks.page import Row
from benchmarks.timing import command
from fourmc import workflows
from fourmc.tracking.library import Library
from tests.processes import MLFLOW, serving
from tests.toys import planted_dataset, train_quickly

_PARTITIONS = 50


def _in_new_folder(name: str) -> contextlib.chdir:
    Path(name).mkdir()
    return contextlib.chdir(name)


def _through_a_server() -> Iterator[Row]:
    with (
        _in_new_folder("served"),
        serving(*MLFLOW, "server", "--backend-store-uri", "sqlite:///team.db", "--workers", 1) as server,
        mock.patch.dict(os.environ, MLFLOW_TRACKING_URI=str(server.base_url)),
    ):
        with _in_new_folder("first"):
            Library().add(planted_dataset(1_000_000))
        with _in_new_folder("second"):
            yield Row(
                "a million windows reach a second folder", command("data", "fetch", "toy").seconds, "s", at_most=10
            )


def _bundles() -> Iterator[Row]:
    with _in_new_folder("empty"):
        Library().add(planted_dataset(4000))
    with contextlib.chdir(shutil.copytree("empty", "exporting")):
        for arch, settings in (("lookup", {"windows": 1000}), ("convnet", {"epochs": 1}), ("gradient-boosting", {})):
            workflows.export(workflows.train("toy", arch=arch, settings=settings).model, f"../{arch}")
    for arch in ("lookup", "convnet", "gradient-boosting"):
        with contextlib.chdir(shutil.copytree("empty", f"importing-{arch}")):
            yield Row(f"import of a {arch} bundle", command("import", f"../{arch}").seconds, "s")


def _many_partitions() -> Iterator[Row]:
    with _in_new_folder("partitions"):
        for number in range(_PARTITIONS):
            Library().add(planted_dataset(300, 2 * number, f"toy{number}"))
            train_quickly(dataset=f"toy{number}", test=False)
        yield Row(f"promote among {_PARTITIONS} partitions", command("promote", "--species", "simulated").seconds, "s")


def measure() -> Iterator[Row]:
    yield from _through_a_server()
    yield from _bundles()
    yield from _many_partitions()
