"""`fourmc methylome` with its defaults on the two PacBio examples, against the published model's fit of
zeng2020-1/C.elegans. The imports, the GenBank files and the methylome with hidden sites are simulated, unless named."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from benchmarks.inputs import write_coli_fasta, write_genbank, write_genome, write_gff
from benchmarks.page import Row
from benchmarks.timing import PUBLISHED, Usage, command, training_baseline
from fourmc.data.catalogue import source_folder
from fourmc.data.genomes import fetch_genome
from fourmc.formats.genome import read_genome
from fourmc.sequence import C, G
from tests.calls import hide_sites


def _import(rows: int) -> Usage:
    """A row for every cytosine, and one in 200 of them modified."""
    genome, calls, random = write_genome(2 * rows, rows // 10**6), Path("pileup.bed"), np.random.default_rng(0)
    with calls.open("wb") as file:
        for contig, codes in read_genome(genome).items():
            at = np.flatnonzero((codes == C) | (codes == G))
            strands, percent = np.where(codes[at] == C, "+", "-"), 95 * (random.random(len(at)) < 0.005)
            columns = [contig, at, at + 1, 21839, 40, strands, at, at + 1, "255,0,0", 40, percent]
            columns += [40 * percent // 100, 40 - 40 * percent // 100, *[0] * 5]
            table = pa.table(pd.DataFrame(dict(enumerate(columns))))
            csv.write_csv(table, file, csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none"))
    usage = command("data", "import", f"rows{rows}", "--species", "simulated", "--calls", calls, "--genome", genome)
    calls.unlink()
    return usage


def _genbank() -> Iterator[Row]:
    def scan(genome: Path) -> Usage:
        return command("scan", genome, "--model", "E.coli", "-o", "sites.bed", repeats=3)

    def imported(genome: Path) -> Usage:
        files = ("--calls", write_gff(genome), "--genome", genome)
        return command("data", "import", genome.stem, "--species", "simulated", *files)

    real, fasta = scan(fetch_genome("E.coli")), scan(write_coli_fasta())
    yield Row("scan, RefSeq's GenBank file of E. coli", real.seconds, "s", ("FASTA", fasta.seconds), at_most=1.5)
    usual, tenfold = write_genbank(5_000_000), write_genbank(50_000_000)
    for what, measured in (("scan", scan), ("import", imported)):
        small, large = measured(usual), measured(tenfold)
        yield Row(f"{what}, 50 Mb of GenBank", large.seconds, "s", ("5 Mb", small.seconds), at_most=10)
        yield Row("its peak memory", large.megabytes, "MB", ("5 Mb", small.megabytes), None, 2000, True)


def _hidden_sites() -> Iterator[Row]:
    calls, genome, hidden = hide_sites(1_000_000)
    command("methylome", "hidden", "--species", "simulated", "--calls", calls, "--genome", genome)
    table = pd.read_table("hidden-results/discordant.tsv")
    found = hidden & set(zip(table["position"] - 1, table["strand"], strict=True))
    yield Row("hidden sites that discordant.tsv lists", len(found), "sites", ("hidden", len(hidden)), at_least=0.9)
    yield Row("all that it lists", len(table), "sites", ("hidden", len(hidden)), at_most=2)


def _real_methylomes() -> Iterator[Row]:
    """They cannot be downloaded, so they are timed only where the data folder has them."""
    for name, species in (("mbovis", "M.bovis"), ("tacidophilum", "T.acidophilum")):
        calls, genome = (source_folder() / f"methylomes/{name}.{end}" for end in ("modifications.gff.gz", "fasta"))
        if not calls.exists():
            print(f"{species} is left out, because there is no {calls}.")
            continue
        one_fit = f"one fit of the {PUBLISHED}", training_baseline()["seconds"]
        usage = command("methylome", name, "--species", species, "--calls", calls, "--genome", genome)
        yield Row(f"{species}, from files to champion, scan and report", usage.seconds, "s", one_fit, at_most=1)


def measure() -> Iterator[Row]:
    small, large = _import(2_000_000), _import(20_000_000)
    yield Row("import, 20 million rows", large.seconds, "s", ("2 million", small.seconds), None, 60, True)
    yield Row("its peak memory", large.megabytes, "MB", ("2 million", small.megabytes), None, 2000, True)
    yield from _genbank()
    yield from _real_methylomes()
    yield from _hidden_sites()
