from dataclasses import replace

import numpy as np
import pytest

from fourmc.data.dataset import Examples
from fourmc.evaluation.thresholds import fit_stringencies
from fourmc.models.card import Stringency
from fourmc.scan.scanner import Scan
from tests.toys import motif_predictor, random_windows, toy_card

VALIDATION = Examples(random_windows(200), np.arange(200) < 100)
SCORES = np.concatenate([np.linspace(0.4, 0.8, 100), np.full(100, 0.6)])


def summary(called, background="real", own_genome=False, **figures):
    medium = {"score": 0.9, "false_positive_rate": 0.01, "recall": 0.25, "share_called": 0.01, "enrichment": 25}
    card = toy_card(species="E.coli", background=background, stringencies={"medium": Stringency(**medium | figures)})
    return Scan(
        replace(motif_predictor(), card=card), 0.9, own_genome=own_genome, scored=100_000, called=called
    ).summary()


@pytest.mark.parametrize(("set_on", "share", "recall"), [("background", 0.01, 0.76), ("both", 0.0001, 0.5)])
def test_real_genome_alone_sets_the_cut_offs_and_simulated_dna_only_tightens_them(set_on, share, recall):
    stringencies, default = fit_stringencies(VALIDATION, SCORES, np.linspace(0, 0.5, 9999), set_on)
    chosen = stringencies[default]
    assert chosen.share_called == pytest.approx(share)
    assert chosen.recall == recall
    assert chosen.enrichment == pytest.approx(recall / share)


def test_an_import_with_easy_negatives_states_the_rate_of_a_genome():
    stringencies, default = fit_stringencies(VALIDATION, SCORES, np.linspace(0, 1, 9999), "negatives")
    assert stringencies[default].score == pytest.approx(0.6)
    assert stringencies[default].false_positive_rate == pytest.approx(0.4, abs=0.001)


def test_a_scan_says_what_a_call_is_worth():
    assert summary(1100)["worth"] == (
        "For E.coli, this cut-off calls 1% of the cytosines in held-out real genome and finds 25% of the known sites "
        "in its validation part. A call is 25 times as likely to be a site as a cytosine picked at random."
    )


def test_a_scan_that_calls_more_than_simulated_dna_did_promises_no_count_of_false_calls():
    found = summary(5000, "simulated")
    assert found["expected_false_calls"] is None
    assert "simulated DNA" in found["worth"]
    assert "only 5.0 times as likely" in found["worth"]


def test_a_methylome_model_counts_its_false_calls_only_on_its_own_genome():
    own, other = (summary(1000, own_genome=is_own, false_positive_rate=0.0005) for is_own in (True, False))
    assert own["worth"].endswith("About 50 of the calls may be false.")
    assert (own["expected_false_calls"], other["expected_false_calls"]) == (50, None)
    assert "false" not in other["worth"]


def test_a_card_without_a_background_claims_no_enrichment():
    found = summary(1000, None, share_called=None, enrichment=None)
    assert found["enrichment"] is None
    assert found["worth"].startswith("This cut-off calls 1% of the model's negatives")
