"""The commands that read a dataset, on 300,000 simulated windows and on a tenth as many. Each network is a convnet of
one epoch, unless it starts from the base."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.page import Row
from benchmarks.timing import command
from fourmc.sequence import decode
from tests.toys import planted_examples

_SIZE = 300_000
_DATA, _MODEL = "--dataset mine", "--model simulated"
_FIT = f"{_DATA} --set epochs=1"
_COMMANDS = {
    "data import": "data import mine --species simulated --table windows.csv",
    "data import --crop": "data import wide --species simulated --table wide.csv --crop",
    "data export": "data export mine --part all -o exported.fa",
    "data audit": "data audit mine",
    "train": f"train {_FIT}",
    "search, two trials": f"search {_FIT} --trials 2",
    "promote": "promote --species simulated",
    "evaluate": f"evaluate {_MODEL} {_DATA}",
    "evaluate --scores": f"evaluate --scores scores.csv {_DATA}",
    "compare, two models and a table": f"compare simulated shipped:E.coli scores.csv {_DATA} -o compared --format svg",
    "explain": f"explain {_MODEL} {_DATA}",
    "distil": "distil --teacher simulated",
    "export": f"export {_MODEL} -o bundle",
    "import": "import bundle",
    "predict with the champion": f"predict windows.csv {_MODEL} -o out.tsv",
    "cv, two folds": f"cv {_FIT} --folds 2",
    "train --seeds 2 --train-fraction 0.5": f"train {_FIT} --seeds 2 --train-fraction 0.5",
    "train --init base": f"train {_DATA} --init base",
    "report --format svg": "report --format svg",
}


def _write_inputs(count: int) -> None:
    examples = planted_examples(count)
    table = pd.DataFrame({"sequence": decode(examples.windows), "label": examples.labels})
    table.to_csv("windows.csv", index=False)
    table.assign(sequence="A" * 30 + table["sequence"] + "T" * 30).to_csv("wide.csv", index=False)
    table.assign(score=np.random.default_rng(0).normal(examples.labels)).to_csv("scores.csv", index=False)


def _seconds(count: int) -> dict[str, float]:
    folder = Path(str(count))
    folder.mkdir()
    with contextlib.chdir(folder):
        _write_inputs(count)
        return {name: command(*arguments.split()).seconds for name, arguments in _COMMANDS.items()}


def measure() -> Iterator[Row]:
    small, large = _seconds(_SIZE // 10), _seconds(_SIZE)
    for name, seconds in large.items():
        yield Row(name, seconds, "s", ("a tenth as many", small[name]), at_most=10)
