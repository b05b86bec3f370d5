"""From calls and a genome to a champion, a scan and a report."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from mlflow import MlflowClient

import fourmc
from fourmc import workflows
from fourmc.data.simulate import simulate_methylome
from fourmc.data.species import Target
from fourmc.tracking import registry
from fourmc.tracking.store import Store
from fourmc.tracking.tags import Tag
from tests.calls import GENOME, SITES, gff, hide_sites, write_rows
from tests.toys import random_sequence, train_quickly, write_fasta


def test_one_command_goes_from_a_methylome_to_a_champion_a_scan_and_a_report(store, cli):
    calls, genome = cli("data", "simulate", "files").out.split()
    ran = cli(
        "methylome", "mine", "--species", "simulated", "--calls", calls, "--genome", genome, "--max-windows", 25_000
    )
    assert ran.out.splitlines()[1].split()[:3] == ["BNNCTAG", "4", "4mC"]
    assert "motifs alone" in ran.out
    assert "sites.bed holds the model's predictions" in ran.out
    assert "may be false" in ran.err
    (evaluation,) = store.runs({Tag.KIND: "evaluate"})
    assert evaluation.data.metrics["test_ap"] > 0.9
    assert evaluation.data.tags["test_split"] == "genomic blocks"
    (teacher,), (student,) = (store.runs({Tag.KIND: kind}) for kind in ("trial", "distil"))
    assert student.data.params["teacher"] == f"models:/{teacher.data.tags[Tag.MODEL]}"
    assert fourmc.load("simulated").card.default_stringency == "best-f1"
    truth = {line.split("\t")[3] for line in Path(calls).read_text().splitlines()[1:]}
    found = {line.split("\t")[2] for line in Path("mine-results/sites.bed").read_text().splitlines()}
    assert len(truth & found) > 0.85 * len(truth | found)
    report = Path("mine-results/report.html").read_text()
    assert report.index("The motifs of mine") < report.index('<h2 id="champions"') < report.index("reliability")
    assert "predictions, not the measured methylome" in report
    assert pd.read_table("mine-results/motifs.tsv")["motif"].tolist() == ["BNNCTAG", "BNGCWGC"]
    cli("report", "--format", "svg", "-o", "later")
    assert "BNN[C]TAG" in Path("later/figures/own-methylomes-1-motifs.svg").read_text()


@pytest.mark.parametrize(
    ("mark", "said"),
    [("4mC", "It is of other data."), ("5mC", "The champion of simulated:5mC is models:/fourmc-simulated-5mC/1.")],
)
def test_a_second_strain_is_scanned_by_its_own_model_under_its_own_mark(store, cli, mark, said):
    train_quickly()
    workflows.promote("simulated")
    champion = registry.champion(store, Target("simulated", "4mC"))
    genome = random_sequence(8000)
    starts = {found.start() + 1 for found in re.finditer("CCGG", genome) if 20 < found.start() < 7970}
    sites = starts | {start + 1 for start in starts}
    Path("calls.bed").write_text("".join(f"chr\t{at}\t{at + 1}\n" for at in sites))
    files = "--calls", "calls.bed", "--genome", write_fasta("genome.fa", {"chr": genome})
    ran = cli("methylome", "b", "--species", "simulated", *files, "--code", mark)
    assert said in ran.out
    assert registry.champion(store, Target("simulated", "4mC")) == champion
    rows = [line.split("\t") for line in Path("b-results/sites.bed").read_text().splitlines()]
    found = {int(row[1]) for row in rows}
    assert len(found & sites) > 0.8 * len(found | sites)
    assert {row[3] for row in rows} == {mark}


def test_hidden_sites_are_found_by_models_that_never_saw_their_blocks(store):
    calls, genome, hidden = hide_sites(130_000)
    quick = {"settings": {"filters": 16, "epochs": 4}, "student": {"windows": 0, "epochs": 1}}
    result = workflows.methylome("mine", "simulated", calls, genome, family=[], **quick)
    table = pd.read_table("mine-results/discordant.tsv")
    listed = set(zip(table["position"] - 1, table["strand"], strict=True))
    assert len(listed & hidden) >= 0.9 * len(hidden) > 0
    assert len(listed) <= 2 * len(hidden)
    assert result.discordance.calls_not_judged == 0
    assert set(table["evidence"]) == {"not-detected"}
    unmethylated = pd.read_table("mine-results/unmethylated.bed", header=None)
    assert set(zip(unmethylated[1], unmethylated[5], strict=True)) == hidden
    assert len(Path("mine-results/discordant.bed").read_text().splitlines()) == len(table)
    assert f"{len(table)} scored at least 0.8 but were not called" in result.report.read_text()


def test_a_methylome_looks_again_after_another_machine_has_moved_the_alias(store, monkeypatch):
    files = write_rows("calls.gff", [gff(*site) for site in SITES]), write_fasta("genome.fa", {"chr": GENOME})
    workflows.import_dataset("mine", "simulated", calls=files[0], genome=files[1])
    train_quickly("nac", dataset="mine")
    workflows.promote("simulated")
    set_alias, late_writes = MlflowClient.set_registered_model_alias, ["1"]

    def overtaken(client, name, alias, version):
        set_alias(client, name, alias, late_writes.pop() if late_writes else version)

    monkeypatch.setattr(MlflowClient, "set_registered_model_alias", overtaken)
    quick = {"settings": {"filters": 8, "epochs": 4}, "student": {"windows": 0, "epochs": 1}, "folds": 0}
    workflows.methylome("mine", "simulated", *files, replace=True, **quick)
    assert (late_writes, registry.champion(store, Target("simulated", "4mC")).number) == ([], 2)


def test_a_replaced_import_is_fitted_anew_under_another_species_or_mark(store):
    genome = random_sequence(6000)
    Path("calls.bed").write_text("".join(f"chr\t{at.start()}\t{at.start() + 1}\n" for at in re.finditer("CTA", genome)))
    write_fasta("genome.fa", {"chr": genome})
    quick = {"settings": {"filters": 2, "epochs": 1}, "student": {"windows": 0, "epochs": 1}, "folds": 0}
    for species, code, mark in (("a", "4mC", "4mC"), ("b", "4mC", "4mC"), ("b", "m5C", "5mC")):
        workflows.methylome("mine", species, "calls.bed", "genome.fa", code=code, replace=True, family=[], **quick)
        card = fourmc.load(f"{species}:{mark}").card
        assert (card.species, card.mark) == (species, mark)


def test_a_misspelt_setting_is_refused_before_anything_is_replaced(store, cli):
    files = "--calls", write_rows("calls.gff", [gff(*site) for site in SITES])
    files += "--genome", write_fasta("genome.fa", {"chr": GENOME})
    digest = store.library.load("toy").digest
    ran = cli("methylome", "toy", "--species", "simulated", *files, "--replace", "--set", "filtres=8", status=1)
    assert "filters" in ran.err
    assert Store.open().library.load("toy").digest == digest  # The first library would answer from its memory.


def test_a_file_without_4mc_shows_its_motifs_and_is_fitted_once_its_mark_is_named(store, folder):
    files, shown = simulate_methylome(folder, 20_000, mark="6mA"), []
    with pytest.raises(fourmc.UserError, match=r"no 4mC rows.*It has 6mA.*--code 6mA"):
        workflows.methylome("mine", "simulated", *files, on_motifs=shown.append)
    assert [(row.motif, row.mark) for row in shown[0].rows] == [("BNGATC", "6mA"), ("BNGAWTC", "6mA")]
    quick = {"settings": {"filters": 2, "epochs": 1}, "student": {"windows": 0, "epochs": 1}, "folds": 0}
    result = workflows.methylome("mine", "simulated", *files, code="6mA", **quick)
    assert result.motifs == shown[0]
    assert fourmc.load("simulated:6mA").card.mark == "6mA"


def test_motifs_are_printed_without_a_workspace(cli, folder):
    calls, genome = simulate_methylome(folder / "demo", 20_000)
    ran = cli("motifs", "--calls", calls, "--genome", genome, "-o", "found", "--json")
    assert [row["motif"] for row in json.loads(ran.out)["table"]["rows"]] == ["BNNCTAG", "BNGCWGC"]
    assert sorted(path.name for path in folder.iterdir()) == ["demo", "found"]
