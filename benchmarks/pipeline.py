"""The default `fourmc pipeline` on zeng2020-1/C.elegans in a new workspace: 20 trials on three folds, the ensemble, the
student and the promotion. Its memory is that of all its processes together."""

from collections.abc import Iterator

from benchmarks.page import Row
from benchmarks.timing import PUBLISHED, command, training_baseline


def measure() -> Iterator[Row]:
    baseline = f"one fit of the {PUBLISHED}", training_baseline()["seconds"]
    usage = command("pipeline", "--dataset", "zeng2020-1/C.elegans", "--json")
    yield Row("pipeline", usage.seconds, "s", baseline, at_most=0.7)
    yield Row("its peak memory", usage.megabytes, "MB", at_most=3500)
