import numpy as np
import pytest

from fourmc import __version__, workflows
from fourmc.data.catalogue import benchmarks, load_benchmark
from fourmc.data.corpus import held_out_windows
from fourmc.data.genomes import genome_files, load_genome_sample, site_windows
from fourmc.data.partition import partition
from fourmc.data.seen import seen_by_shipped
from fourmc.tracking.loading import SHIPPED, locate, shipped
from tests.toys import planted_dataset, train_quickly

SEEN = seen_by_shipped(__version__)


def test_every_species_has_a_small_model_that_says_what_measured_it():
    assert len(shipped()) == 11
    for species, location in shipped().items():
        card = location.load().card
        assert (card.species, card.arch, card.pretrained) == (species, "lookup", True)
        assert card.stringencies[card.default_stringency].share_called <= 0.01
        assert "compiled by" in card.credit
        assert card.metrics["test"].auc > 0.8
        assert card.background == ("real" if species in genome_files() else "simulated")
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


@pytest.mark.parametrize("species", genome_files())
def test_the_default_cut_off_calls_about_a_hundredth_of_unseen_genome(mirror, species):
    model = shipped()[species].load()
    windows = site_windows(load_genome_sample(species).test, "4mC")
    called = model.score(windows[~SEEN.overlaps(windows)]) >= model.stringency().score
    assert 0.005 < called.mean() < 0.015
