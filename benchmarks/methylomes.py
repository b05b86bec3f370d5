"""`fourmc methylome` with its defaults on the two PacBio examples, and the import of simulated bedMethyl files."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from benchmarks.inputs import write_genome
from benchmarks.page import Row
from benchmarks.timing import Usage, command, mirror
from fourmc.formats.genome import read_genome
from fourmc.sequence import C, G


def _import(rows: int) -> Usage:
    """A row for every cytosine, and one in 200 of them modified."""
    genome, calls, random = write_genome(2 * rows, rows // 10**6), Path("pileup.bed"), np.random.default_rng(0)
    with calls.open("wb") as file:
        for contig, codes in read_genome(genome).items():
            at = np.flatnonzero((codes == C) | (codes == G))
            strands, percent = np.where(codes[at] == C, "+", "-"), 95 * (random.random(len(at)) < 0.005)
            columns = [contig, at, at + 1, 21839, 40, strands, at, at + 1, "255,0,0", 40, percent, *[0] * 7]
            table = pa.table(pd.DataFrame(dict(enumerate(columns))))
            csv.write_csv(table, file, csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none"))
    usage = command("data", "import", f"rows{rows}", "--species", "simulated", "--calls", calls, "--genome", genome)
    calls.unlink()
    return usage


def measure() -> Iterator[Row]:
    small, large = _import(2_000_000), _import(20_000_000)
    yield Row("import, 20 million rows", large.seconds, "s", ("2 million", small.seconds), None, 60, True)
    yield Row("its peak memory", large.megabytes, "MB", ("2 million", small.megabytes), None, 2000, True)
    for name, species in (("mbovis", "M.bovis"), ("tacidophilum", "T.acidophilum")):
        calls, genome = (mirror() / f"methylomes/{name}.{end}" for end in ("modifications.gff.gz", "fasta"))
        usage = command("methylome", name, "--species", species, "--calls", calls, "--genome", genome)
        yield Row(f"{species}, from files to champion, scan and report", usage.seconds, "s", at_most=300)
