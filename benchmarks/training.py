"""zeng2020-1/C.elegans, in a new workspace. The published model's seconds are those of its fit alone, and its AUC is
from a random split; ours are of the whole command, and from the overlap-aware test part."""

import contextlib
import tempfile
from collections.abc import Iterator

from benchmarks.page import Row
from benchmarks.timing import PUBLISHED, command, training_baseline

FAST = ("filters=32", "epochs=4", "learning_rate=0.01", "dropout=0.1")


def measure() -> Iterator[Row]:
    theirs = training_baseline()
    for what, settings, times_faster in (("train", (), 16), ("train, fast setting", FAST, 20)):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            options = (f"--set={each}" for each in settings)
            usage = command("train", "--dataset", "zeng2020-1/C.elegans", "--json", *options)
        yield Row(what, usage.seconds, "s", (PUBLISHED, theirs["seconds"]), at_most=1 / times_faster)
        yield Row("its test AUC", usage.json["test"]["auc"], "AUC", (PUBLISHED, theirs["auc"]), at_least=1)
