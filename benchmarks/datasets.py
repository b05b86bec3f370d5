"""The commands that read a dataset, on 300,000 simulated windows and on a tenth as many. The model is a convnet of
one epoch."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from benchmarks.page import Row
from benchmarks.timing import command
from fourmc.sequence import decode
from tests.toys import planted_examples

_SIZE = 300_000
_DATA, _MODEL = ("--dataset", "mine"), ("--model", "simulated")
_COMMANDS = {
    "data import": ("data", "import", "mine", "--species", "simulated", "--table", "windows.csv"),
    "data audit": ("data", "audit", "mine"),
    "train": ("train", *_DATA, "--set", "epochs=1"),
    "search, two trials": ("search", *_DATA, "--arch", "convnet", "--set", "epochs=1", "--trials", 2),
    "promote": ("promote", "--species", "simulated"),
    "evaluate": ("evaluate", *_MODEL, *_DATA),
    "explain": ("explain", *_MODEL, *_DATA),
    "distil": ("distil", "--teacher", "simulated"),
    "export": ("export", *_MODEL, "-o", "bundle"),
    "import": ("import", "bundle"),
    "predict with the champion": ("predict", "windows.csv", *_MODEL, "-o", "out.tsv"),
}


def _seconds(count: int) -> dict[str, float]:
    examples, folder = planted_examples(count), Path(str(count))
    folder.mkdir()
    rows = (f"{window},{label}\n" for window, label in zip(decode(examples.windows), examples.labels, strict=True))
    with contextlib.chdir(folder):
        Path("windows.csv").write_text("sequence,label\n" + "".join(rows))
        return {name: command(*arguments).seconds for name, arguments in _COMMANDS.items()}


def measure() -> Iterator[Row]:
    small, large = _seconds(_SIZE // 10), _seconds(_SIZE)
    for name, seconds in large.items():
        yield Row(f"{name}, {_SIZE:,} windows", seconds, "s", ("a tenth as many", small[name]), at_most=10)
