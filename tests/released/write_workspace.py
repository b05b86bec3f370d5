"""Write `workspace-N.tar.xz` into the current folder. Give N, and put its release first on the path.

Each archive holds simulated windows only, and the scores that its release gave.

1. 95b251d: an import, two unfinished studies, an experiment, a champion and a bundle.
2. 59e5ae7: a 5mC champion, a shipped champion, a model fine-tuned from the base, an unfinished study and a bundle.
"""

import contextlib
import json
import re
import shutil
import sqlite3
import sys
import tarfile
import tempfile
from pathlib import Path

import fourmc
from fourmc import workflows
from fourmc.sequence import decode
from tests.processes import FOURMC, running, wait_until
from tests.toys import planted_examples, random_windows

ROOT = "/lab"
EXPERIMENT = """
title: Stored
tables:
  - {title: Folds, step: cv, show: [cv.auc], shared: {dataset: toy, arch: sgd, folds: 2}}
  - {title: Leaks, step: audit, view: audit, shared: {dataset: toy}}
"""


def import_toy(name, species, seed=0, **options):
    examples = planted_examples(400, seed)
    rows = [f"{window},{label}\n" for window, label in zip(decode(examples.windows), examples.labels, strict=True)]
    Path(f"{name}.csv").write_text("sequence,label\n" + "".join(rows))
    workflows.import_dataset(name, species, table=f"{name}.csv", **options)


def scores_of(model):
    windows = decode(random_windows(8))
    return dict(zip(windows, fourmc.load(model).predict(windows)["score"], strict=True))


def fill_first():
    import_toy("toy", "simulated")
    workflows.train("toy", settings={"filters": 4, "dense_units": 4, "epochs": 30, "batch_size": 32})
    workflows.promote("simulated")
    workflows.export("simulated", "bundle")
    workflows.evaluate("simulated", "toy")
    workflows.explain("simulated", "toy", view=["curves"])
    Path("stored.yaml").write_text(EXPERIMENT)
    workflows.run("stored.yaml")
    workflows.search("toy", arch="sgd", settings={"encoding": "nac"}, trials=2)
    tiny = ("--set=epochs=1", "--set=filters=2", "--set=dense_units=2", "--set=lstm_size=2")
    with running(*FOURMC, "search", "--dataset", "toy", "--study", "killed", "--trials", 3, *tiny) as search:
        wait_until(lambda: "Trial 1/" in search.log() and len(trial_states()) == 4, search)
    Path("scores.json").write_text(json.dumps(scores_of("simulated")))


def fill_second():
    import_toy("five", "simulated", code="5mC")
    workflows.train("five", arch="logistic-regression", settings={"encoding": "nac"})
    workflows.train("five", arch="logistic-regression", settings={"encoding": "binary"}, folds=2)
    workflows.promote("simulated")
    workflows.export("simulated", "bundle")
    workflows.promote("E.coli")
    import_toy("toy", "tuned", seed=3)
    workflows.train("toy", init="base", settings={"epochs": 2})
    workflows.promote("tuned")
    options = ("--dataset=toy", "--study=killed", "--trials=40", "--arch=sgd", "--set=encoding=nac", "--jobs=1")
    with running(*FOURMC, "search", *options) as search:
        wait_until(lambda: "Trial 2/" in search.log(), search)
    Path("scores.json").write_text(json.dumps({name: scores_of(name) for name in ("simulated", "E.coli", "tuned")}))


def trial_states():
    with contextlib.closing(sqlite3.connect("optuna.db")) as database:
        query = "SELECT state FROM trials JOIN trial_user_attributes USING (trial_id) WHERE key = 'number'"
        return database.execute(query).fetchall()


def remove_local_paths(folder):
    with contextlib.closing(sqlite3.connect("mlflow.db")) as database:
        dump = "\n".join(database.iterdump()).replace(str(folder), ROOT)
    Path("mlflow.db").unlink()
    with contextlib.closing(sqlite3.connect("mlflow.db")) as database:
        database.executescript(dump)
    for path in Path("mlruns").rglob("MLmodel"):
        path.write_text(re.sub(r"(?<=: )/\S*/", f"{ROOT}/", path.read_text()))
    for path in [*Path().rglob("__pycache__"), Path(".locks")]:
        shutil.rmtree(path)


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


if __name__ == "__main__":
    archive = Path(f"workspace-{sys.argv[1]}.tar.xz").resolve()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        {"1": fill_first, "2": fill_second}[sys.argv[1]]()
        remove_local_paths(folder)
        with tarfile.open(archive, "w:xz") as tar:
            tar.add(".", filter=anonymous)
