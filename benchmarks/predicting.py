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

    genome = random_sequence(1_000_000)
    write_fasta("genome.fa", {"chr": genome})
    timings = {}
    for count in (10_000, 100_000):
        rows = (f"chr\t{at + 1}\t.\t{genome[at]}\t{'AC'[genome[at] == 'A']}\n" for at in range(0, 10 * count, 10))
        Path("variants.vcf").write_text("".join(rows))
        for name, arguments in (
            ("encode", (write_windows(count), "--encoding", "binary+enac", "-o", "out.tsv")),
            ("variants", ("variants.vcf", "--genome", "genome.fa", *_MODEL)),
        ):
            seconds = command(name, *arguments).seconds
            if timings.setdefault(name, seconds) != seconds:
                yield Row(f"{name}, {count:,} rows", seconds, "s", ("a tenth as many", timings[name]), at_most=10)
