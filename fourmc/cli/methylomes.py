"""Commands that start from a lab's calls and genome."""

import shlex
from dataclasses import asdict

import typer

from fourmc import workflows
from fourmc.cli.building import Call, Json, command
from fourmc.cli.display import print_import, print_json, print_motifs, print_result, say, scan_summary
from fourmc.cli.fitting import resumable

app = typer.Typer()


@command(app, workflows.motifs)
def motifs(call: Call, as_json: Json = False) -> None:
    result = call()
    for reason, count in result.dropped_rows.items():
        say(f"{count:,} rows dropped: {reason}")
    if as_json:
        print_json(asdict(result))
    else:
        print_motifs(result.table)
    say(f"Wrote {', '.join(map(str, result.files))}")


@command(app, workflows.methylome)
def methylome(call: Call) -> None:
    with resumable():
        result = call(on_motifs=print_motifs)
    print_import(result.imported, as_json=False, with_motifs=False)
    promotion = result.pipeline.promotion
    print(f"The champion of {promotion.target} is {promotion.champion}.")
    if (own := result.pipeline.model) != promotion.champion:
        promote = shlex.join(["fourmc", "promote", "--species", str(promotion.target), "--model", own])
        print(f"It is of other data. These results are from this dataset's model, which `{promote}` makes champion.")
    print_result(result.pipeline, as_json=False)
    print(*result.notes, sep="\n")
    say(f"{scan_summary(result.scan)}\nWrote {result.report}")
