"""One store for several people."""

import hashlib
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from fourmc import workflows
from fourmc.data.imports import write_dataset
from fourmc.errors import UserError
from fourmc.tracking import datasets
from fourmc.tracking.library import Library
from tests import team
from tests.processes import ROOT
from tests.toys import planted_dataset, train_quickly


def test_three_folders_share_a_real_server_and_the_manuals_page_runs_on_it(tmp_path, monkeypatch, cli):
    with team.server(f"sqlite:///{tmp_path}/server/team.db", tmp_path, monkeypatch):
        team.check_sharing(tmp_path, monkeypatch)
        blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/team.md").read_text(), re.DOTALL)
        printed = ""
        for number, block in enumerate(each for each in blocks if each.startswith("fourmc")):
            (tmp_path / f"reader{number}").mkdir()
            monkeypatch.chdir(tmp_path / f"reader{number}")
            team.write_table("march.csv", seed=30)
            team.write_table("april.csv", seed=40)
            for line in block.splitlines():
                run_ids = re.findall(r"^Run (\w+)", printed, re.MULTILINE) or [""]
                printed += cli(*shlex.split(line.replace("RUN_ID", run_ids[0]), comments=True)[1:]).err
        assert "This is version 2 of the dataset." in printed


def test_a_dataset_that_only_a_folder_has_is_uploaded_by_its_first_run(store):
    write_dataset(planted_dataset(seed=3), Path("datasets/early.npz"))
    assert workflows.export_dataset("early", output="early.tsv") == 600
    assert "early" not in datasets.histories(store)
    train_quickly(dataset="early")
    shutil.rmtree("datasets")
    assert Library().load("early").digest == planted_dataset(seed=3).digest


def test_of_two_imports_under_one_name_at_once_the_first_stands(store):
    with pytest.raises(UserError, match="at the same moment"):
        datasets.upload(store, planted_dataset(seed=3), 1)
    assert Library().load("toy").digest == planted_dataset().digest


def test_an_import_spares_a_file_that_the_store_knows_nothing_of(store):
    write_dataset(planted_dataset(seed=3), Path("datasets/toy.npz"))
    only_copy = Path("datasets/toy.npz").read_bytes()
    Library().add(planted_dataset())
    assert Path("datasets/toy.npz").read_bytes() == only_copy


def test_an_s3_address_without_its_library_names_the_extra(store, cli, monkeypatch):
    monkeypatch.setenv("FOURMC_ARTIFACT_URI", "s3://bucket/models")
    for name in ("boto3", "botocore"):
        monkeypatch.setitem(sys.modules, name, None)
    assert "its `s3` extra" in cli("train", "--dataset", "toy", "--arch", "sgd", status=1).err


def test_the_conda_file_changes_with_the_lock():
    assert hashlib.sha256((ROOT / "requirements.txt").read_bytes()).hexdigest() in (ROOT / "conda.yaml").read_text()
