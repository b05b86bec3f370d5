"""`data import` and the scoring commands, through the command line."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import fourmc
from fourmc.data.overlap import overlapping
from fourmc.data.partition import partition
from fourmc.sequence import decode
from fourmc.tracking.library import Library
from tests.calls import GENOME, SITES, gff, whole_pileup, write_rows
from tests.toys import planted_examples, random_sequence, write_fasta

EXAMPLES = planted_examples(200)
IN_TEST = np.arange(200) % 10 < 2


@pytest.fixture
def imported(cli):
    def run(*options):
        summary = json.loads(cli("data", "import", "x", "--species", "simulated", "--json", *options).out)
        return summary, Library().load("x")

    return run


@pytest.fixture
def genome():
    return "--genome", write_fasta("genome.fa", {"chr": GENOME})


def test_calls_may_be_given_several_times(imported, genome):
    first, second = (write_rows(f"{part}.gff", [gff(*site) for site in SITES[part::2]]) for part in (0, 1))
    assert imported(*genome, "--calls", first, "--calls", second)[0]["positives"] == len(SITES)


def test_naming_the_default_mark_counts_as_naming_it(imported, genome, cli):
    files = (*genome, "--calls", write_rows("dots.bed", whole_pileup(code=".")))
    assert "--code 4mC" in cli("data", "import", "x", "--species", "simulated", *files, status=1).err
    assert imported(*files, "--code", "4mC")[0]["positives"] == len(SITES)


def test_the_calls_outside_sampled_blocks_only_train(imported, genome):
    calls = write_rows("calls.gff", [gff(*site) for site in SITES])
    summary, dataset = imported(*genome, "--calls", calls, "--max-windows", 5000)
    parts = partition(dataset)
    assert summary["positives"] == len(SITES) == dataset.examples.positives + summary["training_only"]
    assert parts.pooled.positives == len(parts.pooled) > 0.9 * summary["training_only"] > 0
    assert not overlapping(parts.pooled.windows, np.concatenate([parts.validation.windows, parts.test.windows])).any()
    assert set(parts.test.blocks) <= set(dataset.examples.blocks)
    assert fourmc.load_dataset("x")["label"].sum() > 0.9 * len(SITES)


def in_four_files():
    for prefix, part in (("", EXAMPLES[~IN_TEST]), ("test-", EXAMPLES[IN_TEST])):
        for kind, rows in (("positives", part.labels), ("negatives", ~part.labels)):
            yield f"--{prefix}{kind}"
            yield write_rows(prefix + kind, decode(part.windows[rows]))


def in_a_table(column="split", flank=""):
    cells = zip(decode(EXAMPLES.windows), EXAMPLES.labels, np.where(IN_TEST, "test", "train"), strict=True)
    rows = [f"{flank}{window}{flank},{label},{part}" for window, label, part in cells]
    return "--table", write_rows("table.csv", [f"sequence,label,{column}", *rows])


@pytest.mark.parametrize(
    "options",
    [in_four_files, in_a_table, lambda: (*in_a_table("set", flank="ACGT"), "--split-column", "set", "--crop")],
    ids=["files", "split column", "named and cropped"],
)
def test_a_published_test_part_stays_the_test_part(imported, options):
    test, expected = partition(imported(*options())[1]).test, EXAMPLES[IN_TEST]
    assert sorted(zip(decode(test.windows), test.labels, strict=True)) == sorted(
        zip(decode(expected.windows), expected.labels, strict=True)
    )


@pytest.mark.parametrize(
    ("command", "sequence", "cause"),
    [
        ("predict", random_sequence(101), "length is 101.*fourmc scan"),
        ("predict", decode(EXAMPLES.windows[:1])[0].replace("T", "U"), "RNA"),
        ("encode", random_sequence(30), "length is 30"),
        ("scan", "N" * 100 + "ACGT", "nothing to score"),
    ],
    ids=range(4),
)
def test_input_with_nothing_to_score_is_an_error(cli, bundle, command, sequence, cause):
    options = ("--encoding", "ncp") if command == "encode" else ("--model", bundle)
    ran = cli(command, write_fasta("input.fa", {"a": sequence}), *options, "-o", "out.tsv", status=1)
    assert re.search(cause, ran.err)
    assert not Path("out.tsv").exists()
