"""`fourmc compare` of ten tables of scores, on a test part of a million simulated windows. In processor seconds, so the
figure holds on a busy machine."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.page import Row
from benchmarks.timing import command
from fourmc.data.dataset import Dataset
from fourmc.sequence import decode
from fourmc.tracking.library import Library
from tests.toys import planted_examples

_TESTED, _OTHERS, _MODELS = 1_000_000, 20_000, 10


def measure() -> Iterator[Row]:
    examples = planted_examples(_OTHERS + _TESTED)
    in_test = np.arange(len(examples)) >= _OTHERS
    Library().add(Dataset("million", "simulated", "Simulated windows.", examples, in_test))
    test, random = examples[in_test], np.random.default_rng(0)
    table = pd.DataFrame({"sequence": decode(test.windows)})
    files = [f"tool-{number}.csv" for number in range(_MODELS)]
    for file in files:
        scores = random.normal(2 * test.labels - 1.0).round(6)
        table.assign(score=scores).sample(frac=1, random_state=random).to_csv(file, index=False)
    used = command("compare", *files, "--dataset", "million", "--json")
    assert len(used.json["pairs"]) == _MODELS * (_MODELS - 1) // 2
    assert used.json["models"][files[0]]["windows"] == _TESTED
    yield Row("ten models on a million windows", used.processor_seconds, "s", at_most=60)
    yield Row("its peak memory", used.megabytes, "MB", at_most=2000)
