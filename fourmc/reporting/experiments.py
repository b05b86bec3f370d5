"""An experiment's tables, each in the view that its file asks for."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
import seaborn as sns

from fourmc.reporting import curves, explanations, pretrained, searches, selection, studies
from fourmc.reporting.document import Block, Chapter, Heading
from fourmc.reporting.plot import Plot, styled
from fourmc.reporting.tables import (
    Json,
    baseline_table,
    claims_table,
    false_calls_table,
    finished_rows,
    results_table,
    row_name,
    shortcut_table,
    with_interval,
)
from fourmc.sequence import BASES, FLANK

_ENCODING = "settings.encoding"
_CORE = slice(FLANK - 2, FLANK + 7)  # Positions -2 to +6, where the DeepDNA4mC paper puts the importance.


def chapter(record: Json) -> Chapter:
    rows = [row for table in record["tables"] for row in table["rows"]]
    option = "" if record["budget"] == "full" else f" --budget {record['budget']}"
    blocks: list[Block] = [
        record["description"],
        f"Made by: fourmc run experiments/{record['name']}.yaml{option}. Budget: {record['budget']}. "
        f"{record['budget_note']} {sum(bool(row['result']) for row in rows)} of {len(rows)} cells have run. "
        "Brackets hold 95% intervals.",
    ]
    for table in record["tables"]:
        if table["rows"]:
            blocks.append(Heading(table["title"]))
            if table["note"]:
                blocks.append(table["note"])
            blocks += VIEWS[table["view"]](table) if finished_rows(table) else ["Not run yet."]
    return Chapter(record["name"], record["title"], blocks)


def _results(table: Json) -> dict[str, Json]:
    return {row_name(row): row["result"] for row in finished_rows(table)}


def _table(table: Json) -> Iterator[Block]:
    yield results_table(table)
    if len(claims := claims_table(table)):
        yield claims


def _audit(table: Json) -> Iterator[Block]:
    yield results_table(table)
    if len(shortcuts := shortcut_table(_results(table).values())):
        yield shortcuts


def _roc(table: Json) -> Iterator[Block]:
    yield results_table(table)
    yield curves.roc_and_precision({name: result["assessment"]["curves"] for name, result in _results(table).items()})


def assessments(results: dict[str, Json]) -> Iterator[Block]:
    results = {name.removeprefix("evaluate "): result for name, result in results.items()}
    yield baseline_table(results)
    if len(false_calls := false_calls_table(results)):
        yield false_calls
    drawn = {name: result["assessment"]["curves"] for name, result in results.items()}
    yield curves.roc_and_precision(drawn)
    yield curves.reliability(drawn)


def _grid(table: Json) -> Iterator[Block]:
    rows, published = finished_rows(table), table["published"]
    cells = pd.DataFrame(row["labels"] | {"auc": row["result"]["metrics"]["cv"]["auc"]} for row in rows)
    for by in ("arch", _ENCODING):
        left_out = published.get("without", {}).get(by)
        means = cells[cells["dataset"] != left_out].groupby(by)["auc"].mean().sort_values(ascending=False)
        column = by.removeprefix("settings.")
        yield f"Mean AUC by {column}, without {left_out}, as in the paper:" if left_out else f"Mean AUC by {column}:"
        yield _beside_published(column, means, published.get(by, {}))
    yield _heat_maps(cells)
    yield results_table(table)


def _beside_published(column: str, means: pd.Series, published: Json) -> pd.DataFrame:
    lines = []
    for name, mean in means.items():
        line = {column: str(name), "ours": f"{mean:.4f}"}
        if theirs := published.get(str(name)):
            line |= {"published": f"{theirs:.4f}", "difference": f"{mean - theirs:+.4f}"}
        lines.append(line)
    return pd.DataFrame(lines).fillna("")


@styled
def _heat_maps(cells: pd.DataFrame) -> Plot:
    plot = Plot.new(
        "grid", "Each cell is a cross-validated AUC; brighter is better, on one scale for all species.", 7.5, 4.2
    )
    groups = cells.groupby("dataset")
    for axes, (dataset, group) in zip(plot.panels(len(groups), columns=2), groups, strict=True):
        grid = group.pivot(index="arch", columns=_ENCODING, values="auc")
        sns.heatmap(
            grid,
            vmin=0.5,
            vmax=1,
            cmap="viridis",
            annot=True,
            fmt=".2f",
            annot_kws={"size": 8},
            cbar_kws={"label": "AUC"},
            ax=axes,
        )
        axes.set(title=dataset, xlabel="Encoding", ylabel="Classifier")
    return plot


def _selection(table: Json) -> Iterator[Block]:
    lines = []
    for row in finished_rows(table):
        result, metrics = row["result"], row["result"]["metrics"]
        lines.append(
            {
                "dataset": row["result"]["dataset"],
                "columns kept": len(result["chosen"]),
                "published columns": row.get("published", ""),
                "SVM on all columns": f"{result['selection_curve'][max(result['selection_curve'], key=int)]:.3f}",
                "selection, paper's way": f"{max(result['selection_curve'].values()):.3f}",
                "selection, nested": with_interval(metrics["nested_selection"], "auc"),
                "stack, paper's way": f"{np.max(list(result['stacking_curves'].values())):.3f}",
                "stack, nested": with_interval(metrics["nested_stack"], "auc"),
                "windows": f"{metrics['nested_stack']['windows']:,}",
                "split": metrics["nested_stack"]["split"],
            }
        )
    yield pd.DataFrame(lines)
    yield from selection.plots(list(_results(table).values()))


def _searches(table: Json) -> Iterator[Block]:
    yield results_table(table)
    for name, result in _results(table).items():
        yield from search(name, result)


def search(name: str, result: Json) -> Iterator[Block]:
    trials, best = result["trials"], result["best"]
    states = ", ".join(
        f"{count} {state}" for state, count in searches.trial_table(trials)["state"].value_counts().items()
    )
    yield Heading(name if name == result["dataset"] else f"{name}, on {result['dataset']}")
    yield f"The best is trial {best['number']}, {best['arch']}, with a score of {best['score']:.4f}. Trials: {states}."
    if verdict := result.get("verdict"):
        yield verdict
    yield (ranked := searches.ranked_trials(trials))
    if len(ranked) < len(trials):
        yield f"These are the best {len(ranked)} of the {len(trials):,} trials. The run's trials.csv has them all."
    yield searches.history(trials)
    if result.get("importance"):
        yield searches.importance(result["importance"])


def explained(results: dict[str, Json]) -> Iterator[Block]:
    lines = []
    for name, result in results.items():
        importance, favoured = np.array(result["position_importance"]), np.argmax(result["mutagenesis"], axis=1)
        letters = "".join("(C)" if at == FLANK else BASES[base] for at, base in enumerate(favoured[_CORE], _CORE.start))
        line = {"model": name, "importance within -2 to +6": f"{importance[_CORE].sum() / importance.sum():.0%}"}
        line |= {"favoured bases there": letters}
        for motif, probe in result.get("motifs", {}).items():
            line |= {
                "motif tried": motif,
                "best start": f"{probe['start']:+.0f}",
                "gain in log-odds": f"{probe['gain']:+.2f}",
            }
            line["random words it beats there"] = f"{probe['beats_share']:.0%}"
        lines.append(line)
    yield pd.DataFrame(lines).fillna("")
    for name, result in results.items():
        yield Heading(name)
        yield from (f"No {view}: {why}" for view, why in result["left_out"].items())
        yield from explanations.plots(result)


VIEWS: dict[str, Callable[[Json], Iterator[Block]]] = {
    "table": _table,
    "roc": _roc,
    "grid": _grid,
    "matrix": studies.matrix,
    "curve": studies.curve,
    "seeds": studies.seeds,
    "selection": _selection,
    "search": _searches,
    "audit": _audit,
    "base": pretrained.base,
    "shipped": pretrained.shipped,
    "baseline": lambda table: assessments(_results(table)),
    "explanation": lambda table: explained(_results(table)),
}
