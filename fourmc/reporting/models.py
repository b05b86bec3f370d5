"""Model cards and leaderboards."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd
import seaborn as sns
from matplotlib.ticker import EngFormatter

from fourmc.data.species import Target
from fourmc.evaluation.contest import LEGEND, Contest
from fourmc.models.card import Metrics, ModelCard
from fourmc.models.worth import describe_worth
from fourmc.reporting.document import Block, Heading
from fourmc.reporting.plot import Plot, styled
from fourmc.reporting.tables import metrics_table, stringency_table

_LEADERS = 10
_RATE_OF = {
    "real": "held-out real genome or, if its cut-offs were set on those and it is higher, on the validation negatives",
    "simulated": "simulated DNA, or on the validation negatives if that is higher",
    "methylome": "the held-out part of the methylome",
    None: "the validation negatives",
}


@dataclass(frozen=True)
class Entry:
    name: str
    model: str  # As a contest names it. It is empty once the model has been removed.
    arch: str
    score: float
    metrics: Mapping[str, Metrics]
    windows_per_second: float
    genome_recall: float | None = None


def model_card(
    name: str, card: ModelCard, is_shipped: bool, reason: str | None, contest: Contest | None
) -> Iterator[Block]:
    """It opens with what the model is, how good it is, and why it is in use."""
    target = Target(card.species, card.mark)
    yield Heading(f"{target}: {name}")
    opening = [f"The champion of {target} is {name}."]
    if is_shipped:
        opening.append("It is the model that ships with fourmc.")
    kind = f"{card.arch}, distilled from a larger model" if card.teacher else card.arch
    yield " ".join([*opening, f"Its architecture is {kind}.", _quality(card)])
    default = card.stringencies[card.default_stringency]
    yield (
        f"Its default stringency is {card.default_stringency}, with a cut-off of {default.score:.4f}. "
        f"{describe_worth(card, default)}"
    )
    yield from card.notes
    if reason:
        yield reason
    if contest:
        header, *rows = contest.table()
        yield pd.DataFrame(rows, columns=header)
        yield LEGEND
    yield "Accuracy, MCC, F1, precision, recall and specificity hold only at the cut-off in their column."
    yield metrics_table(card.metrics)
    yield "A scan uses the default stringency unless it is given another."
    yield f"The false-positive rate is that on {_RATE_OF[card.background]}."
    yield stringency_table(card)
    yield f"Data: {card.credit} Seed {card.seed}, fourmc {card.fourmc_version}."
    if card.lineage:
        yield f"It descends from {', then '.join(card.lineage)}."


def _quality(card: ModelCard) -> str:
    part = "test" if "test" in card.metrics else "validation"
    metrics = card.metrics[part]
    return (
        f"On {metrics.windows:,} {part} windows of {card.dataset}, its AUC is {metrics.describe('auc')} and its "
        f"average precision {metrics.describe('ap')}."
    )


def leaderboard(title: str, entries: Sequence[Entry], metric: str, shipped: ModelCard | None) -> Iterator[Block]:
    """`entries` are of one dataset, and come best first. `shipped` is a shipped model that was measured on it."""
    yield Heading(title)
    yield (
        f"The score is the {metric.upper()} on the validation windows and, for a model with folds, on its out-of-fold "
        "windows too, so compare models with and without folds by the validation column. A trial has no test metrics. "
        "Genome recall is the share of validation sites found while calling 1% of a held-out genome."
    )
    rows = [
        {"run": entry.name, "model": entry.model, "score": f"{entry.score:.4f}"}
        | _figures(entry.metrics, metric, entry.genome_recall)
        | {"windows per second": f"{entry.windows_per_second:,.0f}"}
        for entry in entries[:_LEADERS]
    ]
    if shipped:
        rows.append({"run": "the shipped model"} | _figures(shipped.metrics, metric, shipped.genome_recall))
    yield pd.DataFrame(rows).fillna("")
    if len({entry.arch for entry in entries}) > 1:
        yield _speed(entries, metric)


def _figures(metrics: Mapping[str, Metrics], metric: str, genome_recall: float | None) -> dict[str, str]:
    return {
        "validation windows": f"{metrics['validation'].windows:,}",
        f"validation {metric.upper()}": metrics["validation"].describe(metric),
        f"test {metric.upper()}": metrics["test"].describe(metric) if "test" in metrics else "",
        "genome recall": "" if genome_recall is None else f"{genome_recall:.1%}",
    }


@styled
def _speed(entries: Sequence[Entry], metric: str) -> Plot:
    plot = Plot.new("speed", "Each mark is a model; the top right is both accurate and fast.", 7, 3.6)
    (axes,), archs = plot.panels(1), [entry.arch for entry in entries]
    rates = [entry.windows_per_second for entry in entries]
    scores = [getattr(entry.metrics["validation"], metric) for entry in entries]
    sns.scatterplot(x=rates, y=scores, hue=archs, style=archs, s=70, ax=axes)
    axes.set(xscale="log", xlabel="Windows per second of one core", ylabel=f"Validation {metric.upper()}")
    # The axis spans the intervals, so that a gap within the noise looks small.
    lows, highs = zip(*(entry.metrics["validation"].intervals[metric] for entry in entries), strict=True)
    room = 0.001 + 0.03 * (max(highs) - min(lows))
    axes.set_ylim(min(lows) - room, max(highs) + room)
    # Whole powers of ten, which are the only ticks.
    axes.set_xlim(10 ** math.floor(math.log10(min(rates) / 1.1)), 10 ** math.ceil(math.log10(1.1 * max(rates))))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.xaxis.set_minor_formatter("")
    sns.move_legend(axes, "upper left", bbox_to_anchor=(1, 1))
    return plot
