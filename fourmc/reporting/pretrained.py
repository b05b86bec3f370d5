"""The tables of the base network and of the shipped models."""

from collections.abc import Iterator

import pandas as pd

from fourmc.reporting.document import Block
from fourmc.reporting.tables import Json, finished_rows, results_table, row_name, with_interval

_BY_BENCHMARK = {
    "default train, validation auc": ("default", "auc"),
    "validation auc": ("validation", "auc"),
    "test auc": ("test", "auc"),
    "test acc": ("test", "acc"),
    "test mcc": ("test", "mcc"),
}


def base(table: Json) -> Iterator[Block]:
    """A line for each network and, for one that was compared or tested, a line for each benchmark."""
    rows = finished_rows(table)
    yield pd.DataFrame(map(_network, rows)).fillna("")
    for row in rows:
        benchmarks = row["result"]["benchmarks"]
        if any(len(parts) > 1 for parts in benchmarks.values()):
            yield pd.DataFrame(_benchmark(name, parts) for name, parts in benchmarks.items())


def shipped(table: Json) -> Iterator[Block]:
    yield results_table(table)
    tested = [row for row in finished_rows(table) if row["result"]["genome"]]
    if tested:
        yield "The default cut-off on stretches of real genome that neither trained the model nor set its cut-offs:"
        yield pd.DataFrame(map(_genome, tested))


def _network(row: Json) -> dict[str, str]:
    result = row["result"]
    line = {
        "network": row_name(row),
        "parameters": f"{result['parameters']:,}",
        "benchmark windows": f"{result['windows']:,}",
        "validation error": f"{result['error']:.4f}",
    }
    if result["default_error"]:
        line["that error over default train's"] = f"{result['error'] / result['default_error']:.3f}"
    return line


def _benchmark(name: str, parts: Json) -> dict[str, str]:
    line = {"benchmark": name}
    for column, (part, metric) in _BY_BENCHMARK.items():
        if part in parts:
            line[column] = with_interval(parts[part], metric)
    last = "test" if "test" in parts else "validation"
    return line | {f"{last} windows": f"{parts[last]['windows']:,}", "split": parts[last]["split"]}


def _genome(row: Json) -> dict[str, str]:
    genome = row["result"]["genome"]
    share, recall = genome["share_called"], genome["recall"]
    return {
        "species": row_name(row),
        "cytosines": f"{genome['cytosines']:,}",
        "called": f"{share:.2%}",
        "test sites": f"{genome['sites']:,}",
        "found": _share_with_interval(recall, genome["sites"]),
        "enrichment": f"{recall / share:.0f}" if share else "",
    }


def _share_with_interval(share: float, count: int) -> str:
    from scipy.stats import binomtest

    low, high = binomtest(round(share * count), count).proportion_ci(method="wilson")
    return f"{share:.1%} [{low:.1%}, {high:.1%}]"
