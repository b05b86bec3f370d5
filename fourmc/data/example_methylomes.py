"""PacBio's two example methylomes: where their files are, and fetching them once."""

from pathlib import Path

import pooch

from fourmc.data.catalogue import fetch_file, source_folder
from fourmc.errors import unknown

_SOURCE = (
    "https://raw.githubusercontent.com/PacificBiosciences/Bioinformatics-Training/"
    "99fdd75fb107804bc6f04cd30627b09f2f79572b/basemods"
)
_ENDINGS = ("modifications.gff.gz", "fasta")
# The calls and the genome, each with its SHA-256.
EXAMPLE_METHYLOMES = {
    "methylomes/mbovis": {
        "mbovis/mbovis.modifications.gff.gz": "64dc2238ad2421ff5d0f45277146f2f6a849d7633a99a90e7bf5e552b4a91211",
        "mbovis/Mycoplasma_bovis_PG45.fasta": "924150ae95b1b81e90f1d53c86757dae1dfe8782f90cbb1d642fe8a9a78f2798",
    },
    "methylomes/tacidophilum": {
        "tacidophilum/modifications.gff.gz": "0958d8dc7ead21216d730597568397171ff5421c1c70c598aa0c4a2d9b3dbd1b",
        "tacidophilum/Thermoplasma_acidophilum_DSM1728.fasta": (
            "30ab49aea89fa6c12b12c523d188c1f38437b780a87b141b317b2621ca930b54"
        ),
    },
}


def fetch_methylome(name: str) -> list[Path]:
    """The paths of verified copies of the calls and the genome, downloaded if need be."""
    if name not in EXAMPLE_METHYLOMES:
        raise unknown("methylome", name, EXAMPLE_METHYLOMES)
    files = zip(_ENDINGS, EXAMPLE_METHYLOMES[name].items(), strict=True)
    return [_fetch(Path(f"{name}.{ending}"), f"{_SOURCE}/{file}", sha256) for ending, (file, sha256) in files]


def _fetch(relative_path: Path, url: str, sha256: str) -> Path:
    fetch_file(relative_path, url, lambda path: pooch.file_hash(path) == sha256 or None)
    return source_folder() / relative_path
