"""The shipped E. coli model, unless another is named, at its default stringency, from FASTA to a file. The genomes
are simulated, with uniform bases, unless named. Up to 100 Mb, a time is the median of three."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.inputs import write_coli_fasta, write_genome
from benchmarks.page import Row
from benchmarks.timing import PUBLISHED, Usage, command, scoring_baseline
from fourmc.data.genomes import fetch_genome
from tests.processes import run

_LEAST_RATIO = 1500
_OTHER_MODELS = {"adenines": "A.thaliana:6mA", "a network of twice the width": "G.pickeringii"}


def _scan(genome: Path, output: str = "sites.bed", repeats: int = 3, model: str = "E.coli") -> Usage:
    return command("scan", genome, "--model", model, "-o", output, "--json", repeats=repeats)


def measure() -> Iterator[Row]:
    baseline = scoring_baseline()

    def rate(what: str, usage: Usage, at_least: float | None = None) -> Row:
        return Row(f"scan, {what}", usage.json["scored"] / usage.seconds, "windows/s", baseline, at_least)

    coli = _scan(write_coli_fasta())
    yield Row("scan, the E. coli genome", coli.seconds, "s", (PUBLISHED, coli.json["scored"] / baseline[1]))
    yield Row("its cytosines that are called", 100 * coli.json["share_called"], "%", at_most=1.5)
    yield rate("the yeast genome", _scan(fetch_genome("S.cerevisiae")))

    genome = write_genome(10**8, 4)
    plain = _scan(genome)
    yield rate("100 Mb", plain, at_least=_LEAST_RATIO)
    for what, model in _OTHER_MODELS.items():
        yield rate(f"100 Mb, {what} ({model})", _scan(genome, model=model), at_least=_LEAST_RATIO)
    yield Row("peak memory, 100 Mb", plain.megabytes, "MB", at_most=1000)
    yield rate("100 Mb to bigWig", _scan(genome, "sites.bw"))
    run("gzip", "-1", genome)
    yield rate("100 Mb from gzip", _scan(Path(f"{genome}.gz")))
    for what, bases, contigs, repeats in (("100 Mb in 100,000 contigs", 10**8, 10**5, 3), ("1 Gb", 10**9, 4, 1)):
        usage = _scan(write_genome(bases, contigs), repeats=repeats)
        yield rate(what, usage)
        yield Row(f"peak memory, {what}", usage.megabytes, "MB", ("100 Mb", plain.megabytes))
