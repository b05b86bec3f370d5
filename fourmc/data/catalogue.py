"""The public benchmarks: where their files are, and fetching them once."""

import csv
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pooch
import requests

from fourmc.data.dataset import Dataset, Examples
from fourmc.data.labelled import read_labelled
from fourmc.data.species import catalogue_species
from fourmc.errors import UserError, unknown

_METHSMRT = "from SMRT calls in MethSMRT (Ye et al. 2016)"
_CREDITS = {
    "zeng2020-1": f"Zeng and Liao 2020 {_METHSMRT}",
    "zeng2020-2": f"Zeng et al. 2020 {_METHSMRT}",
    "lin2017": f"Chen et al. 2017 (with MSNet-4mC's train and test parts) {_METHSMRT}",
    "li2020": f"Liu et al. 2021 {_METHSMRT}",
    "lv2020": "Lv et al. 2020 (iDNA-MS, PMC7115099) from the SMRT calls that they cite",
    "manavalan2019": "Manavalan et al. 2019 (4mCpred-EL, PMC6912380) from the SMRT calls that they cite",
}
# A species' main benchmark is the first of these that has it.
_MAIN_SOURCES = ("zeng2020-1", "li2020", "lv2020", "manavalan2019")


@dataclass(frozen=True)
class BenchmarkFile:
    dataset: str
    part: str  # "train" or "test" where the source divides its windows, else "all".
    label: str  # "positive" or "negative".
    file: str
    windows: int
    sha256: str
    url: str

    @property
    def relative_path(self) -> Path:
        return Path("benchmarks", self.dataset, self.file)


@cache
def benchmarks() -> dict[str, list[BenchmarkFile]]:
    """Each benchmark's files, by a name such as `li2020/E.coli`."""
    found: dict[str, list[BenchmarkFile]] = {}
    with Path(__file__).with_suffix(".tsv").open() as table:
        for row in csv.DictReader(table, delimiter="\t"):
            entry = BenchmarkFile(windows=int(row.pop("windows")), **row)
            found.setdefault(entry.dataset, []).append(entry)
    return found


def species_of(benchmark: str) -> str:
    return benchmark.split("/")[1]


def main_benchmark(species: str) -> str:
    """The DeepDNA4mC paper's where it has the species, else the largest that does."""
    species = catalogue_species(species)
    for source in _MAIN_SOURCES:
        if f"{source}/{species}" in benchmarks():
            return f"{source}/{species}"
    raise unknown("benchmark species", species, {species_of(name) for name in benchmarks()})


def source_folder() -> Path:
    """The mirror if there is one, else the user's cache."""
    mirror = os.environ.get("FOURMC_MIRROR")
    return Path(mirror).expanduser() if mirror else pooch.os_cache("fourmc")


def fetch(entry: BenchmarkFile) -> Path:
    """The path of a verified copy, downloaded if need be."""
    return fetch_file(entry.relative_path, entry.url, entry.sha256)


def fetch_file(relative_path: Path, url: str, sha256: str | None) -> Path:
    """The file's path in the mirror or the cache. Without a checksum, the caller checks the content."""
    path = source_folder() / relative_path
    if os.environ.get("FOURMC_MIRROR"):
        if not path.is_file() or (sha256 and pooch.file_hash(path) != sha256):
            cause = "does not match its checksum" if path.is_file() else "is missing"
            raise UserError(f"{path} {cause}. Save {url} there, or unset FOURMC_MIRROR to download it.")
        return path
    pooch.get_logger().setLevel("ERROR")
    try:
        pooch.retrieve(url, sha256, path.name, path.parent, downloader=pooch.HTTPDownloader(timeout=20))
    except (requests.RequestException, ValueError) as error:
        cause = "it did not match its checksum" if isinstance(error, ValueError) else type(error).__name__
        raise UserError(
            f"Could not download {url} ({cause}). Try again, save it as {path}, or set FOURMC_MIRROR to a "
            f"folder that holds {relative_path}."
        ) from None
    return path


def load_benchmark(name: str) -> Dataset:
    source, species = name.split("/")
    entries = benchmarks()[name]
    parts = [read_labelled(fetch(entry), entry.label == "positive").examples for entry in entries]
    in_test = np.repeat([entry.part == "test" for entry in entries], [len(part) for part in parts])
    credit = f"{name}, compiled by {_CREDITS[source]}."
    return Dataset(name, species, credit, Examples.join(parts), in_test if in_test.any() else None)
