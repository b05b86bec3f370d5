"""One spelling for each species."""

import re

from fourmc.errors import UserError

FULL_NAMES = {
    "A.thaliana": "Arabidopsis thaliana",
    "C.elegans": "Caenorhabditis elegans",
    "C.equisetifolia": "Casuarina equisetifolia",
    "D.melanogaster": "Drosophila melanogaster",
    "E.coli": "Escherichia coli",
    "F.vesca": "Fragaria vesca",
    "G.pickeringii": "Geobacter pickeringii",
    "G.subterraneus": "Geoalkalibacter subterraneus",
    "M.musculus": "Mus musculus",
    "S.cerevisiae": "Saccharomyces cerevisiae",
    "Tolypocladium": "Tolypocladium sp. SUP5-1",
}
_SPELLINGS = {
    re.sub(r"\W", "", spelling).lower(): name for name, full in FULL_NAMES.items() for spelling in (name, full)
}
# Workspaces may hold models and datasets of the others under their full names, which must stay names of their own.
_ONE_SPELLING = {"A.thaliana", "C.elegans", "D.melanogaster", "E.coli", "G.pickeringii", "G.subterraneus"}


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
