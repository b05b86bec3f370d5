"""`fourmc methylome` with its defaults on the two PacBio examples, against the published model's fit of
zeng2020-1/C.elegans. The rest is simulated, unless named: the methylomes for `motifs`, the imports, the GenBank files
and the methylome with hidden sites."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from benchmarks.inputs import write_coli_fasta, write_genbank, write_genome, write_gff
from benchmarks.page import Row
from benchmarks.timing import PUBLISHED, Usage, command, training_baseline
from fourmc import workflows
from fourmc.data.example_methylomes import fetch_methylome
from fourmc.data.genomes import fetch_genome
from fourmc.data.patterns import Pattern
from fourmc.data.reference import Reference
from tests.calls import hide_sites
from tests.methylomes import simulate


def _write_pileup(genome: Path, codes: dict[str, str]) -> Path:
    """A row for each code at every site of its base. `codes` gives each a motif that starts with that base."""
    reference, calls, random = Reference.read(genome), Path("pileup.bed"), np.random.default_rng(0)
    with calls.open("wb") as file:
        for code, motif in codes.items():
            sites = reference.find(Pattern.parse(motif[0], 1))
            modified = np.isin(sites, reference.find(Pattern.parse(motif, 1))) | (random.random(len(sites)) < 0.001)
            contigs, at = reference.locate(sites)
            strands, reads = np.where(reference.is_minus(sites), "-", "+"), 38 * modified
            columns = [contigs, at, at + 1, code, 40, strands, at, at + 1, "255,0,0", 40, 2.5 * reads]
            table = pa.table(pd.DataFrame(dict(enumerate([*columns, reads, 40 - reads, *[0] * 5]))))
            csv.write_csv(table, file, csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none"))
    return calls


def _import(rows: int) -> Usage:
    genome = write_genome(2 * rows, rows // 10**6)
    calls = _write_pileup(genome, {"21839": "CTAG"})
    usage = command("data", "import", f"rows{rows}", "--species", "simulated", "--calls", calls, "--genome", genome)
    calls.unlink()
    return usage


def _motifs() -> Iterator[Row]:
    def motifs(calls: Path, genome: Path) -> Usage:
        return command("motifs", "--calls", calls, "--genome", genome)

    small, large = (motifs(*simulate(0, length, 8)[:2]) for length in (4_000_000, 40_000_000))
    yield Row("motifs, PacBio calls on 4 Mb", small.seconds, "s", None, None, 10, True)
    yield Row("its peak memory", small.megabytes, "MB", None, None, 1500, True)
    yield Row("motifs, PacBio calls on 40 Mb", large.seconds, "s", ("4 Mb", small.seconds), at_most=12)
    genome = write_genome(4_000_000, 1)
    pileup = motifs(_write_pileup(genome, {"a": "ACCTG", "m": "CGCG", "21839": "CTAG"}), genome)
    yield Row("motifs, a pileup of three marks on 4 Mb", pileup.seconds, "s", None, None, 10, True)
    yield Row("its peak memory", pileup.megabytes, "MB", None, None, 1500, True)


def _random_motifs() -> Iterator[Row]:
    """Five methylomes with each number of motifs from none to eight. These seeds had no part in settling the search."""
    planted = right = others = 0
    for seed in range(1000, 1045):
        *files, truth = simulate(seed, 1_000_000, seed % 9)
        found = {(row.motif, row.position, row.mark) for row in workflows.motifs(*files).table.rows}
        planted, right, others = planted + len(truth), right + len(found & truth), others + len(found - truth)
    yield Row("random motifs found letter for letter, in 45 genomes", right, "motifs", ("planted", planted), 0.95)
    yield Row("other motifs reported", others, "motifs", ("planted", planted), at_most=0.05)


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
    one_fit = f"one fit of the {PUBLISHED}", training_baseline()["seconds"]
    for name, species in (("mbovis", "M.bovis"), ("tacidophilum", "T.acidophilum")):
        calls, genome = fetch_methylome(f"methylomes/{name}")
        for mark in ("4mC", "6mA"):
            files = "--calls", calls, "--genome", genome
            usage = command("methylome", f"{name}-{mark}", "--species", species, *files, "--code", mark)
            what = f"{species}, {mark}, from files to champion, scan and report"
            yield Row(what, usage.seconds, "s", one_fit, at_most=0.5)


def measure() -> Iterator[Row]:
    yield from _motifs()
    yield from _random_motifs()
    small, large = _import(2_000_000), _import(20_000_000)
    yield Row("import, 20 million rows", large.seconds, "s", ("2 million", small.seconds), None, 60, True)
    yield Row("its peak memory", large.megabytes, "MB", ("2 million", small.megabytes), None, 2000, True)
    yield from _genbank()
    yield from _real_methylomes()
    yield from _hidden_sites()
