import json
from pathlib import Path

import numpy as np
import pytest

import fourmc
from fourmc import workflows
from fourmc.sequence import decode
from tests.toys import motif_predictor, planted_dataset, planted_examples, train_quickly, write_fasta


def strongest(logo):
    """The three tallest letters, in order, with their positions from the cytosine."""
    places = np.sort(np.argsort(np.ravel(logo))[-3:])
    return [(place // 4 - 20, "ACGT"[place % 4]) for place in places.tolist()]


PLANTED = [(1, "T"), (2, "A"), (3, "G")]


@pytest.mark.parametrize(
    ("arch", "settings", "method"),
    [
        ("convnet", {}, "Deep SHAP"),
        ("deep4mc", {"kernel": 3}, "integrated gradients"),
        ("cnn-rnn-attention", {"lstm_size": 8}, "integrated gradients"),
    ],
    ids=["convnet", "deep4mc", "cnn-rnn-attention"],
)
def test_attributions_add_up_and_recover_the_planted_motif(store, arch, settings, method):
    store.library.add(planted_dataset(3000), replace=True)
    model = workflows.train(
        "toy", arch=arch, settings={"filters": 16, "epochs": 6, "batch_size": 32, "learning_rate": 0.01} | settings
    ).model
    details = workflows.explain(model, "toy", view=["attributions", "attention"]).summary()
    assert details["attributions"]["method"] == method
    assert details["attributions"]["additivity_error"] < 0.02
    assert strongest(details["attributions"]["logo"]) == strongest(details["mutagenesis"]) == PLANTED
    if arch == "convnet":
        assert details["left_out"] == {"attention": "convnet has no attention layer."}
    else:
        np.testing.assert_allclose(np.sum(details["attention"]["4mC"], axis=1), 1, atol=1e-4)


def test_every_view_of_a_lookup_network_is_written_and_logged(store, bundle):
    result = workflows.explain(bundle, "toy", output="out", motifs=["CTAG"])
    assert strongest(result.summary()["attributions"]["logo"]) == PLANTED
    assert result.summary()["motifs"]["CTAG"]["start"] == 0
    assert set(result.summary()["umap"]["maps"]) == {"lookup", "fully_connected"}
    written = {path.name for path in Path("out").iterdir()}
    assert written == {"mutagenesis.png", "curves.png", "attributions.png", "umap.png", "explanation.json"}
    assert written <= {file.path for file in store.client.list_artifacts(result.run_id)}


def test_a_classifier_gets_mutagenesis_and_a_line_for_each_other_view(store, cli):
    ran = cli("explain", "--model", train_quickly().model, "--dataset", "toy", "--json")
    importance = json.loads(ran.out)["position_importance"]
    assert (len(importance), sorted(np.argsort(importance)[-3:])) == (41, [21, 22, 23])
    assert "No umap: logistic-regression is not a neural network." in ran.err


def test_one_window_is_explained(store, bundle):
    (window,) = decode(planted_examples(1, share=1).windows)
    logo = workflows.explain(bundle, window=window).mutagenesis
    assert strongest(logo) == PLANTED
    # As the caption says, a letter is above the line if it beats the mean of the four.
    scores = fourmc.load(bundle).call([base + window[1:] for base in "ACGT"]).scores
    log_odds = np.log(scores / (1 - scores))
    np.testing.assert_allclose(logo[0], log_odds - log_odds.mean(), atol=1e-5)


GENOME = "A" * 30 + "CTAG" + "A" * 60 + "ATAG" + "A" * 30


def vcf(*rows):
    Path("variants.vcf").write_text(
        "##fileformat=VCFv4.2\n#CHROM\n" + "".join("\t".join(row.split()) + "\n" for row in rows)
    )
    return "variants.vcf", "--genome", write_fasta("genome.fa", {"chr": GENOME})


def test_variants_break_and_make_sites_on_both_strands(bundle, cli):
    ran = cli("variants", *vcf("chr 32 breaks T A", "chr 95 makes a c", "chr 50 . A AT"), "--model", bundle)
    rows = [line.split("\t") for line in ran.out.splitlines()[1:]]
    assert [(row[2], row[5], row[6], row[10]) for row in rows] == [
        ("breaks", "31", "+", "loss"),
        ("breaks", "34", "-", "loss"),
        ("makes", "95", "+", "gain"),
        ("makes", "98", "-", "gain"),
    ]
    assert float(rows[0][7]) == pytest.approx(motif_predictor().call([GENOME[10:51]]).scores[0], abs=1e-6)
    assert "1 other variants skipped" in ran.err


def test_a_wrong_reference_allele_is_refused(bundle, cli):
    ran = cli("variants", *vcf("chr 32 . G A"), "--model", bundle, status=1)
    assert (ran.out, "line 3: REF is G, but the genome has T" in ran.err) == ("", True)


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "is empty"), (b"#CHROM\n", "only a header"), (b"BCF\2\2", "bcftools view")]
)
def test_a_vcf_with_no_row_is_refused(bundle, cli, content, cause):
    path, *genome = vcf()
    Path(path).write_bytes(content)
    assert cause in cli("variants", path, *genome, "--model", bundle, status=1).err
