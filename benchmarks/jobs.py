"""The same eight unpruned convnet trials on zeng2020-1/C.elegans, of three epochs each."""

from collections.abc import Iterator

from benchmarks.page import Row
from benchmarks.timing import command

_SEARCH = "search --dataset zeng2020-1/C.elegans --sampler random --trials 8 --set epochs=3 --no-prune --folds 0"


def measure() -> Iterator[Row]:
    command("data", "audit", "lin2017/E.coli")  # Creates the store.
    one, two = (command(*_SEARCH.split(), "--study", f"jobs{jobs}", "--jobs", jobs).seconds for jobs in (1, 2))
    yield Row("one job with all the cores", one, "s", ("two jobs", two), at_least=1.3)
