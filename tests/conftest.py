import logging
import os
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

import fourmc  # noqa: F401  Turns telemetry off before any test imports MLflow or ONNX Runtime.
from fourmc.cli.main import main
from fourmc.models.bundle import save_bundle
from tests.toys import motif_predictor, planted_dataset

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# A developer's own store must never be a test's.
for variable in ("MLFLOW_TRACKING_URI", "MLFLOW_RUN_ID", "FOURMC_STUDY_URI"):
    os.environ.pop(variable, None)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Every test starts in an empty folder, which has a space in its name."""
    path = tmp_path / "my lab"
    path.mkdir()
    monkeypatch.chdir(path)
    return path


@pytest.fixture(scope="session")
def mirror():
    """The folder of real benchmarks, genomes and methylomes."""
    if not os.environ.get("FOURMC_MIRROR"):
        pytest.skip("needs the real data: set FOURMC_MIRROR")
    return Path(os.environ["FOURMC_MIRROR"])


@pytest.fixture(scope="session")
def _empty_workspace(tmp_path_factory):
    from fourmc.tracking.store import Store

    path = tmp_path_factory.mktemp("empty")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(path)
        store = Store.open()
        store.client.search_experiments()
        store.library.add(planted_dataset())
    return path


@pytest.fixture
def store(folder, _empty_workspace):
    """A real store with no runs, and the simulated dataset `toy`. Copying one is faster than creating one."""
    from fourmc.tracking.store import Store

    shutil.copytree(_empty_workspace, folder, dirs_exist_ok=True)
    return Store.open()


@pytest.fixture(scope="session")
def bundle(tmp_path_factory):
    """A saved model that calls CTAG."""
    path = tmp_path_factory.mktemp("bundle")
    save_bundle(motif_predictor(), path)
    return path


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capfd):
    """Run a command in this process. It must succeed, unless it is told to expect `status`."""

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as ending:
            main(list(map(str, arguments)))
        logging.getLogger("fourmc").handlers.clear()  # Its stream is about to close.
        (out, err), code = capfd.readouterr(), ending.value.code
        ran = Ran(1, out, err + code) if isinstance(code, str) else Ran(code or 0, out, err)
        assert ran.status == status, ran.err
        return ran

    return run
