"""One spelling for each species."""

import re

from fourmc.errors import UserError

FULL_NAMES = {
    "A.thaliana": "Arabidopsis thaliana",
    "C.elegans": "Caenorhabditis elegans",
    "D.melanogaster": "Drosophila melanogaster",
    "E.coli": "Escherichia coli",
    "G.pickeringii": "Geobacter pickeringii",
    "G.subterraneus": "Geoalkalibacter subterraneus",
}
_SPELLINGS = {
    re.sub(r"\W", "", spelling).lower(): name for name, full in FULL_NAMES.items() for spelling in (name, full)
}


def canonical_species(name: str) -> str:
    """`C. elegans`, `c_elegans` and `Caenorhabditis elegans` all become `C.elegans`.

    Other genera are not abbreviated, because that would merge, say, Mycoplasma bovis with Mycobacterium bovis.
    """
    words = re.findall(r"[^\s._]+", name)
    if not words or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9-]*", "".join(words)):
        raise UserError(f"{name!r} cannot name a species. Use letters, digits, spaces, dots and hyphens.")
    if known := _SPELLINGS.get("".join(words).replace("-", "").lower()):
        return known
    if len(words) == 1:
        return words[0]
    genus, epithet, *strain = words
    return genus.capitalize() + ("." if len(genus) == 1 else "_") + "_".join([epithet.lower(), *strain])
