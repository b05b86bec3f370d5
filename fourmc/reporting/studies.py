"""The views that a paper asks for: a cross-species matrix, a learning curve, and the spread over seeds."""

from collections.abc import Iterator

import pandas as pd
import seaborn as sns

from fourmc.reporting.document import Block
from fourmc.reporting.plot import Plot, styled
from fourmc.reporting.tables import Json, finished_rows, first_shown, results_table, row_name


def matrix(table: Json) -> Iterator[Block]:
    """The table's last label gives the columns, and the others the rows."""
    cells = _cells(table)
    grid = cells.pivot_table(index="line", columns="across", values="value", sort=False)
    *down, across = table["rows"][0]["labels"]
    grid = grid.rename_axis(index=_words(", ".join(down)), columns=_words(across))
    yield grid.map("{:.3f}".format, na_action="ignore").fillna("").reset_index()
    yield _heat_map(grid, _words(" ".join(first_shown(table))))
    yield results_table(table)


def curve(table: Json) -> Iterator[Block]:
    """The table's last label runs along the axis, and the others each give a line."""
    yield results_table(table)
    yield _lines(_cells(table), _words(list(table["rows"][0]["labels"])[-1]), _words(" ".join(first_shown(table))))


def seeds(table: Json) -> Iterator[Block]:
    yield results_table(table)
    part, name = first_shown(table)
    points = [
        (row_name(row), each["metrics"][part][name])
        for row in finished_rows(table)
        for each in row["result"].get("seeds", {"": row["result"]}).values()
    ]
    yield _strips(pd.DataFrame(points, columns=["model", "value"]), f"{part} {name}")


def _cells(table: Json) -> pd.DataFrame:
    part, name = first_shown(table)
    rows = []
    for row in finished_rows(table):
        *others, last = row["labels"].values()
        metrics = row["result"]["metrics"][part]
        rows.append((", ".join(map(str, others)), last, metrics[name], *metrics["intervals"][name]))
    return pd.DataFrame(rows, columns=["line", "across", "value", "low", "high"])


def _words(label: str) -> str:
    return label.removeprefix("settings.").replace("_", " ")


@styled
def _heat_map(grid: pd.DataFrame, figure: str) -> Plot:
    caption = f"Each cell is the {figure} of its row's model on its column's windows; brighter is better."
    plot = Plot.new("matrix", caption, 4 + 0.7 * grid.shape[1], 2.5 + 0.5 * grid.shape[0])
    sns.heatmap(grid, cmap="viridis", annot=True, fmt=".2f", cbar_kws={"label": figure}, ax=plot.panels(1)[0])
    return plot


@styled
def _lines(cells: pd.DataFrame, across: str, figure: str) -> Plot:
    plot = Plot.new("curve", "The bands are 95% intervals. A line that is still rising would gain from going further.")
    axes = plot.panels(1)[0]
    for name, line in cells.sort_values("across").groupby("line"):
        axes.plot(line["across"], line["value"], marker="o", label=name)
        axes.fill_between(line["across"], line["low"], line["high"], alpha=0.15)
    axes.set(xlabel=across, ylabel=figure)
    if any(cells["line"]):
        axes.legend()
    return plot


@styled
def _strips(points: pd.DataFrame, figure: str) -> Plot:
    caption = "Each point is one seed on the same windows, and each bar the mean with one standard deviation."
    plot = Plot.new("seeds", caption, 7, 1.2 + 0.5 * points["model"].nunique())
    axes = plot.panels(1)[0]
    sns.pointplot(points, x="value", y="model", errorbar="sd", linestyle="none", marker="|", color="black", ax=axes)
    sns.stripplot(points, x="value", y="model", jitter=False, alpha=0.7, ax=axes)
    axes.set(xlabel=figure, ylabel="")
    return plot
