"""Write `workspace-1.tar.xz` into the current folder. Run it with the release 95b251d first on the path.

The archive holds simulated windows only: an import, two unfinished studies, an experiment, a champion, a bundle, and
the scores that the release gave.
"""

import contextlib
import json
import re
import shutil
import sqlite3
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


def fill():
    examples = planted_examples(400)
    rows = [f"{window},{label}\n" for window, label in zip(decode(examples.windows), examples.labels, strict=True)]
    Path("toy.csv").write_text("sequence,label\n" + "".join(rows))
    workflows.import_dataset("toy", "simulated", table="toy.csv")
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
    windows = decode(random_windows(8))
    scores = fourmc.load("simulated").predict(windows)["score"]
    Path("scores.json").write_text(json.dumps(dict(zip(windows, scores, strict=True))))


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
    archive = Path("workspace-1.tar.xz").resolve()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        fill()
        remove_local_paths(folder)
        with tarfile.open(archive, "w:xz") as tar:
            tar.add(".", filter=anonymous)
