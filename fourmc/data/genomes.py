"""Real sequence of the benchmarks' species, in stretches that train a model, set its cut-offs, or only test it."""

import csv
import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from fourmc.data.catalogue import fetch_file, source_folder
from fourmc.errors import UserError
from fourmc.formats.genome import read_genome
from fourmc.sequence import AMBIGUOUS, FLANK, Codes, Windows, centre_of, cut_windows, is_site, on_minus

STRETCH = 5_000
# Shorter contigs are organelles and scraps, which one copy of a genome has and the next lacks.
_SHORTEST_CONTIG = 100_000
_HELD_OUT_SHARE = 0.2
# A whole genome gives no more than a sample does. Most of it then stays unseen, and can score a user's model.
_MOST_HELD_OUT, _MOST_FOR_TRAINING = 50, 160


@dataclass(frozen=True)
class GenomeFile:
    species: str
    file: str
    sequence_sha256: str  # Of the bases, so that any copy of the assembly will do, whatever its names and format.
    url: str

    @property
    def relative_path(self) -> Path:
        return Path("genomes", self.file)


@dataclass(frozen=True)
class GenomeSample:
    """Each part has the shape (stretches, STRETCH)."""

    train: Codes
    validation: Codes
    test: Codes


@cache
def genome_files() -> dict[str, GenomeFile]:
    """By species."""
    with Path(__file__).with_suffix(".tsv").open() as table:
        return {row["species"]: GenomeFile(**row) for row in csv.DictReader(table, delimiter="\t")}


def fetch_genome(species: str) -> Path:
    """The path of a verified copy, downloaded if need be."""
    _fetch_stretches(species)
    return source_folder() / genome_files()[species].relative_path


def load_genome_sample(species: str) -> GenomeSample:
    """The same parts on every call."""
    stretches = np.random.default_rng(0).permutation(_fetch_stretches(species))
    held_out = min(int(_HELD_OUT_SHARE * len(stretches)), _MOST_HELD_OUT)
    validation, test, train = np.split(stretches, [held_out, 2 * held_out])
    return GenomeSample(train[:_MOST_FOR_TRAINING], validation, test)


def read_stretches(path: Path) -> Codes:
    """The chromosomes, longest first, cut into rows of `STRETCH` bases."""
    contigs = [codes for codes in read_genome(path).values() if len(codes) >= _SHORTEST_CONTIG]
    contigs.sort(key=len, reverse=True)
    whole = [codes[: len(codes) - len(codes) % STRETCH] for codes in contigs]
    return np.concatenate([np.empty(0, np.uint8), *whole]).reshape(-1, STRETCH)


def site_windows(stretches: Codes, mark: str) -> Windows:
    """The window of every base that could carry the mark, on both strands, if it is in one row and unambiguous."""
    rows, offsets = np.nonzero(is_site(stretches[:, FLANK:-FLANK], centre_of(mark)))
    positions = rows * stretches.shape[1] + FLANK + offsets
    windows = cut_windows(stretches.ravel(), positions, on_minus(stretches.ravel()[positions]))
    return windows[windows.max(axis=1, initial=0) < AMBIGUOUS]


def _fetch_stretches(species: str) -> Codes:
    entry = genome_files()[species]

    def read(path: Path) -> Codes | None:
        try:
            stretches = read_stretches(path)
        except UserError:
            return None  # Such as a proxy's error page, or half a gzip file.
        return stretches if hashlib.sha256(stretches.data).hexdigest() == entry.sequence_sha256 else None

    return fetch_file(entry.relative_path, entry.url, read)
