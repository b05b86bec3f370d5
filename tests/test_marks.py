"""Every way of using a model follows its mark, on cytosines and on adenines."""

import json
import re
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pytest

from fourmc import workflows
from fourmc.data.frames import from_frame
from fourmc.errors import UserError
from fourmc.features.transformer import Encoder
from fourmc.interpret.mutagenesis import probe_motif
from fourmc.models.bundle import save_bundle
from fourmc.models.predictor import Predictor
from fourmc.sequence import decode
from tests.toys import motif_of, motif_predictor, planted_dataset, planted_examples, random_windows, write_fasta


class Case(NamedTuple):
    mark: str
    base: str
    other_mark: str  # On the other base.
    foreign: str  # What nothing may say of this mark.
    predictor: Predictor

    def windows(self, mark=None):
        """With the motif, and without it, in turn."""
        return decode(planted_examples(6, share=1, mark=mark or self.mark).windows)


@pytest.fixture(
    params=[("5mC", "cytosine", "6mA", "4mC|adenine"), ("6mA", "adenine", "4mC", "4mC|cytosine")], ids=["5mC", "6mA"]
)
def case(request):
    predictor = motif_predictor(mark=request.param[0])
    save_bundle(predictor, Path("model"))
    return Case(*request.param, predictor)


def test_predict_scores_its_own_windows_and_says_which_model_the_others_need(case, cli):
    strangers = case.windows(case.other_mark)
    Path("mixed.txt").write_text("\n".join(case.windows() + strangers[:1]))
    cli("predict", "mixed.txt", "--model", "model", "-o", "scores.tsv")
    table = pd.read_table("scores.tsv")
    assert (table["score"][:6] > 0.9).tolist() == [True, False] * 3
    assert table["note"][6].endswith(f"so it needs a {case.other_mark} model")
    Path("other.txt").write_text("\n".join(strangers))
    assert f"SPECIES:{case.other_mark}" in cli("predict", "other.txt", "--model", "model", status=1).err
    with pytest.raises(UserError, match=f"with {case.mark[-1]} in the middle.*needs a {case.other_mark} model"):
        case.predictor.answer(strangers)


def test_a_scan_names_its_mark_and_base(case, cli):
    write_fasta("genome.fa", {"z": "G" * 30 + motif_of(case.mark) + "G" * 30})
    ran = cli("scan", "genome.fa", "--model", "model", "-o", "sites.bed", "--json")
    assert (json.loads(ran.out)["mark"], json.loads(ran.out)["base"]) == (case.mark, case.base)
    assert Path("sites.bed").read_text().split("\t")[:4] == ["z", "30", "31", case.mark]
    write_fasta("short.fa", {"z": "ACGT"})
    assert f"no {case.base}" in cli("scan", "short.fa", "--model", "model", status=1).err


def test_a_variant_in_the_motif_loses_its_site(case):
    write_fasta("genome.fa", {"z": "G" * 50 + motif_of(case.mark) + "G" * 50})
    Path("snp.vcf").write_text("##fileformat=VCFv4.2\nz\t54\t.\tG\tA\t.\tPASS\t.\n")
    workflows.variants("snp.vcf", "genome.fa", "model", "effects.tsv")
    lost = pd.read_table("effects.tsv").query("effect == 'loss' and strand == '+'")
    assert lost["site"].tolist() == [51]


def test_windows_are_encoded_on_either_base(case):
    Path("windows.txt").write_text("\n".join(case.windows()))
    workflows.encode("windows.txt", "binary", "features.tsv")
    table = pd.read_table("features.tsv").drop(columns=["id", "note"])
    assert table[f"binary.+0.{case.mark[-1]}"].tolist() == [1] * 6
    assert Encoder().transform(case.windows()).tolist() == table.to_numpy().tolist()


def test_a_frame_has_the_mark_that_it_names_or_else_that_of_its_windows(case):
    frame = pd.DataFrame({"sequence": case.windows(), "label": [1, 0] * 3})
    assert from_frame(frame).mark == {"cytosine": "4mC", "adenine": "6mA"}[case.base]
    frame["label"], frame.attrs["mark"] = [case.mark, f"non-{case.mark}"] * 3, case.mark
    dataset = from_frame(frame)
    assert (dataset.mark, dataset.examples.labels.tolist()) == (case.mark, [True, False] * 3)
    frame.attrs["mark"] = case.other_mark
    with pytest.raises(UserError, match="Window 1 cannot be used: centre base"):
        from_frame(frame)


def test_a_probed_motif_is_placed_on_the_marks_base(case):
    found = probe_motif(case.predictor, motif_of(case.mark), random_windows(50, mark=case.mark))
    assert (found["start"], found["gain"] > 5) == (0, True)


def test_explanations_speak_only_of_their_mark(case, store, cli):
    for mark in (case.mark, case.other_mark):
        store.library.add(planted_dataset(name=mark, mark=mark))
    explain = ("explain", "--model", "model", "--format", "svg")
    cli(*explain, "--dataset", case.mark, "--view", "mutagenesis", "-o", "all")
    cli(*explain, "--window", case.windows()[0], "-o", "one")
    for folder in ("all", "one"):
        text = Path(folder, "mutagenesis.svg").read_text() + Path(folder, "explanation.json").read_text()
        assert f"Position from the {case.base}" in text
        assert not re.search(case.foreign, text)
    for wrong in (("--dataset", case.other_mark), ("--window", case.windows(case.other_mark)[0])):
        assert f"needs a {case.other_mark} model" in cli(*explain, *wrong, status=1).err
