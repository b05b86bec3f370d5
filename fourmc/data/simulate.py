"""A simulated bacterial methylome with planted motifs, for the demo and the tests."""

from pathlib import Path

import numpy as np

from fourmc.data.motifs import Motif
from fourmc.formats.atomic import open_output
from fourmc.sequence import FLANK, MARK, A, centre_of, cut_windows, decode, is_site, on_minus

PLANTED = (Motif("CTAG", 1, 0, 0), Motif("GCWGC", 2, 0, 0))
_PLANTED_ON_ADENINE = (Motif("GATC", 2, 0, 0), Motif("GAWTC", 2, 0, 0))
_CONTIG = "simulated"


def simulate_methylome(folder: Path, length: int = 200_000, seed: int = 0, mark: str = MARK) -> tuple[Path, Path]:
    """Write calls in PacBio's GFF3 and their genome, and return the two paths.

    An A three bases upstream blocks methylation, as another enzyme's site can.
    """
    random = np.random.default_rng(seed)
    genome = random.integers(4, size=length, dtype=np.uint8)
    sites = FLANK + np.flatnonzero(is_site(genome[FLANK:-FLANK], centre_of(mark)))
    minus = on_minus(genome[sites])
    windows = cut_windows(genome, sites, minus)
    planted = _PLANTED_ON_ADENINE if centre_of(mark) == A else PLANTED
    in_motif = np.any([motif.matches(windows) for motif in planted], axis=0)
    chance = np.where(in_motif, np.where(windows[:, FLANK - 3] == A, 0.05, 0.98), 0.0001)
    called = random.random(len(sites)) < chance

    folder.mkdir(parents=True, exist_ok=True)
    calls_path, genome_path = folder / "simulated.gff", folder / "simulated.fasta"
    with open_output(genome_path) as output:
        output.write(f">{_CONTIG} random sequence\n{decode(genome[None])[0]}\n".encode())
    with open_output(calls_path) as output:
        kind = f"{mark[1:-1]}{mark[0]}{mark[-1]}"  # PacBio writes m4C for 4mC.
        output.write(b"##gff-version 3\n")
        for site, is_minus in zip(sites[called] + 1, minus[called], strict=True):
            strand = "-" if is_minus else "+"
            output.write(f"{_CONTIG}\tsimulated\t{kind}\t{site}\t{site}\t90\t{strand}\t.\tcoverage=60\n".encode())
    return calls_path, genome_path
