import numpy as np
import pytest

from fourmc import __version__, workflows
from fourmc.data.catalogue import benchmarks, load_benchmark, target_of
from fourmc.data.corpus import NEVER_LEARNED, held_out_windows
from fourmc.data.genomes import genome_files, load_genome_sample, site_windows
from fourmc.data.partition import partition
from fourmc.data.seen import seen_by_shipped
from fourmc.data.species import Target
from fourmc.data.words import Word
from fourmc.tracking.loading import SHIPPED, locate, shipped
from tests.toys import planted_dataset, train_quickly

SEEN = seen_by_shipped(__version__)


def test_every_benchmark_of_4mc_or_6ma_but_the_rose_has_a_small_model_that_says_what_measured_it():
    targets = {str(target_of(name)) for name in benchmarks() if name != NEVER_LEARNED and "5hmC" not in name}
    assert set(shipped()) == targets
    for name, location in shipped().items():
        card = location.load().card
        assert (str(Target(card.species, card.mark)), card.arch, card.pretrained) == (name, "lookup", True)
        assert f"predicts where SMRT sequencing calls {card.mark}" in card.notes[0]
        assert card.other_species.own_auc == pytest.approx(card.metrics["test"].auc)
        assert all(motif.called > motif.sites / 2 for motif in card.motifs)
        assert card.stringencies[card.default_stringency].share_called <= 0.01
        assert "compiled by" in card.credit
        assert card.metrics["test"].auc > 0.8
        assert card.background == ("real" if card.species in genome_files() else "simulated")
        assert sum(path.stat().st_size for path in location.folder.rglob("*")) < 1e6
    assert (SHIPPED / "base.npz").stat().st_size + (SHIPPED / "seen.npz").stat().st_size < 5e6


def test_a_full_name_finds_the_shipped_model_unless_a_champion_has_that_name(store):
    assert locate("Mus musculus").name == "shipped:M.musculus"
    store.library.add(planted_dataset(name="mine", species="Mus_musculus"))
    train_quickly(dataset="mine")
    champion = workflows.promote("Mus musculus").champion
    assert locate("Mus musculus").name == champion == "models:/fourmc-Mus_musculus/1"


def test_the_record_knows_the_training_parts_and_no_held_out_window(mirror):
    partitions = [partition(load_benchmark(name)) for name in benchmarks()]
    assert not SEEN.overlaps(held_out_windows(partitions)).any()
    assert SEEN.overlaps(np.concatenate([each.train.windows[::20] for each in partitions])).mean() > 0.95


def test_the_motif_of_g_subterraneus_is_called_at_sites_that_the_model_never_saw(mirror):
    model, test = shipped()["G.subterraneus"].load(), partition(load_benchmark("li2020/G.subterraneus")).test
    sites = test.windows[test.labels & Word("ACCCT", 3).matches(test.windows)]
    assert "ACC[C]T" in [motif.pattern for motif in model.card.motifs]
    assert np.mean(model.score(sites) >= model.stringency().score) > 0.5


@pytest.mark.parametrize("name", [name for name in shipped() if Target.parse(name).species in genome_files()])
def test_the_default_cut_off_calls_about_a_hundredth_of_unseen_genome(mirror, name):
    model = shipped()[name].load()
    windows = site_windows(load_genome_sample(model.card.species).test, model.card.mark)
    called = model.score(windows[~SEEN.overlaps(windows)]) >= model.stringency().score
    assert 0.005 < called.mean() < 0.015
