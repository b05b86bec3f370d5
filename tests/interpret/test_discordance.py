from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from fourmc.data.dataset import Examples
from fourmc.interpret.discordance import NO_FOLD, find_discordant, held_out_scores
from fourmc.models.ensemble import EnsembleScorer
from fourmc.models.predictor import Predictor
from tests.calls import GENOME, SITES, UNCALLED, gff, read
from tests.toys import motif_predictor, other_strand, random_windows, toy_card

FACTS = ["motif", "coverage", "evidence", "other_strand"]


def test_hidden_sites_and_false_calls_are_listed_where_they_lie():
    hidden, false = [SITES[10], SITES[21]], UNCALLED[3000]
    methylome = read([gff(*site) for site in [*SITES, false] if site not in hidden])
    found = find_discordant(methylome, motif_predictor().score(methylome.examples.windows), "4mC")
    found.write_table(Path("discordant.tsv"))
    found.write_track(Path("discordant.bed"))

    kinds = dict.fromkeys(hidden, "expected-not-called") | {false: "called-not-expected"}
    expected = [("chr", at + 1, strand, kinds[at, strand]) for at, strand in sorted(kinds)]
    table = pd.read_table("discordant.tsv")
    assert list(table) == ["contig", "position", "strand", "kind", "score", "window", *FACTS]
    facts = {row.kind: (row.motif, row.coverage, row.evidence, row.other_strand) for row in table.itertuples()}
    assert facts == {
        "expected-not-called": ("CTAG", 40, "not-detected", "methylated"),
        "called-not-expected": (".", 40, "QV=50", "."),
    }
    assert list(table.iloc[:, :4].itertuples(index=False, name=None)) == expected
    for row in table.itertuples():
        text = GENOME[row.position - 21 : row.position + 20]
        assert row.window == (text if row.strand == "+" else other_strand(text))
    track = pd.read_table("discordant.bed", header=None)
    assert list(track[[0, 2, 5, 3]].itertuples(index=False, name=None)) == expected


def test_a_long_list_keeps_the_most_surprising_and_counts_the_rest():
    methylome = read([gff(*site) for site in SITES])
    scores = np.linspace(0.9, 1, len(methylome.examples))
    scores[-1] = np.nan
    found = find_discordant(methylome, scores, "4mC")
    assert found.sites.scores.tolist() == scores[~methylome.examples.labels][-101:-1].tolist()
    assert found.found == {"expected-not-called": len(UNCALLED) - 1, "called-not-expected": 0}


def test_the_calls_outside_sampled_blocks_are_counted_as_not_judged():
    methylome = read([gff(*site) for site in SITES], max_windows=3000)
    found = find_discordant(methylome, np.full(len(methylome.examples), 0.5), "4mC")
    assert found.calls_not_judged == len(SITES) - methylome.examples.positives > 0


def test_a_block_is_scored_only_by_the_fold_models_that_held_it_out():
    def constant(logit):
        return SimpleNamespace(logits=lambda windows: np.full(len(windows), logit, np.float32), requirements=())

    # Two models of two folds each.
    predictor = Predictor(EnsembleScorer(list(map(constant, (50, -50, 50, 0)))), toy_card())
    examples = Examples(random_windows(5), np.zeros(5, bool), np.array([7, 3, 5, 7, 9], np.int32))
    scores = held_out_scores(predictor, examples, {7: 1, 3: 2, 9: NO_FOLD})
    assert scores.tolist() == pytest.approx([1, 0.25, 0.625, 1, np.nan], nan_ok=True)
