import re
from dataclasses import replace

import numpy as np
import pytest

from fourmc.data.dataset import Examples
from fourmc.data.partition import partition
from fourmc.evaluation.thresholds import fit_stringencies
from fourmc.models.card import ModelCard, Stringency
from fourmc.models.worth import describe_worth
from fourmc.scan.scanner import Scan
from fourmc.training.background import fit_cutoffs
from tests.toys import motif_predictor, planted_dataset, random_windows, toy_card

VALIDATION = Examples(random_windows(200), np.arange(200) < 100)
SCORES = np.concatenate([np.linspace(0.4, 0.8, 100), np.full(100, 0.6)])


def summary(called, background="real", own_genome=False, **figures):
    medium = {"score": 0.9, "false_positive_rate": 0.01, "recall": 0.25, "share_called": 0.01, "enrichment": 25}
    medium |= {"counts": {"found": 50, "sites": 200, "called": 200, "bases": 20_000}, "enrichment_interval": (19, 33)}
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
    assert (chosen.counts.found, chosen.counts.sites, chosen.counts.bases) == (100 * recall, 100, 9999)


def test_enrichment_has_the_interval_of_a_ratio_of_two_counts():
    chosen = fit_stringencies(VALIDATION, SCORES, np.linspace(0, 0.5, 9999), "background")[0]["medium"]
    ratio, error = 0.76 / (99 / 9999), np.sqrt(1 / 76 - 1 / 100 + 1 / 99 - 1 / 9999)
    assert chosen.enrichment == pytest.approx(ratio)
    assert chosen.enrichment_interval == pytest.approx(ratio * np.exp([-1.96 * error, 1.96 * error]), rel=1e-4)


def test_a_handful_of_sites_gives_counts_but_no_ratio_and_none_gives_no_strict_cut_off():
    validation = Examples(random_windows(38), np.arange(38) < 19)
    scores = np.concatenate([[0.995, 0.995], np.full(36, 0.5)])
    stringencies, default = fit_stringencies(validation, scores, np.linspace(0, 1, 9999))
    assert list(stringencies) == ["balanced", "low", "medium"]
    assert stringencies[default].enrichment is None
    card = toy_card(mark="6mA", background="simulated", stringencies=stringencies)
    assert describe_worth(card, stringencies[default]) == (
        "For simulated, this cut-off calls 1% of the adenines in simulated DNA and finds 2 (11%) of the 19 known sites "
        "in its validation part. That is too little to say how much likelier a call is to be a site than a random "
        "adenine."
    )


@pytest.mark.parametrize("tied", [False, True])
def test_a_methylomes_genome_recall_counts_its_own_sites_among_the_calls(tied):
    labels = np.arange(10_000) < 200
    scores = labels.astype(float) if tied else np.linspace(1, 0, 10_000)
    parts = partition(planted_dataset())
    parts = replace(
        parts, info=replace(parts.info, test_megabases=1), validation=Examples(random_windows(10_000), labels)
    )
    cutoffs = fit_cutoffs(parts, scores, None)
    assert cutoffs.genome_recall == pytest.approx(0.5)
    card = toy_card(background=cutoffs.background)
    assert "in the held-out part of its own methylome" in describe_worth(card, cutoffs.stringencies[cutoffs.default])


@pytest.mark.parametrize("mark", ["4mC", "6mA", "5mC"])
def test_a_stored_caveat_follows_the_mark(mark):
    stored = toy_card(mark=mark).model_dump() | {"caveat": "SMRT sequencing overcalls 4mC."}
    caveat = ModelCard.model_validate(stored).caveat
    assert re.findall(r"\dm[AC]", caveat) == ([] if mark == "5mC" else [mark])


def test_an_import_with_easy_negatives_states_the_rate_of_a_genome():
    stringencies, default = fit_stringencies(VALIDATION, SCORES, np.linspace(0, 1, 9999), "negatives")
    assert stringencies[default].score == pytest.approx(0.6)
    assert stringencies[default].false_positive_rate == pytest.approx(0.4, abs=0.001)


def test_a_scan_says_what_a_call_is_worth():
    assert summary(1100)["worth"] == (
        "For E.coli, this cut-off calls 1% of the cytosines in held-out real genome and finds 50 (25%) of the 200 "
        "known sites in its validation part. A call is 25 times as likely to be a site as a random cytosine "
        "(95% interval 19 to 33)."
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
