"""Where labs run things: containers with nothing writable, clones on Windows, and schedulers that end jobs."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from fourmc import workflows
from fourmc.models.bundle import load_bundle
from tests.processes import FOURMC, ROOT, environment, run, running, wait_until
from tests.toys import random_sequence, train_quickly, write_fasta


def test_a_scan_needs_no_cache_folder(bundle, cli, folder):
    # Not even root can make a folder where there is a file.
    shutil.copytree(ROOT / "fourmc", "site/fourmc", ignore=shutil.ignore_patterns("__pycache__"))
    for package in Path("site").rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    Path("home").touch()
    homeless = environment(PYTHONPATH="site", HOME=str(folder / "home"), XDG_CACHE_HOME=str(folder / "home"))
    homeless.pop("NUMBA_CACHE_DIR", None)
    scan = ("scan", write_fasta("genome.fa", {"chr": random_sequence(2000)}), "--model", bundle)
    assert run(*FOURMC, *scan, env=homeless).stdout == cli(*scan).out != ""


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a checkout")
def test_a_checkout_with_autocrlf_has_whole_models(folder):
    files = run("git", "ls-files", "fourmc/shipped", cwd=ROOT).stdout.splitlines()
    run("git", "-c", "core.autocrlf=true", "checkout-index", f"--prefix={folder}/", *files, cwd=ROOT)
    assert all(Path(file).read_bytes() == (ROOT / file).read_bytes() for file in files)
    assert load_bundle(Path("fourmc/shipped/E.coli")).card.species == "E.coli"


@pytest.mark.parametrize("mounted_elsewhere", [False, True])
def test_a_read_only_workspace_can_be_read(store, cli, folder, tmp_path, mounted_elsewhere):
    train_quickly()
    workflows.promote("simulated")
    predict = ("predict", write_fasta(tmp_path / "windows.fa", {"a": "C" * 41}), "--model")
    scores, workspace = cli(*predict, "simulated").out, folder
    if mounted_elsewhere:
        workspace = shutil.copytree(folder, tmp_path / "mounted")
        shutil.rmtree("mlruns")
    run("chmod", "-R", "a-w", workspace)
    # Root may write anywhere, until it gives that right up.
    unprivileged = ("setpriv", "--bounding-set=-dac_override") if os.geteuid() == 0 else ()

    def command(*arguments, status=0):
        return run(*unprivileged, *FOURMC, *arguments, cwd=workspace, status=status)

    try:
        assert command(*predict, "simulated").stdout == scores
        assert "models:/fourmc-simulated/1" in command("models", "--json").stdout
        if mounted_elsewhere:
            command("export", "--model", "models:/fourmc-simulated/1", "-o", tmp_path / "bundle")
            assert cli(*predict, tmp_path / "bundle").out == scores
            command("report", "-o", tmp_path / "report")
            assert "fourmc-simulated/1" in (tmp_path / "report/report.html").read_text()
            assert "is read-only" in command("train", "--dataset", "toy", "--arch", "sgd", status=1).stderr
    finally:
        run("chmod", "-R", "u+w", workspace)


def test_a_terminated_scan_leaves_the_old_output_and_nothing_else(bundle, folder):
    Path("sites.bed").write_text("old")
    with running(*FOURMC, "scan", "-", "--model", bundle, "-o", "sites.bed", stdin=subprocess.PIPE) as process:
        process.stdin.write(f">chr\n{random_sequence(2_000_000)}\n".encode())
        process.stdin.flush()
        wait_until(lambda: len(list(folder.iterdir())) > 1, process)
        process.terminate()
        process.stdin.close()  # A scheduler ends the whole pipeline.
        assert process.wait(60) == 128 + signal.SIGTERM
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"sites.bed": "old"}


def test_make_works_in_a_path_with_a_space_and_gives_each_server_a_port_of_its_own(store):
    """No test may take a fixed port, so here `mlflow` only says how it was called."""
    train_quickly()
    workflows.promote("simulated")
    shutil.copy(ROOT / "Makefile", ".")
    Path(".venv/bin").mkdir(parents=True)
    programs = {"python": shlex.quote(sys.executable), "fourmc": shlex.join(FOURMC), "mlflow": 'echo "$MLFLOW_PORT"'}
    for name, command in programs.items():
        Path(".venv/bin", name).write_text(f'#!/bin/sh\n{command} "$@"\n')
        Path(".venv/bin", name).chmod(0o755)
    make = ("make", "--silent", "--assume-old=.venv/installed")
    address, ui, serve = run(*make, "ui", "serve", "SPECIES=simulated").stdout.splitlines()
    assert (address.startswith("Open http://127.0.0.1:5001/"), ui) == (True, "5001 ui")
    assert serve == "5002 models serve -m models:/fourmc-simulated/1 --env-manager local"
