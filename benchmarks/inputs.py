"""Input files: simulated ones of any size, and one real genome."""

import gzip
import textwrap
from pathlib import Path

import numpy as np

from fourmc.data.genomes import fetch_genome
from fourmc.formats.genome import read_genome
from fourmc.sequence import C, decode
from tests.toys import random_sequence, random_windows

_LINE, _LINES_AT_ONCE = 100, 100_000
_RECORD = 5_000_000
_TRANSLATION = textwrap.indent(textwrap.fill(f'/translation="{"M" * 300}"', 58), " " * 21) + "\n"


def write_genome(bases: int, contigs: int) -> Path:
    path, random = Path(f"genome-{bases}-{contigs}.fa"), np.random.default_rng(0)
    lines = bases // contigs // _LINE
    with path.open("wb") as file:
        for contig in range(contigs):
            file.write(b">contig%d\n" % contig)
            for start in range(0, lines, _LINES_AT_ONCE):
                codes = random.integers(4, size=(min(_LINES_AT_ONCE, lines - start), _LINE + 1), dtype=np.uint8)
                codes[:, -1] = 4
                file.write(codes.tobytes().translate(b"ACGT\n".ljust(256)))
    return path


def write_coli_fasta() -> Path:
    """The real E. coli genome, which the catalogue has as GenBank."""
    ((name, codes),) = read_genome(fetch_genome("E.coli")).items()
    (sequence,), path = decode(codes[None]), Path("E.coli.fasta.gz")
    lines = (sequence[start : start + _LINE] for start in range(0, len(sequence), _LINE))
    path.write_bytes(gzip.compress("\n".join([f">{name}", *lines, ""]).encode()))
    return path


def write_genbank(bases: int) -> Path:
    """Circular records of 5 Mb, with an annotated gene in every kilobase, as a bacterium has."""
    path = Path(f"genome-{bases}.gbff")
    with path.open("w") as file:
        for number in range(bases // _RECORD):
            sequence = random_sequence(_RECORD, seed=number).lower()
            file.write(f"LOCUS       contig{number} {_RECORD} bp    DNA     circular BCT 01-JAN-2020\n")
            file.write("FEATURES             Location/Qualifiers\n")
            for start in range(1, _RECORD, 1000):
                file.write(f"     CDS             {start}..{start + 899}\n{_TRANSLATION}")
            file.write("ORIGIN\n")
            for start in range(0, _RECORD, 60):
                groups = (sequence[at : at + 10] for at in range(start, min(start + 60, _RECORD), 10))
                file.write(f"{start + 1:9} {' '.join(groups)}\n")
            file.write("//\n")
    return path


def write_gff(genome: Path) -> Path:
    """A call on one cytosine in 200."""
    path, random = Path(f"{genome.stem}.gff"), np.random.default_rng(0)
    with path.open("w") as file:
        for contig, codes in read_genome(genome).items():
            cytosines = np.flatnonzero(codes == C)
            for at in cytosines[random.random(len(cytosines)) < 0.01] + 1:
                file.write(f"{contig}\tsimulated\tm4C\t{at}\t{at}\t90\t+\t.\tcoverage=60\n")
    return path


def window_texts(count: int) -> list[str]:
    return decode(random_windows(count))


def write_windows(count: int, suffix: str = "fa") -> Path:
    header, row = {"fa": ("", ">site{}\n{}\n"), "csv": ("id,sequence\n", "site{},{}\n")}[suffix]
    path = Path(f"windows-{count}.{suffix}")
    path.write_text(header + "".join(row.format(*each) for each in enumerate(window_texts(count))))
    return path
