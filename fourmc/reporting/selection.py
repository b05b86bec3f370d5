"""Feature selection and stacking, drawn. Each result is that of a `select` step, as JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.ticker import MaxNLocator

from fourmc.reporting.explanations import class_map
from fourmc.reporting.plot import Plot, styled

Results = Sequence[Mapping[str, Any]]


def plots(results: Results) -> list[Plot]:
    return [_selection(results), _stacking(results), _maps(results)]


@styled
def _selection(results: Results) -> Plot:
    caption = "The curve's peak is what the paper reports; the dashed line is the nested estimate, with its interval."
    plot = Plot.new("selection", caption, 4.2, 3.2)
    for axes, result in zip(plot.panels(len(results)), results, strict=True):
        curve = result["selection_curve"]
        axes.plot(list(map(int, curve)), list(curve.values()))
        _nested(axes, result, "nested_selection", "Columns kept")
    return plot


@styled
def _stacking(results: Results) -> Plot:
    caption = "The highest point is what the paper reports; the dashed line is the nested estimate, with its interval."
    plot = Plot.new("stacking", caption, 4.4, 3.4)
    for axes, result in zip(plot.panels(len(results)), results, strict=True):
        for member, curve in result["stacking_curves"].items():
            axes.plot(range(1, len(curve) + 1), curve, marker="o", label=member)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        _nested(axes, result, "nested_stack", "Round")
    plot.drawing.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=min(6, 2 * len(results)))
    return plot


def _nested(axes: Any, result: Mapping[str, Any], part: str, across: str) -> None:
    nested = result["metrics"][part]
    axes.axhline(nested["auc"], color="black", linestyle="--")
    axes.axhspan(*nested["intervals"]["auc"], color="grey", alpha=0.15)
    axes.set(title=result["dataset"], xlabel=across, ylabel="Cross-validated AUC")


@styled
def _maps(results: Results) -> Plot:
    caption = "Each point is a window; the columns were chosen on these same windows, so some separation is expected."
    plot = Plot.new("tsne", caption, 3.3, 3)
    panels = iter(plot.panels(2 * len(results), columns=4))
    for result in results:
        for when, points in result["tsne"].items():
            title = f"{result['dataset']}, {when}"
            class_map(next(panels), points, result["labels"], "t-SNE", title, legend=when == "before")
    return plot
