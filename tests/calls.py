"""A simulated genome whose CTAG sites are methylated, and rows of call files for it."""

import random
import re
from pathlib import Path

from fourmc.data.methylome import CallFilter, read_methylome
from fourmc.sequence import decode
from tests.toys import other_strand, random_sequence, write_fasta

GENOME = random_sequence(20_000)
STARTS = [found.start() for found in re.finditer("CTAG", GENOME) if 25 < found.start() < len(GENOME) - 25]
SITES = sorted([(at, "+") for at in STARTS] + [(at + 3, "-") for at in STARTS])
CYTOSINES = [(at, "+" if base == "C" else "-") for at, base in enumerate(GENOME) if base in "CG"]
UNCALLED = sorted(site for site in set(CYTOSINES) - set(SITES) if 20 <= site[0] < len(GENOME) - 20)


def gff(at, strand, kind="m4C", score=50, contig="chr one", attributes="identificationQv=9;coverage=40"):
    return f"{contig}\tkinModCall\t{kind}\t{at + 1}\t{at + 1}\t{score}\t{strand}\t.\t{attributes}"


def bed(at, strand, name="x"):
    return f"chr\t{at}\t{at + 1}\t{name}\t0\t{strand}"


def pileup(at, strand, percent=90, code="21839", coverage=40, gap="\t", contig="chr", modified=None, other=0):
    modified = round(coverage * percent / 100) if modified is None else modified
    counts = [coverage, percent, modified, max(0, coverage - modified - other), other, 0, 0, 0, 0]
    return f"{contig}\t{at}\t{at + 1}\t{code}\t40\t{strand}\t{at}\t{at + 1}\t255,0,0\t" + gap.join(map(str, counts))


def whole_pileup(**options):
    return [pileup(*site, **options) for site in SITES] + [pileup(*site, 0, **options) for site in UNCALLED]


def write_rows(name, rows):
    Path(name).write_text("\n".join(rows))
    return Path(name)


def read(rows, genome=GENOME, **options):
    fasta = write_fasta("genome.fa", {"chr described": genome})
    return read_methylome(write_rows("calls", rows), fasta, CallFilter(**options))


def labelled(methylome):
    return list(zip(decode(methylome.examples.windows), methylome.examples.labels.tolist(), strict=True))


def hide_sites(length, seed=0):
    """Calls and a genome in which two motifs are methylated, less a random 1% of their sites, which are returned too.

    An A three bases upstream blocks methylation, so knowing the motifs alone would list a quarter of their sites.
    """
    genome, sites = random_sequence(length, seed), []
    for strand, text in (("+", genome), ("-", other_strand(genome))):
        for found in re.finditer("(?<=[^A]..)(?:C(?=TAG)|(?<=G)C(?=[AT]GC))", text):
            if 20 <= found.start() < length - 20:
                sites.append((found.start() if strand == "+" else length - 1 - found.start(), strand))
    hidden = set(random.Random(seed).sample(sites, len(sites) // 100))
    calls = write_rows("calls.gff", [gff(*site) for site in sorted(sites) if site not in hidden])
    return calls, write_fasta("genome.fa", {"chr": genome}), hidden
