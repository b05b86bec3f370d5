"""Every benchmark and genome sample together, less whatever overlaps a held-out window of any of them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from fourmc.data.catalogue import benchmarks, load_benchmark, species_of
from fourmc.data.dataset import Examples, Labels
from fourmc.data.genomes import GenomeSample, cytosine_windows, genome_files, load_genome_sample
from fourmc.data.overlap import overlapping
from fourmc.data.partition import Partition, partition
from fourmc.data.seen import SeenWindows
from fourmc.sequence import WINDOW, Windows


@dataclass(frozen=True)
class Corpus:
    partitions: Mapping[str, Partition]  # By benchmark, as `train` divides it.
    train: Mapping[str, Examples]  # By benchmark: what is left of its training part.
    genomes: Mapping[str, GenomeSample]  # By species.
    genomic_negatives: Mapping[str, Windows]  # By species: what is left of its training stretches' cytosines.

    @property
    def species(self) -> list[str]:
        return sorted({species_of(name) for name in self.train})

    def only(self, species: str) -> "Corpus":
        train = {name: examples for name, examples in self.train.items() if species_of(name) == species}
        genomes = {name: sample for name, sample in self.genomes.items() if name == species}
        return Corpus(self.partitions, train, genomes, {name: self.genomic_negatives[name] for name in genomes})

    def seen_windows(self) -> SeenWindows:
        sequences = [examples.windows for examples in self.train.values()]
        sequences += [sample.train for sample in self.genomes.values()]
        return SeenWindows.record(sequences, held_out_windows(self.partitions.values()))

    def examples_of(self, species: str) -> Examples:
        """The training windows of all the species' benchmarks."""
        return Examples.join(examples for name, examples in self.train.items() if species_of(name) == species)


def load_corpus(without: Iterable[str] = ()) -> Corpus:
    """The whole catalogue. Species named in `without` give no training windows, but still purge the others'."""
    partitions = {name: partition(load_benchmark(name)) for name in benchmarks()}
    genomes = {species: load_genome_sample(species) for species in genome_files()}
    return build_corpus(partitions, genomes, without)


def build_corpus(
    partitions: Mapping[str, Partition], genomes: Mapping[str, GenomeSample], without: Iterable[str] = ()
) -> Corpus:
    without = set(without)
    held_out = held_out_windows(partitions.values())
    train = {name: parts.train for name, parts in partitions.items() if species_of(name) not in without}
    # One query, because each sorts all the held-out 20-mers anew.
    clear = ~overlapping(np.concatenate([examples.windows for examples in train.values()]), held_out)
    ends = np.cumsum([len(examples) for examples in train.values()])
    train = {name: train[name][rows] for name, rows in zip(train, np.split(clear, ends[:-1]), strict=True)}
    positives = np.concatenate([examples.windows[examples.labels] for examples in train.values()])
    genomes = {species: sample for species, sample in genomes.items() if species not in without}
    negatives = {}
    for species, sample in genomes.items():
        windows = cytosine_windows(sample.train)
        avoided = [held_out, cytosine_windows(sample.validation), cytosine_windows(sample.test)]
        windows = windows[~overlapping(windows, np.concatenate(avoided))]
        negatives[species] = windows[~_among(windows, positives)]
    return Corpus(partitions, train, genomes, negatives)


def held_out_windows(partitions: Iterable[Partition]) -> Windows:
    return np.concatenate([part.windows for parts in partitions for part in (parts.validation, parts.test)])


def _among(windows: Windows, others: Windows) -> Labels:
    known = set(np.ascontiguousarray(others).view(f"V{WINDOW}").ravel().tolist())
    items = np.ascontiguousarray(windows).view(f"V{WINDOW}").ravel().tolist()
    return np.array([item in known for item in items], bool)
