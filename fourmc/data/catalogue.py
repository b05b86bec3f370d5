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
from fourmc.errors import UserError, unknown

_LABEL_CREDIT = "from SMRT calls in MethSMRT (Ye et al. 2016)"
_COMPILERS = {
    "zeng2020-1": "Zeng and Liao 2020",
    "zeng2020-2": "Zeng et al. 2020",
    "lin2017": "Chen et al. 2017 (with MSNet-4mC's train and test parts)",
    "li2020": "Liu et al. 2021",
}


@dataclass(frozen=True)
class BenchmarkFile:
    dataset: str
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
            entry = BenchmarkFile(row["dataset"], row["file"], int(row["windows"]), row["sha256"], row["url"])
            found.setdefault(entry.dataset, []).append(entry)
    return found


def main_benchmark(species: str) -> str:
    """The DeepDNA4mC paper's where it has the species, else the larger of the two that cover the bacteria."""
    for name in (f"zeng2020-1/{species}", f"li2020/{species}"):
        if name in benchmarks():
            return name
    raise unknown("benchmark species", species, {name.split("/")[1] for name in benchmarks()})


def source_folder() -> Path:
    """The mirror if there is one, else the user's cache."""
    mirror = os.environ.get("FOURMC_MIRROR")
    return Path(mirror).expanduser() if mirror else pooch.os_cache("fourmc")


def fetch(entry: BenchmarkFile) -> Path:
    """The path of a verified copy, downloaded if need be."""
    path = source_folder() / entry.relative_path
    if os.environ.get("FOURMC_MIRROR"):
        if not path.is_file() or pooch.file_hash(path) != entry.sha256:
            cause = "does not match its checksum" if path.is_file() else "is missing"
            raise UserError(f"{path} {cause}. Save {entry.url} there, or unset FOURMC_MIRROR to download it.")
        return path
    pooch.get_logger().setLevel("ERROR")
    try:
        pooch.retrieve(entry.url, entry.sha256, path.name, path.parent, downloader=pooch.HTTPDownloader(timeout=20))
    except (requests.RequestException, ValueError) as error:
        cause = "it did not match its checksum" if isinstance(error, ValueError) else type(error).__name__
        raise UserError(
            f"Could not download {entry.url} ({cause}). Try again, save it as {path}, or set FOURMC_MIRROR to a "
            f"folder that holds {entry.relative_path}."
        ) from None
    return path


def load_benchmark(name: str) -> Dataset:
    source, species = name.split("/")
    entries = benchmarks()[name]
    parts = [read_labelled(fetch(entry), "positive" in entry.file) for entry in entries]
    in_test = np.repeat([entry.file.startswith("test") for entry in entries], [len(part) for part in parts])
    credit = f"{name}, compiled by {_COMPILERS[source]} {_LABEL_CREDIT}."
    return Dataset(name, species, credit, Examples.join(parts), in_test if in_test.any() else None)
