"""The manual's `fourmc` commands and Python examples, as written, with simulated benchmarks and tiny fits."""

import gzip
import itertools
import re
import shlex
import zlib
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from fourmc import workflows
from fourmc.commands import run as experiments
from fourmc.data.simulate import simulate_methylome
from fourmc.search.race import Race
from fourmc.sequence import decode
from fourmc.tracking import library
from fourmc.training.architecture import Settings
from fourmc.training.neural.residual import ResidualSettings
from tests.processes import MLFLOW, ROOT, run
from tests.toys import planted_dataset, planted_examples, random_sequence, train_quickly, write_fasta

# The cluster's page needs other machines, and has tests of its own.
MANUAL = ("compare", "motifs", "own-data", "predict", "python", "reference", "search", "serve", "tutorial")
PAGES = ["README.md", *(f"docs/{name}.md" for name in MANUAL)]
CAPS = {"epochs": 1, "filters": 4, "lstm_size": 2, "dense_units": 4, "windows": 500, "trees": 5}


def blocks(page):
    return re.findall(r"```(sh|python|yaml)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def commands(block):
    lines = (shlex.split(line, comments=True) for line in block.replace("\\\n", " ").splitlines())
    return [words[1:] for words in lines if words[:1] == ["fourmc"] and words[1] != "web"]


@pytest.fixture
def _tiny(monkeypatch):
    parse, race, cells = Settings.parse.__func__, Race.run, experiments.cells

    def capped(cls, fields):
        parsed = parse(cls, fields)
        names = ["epochs"] if issubclass(cls, ResidualSettings) else CAPS  # The base's weights fix its shape.
        given = {name: getattr(parsed, name) for name in names if name in cls.model_fields}
        return parsed.model_copy(update={name: CAPS[name] for name, value in given.items() if value != 0})

    def simulated(name):
        return replace(planted_dataset(300, zlib.crc32(name.encode())), name=name, species=name.partition("/")[2])

    monkeypatch.setattr(Settings, "parse", classmethod(capped))
    monkeypatch.setattr(Race, "run", lambda self, trials, *rest: race(self, min(trials, 2), *rest))
    monkeypatch.setattr(experiments, "cells", lambda *given: itertools.islice(cells(*given), 1))
    monkeypatch.setattr(library, "load_benchmark", simulated)
    monkeypatch.setattr("fourmc.tracking.candidates.genome_files", dict)
    monkeypatch.setattr("fourmc.parallel.default_jobs", lambda: 1)  # A worker would not have these changes.
    monkeypatch.setattr("fourmc.interpret.embedding.umap_of_layers", lambda outputs: {"layer": [[0, 0]] * 30})


@pytest.fixture
def _users_files(folder):
    genome, examples = random_sequence(30_000), planted_examples(200)
    windows = decode(examples.windows)
    Path("genome.fa.gz").write_bytes(gzip.compress(f">chr1\n{genome}\n".encode()))
    Path("variants.vcf").write_text(f"chr1\t101\t.\t{genome[100]}\t{'AC'[genome[100] == 'A']}\n")
    for name, rows in (("windows", windows), ("positives", windows[::2]), ("negatives", windows[1::2])):
        write_fasta(f"{name}.fa", dict(enumerate(rows)))
    rows = (f"{window},{label}\n" for window, label in zip(windows, examples.labels, strict=True))
    Path("windows.csv").write_text("sequence,label\n" + "".join(rows))
    simulate_methylome(folder / "demo", length=20_000)


def for_comparing():
    """What docs/compare.md takes as given, and the values of its placeholders."""
    trained = train_quickly(dataset="li2020/E.coli")
    workflows.promote("E.coli", model=trained.model)
    workflows.export_dataset("li2020/E.coli", part="test", output="theirs.csv")
    pd.read_csv("theirs.csv").assign(score=lambda table: table.label).to_csv("their-scores.csv", index=False)
    workflows.import_dataset("theirs", species="E.coli", table="windows.csv")
    return {"RUN_ID": train_quickly("nac", "li2020/E.coli").run_id, "MODEL": trained.model}


@pytest.mark.usefixtures("_tiny", "_users_files")
@pytest.mark.parametrize("page", PAGES)
def test_the_page_runs_from_top_to_bottom(store, cli, page):
    if page == "docs/serve.md":
        train_quickly(dataset="li2020/E.coli")
    placeholders = for_comparing() if page == "docs/compare.md" else {}
    ran = 0
    for language, block in blocks(page):
        if language == "sh":
            ran += len([cli(*(placeholders.get(word, word) for word in words)) for words in commands(block)])
        elif language == "python":
            exec(block, {})
            ran += 1
        else:
            Path("example.yaml").write_text(block)
            assert workflows.run("example.yaml")["tables"][0]["rows"][0]["result"]
            ran += 1
    assert ran


def test_the_main_entry_point_goes_from_a_dataset_to_a_champion(store):
    parameters = ("dataset=toy", "trials=2", "folds=2", "family=svm", "set=epochs=2 filters=4", "student=windows=500")
    run(*MLFLOW, "run", ROOT, "--env-manager", "local", *(f"-P{each}" for each in parameters))
    (project,) = store.runs({"mlflow.project.entryPoint": "main"})
    assert project.data.tags["champion"] == workflows.models()[0]["model"] == "models:/fourmc-simulated/1"
