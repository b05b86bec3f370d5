"""The same calls as commands, in one Python process, and by `mlflow run` where it has an entry point. The inputs are
simulated: 100,000 windows and a methylome of 4 Mb, against a tenth as much. The model is `sgd`, so that the times are
mostly of what surrounds a fit."""

import contextlib
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.page import Row
from benchmarks.timing import command, seconds_of, timed
from fourmc import workflows
from fourmc.sequence import decode
from tests.methylomes import simulate
from tests.processes import MLFLOW, ROOT
from tests.toys import planted_examples

_WINDOWS, _BASES_PER_WINDOW = 100_000, 40


@dataclass(frozen=True)
class Call:
    words: str  # The command, with its arguments.
    function: Callable[..., Any]  # With those arguments.
    options: dict[str, Any]
    entry_point: list[str] = field(default_factory=list)  # With those arguments.

    @property
    def name(self) -> str:
        return self.words + " --append" * ("append" in self.options)


_TABLE, _FIT = {"species": "simulated"}, {"dataset": "mine", "arch": "sgd"}
_IMPORT = partial(workflows.import_dataset, "mine")
_CALLS = (
    Call("data import mine", _IMPORT, _TABLE | {"table": "windows.csv"}),
    Call("train", workflows.train, _FIT, ["train"]),
    Call("data import mine", _IMPORT, _TABLE | {"table": "batch.csv", "append": True}),
    Call("search", workflows.search, _FIT | {"trials": 3}, ["search"]),
    Call("promote", workflows.promote, {"species": "simulated"}, ["promote"]),
    Call("evaluate", workflows.evaluate, {"model": "simulated", "dataset": "mine"}, ["evaluate"]),
    Call(
        "compare simulated scores.csv",
        partial(workflows.compare, ["simulated", "scores.csv"]),
        {"dataset": "mine"},
        ["compare", "-Pa=simulated", "-Pb=scores.csv"],
    ),
    Call("export", workflows.export, {"model": "simulated", "output": "bundle"}),
    Call("import bundle", partial(workflows.import_model, "bundle"), {}),
    Call("motifs", workflows.motifs, {"calls": "calls.gff", "genome": "genome.fa", "output": "motifs"}),
    Call("scan genome.fa", partial(workflows.scan, "genome.fa"), {"model": "A.thaliana:6mA", "output": "sites.bed"}),
)


def _flags(call: Call) -> list[str]:
    return [f"--{name}" if value is True else f"--{name}={value}" for name, value in call.options.items()]


def _as_command(call: Call) -> float:
    return command(*call.words.split(), *_flags(call)).seconds


def _in_python(call: Call) -> float:
    return seconds_of(partial(call.function, **call.options), repeats=1)


def _by_mlflow(call: Call) -> float | None:
    """A call with no entry point is still made, since later ones need its result."""
    if not call.entry_point:
        _in_python(call)
        return None
    parameters = (f"-P{name}={value}" for name, value in call.options.items())
    return timed(*MLFLOW, "run", ROOT, "--env-manager=local", "-e", *call.entry_point, *parameters).seconds


_INTERFACES = {"as a command": _as_command, "in Python": _in_python, "by mlflow run": _by_mlflow}


def _write_inputs(count: int) -> None:
    examples = planted_examples(count + count // 10)
    table = pd.DataFrame({"sequence": decode(examples.windows), "label": examples.labels})
    table[:count].to_csv("windows.csv", index=False)
    table[count:].to_csv("batch.csv", index=False)
    table.assign(score=np.random.default_rng(0).normal(examples.labels)).to_csv("scores.csv", index=False)
    calls, genome, _ = simulate(0, _BASES_PER_WINDOW * count, 4)
    Path(calls).rename("calls.gff")
    Path(genome).rename("genome.fa")


def _seconds(count: int) -> dict[str, float | None]:
    inputs = Path(str(count))
    inputs.mkdir()
    with contextlib.chdir(inputs):
        _write_inputs(count)
    found = {}
    for interface, make in _INTERFACES.items():
        with contextlib.chdir(shutil.copytree(inputs, f"{count} {interface}")):
            found |= {f"{call.name}, {interface}": make(call) for call in _CALLS}
    return found


def measure() -> Iterator[Row]:
    small, large = _seconds(_WINDOWS // 10), _seconds(_WINDOWS)
    for name in sorted(large):
        if (seconds := large[name]) and (tenth := small[name]):
            yield Row(name, seconds, "s", ("a tenth as much", tenth), at_most=10)
