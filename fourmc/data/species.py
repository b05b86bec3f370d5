"""One spelling for each species, and for each of its marks."""

import re
from typing import NamedTuple, Self

from fourmc.errors import UserError
from fourmc.formats.marks import mark_of
from fourmc.sequence import MARK, centre_of

FULL_NAMES = {
    "A.thaliana": "Arabidopsis thaliana",
    "C.elegans": "Caenorhabditis elegans",
    "C.equisetifolia": "Casuarina equisetifolia",
    "D.melanogaster": "Drosophila melanogaster",
    "E.coli": "Escherichia coli",
    "F.vesca": "Fragaria vesca",
    "G.pickeringii": "Geobacter pickeringii",
    "G.subterraneus": "Geoalkalibacter subterraneus",
    "H.sapiens": "Homo sapiens",
    "M.musculus": "Mus musculus",
    "R.chinensis": "Rosa chinensis",
    "S.cerevisiae": "Saccharomyces cerevisiae",
    "T.thermophila": "Tetrahymena thermophila",
    "Tolypocladium": "Tolypocladium sp. SUP5-1",
    "X.oryzae": "Xanthomonas oryzae",
}
_SPELLINGS = {
    re.sub(r"\W", "", spelling).lower(): name for name, full in FULL_NAMES.items() for spelling in (name, full)
}
# Workspaces may hold models and datasets of the others under their full names, which must stay names of their own.
_ONE_SPELLING = {"A.thaliana", "C.elegans", "D.melanogaster", "E.coli", "G.pickeringii", "G.subterraneus"}


class Target(NamedTuple):
    """What a model predicts: one mark of one species."""

    species: str
    mark: str | None = None  # None where a user named the species alone.

    @classmethod
    def parse(cls, text: str) -> Self:
        """From `SPECIES` or `SPECIES:MARK`, such as `Escherichia coli:m6A`."""
        species, colon, mark = (part.strip() for part in text.partition(":"))
        if colon and not re.fullmatch(r"\w+", mark_of(mark), re.ASCII):
            raise UserError(f"{text!r} does not name one mark. Write SPECIES or SPECIES:MARK, such as E.coli:6mA.")
        return cls(canonical_species(species), mark_of(mark) if colon else None)

    @property
    def centre(self) -> int:
        """The code of the base that carries the mark."""
        return centre_of(self.mark or MARK)

    def __str__(self) -> str:
        return self.species if self.mark in (None, MARK) else f"{self.species}:{self.mark}"

    @property
    def slug(self) -> str:
        """For the name of a folder or a registered model, which cannot hold a colon."""
        return str(self).replace(":", "-")


def canonical_species(name: str) -> str:
    """`C. elegans`, `c_elegans` and `Caenorhabditis elegans` all become `C.elegans`.

    Other genera are not abbreviated, because that would merge, say, Mycoplasma bovis with Mycobacterium bovis.
    """
    words = re.findall(r"[^\s._]+", name)
    if not words or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9-]*", "".join(words)):
        raise UserError(f"{name!r} cannot name a species. Use letters, digits, spaces, dots and hyphens.")
    if (known := catalogue_species(name)) in _ONE_SPELLING:
        return known
    if len(words) == 1:
        return words[0]
    genus, epithet, *strain = words
    return genus.capitalize() + ("." if len(genus) == 1 else "_") + "_".join([epithet.lower(), *strain])


def catalogue_species(name: str) -> str:
    """The catalogue's name for the species, however it is spelt, or else `name` as it is."""
    return _SPELLINGS.get(re.sub(r"[\s._-]", "", name).lower(), name)
