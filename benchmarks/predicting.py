"""Simulated windows and the shipped E. coli model, through each interface, at sizes a factor of ten apart."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import fourmc
from benchmarks.inputs import window_texts, write_windows
from benchmarks.page import Row
from benchmarks.timing import command, scoring_baseline, seconds_of, timed
from fourmc.features.encodings import ENCODINGS
from tests.processes import MLFLOW, ROOT
from tests.toys import random_sequence, write_fasta

_MODEL = ("--model", "E.coli", "-o", "out.tsv")


def measure() -> Iterator[Row]:
    baseline = scoring_baseline()
    start_up = "Python's start-up", seconds_of(lambda: timed(sys.executable, "-c", ""))
    yield Row("--help", command("--help", repeats=5).seconds, "s", start_up, at_most=0.3, absolute=True)
    one = command("predict", write_windows(1), *_MODEL, repeats=5)
    yield Row("predict, one window", one.seconds, "s", start_up, at_most=1, absolute=True)

    predictor = fourmc.load("E.coli")
    for count in (100_000, 1_000_000):
        fasta, target = write_windows(count), 30 if count == 1_000_000 else None
        usage = command("predict", fasta, *_MODEL, repeats=3)
        yield Row(f"predict, {count:,} windows", count / usage.seconds, "windows/s", baseline, target)
        yield Row("its peak memory", usage.megabytes, "MB", ("one window", one.megabytes))
        parameters = (f"-P{each}" for each in (f"file={fasta}", "model=E.coli", f"output={Path.cwd()}/out.tsv"))
        for what, seconds in (
            ("from CSV", command("predict", write_windows(count, "csv"), *_MODEL).seconds),
            ("in Python", seconds_of(partial(predictor.predict, window_texts(count)))),
            ("by mlflow run", timed(*MLFLOW, "run", ROOT, "-e", "predict", "--env-manager=local", *parameters).seconds),
        ):
            yield Row(f"the same {what}", count / seconds, "windows/s", baseline)

    texts = window_texts(100_000)
    timings = {name: seconds_of(partial(fourmc.Encoder(name).transform, texts)) for name in ENCODINGS}
    slowest, binary = max(timings, key=timings.__getitem__), ("binary", timings["binary"])
    yield Row(f"the slowest encoding ({slowest}), 100,000 windows", timings[slowest], "s", binary, None, 1, True)

    small, large = (_encode(count) for count in (10_000, 100_000))
    yield Row("encode, 100,000 rows", large, "s", ("a tenth as many", small), at_most=10)
    small, large = (_variants(count) for count in (100_000, 1_000_000))
    yield Row("variants, 100,000 VCF rows", 100_000 / small, "rows/s", at_least=80_000)
    yield Row("variants, 1,000,000 VCF rows", large, "s", ("a tenth as many", small), at_most=10)


def _encode(count: int) -> float:
    return command("encode", write_windows(count), "--encoding", "binary+enac", "-o", "out.tsv").seconds


def _variants(count: int) -> float:
    """A variant at every tenth base."""
    genome = random_sequence(10 * count)
    write_fasta("genome.fa", {"chr": genome})
    with Path("variants.vcf").open("w") as file:
        for at in range(0, len(genome), 10):
            alternative = "C" if genome[at] == "A" else "A"
            file.write(f"chr\t{at + 1}\t.\t{genome[at]}\t{alternative}\n")
    return command("variants", "variants.vcf", "--genome", "genome.fa", *_MODEL, repeats=3).seconds
