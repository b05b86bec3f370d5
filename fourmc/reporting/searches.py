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
    """Only a completed trial has a `score`. Results of earlier releases hold estimates, and no first fold."""
    rows = [
        {name: value for name, value in trial.items() if name not in ("params", "kind", "rungs")}
        | {"score": trial["score"] if trial["state"] == "complete" else None, "first_fold": _first_fold(trial)}
        for trial in trials
    ]
    return pd.json_normalize(rows).astype({"score": float, "first_fold": float}).sort_values("number")


def _first_fold(trial: Mapping[str, Any]) -> float | None:
    return next(iter(trial.get("rungs", {}).get("scores", ())), None)


def ranked_trials(trials: Trials) -> pd.DataFrame:
    """As text, the best first, with only the settings that differ between trials."""
    order = trial_table(trials).sort_values(["score", "first_fold"], ascending=False, kind="stable")[:_SHOWN]
    ranked = [trials[index] for index in order.index]
    rows = order[["number", "score", "first_fold", "state"]].set_axis(["trial", "score", "first fold", "state"], axis=1)
    settings = pd.DataFrame([{"arch": each["arch"]} | each["settings"] for each in ranked], dtype=object)
    varied = settings.loc[:, settings.astype(str).nunique(dropna=False) > 1]
    return rows.reset_index(drop=True).join(varied).map(_text)


def _text(value: Any) -> str:
    if pd.isna(value):
        return ""
    return f"{value:.4g}" if isinstance(value, float) else str(value)


@styled
def history(trials: Trials, name: str = "history") -> Plot:
    caption = "Each mark is a trial. Only those that ran every fold have a score, and the line is the best so far."
    table = trial_table(trials)
    columns = {"first_fold": "Score on the first fold", "score": "Score"}
    columns = {column: label for column, label in columns.items() if table[column].notna().any()}
    plot = Plot.new(name, caption, 5, 3.5)
    for axes, (column, label) in zip(plot.panels(len(columns)), columns.items(), strict=True):
        sns.scatterplot(table, x="number", y=column, hue="arch", style="state", s=60, legend=column == "score", ax=axes)
        axes.set(xlabel="Trial", ylabel=label)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.step(table["number"], table["score"].cummax().ffill(), where="post", color="grey", zorder=0.9)
    sns.move_legend(axes, "upper left", bbox_to_anchor=(1, 1))
    return plot


@styled
def importance(shares: Mapping[str, Mapping[str, float]]) -> Plot:
    plot = Plot.new("importance", "A longer bar means that the setting did more to set good trials apart.", 5, 3.5)
    for axes, (arch, settings) in zip(plot.panels(len(shares)), shares.items(), strict=True):
        axes.barh(list(settings)[::-1], list(settings.values())[::-1])
        axes.set(title=arch, xlabel="Share of importance")
    return plot
