"""Every benchmark and genome sample together, less whatever overlaps a held-out window of any of them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fourmc.data.catalogue import benchmarks, load_benchmark, species_of, target_of
from fourmc.data.dataset import Examples, Labels
from fourmc.data.genomes import GenomeSample, genome_files, load_genome_sample, site_windows
from fourmc.data.hashes import HashedWindows
from fourmc.data.overlap import OVERLAP, overlapping
from fourmc.data.partition import Partition, partition
from fourmc.data.species import Target
from fourmc.sequence import MARK, WINDOW, T, Windows

# It stays new to the base, as a user's own data is.
NEVER_LEARNED = "hasan2020/R.chinensis"


@dataclass(frozen=True)
class Corpus:
    partitions: Mapping[str, Partition]  # By benchmark, as `train` divides it.
    train: Mapping[str, Examples]  # By benchmark: what is left of its training part.
    genomes: Mapping[str, GenomeSample]  # By species.
    genomic_negatives: Mapping[Target, Windows]  # What is left of the mark's base in the species' training stretches.

    @property
    def targets(self) -> list[Target]:
        return sorted(set(map(target_of, self.train)))

    def only(self, target: Target) -> Corpus:
        train = {name: examples for name, examples in self.train.items() if target_of(name) == target}
        genomes = {species: sample for species, sample in self.genomes.items() if species == target.species}
        negatives = {each: windows for each, windows in self.genomic_negatives.items() if each == target}
        return Corpus(self.partitions, train, genomes, negatives)

    def seen_windows(self) -> HashedWindows:
        sequences = [examples.windows for examples in self.train.values()]
        sequences += [sample.train for sample in self.genomes.values()]
        return HashedWindows.record(sequences, held_out_windows(self.partitions.values()))

    def examples_of(self, target: Target) -> Examples:
        """The training windows of all its benchmarks."""
        return Examples.join(self.only(target).train.values())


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
    learned = [name for name in partitions if name != NEVER_LEARNED and species_of(name) not in without]
    train = {name: partitions[name].train for name in learned}
    # One query, because each sorts all the held-out 20-mers anew.
    clear = ~overlapping(np.concatenate([examples.windows for examples in train.values()]), held_out)
    ends = np.cumsum([len(examples) for examples in train.values()])
    train = {name: train[name][rows] for name, rows in zip(train, np.split(clear, ends[:-1]), strict=True)}
    positives = np.concatenate([examples.windows[examples.labels] for examples in train.values()])
    genomes = {species: sample for species, sample in genomes.items() if species not in without}
    negatives = {}
    for target in sorted({each for each in map(target_of, train) if each.species in genomes}):
        sample = genomes[target.species]
        windows = site_windows(sample.train, target.mark or MARK)
        windows = windows[~overlapping(windows, np.concatenate([held_out, _tiles(sample)]))]
        negatives[target] = windows[~_among(windows, positives)]
    return Corpus(partitions, train, genomes, negatives)


def held_out_windows(partitions: Iterable[Partition]) -> Windows:
    return np.concatenate([part.windows for parts in partitions for part in (parts.validation, parts.test)])


def _tiles(sample: GenomeSample) -> Windows:
    """Windows that hold every 20-mer of the held-out stretches, whichever base a model is centred on."""
    every = sliding_window_view(np.concatenate([sample.validation, sample.test]), WINDOW, axis=1)
    tiles: Windows = np.concatenate([every[:, :: WINDOW - OVERLAP + 1], every[:, -1:]], axis=1).reshape(-1, WINDOW)
    # An ambiguous base would spill into its neighbour's bits.
    return np.minimum(tiles, T)


def _among(windows: Windows, others: Windows) -> Labels:
    known = set(np.ascontiguousarray(others).view(f"V{WINDOW}").ravel().tolist())
    items = np.ascontiguousarray(windows).view(f"V{WINDOW}").ravel().tolist()
    return np.array([item in known for item in items], bool)
