"""ROC, precision-recall and reliability curves. Each is drawn from `Curves`, as JSON, by name."""

from collections.abc import Mapping
from typing import Any

from fourmc.reporting.plot import Plot, styled

Named = Mapping[str, Mapping[str, Any]]


@styled
def roc_and_precision(curves: Named, name: str = "curves") -> Plot:
    caption = "Each point is a cut-off: a better model bends to the top left in one panel, and top right in the other."
    plot = Plot.new(name, caption, 4.8, 4)
    roc, precision = plot.panels(2)
    for label, curve in curves.items():
        roc.plot([0, *curve["false_positive_rate"], 1], [0, *curve["recall"], 1], label=label)
        precision.plot(curve["recall"], curve["precision"])
    roc.set(xlabel="False-positive rate", ylabel="Recall")
    precision.set(xlabel="Recall", ylabel="Precision", ylim=(0, 1.02))
    roc.legend(loc="lower right", fontsize="x-small")
    return plot


@styled
def reliability(curves: Named, name: str = "reliability") -> Plot:
    caption = (
        "On the dashed line, a score equals the chance that the site is methylated; larger marks hold more windows."
    )
    plot = Plot.new(name, caption, 6.5, 4 + 0.2 * len(curves))
    (axes,) = plot.panels(1)
    axes.plot([0, 1], [0, 1], color="grey", linestyle="--")
    for label, curve in curves.items():
        (line,) = axes.plot(curve["mean_score"], curve["share_positive"], label=label)
        sizes = [8 * count**0.25 for count in curve["windows"]]
        axes.scatter(curve["mean_score"], curve["share_positive"], sizes, color=line.get_color())
    axes.set(xlabel="Mean score", ylabel="Share methylated")
    plot.drawing.legend(loc="outside lower center", fontsize="x-small")
    return plot
