"""Commands that fit models."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from fourmc import workflows
from fourmc.cli.building import Call, Json, command
from fourmc.cli.display import print_json, print_promotion, print_result, say

app = typer.Typer()

ShowSpace = Annotated[bool, typer.Option("--show-space", help="Print what the search would try, and stop.")]


@contextmanager
def resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        say("Stopped. The same command, without --rerun, carries on from here.")
        raise


@command(app, workflows.train)
def train(call: Call, as_json: Json = False) -> None:
    print_result(call(), as_json)


@command(app, workflows.search, optional=("dataset",))
def search(call: Call, show_space: ShowSpace = False, as_json: Json = False) -> None:
    if show_space:
        return _print_space(call)
    if "dataset" not in call.keywords:
        raise typer.BadParameter("give --dataset.")
    with resumable():
        result = call()
    say(result.verdict)
    say(f"Best: trial {result.best.number}, {result.best.arch}. `fourmc train --from-run {result.run_id}` refits it.")
    return print_result(result, as_json)


@command(app, workflows.pipeline)
def pipeline(call: Call, show_space: ShowSpace = False, as_json: Json = False) -> None:
    if show_space:
        return _print_space(call)
    with resumable():
        result = call()
    if as_json:
        return print_json(result.summary())
    print_promotion(result.promotion, as_json=False)
    return print(result.verdict)


@command(app, workflows.distil)
def distil(call: Call, as_json: Json = False) -> None:
    print_result(call(), as_json)


@command(app, workflows.cv)
def cv(call: Call, as_json: Json = False) -> None:
    print_result(call(), as_json)


def _print_space(call: Call) -> None:
    names = inspect.signature(workflows.search_space).parameters
    print(workflows.search_space(**{name: value for name, value in call.keywords.items() if name in names}), end="")
