"""The tables of the base network and of the shipped models."""

from collections.abc import Iterator

import pandas as pd

from fourmc.models.card import CallCounts, OtherSpecies
from fourmc.reporting.document import Block
from fourmc.reporting.tables import (
    RULE_COLUMN,
    Json,
    describe_enrichment,
    describe_rule,
    finished_rows,
    results_table,
    row_name,
    with_interval,
)
from fourmc.sequence import MARK

_BY_BENCHMARK = {
    "default train, validation auc": ("default", "auc"),
    "validation auc": ("validation", "auc"),
    "test auc": ("test", "auc"),
    "test mcc": ("test", "mcc"),
    "test acc": ("test", "acc"),
}
_CALLS = (
    "This is what each default cut-off calls. Real DNA is stretches of the species' genome that neither trained the "
    "model nor set its cut-offs. Simulated DNA did help to set them, and can flatter a model."
)
_MOTIFS = "These are the motifs of each species' training data, and how many of their sites the default cut-off calls."
_OTHER_SPECIES = "The own share is the part of a model's lead over an AUC of 0.5 that the nearest other model lacks."


def base(table: Json) -> Iterator[Block]:
    """A line for each network and, for one that was compared or tested, a line for each benchmark."""
    rows = finished_rows(table)
    yield pd.DataFrame(map(_network, rows)).fillna("")
    for row in rows:
        result = row["result"]
        if any(len(parts) > 1 for parts in result["benchmarks"].values()):
            yield pd.DataFrame(_benchmark(name, result, table["published"]) for name in result["benchmarks"])


def shipped(table: Json) -> Iterator[Block]:
    """The table's figures, and then each of the further tables for which its results have something."""
    yield results_table(table)
    for field, introduction, lines in (
        ("calls", _CALLS, _calls),
        ("motifs", _MOTIFS, _motifs),
        ("other_species", _OTHER_SPECIES, _other_species),
    ):
        if rows := [row for row in finished_rows(table) if row["result"].get(field)]:
            yield introduction
            yield pd.DataFrame({"model": row_name(row)} | line for row in rows for line in lines(row["result"]))


def _network(row: Json) -> dict[str, str]:
    result = row["result"]
    line = {
        "network": row_name(row),
        "parameters": f"{result['parameters']:,}",
        "benchmark windows": f"{result['windows']:,}",
    }
    errors = {MARK: result["error"]} | result.get("errors", {})
    line |= {f"{mark} validation error": f"{error:.4f}" for mark, error in errors.items()}
    if result["default_error"]:
        line[f"{MARK} error over default train's"] = f"{result['error'] / result['default_error']:.3f}"
    return line


def _benchmark(name: str, result: Json, published: Json) -> dict[str, str]:
    """`published` has a test AUC and a test accuracy for some benchmarks."""
    parts, line = result["benchmarks"][name], {"benchmark": name}
    for column, (part, metric) in _BY_BENCHMARK.items():
        if part in parts:
            line[column] = with_interval(parts[part], metric)
    if rule := result.get("neighbour_rules", {}).get(name):
        line[RULE_COLUMN] = describe_rule(rule)
    if published:
        line["published auc, acc"] = ", ".join(f"{figure:.3f}" for figure in published.get(name, ()))
    last = "test" if "test" in parts else "validation"
    return line | {f"{last} windows": f"{parts[last]['windows']:,}", "split": parts[last]["split"]}


def _calls(result: Json) -> Iterator[dict[str, str]]:
    counts = CallCounts.model_validate(result["calls"])
    yield {
        "DNA": result["background"],
        "bases called": f"{counts.called:,} of {counts.bases:,}, {counts.called / counts.bases:.2%}",
        "test sites found": f"{counts.found:,} of {counts.sites:,}, {_share_with_interval(counts.found, counts.sites)}",
        "enrichment": describe_enrichment(counts),
    }


def _motifs(result: Json) -> Iterator[dict[str, str]]:
    for motif in result["motifs"]:
        yield {
            "motif": motif["pattern"],
            "sites": f"{motif['sites']:,}",
            "other windows": f"{motif['non_sites']:,}",
            "sites called": f"{motif['called']:,}, {motif['called'] / motif['sites']:.0%}",
        }


def _other_species(result: Json) -> Iterator[dict[str, str]]:
    others = OtherSpecies.model_validate(result["other_species"])
    yield {
        "nearest": others.nearest,
        "median auc of the others": f"{others.median_auc:.3f}",
        "own share": f"{others.own_share:.0%}",
    }


def _share_with_interval(count: int, total: int) -> str:
    from scipy.stats import binomtest

    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return f"{count / total:.1%} [{low:.1%}, {high:.1%}]"
