"""Finished work is reused until the code that it depends on changes."""

import shutil

import pytest

from fourmc import fingerprint, workflows
from tests.toys import train_quickly


@pytest.fixture
def edit(tmp_path, monkeypatch):
    """Adds a line to a file of a copy of the package, which stands for the package in fingerprints."""
    package = shutil.copytree(fingerprint._PACKAGE, tmp_path / "copy", ignore=shutil.ignore_patterns("*.n*", "*.pyc"))
    monkeypatch.setattr(fingerprint, "_PACKAGE", package)

    def forget():
        for each in vars(fingerprint).values():
            getattr(each, "cache_clear", lambda: None)()

    def add(name, line):
        (package / name).write_text(f"{(package / name).read_text()}{line}\n")
        forget()

    yield add
    forget()


def test_only_the_code_that_a_result_depends_on_makes_it_run_again(store, edit):
    def runs():
        trained = train_quickly()
        return trained.run_id, workflows.evaluate(trained.model, "toy").run_id

    first = runs()
    edit("interpret/mutagenesis.py", "UNRELATED = 1")
    edit("training/trainer.py", "# A comment.")
    assert runs() == first
    edit("commands/evaluate.py", "FIXED = 1")
    second = runs()
    assert (second[0], second[1] != first[1]) == (first[0], True)
    edit("training/trainer.py", "FIXED = 1")
    assert runs()[0] != first[0]
