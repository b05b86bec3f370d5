"""Feature selection and stacking, drawn. Each result is that of a `select` step, as JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.ticker import MaxNLocator

from fourmc.reporting.explanations import class_map
from fourmc.reporting.figure import Figure

Results = Sequence[Mapping[str, Any]]


def figures(results: Results) -> list[Figure]:
    return [_selection(results), _stacking(results), _maps(results)]


def _selection(results: Results) -> Figure:
    caption = "The curve's peak is what the paper reports; the dashed line is the nested estimate, with its interval."
    figure = Figure.new("selection", caption, 4.2, 3.2)
    for axes, result in zip(figure.panels(len(results)), results, strict=True):
        curve = result["details"]["selection_curve"]
        axes.plot(list(map(int, curve)), list(curve.values()))
        _nested(axes, result, "nested_selection", "Columns kept")
    return figure


def _stacking(results: Results) -> Figure:
    caption = "The highest point is what the paper reports; the dashed line is the nested estimate, with its interval."
    figure = Figure.new("stacking", caption, 4.4, 3.4)
    for axes, result in zip(figure.panels(len(results)), results, strict=True):
        for member, curve in result["details"]["stacking_curves"].items():
            axes.plot(range(1, len(curve) + 1), curve, marker="o", label=member)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        _nested(axes, result, "nested_stack", "Round")
    figure.drawing.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=min(6, 2 * len(results)))
    return figure


def _nested(axes: Any, result: Mapping[str, Any], part: str, across: str) -> None:
    nested = result["figures"][part]
    axes.axhline(nested["auc"], color="black", linestyle="--")
    axes.axhspan(*nested["intervals"]["auc"], color="grey", alpha=0.15)
    axes.set(title=result["dataset"], xlabel=across, ylabel="Cross-validated AUC")


def _maps(results: Results) -> Figure:
    caption = "Each point is a window; the columns were chosen on these same windows, so some separation is expected."
    figure = Figure.new("tsne", caption, 3.3, 3)
    panels = iter(figure.panels(2 * len(results), columns=4))
    for result in results:
        for when, points in result["details"]["tsne"].items():
            title = f"{result['dataset']}, {when}"
            class_map(next(panels), points, result["details"]["labels"], "t-SNE", title, legend=when == "before")
    return figure
