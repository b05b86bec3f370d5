"""The public benchmarks: where their files are, and fetching them once."""

import csv
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pooch
import requests

from fourmc.data.dataset import Dataset, Examples
from fourmc.data.labelled import read_labelled
from fourmc.data.species import Target, catalogue_species
from fourmc.errors import UserError, unknown
from fourmc.formats.atomic import atomic_path
from fourmc.formats.marks import chemical_name
from fourmc.sequence import MARK

_METHSMRT = "from SMRT calls in MethSMRT (Ye et al. 2016)"
_CREDITS = {
    "zeng2020-1": f"Zeng and Liao 2020 {_METHSMRT}",
    "zeng2020-2": f"Zeng et al. 2020 {_METHSMRT}",
    "lin2017": f"Chen et al. 2017 (with MSNet-4mC's train and test parts) {_METHSMRT}",
    "li2020": f"Liu et al. 2021 {_METHSMRT}",
    "lv2020": "Lv et al. 2020 (iDNA-MS, PMC7115099) from the SMRT calls that they cite",
    "lv2020-6mA": "Lv et al. 2020 (iDNA-MS, PMC7115099) from the SMRT calls that they cite",
    "lv2020-5hmC": "Lv et al. 2020 (iDNA-MS, PMC7115099) from the calls that they cite",
    "hasan2020": "Hasan et al. 2020 (i4mC-ROSE) from the SMRT calls that they cite",
    "manavalan2019": "Manavalan et al. 2019 (4mCpred-EL, PMC6912380) from the SMRT calls that they cite",
}
# The main benchmark of a species and mark is the first of these that has them.
_MAIN_SOURCES = ("zeng2020-1", "li2020", "lv2020", "manavalan2019", "hasan2020", "lv2020-6mA", "lv2020-5hmC")


@dataclass(frozen=True)
class BenchmarkFile:
    dataset: str
    part: str  # "train" or "test" where the source divides its windows, else "all".
    file: str
    positives: int
    negatives: int
    sha256: str
    url: str

    @property
    def windows(self) -> int:
        return self.positives + self.negatives

    @property
    def label(self) -> bool | None:
        """That of all its windows, or None for a table with a label column."""
        return None if self.positives and self.negatives else self.positives > 0

    @property
    def relative_path(self) -> Path:
        return Path("benchmarks", self.dataset, self.file)


@cache
def benchmarks() -> dict[str, list[BenchmarkFile]]:
    """Each benchmark's files, by a name such as `li2020/E.coli`."""
    found: dict[str, list[BenchmarkFile]] = {}
    with Path(__file__).with_suffix(".tsv").open() as table:
        for row in csv.DictReader(table, delimiter="\t"):
            entry = BenchmarkFile(positives=int(row.pop("positives")), negatives=int(row.pop("negatives")), **row)
            found.setdefault(entry.dataset, []).append(entry)
    return found


def species_of(benchmark: str) -> str:
    return benchmark.split("/")[1]


def benchmark_mark(benchmark: str) -> str:
    """4mC, unless its source's name spells another."""
    return chemical_name(benchmark.split("/")[0]) or MARK


def target_of(benchmark: str) -> Target:
    return Target(species_of(benchmark), benchmark_mark(benchmark))


def benchmark_named(name: str) -> str:
    """The benchmark's own name, from any case of its source and any spelling of its species, or else `name`."""
    source, _, species = name.partition("/")
    return {each.lower(): each for each in benchmarks()}.get(f"{source}/{catalogue_species(species)}".lower(), name)


def main_benchmark(target: str) -> str:
    """Of `SPECIES:MARK`: the DeepDNA4mC paper's if there is one, else the largest.

    A bare species means 4mC, or its only mark.
    """
    species, mark = Target.parse(target)
    species = catalogue_species(species)
    names = [name for source in _MAIN_SOURCES if (name := f"{source}/{species}") in benchmarks()]
    if not names:
        raise unknown("benchmark species", species, set(map(species_of, benchmarks())))
    by_mark = {benchmark_mark(name): name for name in reversed(names)}
    if mark is None and len(by_mark) == 1:
        return names[0]
    if (mark or MARK) not in by_mark:
        choices = " or ".join(f"{species}:{each}" for each in sorted(by_mark))
        raise UserError(f"There is no benchmark of {mark or MARK} in {species}. Choose {choices}.")
    return by_mark[mark or MARK]


def published_odds(benchmark: str) -> float:
    """Positives for each negative, outside the test part, before overlapping windows were dropped."""
    files = [file for file in benchmarks()[benchmark] if file.part != "test"]
    return sum(file.positives for file in files) / sum(file.negatives for file in files)


def source_folder() -> Path:
    """The mirror if there is one, else the user's cache."""
    mirror = os.environ.get("FOURMC_MIRROR")
    return Path(mirror).expanduser() if mirror else pooch.os_cache("fourmc")


def fetch(entry: BenchmarkFile) -> Path:
    """The path of a verified copy, downloaded if need be."""
    fetch_file(entry.relative_path, entry.url, lambda path: pooch.file_hash(path) == entry.sha256 or None)
    return source_folder() / entry.relative_path


def fetch_file[Content](relative_path: Path, url: str, read: Callable[[Path], Content | None]) -> Content:
    """What `read` makes of a file in the mirror or the cache. It returns None for a file with the wrong content.

    A download enters the cache only once it has been read, and a wrong file in the cache is downloaded again.
    """
    path = source_folder() / relative_path
    if path.is_file() and (content := read(path)) is not None:
        return content
    if os.environ.get("FOURMC_MIRROR"):
        cause = "does not match its checksum" if path.is_file() else "is missing"
        raise UserError(f"{path} {cause}. Save {url} there, or unset FOURMC_MIRROR to download it.")
    remedy = f"Try again, save it as {path}, or set FOURMC_MIRROR to a folder that holds {relative_path}."
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_path(path) as partial:
        try:
            pooch.HTTPDownloader(timeout=20)(url, str(partial), None)
        except requests.RequestException as error:
            raise UserError(f"Could not download {url} ({type(error).__name__}). {remedy}") from None
        if (content := read(partial)) is None:
            raise UserError(f"Could not download {url} (it did not match its checksum). {remedy}")
    return content


def load_benchmark(name: str) -> Dataset:
    source, species = name.split("/")
    entries, mark = benchmarks()[name], benchmark_mark(name)
    # Each training file of hasan2020 has one window that cannot be used.
    parts = [read_labelled(fetch(entry), entry.label, skipped=[], mark=mark).examples for entry in entries]
    in_test = np.repeat([entry.part == "test" for entry in entries], [len(part) for part in parts])
    credit = f"{name}, compiled by {_CREDITS[source]}."
    return Dataset(name, species, credit, Examples.join(parts), in_test if in_test.any() else None, mark=mark)
