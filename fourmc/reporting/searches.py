"""A search's trials, drawn."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.ticker import MaxNLocator

from fourmc.reporting.plot import Plot, styled

Trials = Sequence[Mapping[str, Any]]

_SHOWN = 30


def trial_table(trials: Trials) -> pd.DataFrame:
    return pd.json_normalize(list(map(dict, trials))).sort_values("number")


def ranked_trials(trials: Trials) -> pd.DataFrame:
    """As text, the best first, with only the settings that differ between trials."""
    ranked = sorted(trials, key=lambda trial: (trial["state"] != "complete", -(trial["score"] or 0)))[:_SHOWN]
    rows = [{"trial": each["number"], "score": each["score"], "state": each["state"]} for each in ranked]
    settings = pd.DataFrame([{"arch": each["arch"]} | each["settings"] for each in ranked], dtype=object)
    varied = settings.loc[:, settings.astype(str).nunique(dropna=False) > 1]
    return pd.DataFrame(rows).join(varied).map(_text)


def _text(value: Any) -> str:
    if pd.isna(value):
        return ""
    return f"{value:.4g}" if isinstance(value, float) else str(value)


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
