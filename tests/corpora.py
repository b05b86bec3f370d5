"""A simulated catalogue in miniature: two species, one of which has a genome."""

import hashlib
from dataclasses import replace

import numpy as np

from fourmc.data.corpus import build_corpus
from fourmc.data.genomes import GenomeSample, genome_files, read_stretches
from fourmc.data.partition import partition
from fourmc.sequence import FLANK, A
from tests.toys import planted_dataset, write_fasta


def toy_partitions():
    names = ("li2020/E.coli", "lv2020/F.vesca")
    datasets = [planted_dataset(1000, 2 * seed, name, name.split("/")[1]) for seed, name in enumerate(names)]
    return {dataset.name: partition(dataset) for dataset in datasets}


def adenine_partitions():
    dataset = planted_dataset(1000, 6, "lv2020-6mA/F.vesca", "F.vesca")
    dataset.examples.windows[:, FLANK] = A
    return {dataset.name: partition(replace(dataset, mark="6mA"))}


def toy_genome():
    return GenomeSample(*np.random.default_rng(9).integers(4, size=(3, 2, 3000), dtype=np.uint8))


def toy_corpus():
    return build_corpus(toy_partitions(), {"E.coli": toy_genome()})


def mirror_genome(folder, monkeypatch, species, contigs):
    """Make these contigs the catalogue's genome of a species."""
    (folder / "genomes").mkdir()
    path = write_fasta(folder / "genomes/toy.fa", contigs)
    checksum = hashlib.sha256(read_stretches(path).data).hexdigest()
    entry = replace(genome_files()[species], file=path.name, sequence_sha256=checksum)
    monkeypatch.setitem(genome_files(), species, entry)
    monkeypatch.setenv("FOURMC_MIRROR", str(folder))
    return path
