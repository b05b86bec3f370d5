"""Model cards and leaderboards."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd
import seaborn as sns

from fourmc.evaluation.contest import Contest
from fourmc.models.card import Metrics, ModelCard
from fourmc.reporting.document import Block, Heading
from fourmc.reporting.figure import Figure
from fourmc.reporting.tables import figures_table, stringency_table

_LEADERS = 10


@dataclass(frozen=True)
class Entry:
    name: str
    arch: str
    figures: Mapping[str, Metrics]
    windows_per_second: float


def model_card(name: str, card: ModelCard, contest: Contest | None = None) -> Iterator[Block]:
    yield Heading(f"{card.species}: {name}")
    taught = ", distilled from a larger model" if card.teacher else ""
    yield f"{card.arch}{taught}. Data: {card.credit} Seed {card.seed}, fourmc {card.fourmc_version}."
    yield figures_table(card.metrics)
    yield stringency_table(card)
    if contest:
        yield f"It was chosen on {contest.windows:,} validation windows, from these:"
        yield pd.DataFrame(
            {
                "arch": each.arch,
                contest.metric: f"{each.score:.4f}",
                "winner's lead, paired": "[{:+.4f}, {:+.4f}]".format(*each.behind_winner),
                "windows per second": f"{each.windows_per_second:,.0f}",
            }
            for each in contest.standings
        )


def leaderboard(title: str, entries: Sequence[Entry], metric: str) -> Iterator[Block]:
    """`entries` share their validation windows, and come best first."""
    validation = entries[0].figures["validation"]
    yield Heading(title)
    yield f"Ranked on {validation.windows:,} validation windows ({validation.split}). A trial has no test figures."
    yield pd.DataFrame(
        {
            "run": entry.name,
            **{
                f"{part} {name}": entry.figures[part].describe(name) if part in entry.figures else ""
                for part in ("validation", "test")
                for name in (metric, "mcc")
            },
            "windows per second": f"{entry.windows_per_second:,.0f}",
        }
        for entry in entries[:_LEADERS]
    )
    if len({entry.arch for entry in entries}) > 1:
        figure = Figure.new("speed", "Each mark is a model; the top right is both accurate and fast.", 7, 3.6)
        (axes,), archs = figure.panels(1), [entry.arch for entry in entries]
        rates = [entry.windows_per_second for entry in entries]
        scores = [getattr(entry.figures["validation"], metric) for entry in entries]
        sns.scatterplot(x=rates, y=scores, hue=archs, style=archs, s=70, ax=axes)
        axes.set(xscale="log", xlabel="Windows per second of one core", ylabel=f"Validation {metric.upper()}")
        # The axis spans the intervals, so that a gap within the noise looks small.
        lows, highs = zip(*(entry.figures["validation"].intervals[metric] for entry in entries), strict=True)
        room = 0.001 + 0.03 * (max(highs) - min(lows))
        axes.set_ylim(min(lows) - room, max(highs) + room)
        # Whole powers of ten, which are the only ticks.
        axes.set_xlim(10 ** math.floor(math.log10(min(rates) / 1.1)), 10 ** math.ceil(math.log10(1.1 * max(rates))))
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.xaxis.set_minor_formatter("")
        sns.move_legend(axes, "upper left", bbox_to_anchor=(1, 1))
        yield figure
