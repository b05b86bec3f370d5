"""A simulated bacterial methylome with planted motifs, for the demo and the tests."""

from pathlib import Path

import numpy as np

from fourmc.data.motifs import Motif
from fourmc.formats.atomic import open_output
from fourmc.sequence import FLANK, A, C, G, cut_windows, decode

PLANTED = (Motif("CTAG", 1, 0, 0), Motif("GCWGC", 2, 0, 0))
_CONTIG = "simulated"


def simulate_methylome(folder: Path, length: int = 200_000, seed: int = 0) -> tuple[Path, Path]:
    """Write calls in PacBio's GFF3 and their genome, and return the two paths.

    An A three bases upstream blocks methylation, as another enzyme's site can.
    """
    random = np.random.default_rng(seed)
    genome = random.integers(4, size=length, dtype=np.uint8)
    sites = FLANK + np.flatnonzero(np.isin(genome[FLANK:-FLANK], (C, G)))
    minus = genome[sites] == G
    windows = cut_windows(genome, sites, minus)
    in_motif = np.any([motif.matches(windows) for motif in PLANTED], axis=0)
    chance = np.where(in_motif, np.where(windows[:, FLANK - 3] == A, 0.05, 0.98), 0.0001)
    called = random.random(len(sites)) < chance

    folder.mkdir(parents=True, exist_ok=True)
    calls_path, genome_path = folder / "simulated.gff", folder / "simulated.fasta"
    with open_output(genome_path) as output:
        output.write(f">{_CONTIG} random sequence\n{decode(genome[None])[0]}\n".encode())
    with open_output(calls_path) as output:
        output.write(b"##gff-version 3\n")
        for site, is_minus in zip(sites[called] + 1, minus[called], strict=True):
            strand = "-" if is_minus else "+"
            output.write(f"{_CONTIG}\tsimulated\tm4C\t{site}\t{site}\t90\t{strand}\t.\tcoverage=60\n".encode())
    return calls_path, genome_path
