"""Commands that judge, explain and report."""

import typer

from fourmc import workflows
from fourmc.cli.building import Call, Json, command
from fourmc.cli.display import print_json, print_result, say
from fourmc.cli.fitting import resumable

app = typer.Typer()


@command(app, workflows.evaluate)
def evaluate(call: Call, as_json: Json = False) -> None:
    print_result(call(), as_json)


@command(app, workflows.compare)
def compare(call: Call, as_json: Json = False) -> None:
    comparison = call()
    if as_json:
        print_json(comparison.summary())
        return
    from fourmc.reporting import comparisons

    result = comparison.model_dump()
    for table in (comparisons.model_table(result), comparisons.pair_table(result)):
        print(f"{table.to_string(index=False)}\n")
    print(comparisons.method(result))
    say(f"Run {comparison.run_id}")


@command(app, workflows.explain)
def explain(call: Call, as_json: Json = False) -> None:
    output = call.keywords.get("output", "explanations")
    explanation = call(output=output)
    for view, reason in explanation.left_out.items():
        say(f"No {view}: {reason}")
    say(f"Wrote {', '.join(explanation.plots)} to {output}")
    if as_json:
        print_json(explanation.summary())


@command(app, workflows.select)
def select(call: Call, as_json: Json = False) -> None:
    result = call()
    print_result(result, as_json)
    say(f"{len(result.chosen)} columns were chosen. The run's artifacts have their names and the curves.")


@command(app, workflows.run)
def run(call: Call, as_json: Json = False) -> None:
    with resumable():
        record = call()
    if as_json:
        print_json(record)
        return
    from fourmc.reporting.tables import results_table

    for table in record["tables"]:
        if table["rows"]:
            print(f"{table['title']}\n{results_table(table).to_string(index=False)}\n")
    say("`fourmc report` draws these results.")


@command(app, workflows.report)
def report(call: Call) -> None:
    print(call())
