"""Commands for the registry."""

import sys
from typing import TYPE_CHECKING

import typer

from fourmc import workflows
from fourmc.cli.building import Call, Json, command
from fourmc.cli.display import print_json, print_promotion, say, table

if TYPE_CHECKING:
    from fourmc.commands.clean import Reclaimable

app = typer.Typer()


@command(app, workflows.promote)
def promote(call: Call, as_json: Json = False) -> None:
    print_promotion(call(), as_json)


@command(app, workflows.models)
def models(call: Call, as_json: Json = False) -> None:
    rows = call()
    if as_json:
        print_json(rows)
        return
    for row in rows:
        row |= {name: "" if row[name] is None else f"{row[name]:.3f}" for name in ("test_auc", "test_ap")}
    columns = ("species", "mark", "role", "arch", "dataset", "test_auc", "test_ap", "model", "note")
    header = ["species", "mark", "role", "arch", "dataset", "test AUC", "test AP", "model", ""]
    print(table(header, ([row[name] for name in columns] for row in rows)))


@command(app, workflows.export)
def export(call: Call) -> None:
    call()
    say(f"Wrote {call.keywords['output']}")


@command(app, workflows.import_model, "import")
def import_model(call: Call, as_json: Json = False) -> None:
    print_promotion(call(), as_json)


@command(app, workflows.clean)
def clean(call: Call) -> None:
    yes = call.keywords.get("yes")
    listed: list[Reclaimable] = []

    def confirm(losing: "list[Reclaimable]") -> bool:
        listed.extend(losing)
        print(table(["trial", "model", "kB"], ([each.name, each.model.id, each.bytes // 1000] for each in losing)))
        return not yes and sys.stdin.isatty() and typer.confirm("Remove these models?", err=True)

    removed = call(confirm=confirm)
    if not listed:
        say("There is nothing to remove.")
    elif removed:
        say(f"Removed {len(removed)} models, {sum(each.bytes for each in removed) / 1e6:.1f} MB.")
    else:
        say("Removed nothing. --yes removes what is listed.")
