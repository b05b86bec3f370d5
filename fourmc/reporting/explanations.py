"""An explanation's numbers, drawn."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns

from fourmc.reporting.curves import roc_and_precision
from fourmc.reporting.plot import PALETTE, Plot, styled
from fourmc.sequence import BASES, FLANK, MARK, base_name

_POSITIONS = np.arange(-FLANK, FLANK + 1)


def plots(result: Mapping[str, Any]) -> list[Plot]:
    mark = result.get("mark", MARK)
    found = [_mutagenesis(result, mark)]
    if result.get("curves"):
        found.append(roc_and_precision({"test part": result["curves"]}))
    if result.get("attributions"):
        found.append(_attributions(result["attributions"], mark))
    if result.get("attention"):
        found.append(_attention(result["attention"]))
    if result.get("umap"):
        found.append(_umap(result["umap"], mark))
    return found


def class_map(axes: Any, points: Any, labels: Any, method: str, title: str, legend: bool, mark: str = "site") -> None:
    x, y = np.transpose(points)
    sns.scatterplot(
        x=x, y=y, hue=np.where(labels, mark, "other"), hue_order=[mark, "other"], s=10, legend=legend, ax=axes
    )
    axes.set(title=title, xlabel=f"{method} 1", ylabel=f"{method} 2", xticks=[], yticks=[])


def _across(mark: str) -> str:
    return f"Position from the {base_name(mark)}"


def _logo(axes: Any, heights: Any, xlabel: str) -> None:
    import logomaker

    colours = dict(zip(BASES, (PALETTE[2], PALETTE[0], PALETTE[1], PALETTE[4]), strict=True))
    logomaker.Logo(pd.DataFrame(heights, _POSITIONS, list(BASES)), ax=axes, color_scheme=colours, flip_below=False)
    axes.grid(False)
    axes.set(xlabel=xlabel, ylabel="Log-odds")


@styled
def _mutagenesis(result: Mapping[str, Any], mark: str) -> Plot:
    caption = (
        "A letter above the line scores higher than the mean of the four bases at its position, and one below it "
        "lower. The bars show how much each position matters."
    )
    plot = Plot.new("mutagenesis", caption, 9, 2.2)
    logo, bars = plot.panels(2, columns=1, sharex=True)
    _logo(logo, result["mutagenesis"], "")
    bars.bar(_POSITIONS, result["position_importance"])
    bars.set(xlabel=_across(mark), ylabel="Mean change")
    return plot


@styled
def _attributions(found: Mapping[str, Any], mark: str) -> Plot:
    caption = (
        f"By {found['method']}, additive to {found['additivity_error']:.1%}: a letter's height is its mean part in the "
        "log-odds of methylated windows."
    )
    plot = Plot.new("attributions", caption, 9, 2.6)
    _logo(plot.panels(1)[0], found["logo"], _across(mark))
    return plot


@styled
def _attention(by_class: Mapping[str, Any]) -> Plot:
    plot = Plot.new("attention", "Brighter columns are the steps that the network draws on most, on average.", 4.8, 3.8)
    limits = {"vmin": np.min(list(by_class.values())), "vmax": np.max(list(by_class.values()))}
    for axes, (label, weights) in zip(plot.panels(2), by_class.items(), strict=True):
        sns.heatmap(weights, cmap="viridis", cbar_kws={"label": "Mean weight"}, ax=axes, **limits)
        axes.set(title=label, xlabel="Step attended to", ylabel="Query step")
    return plot


@styled
def _umap(found: Mapping[str, Any], mark: str) -> Plot:
    plot = Plot.new(
        "umap", "Each point is a window; where the colours part, that layer tells the classes apart.", 3, 2.8
    )
    for number, (axes, name) in enumerate(zip(plot.panels(len(found["maps"]), 4), found["maps"], strict=True)):
        class_map(axes, found["maps"][name], found["labels"], "UMAP", name, legend=number == 0, mark=mark)
    return plot
