from dataclasses import replace

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from fourmc.data.corpus import NEVER_LEARNED, build_corpus, held_out_windows
from fourmc.data.dataset import Examples
from fourmc.data.genomes import STRETCH, genome_files, load_genome_sample, site_windows
from fourmc.data.hashes import HashedWindows
from fourmc.data.overlap import overlapping
from fourmc.data.partition import partition
from fourmc.data.shortcuts import flank_composition_scores, flank_profile
from fourmc.errors import UserError
from fourmc.evaluation.metrics import ranking_score
from fourmc.sequence import FLANK, WINDOW, A, C, decode, encode, reverse_complement
from fourmc.training.background import background_for
from tests.corpora import adenine_partitions, mirror_genome, toy_genome, toy_partitions
from tests.toys import other_strand, planted_dataset, random_sequence, random_windows, write_fasta


@pytest.mark.parametrize("mark", ["4mC", "6mA"])
def test_site_windows_are_those_of_both_strands(mark):
    text = random_sequence(150) + "N" + random_sequence(149, seed=1)
    expected = [
        strand[start : start + WINDOW]
        for row in (text[:100], text[100:200], text[200:])
        for strand in (row, other_strand(row))
        for start in range(len(row) - WINDOW + 1)
    ]
    expected = [window for window in expected if window[FLANK] == mark[-1] and "N" not in window]
    assert sorted(decode(site_windows(encode(text.encode()).reshape(3, 100), mark))) == sorted(expected)


def test_any_copy_of_the_assembly_gives_the_same_parts(folder, monkeypatch):
    chromosomes = {"I": random_sequence(100_000), "II": random_sequence(120_000, seed=1)}
    path = mirror_genome(folder, monkeypatch, "E.coli", chromosomes)
    sample = load_genome_sample("E.coli")
    assert [len(part) for part in (sample.train, sample.validation, sample.test)] == [28, 8, 8]
    assert len({row.tobytes() for part in vars(sample).values() for row in part}) == 220_000 // STRETCH
    write_fasta(path, {"chr2": chromosomes["II"].lower(), "chrM": "ACGT" * 100, "chr1": chromosomes["I"]})
    assert (load_genome_sample("E.coli").test == sample.test).all()
    write_fasta(path, chromosomes | {"I": other_strand(chromosomes["I"])})
    with pytest.raises(UserError, match="does not match its checksum"):
        load_genome_sample("E.coli")


def test_every_genome_of_the_catalogue_loads(mirror):
    assert all(len(load_genome_sample(species).test) >= 30 for species in genome_files())


def test_the_background_is_real_and_unseen_where_there_is_a_genome(folder, monkeypatch):
    mirror_genome(folder, monkeypatch, "E.coli", {"I": random_sequence(100_000)})
    held_out = site_windows(load_genome_sample("E.coli").validation, "4mC")
    coli, strawberry = toy_partitions().values()
    background = background_for(replace(coli, pooled=Examples(held_out[:1000], np.zeros(1000, bool))))
    assert (background.kind, background.set_on) == ("real", "background")
    assert set(decode(background.windows)) <= set(decode(held_out))
    assert not overlapping(background.windows, held_out[:1000]).any()
    assert (background_for(strawberry).kind, background_for(strawberry).set_on) == ("simulated", "both")


def test_an_import_is_measured_on_its_species_genome_and_keeps_its_own_cut_offs(folder, monkeypatch):
    mirror_genome(folder, monkeypatch, "E.coli", {"I": random_sequence(100_000)})
    background = background_for(partition(planted_dataset(species="E.coli")))
    assert (background.kind, background.set_on) == ("real", "negatives")


def test_a_genome_that_was_missing_is_used_once_it_is_there(folder, monkeypatch):
    path = mirror_genome(folder, monkeypatch, "E.coli", {"I": random_sequence(100_000)})
    coli, hidden = toy_partitions()["li2020/E.coli"], path.rename(folder / "hidden")
    assert background_for(coli).kind == "simulated"
    hidden.rename(path)
    assert background_for(coli).kind == "real"


def test_a_genome_that_cannot_be_had_is_reported_and_simulated(folder, monkeypatch, caplog):
    monkeypatch.setenv("FOURMC_MIRROR", str(folder))
    assert background_for(toy_partitions()["li2020/E.coli"]).kind == "simulated"
    assert "ecoli_K12_MG1655.gbff.gz is missing" in caplog.text


def test_the_corpus_is_clear_of_every_held_out_window():
    partitions, genome = toy_partitions(), toy_genome()
    first, second = partitions.values()
    genomic = site_windows(genome.train, "4mC")
    spoilers = np.concatenate([reverse_complement(first.train.windows[:7]), genomic[:5]])
    test = Examples.join([second.test, Examples(spoilers, np.zeros(12, bool))])
    partitions["lv2020/F.vesca"] = replace(second, test=test)
    corpus = build_corpus(partitions, {"E.coli": genome})
    assert len(corpus.train["li2020/E.coli"]) == len(first.train) - 7
    assert len(corpus.train["lv2020/F.vesca"]) == len(second.train)
    negatives = corpus.genomic_negatives["E.coli", "4mC"]
    assert len(genomic) - 30 < len(negatives) <= len(genomic) - 5
    assert not overlapping(negatives, held_out_windows(partitions.values())).any()


def test_the_example_of_a_new_species_purges_the_corpus_and_is_not_learned():
    partitions = toy_partitions()
    coli = partitions["li2020/E.coli"]
    rose = partition(planted_dataset(200, 40, NEVER_LEARNED, "R.chinensis"))
    corpus = build_corpus(partitions | {NEVER_LEARNED: replace(rose, test=coli.train[:9])}, {})
    assert list(corpus.train) == list(partitions)
    assert len(corpus.train["li2020/E.coli"]) == len(coli.train) - 9


def test_each_mark_has_genomic_negatives_on_its_own_base_that_are_clear_of_the_held_out_stretches():
    genome = toy_genome()
    genome.train[0, :500] = reverse_complement(genome.test[1, -500:])
    corpus = build_corpus(toy_partitions() | adenine_partitions(), {"F.vesca": genome})
    for mark, centre in (("4mC", C), ("6mA", A)):
        negatives, every = corpus.genomic_negatives["F.vesca", mark], site_windows(genome.train, mark)
        assert (negatives[:, FLANK] == centre).all()
        assert len(negatives) == (~overlapping(every, sliding_window_view(genome.test[1], WINDOW))).sum() < len(every)


@pytest.mark.parametrize("kind", ["real", "simulated"])
def test_the_background_of_6ma_is_adenines(folder, monkeypatch, kind):
    mirror_genome(folder, monkeypatch, "E.coli", {"I": random_sequence(100_000)})
    (parts,) = adenine_partitions().values()
    background = background_for(replace(parts, info=replace(parts.info, species="E.coli")) if kind == "real" else parts)
    assert background.kind == kind
    assert (background.windows[:, FLANK] == A).all()


def test_a_species_that_is_left_out_gives_nothing():
    corpus = build_corpus(toy_partitions(), {"E.coli": toy_genome()}, without=["E.coli"])
    assert (corpus.targets, corpus.genomic_negatives) == ([("F.vesca", "4mC")], {})


def test_every_window_that_overlaps_a_recorded_one_is_seen(folder):
    genome = encode(random_sequence(6000).encode())
    every = sliding_window_view(genome, WINDOW)
    stretch, held_out = genome[None, 4000:5001], every[4500:4501]
    HashedWindows.record([every[:3000:100], stretch], held_out).save(folder / "seen.npz")
    record = HashedWindows.load(folder / "seen.npz")
    trained = np.concatenate([every[:3000:100], every[4000 : 5002 - WINDOW]])
    expected = overlapping(every, trained[~overlapping(trained, held_out)])
    assert 0.2 < expected.mean() < 0.8
    assert (record.contains(every) == expected).all()
    assert (record.contains(reverse_complement(every)) == expected).all()


def test_a_collision_never_makes_a_held_out_window_seen():
    trained, new = random_windows(200_000), random_windows(20_000, seed=1)
    held_out = new[~overlapping(new, trained)]
    assert 0 < HashedWindows.record([trained], held_out[:1]).contains(held_out).mean() < 0.005
    record = HashedWindows.record([trained], held_out)
    assert not record.contains(held_out).any()
    assert record.contains(trained[:20_000]).all()


def with_composition(shares, count, seed):
    windows = np.random.default_rng(seed).choice(4, (count, WINDOW), p=shares).astype(np.uint8)
    windows[:, FLANK] = C
    return windows


@pytest.mark.parametrize("shares", [[0.25] * 4, [0.35, 0.15, 0.15, 0.35]])
def test_random_dna_is_named_as_such_whatever_its_gc(shares):
    profile = flank_profile(with_composition(shares, 2000, seed=0))
    assert profile.looks_random
    assert profile.gc == pytest.approx(2 * shares[1], abs=0.01)


def test_dna_that_avoids_a_dinucleotide_or_is_too_little_is_not_called_random():
    windows = random_windows(2000)
    windows[:, 1:][(windows[:, :-1] == C) & (windows[:, 1:] == 2)] = 0
    assert not flank_profile(windows).looks_random
    assert not flank_profile(random_windows(20)).looks_random


def test_flank_composition_sees_a_gc_bias_and_not_the_site():
    labels = np.arange(4000) % 2 == 0
    central = random_windows(4000)
    central[labels, FLANK - 6 : FLANK + 7] = C
    biased = np.where(labels[:, None], with_composition([0.15, 0.35, 0.35, 0.15], 4000, seed=1), random_windows(4000))

    def auc(windows):
        examples = Examples(windows, labels)
        return ranking_score(examples[2000:], flank_composition_scores(examples[:2000], windows[2000:]))

    assert auc(central) == pytest.approx(0.5, abs=0.04)
    assert auc(biased) > 0.9
