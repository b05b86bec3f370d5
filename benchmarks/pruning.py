"""The default search for 30 trials on li2020/G.pickeringii, with and without pruning. Costs are in processor seconds,
so they hold on a busy machine."""

import statistics
from collections.abc import Iterator

from benchmarks.page import Row
from benchmarks.timing import Usage, timed
from tests.processes import FOURMC


def _search(option: str) -> tuple[Usage, list[float]]:
    """With the memory in use after each trial."""
    sizes: list[float] = []
    arguments = ("search", "--dataset", "li2020/G.pickeringii", "--trials", 30, option, "--json")
    return timed(*FOURMC, *arguments, on_line=lambda line, size: sizes.extend([size] * line.startswith("Trial"))), sizes


def measure() -> Iterator[Row]:
    (pruned, sizes), (unpruned, _) = _search("--prune"), _search("--no-prune")
    yield Row("unpruned search", unpruned.processor_seconds, "s", ("pruned", pruned.processor_seconds), at_least=2.5)
    ours, theirs = (each.json["best"]["score"] for each in (pruned, unpruned))
    yield Row("pruned search's best", ours, "AUC", ("unpruned", theirs), at_least=theirs - 0.003, absolute=True)
    share = 100 * pruned.json["tracking_seconds"] / pruned.seconds
    yield Row("tracking and export, of the pruned search", share, "%", at_most=10)
    early, late = statistics.median(sizes[10:15]), statistics.median(sizes[25:])
    yield Row("memory after trials 26 to 30", late, "MB", ("after trials 11 to 15", early), at_most=1.05)
