"""The single-base variants of a VCF file."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from fourmc.errors import UserError
from fourmc.formats.streams import name_of, open_text
from fourmc.sequence import BASES

FAILED_FILTER = "variants that failed FILTER skipped"
NOT_CARRIED = "variants in no sample's genotype skipped"
NOT_SINGLE_BASE = "other variants skipped"

_FILTER, _FORMAT = 6, 8
_PASSED = {"PASS", "pass", "Pass", ".", ""}
_MOST_DIGITS = 15


class Variants(NamedTuple):
    """Some variants, as columns."""

    contigs: Sequence[str]
    positions: Sequence[int]  # From 0.
    ids: Sequence[str]
    references: Sequence[str]
    alternatives: Sequence[str]
    lines: Sequence[int]


def read_variants(path: Path, size: int, skipped: Counter[str]) -> Iterator[Variants]:
    """A variant for each alternative allele that changes one base. The others are counted in `skipped`."""
    variants = _variants(path, skipped)
    while batch := list(itertools.islice(variants, size)):
        yield Variants(*zip(*batch, strict=True))


def _variants(path: Path, skipped: Counter[str]) -> Iterator[tuple[str, int, str, str, str, int]]:
    with open_text(path) as text:
        for line, row in enumerate(map(str.strip, text), start=1):
            if not row or row[0] == "#":
                continue
            cells = row.split("\t") if "\t" in row else row.split()
            if len(cells) < 5 or not cells[1].isdecimal() or len(cells[1]) > _MOST_DIGITS or not cells[3].isalpha():
                raise UserError(f"{name_of(path)}, line {line}: not a VCF row. It needs CHROM, POS, ID, REF and ALT.")
            failed = len(cells) > _FILTER and cells[_FILTER] not in _PASSED
            carried = _carried_alleles(cells) if len(cells) > _FORMAT + 1 else None
            for number, alternative in enumerate(cells[4].split(","), start=1):
                change = _single_change(cells[3], alternative)
                if failed:
                    skipped[FAILED_FILTER] += 1
                elif carried is not None and str(number) not in carried:
                    skipped[NOT_CARRIED] += 1
                elif change is None:
                    skipped[NOT_SINGLE_BASE] += 1
                else:
                    offset, before, after = change
                    yield cells[0], int(cells[1]) - 1 + offset, cells[2], before, after, line


def _carried_alleles(cells: list[str]) -> set[str] | None:
    """The allele numbers in the samples' genotypes, if the row gives genotypes. They always come first."""
    if cells[_FORMAT].partition(":")[0] != "GT":
        return None
    alleles: set[str] = set()
    for sample in cells[_FORMAT + 1 :]:
        alleles.update(_alleles_of(sample.partition(":")[0]))
    return alleles


@lru_cache(maxsize=256)
def _alleles_of(genotype: str) -> list[str]:
    return re.split("[/|]", genotype)


@lru_cache(maxsize=256)
def _single_change(reference: str, alternative: str) -> tuple[int, str, str] | None:
    """The offset and the two bases, if the alleles differ in one. A SNP that shares its row with an indel is padded."""
    if len(reference) != len(alternative):
        return None
    pairs = enumerate(zip(reference.upper(), alternative.upper(), strict=False))
    changes = [(offset, before, after) for offset, (before, after) in pairs if before != after]
    if len(changes) == 1 and changes[0][1] in BASES and changes[0][2] in BASES and alternative.isalpha():
        return changes[0]
    return None
