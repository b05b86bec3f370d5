"""A search's trials, drawn."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.ticker import MaxNLocator

from fourmc.reporting.plot import Plot, styled

Trials = Sequence[Mapping[str, Any]]


def trial_table(trials: Trials) -> pd.DataFrame:
    return pd.json_normalize(list(map(dict, trials))).sort_values("number")


@styled
def history(trials: Trials, name: str = "history") -> Plot:
    plot = Plot.new(name, "Each mark is a trial, a pruned one at its estimated score; the line is the best so far.")
    (axes,), table = plot.panels(1), trial_table(trials)
    sns.scatterplot(table[table["state"] != "failed"], x="number", y="score", hue="arch", style="state", s=60, ax=axes)
    best = table["score"].where(table["state"] == "complete").cummax().ffill()
    axes.step(table["number"], best, where="post", color="grey", zorder=0.9)
    axes.set(xlabel="Trial", ylabel="Score")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    sns.move_legend(axes, "upper left", bbox_to_anchor=(1, 1))
    return plot


@styled
def importance(shares: Mapping[str, Mapping[str, float]]) -> Plot:
    plot = Plot.new("importance", "A longer bar means that the setting did more to set good trials apart.", 5, 3.5)
    for axes, (arch, settings) in zip(plot.panels(len(shares)), shares.items(), strict=True):
        axes.barh(list(settings)[::-1], list(settings.values())[::-1])
        axes.set(title=arch, xlabel="Share of importance")
    return plot
