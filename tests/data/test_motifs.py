"""The table of a methylome's motifs, and its unmethylated sites."""

import re
from pathlib import Path
from unittest.mock import ANY

import pandas as pd
import pytest

from fourmc import UserError, workflows
from fourmc.data.catalogue import load_benchmark
from fourmc.data.example_methylomes import fetch_methylome
from fourmc.data.motifs import find_motifs
from tests.calls import CYTOSINES, GENOME, SITES, STARTS, UNCALLED, bed, gff, pileup, whole_pileup, write_rows
from tests.methylomes import KNOWN, known_files, simulate
from tests.toys import other_strand, random_sequence, write_fasta

LONG = random_sequence(200_000, seed=3)


def sites_of(expression, genome=LONG):
    """The methylated base is the expression's only group."""
    plus = [(found.start(1), "+") for found in re.finditer(f"(?={expression})", genome)]
    minus = re.finditer(f"(?={expression})", other_strand(genome))
    return plus + [(len(genome) - 1 - found.start(1), "-") for found in minus]


def calls(expression, kind="m6A", score=200, tenths=10):
    return [gff(*site, kind, score) for at, site in enumerate(sites_of(expression)) if at % 10 < tenths]


def table(rows, genome=LONG, **options):
    return workflows.motifs(write_rows("calls", rows), write_fasta("genome.fa", {"chr": genome}), **options).table


def partners(found):
    return {row.motif: row.partner for row in found.rows}


@pytest.mark.parametrize(
    ("expressions", "expected"),
    [
        (["G(A)TC", "C(A)TG"], {"GATC": "GATC", "CATG": "CATG"}),
        (["GG(A)TC", "G(A)TCC"], {"GGATC": "GATCC", "GATCC": "GGATC"}),
        (["[AG]G(A)TC", "G(A)TC[CT]"], {"RGATC": "GATCY", "GATCY": "RGATC"}),
        (["G(A).TC", "G(A)TC", "G(A)TGC"], {"GANTC": "GANTC", "GATC": "GATC", "GATGC": ""}),
        (["G(A)TC", "GG(A)TCC"], {"GATC": "GATC"}),
        (
            ["A(A)C.{6}GT[AG]C", "G[CT](A)C.{6}GTT"],
            {"AACNNNNNNGTRC": "GYACNNNNNNGTT", "GYACNNNNNNGTT": "AACNNNNNNGTRC"},
        ),
    ],
)
def test_enzymes_are_neither_merged_nor_split(expressions, expected):
    assert partners(table([row for expression in expressions for row in calls(expression)])) == expected


def test_shadows_and_weak_contexts_are_only_counted_but_a_motif_within_another_is_kept():
    rows = calls("G(A)TC") + calls("(C)...GATC", "modified_base", 45, 9) + calls("T(C)GAG", "modified_base", 40, 3)
    found = table(rows + calls("GGAT(C)C", "m4C", 70, 8))
    assert partners(found) == {"GATC": "GATC", "GGATCC": "GGATCC"}
    assert [(each.kind, each.pattern) for each in found.left_out] == [("shadow", "CNNNGATC")]
    (note,) = found.notes()
    assert note.startswith("Left out: weak contexts and shadows of a nearby mark, 2.")


def test_sites_one_letter_from_a_pair_of_partners_are_off_target():
    found = table(calls("GC(A)TC") + calls("G(A)TGC") + calls("G(A)CGC", tenths=7))
    assert partners(found) == {"GCATC": "GATGC", "GATGC": "GCATC"}
    assert [(each.kind, each.pattern) for each in found.left_out] == [("off-target", "GACGC")]


def test_an_unidentified_call_takes_its_motifs_mark_or_else_that_of_its_base():
    rows = calls("(C)GCG", "modified_base") + calls("(C)GCG", "m5C", tenths=3) + calls("G(A)TC", "modified_base")
    found = table(rows)
    assert [(row.motif, row.mark, row.presumed, row.share) for row in found.rows] == [
        ("CGCG", "5mC", False, 1),
        ("GATC", "6mA", True, 1),
    ]
    assert "presumed" in next(found.notes())


def test_a_bed_that_names_no_mark_has_motifs_on_both_bases():
    found = table([bed(*site) for site in sites_of("G(A)TC") + sites_of("(C)TAG")])
    assert [(row.motif, row.mark, row.presumed) for row in found.rows] == [("CTAG", "4mC", True), ("GATC", "6mA", True)]


@pytest.mark.parametrize("kind", ["gff", "pileup"])
def test_the_genome_is_counted_and_unmethylated_sites_are_listed_with_both_strands_first(kind):
    lone, shallow, weak, both = (STARTS[2], "+"), (STARTS[4], "+"), (STARTS[6], "+"), STARTS[9]
    unmethylated = [(both, "+"), (both + 3, "-"), lone]
    called = [site for site in sites_of("(C)TAG", GENOME) if site not in (shallow, weak, *unmethylated)]
    rows = [gff(*site) for site in called] + [gff(*shallow, attributes="coverage=3"), gff(*weak, score=22)]
    if kind == "pileup":
        rows = [pileup(*site, 90 * (site in called)) for site in CYTOSINES if site not in (shallow, weak)]
        rows += [pileup(*shallow, coverage=3), pileup(*weak, 40)]
    table(rows, GENOME, output="new/folder")
    sites = 2 * GENOME.count("CTAG")
    assert Path("new/folder/motifs.tsv").read_text().splitlines() == [
        "motif\tposition\tmark\tsites\tmethylated\tshare\tpartner\tunmethylated\tno_evidence\tpresumed",
        f"CTAG\t1\t4mC\t{sites}\t{sites - 5}\t{(sites - 5) / (sites - 1):.4f}\tCTAG\t3\t1\tfalse",
    ]
    evidence = {"gff": "not-detected", "pileup": "0%-modified"}[kind]
    assert pd.read_table("new/folder/unmethylated.bed", header=None).to_numpy().tolist() == [
        ["chr", at, at + 1, "CTAG", 0, strand, "4mC", 40, evidence, other]
        for (at, strand), other in zip(unmethylated, ("unmethylated", "unmethylated", "methylated"), strict=True)
    ]
    assert Path("new/folder/motifs.png").read_bytes().startswith(b"\x89PNG")


def test_a_pileup_with_no_call_has_an_empty_table():
    assert list(table([pileup(*site, 0) for site in UNCALLED], GENOME).notes()) == ["No motif was found."]
    assert pd.read_table("motifs/motifs.tsv").empty


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([gff(at + 1, strand) for at, strand in SITES], "shifted by one"),
        ([pileup(*site) for site in SITES], "filtered to methylated rows"),
        (whole_pileup(coverage=3), "lower --min-coverage"),
        ([gff(*site, "gene") for site in SITES], "of a known mark"),
    ],
)
def test_calls_that_would_give_a_wrong_table_are_refused(rows, cause):
    with pytest.raises(UserError, match=cause):
        table(rows, GENOME)
    assert not Path("motifs").exists()


@pytest.mark.parametrize(("seed", "count"), [(0, 0), (1, 3), (2, 8)])
def test_random_motifs_are_found_in_a_noisy_simulated_methylome(seed, count):
    *files, planted = simulate(seed, 400_000, count)
    assert {(row.motif, row.position, row.mark) for row in workflows.motifs(*files).table.rows} == planted


@pytest.mark.parametrize("name", KNOWN)
def test_the_known_motifs_of_real_methylomes_are_found(mirror, name):
    rows = workflows.motifs(*known_files(mirror, name)).table.rows
    found = {(row.motif, row.position, row.mark): (row.methylated, row.sites) for row in rows}
    for motif, counts in KNOWN[name].items():
        assert found.pop(motif) == (pytest.approx(counts, rel=0.01) if counts else ANY)
    assert len(found) <= 2


@pytest.mark.usefixtures("mirror")
def test_the_example_methylomes_are_fetched_by_name():
    assert [path.name for path in fetch_methylome("methylomes/mbovis")] == [
        "mbovis.modifications.gff.gz",
        "mbovis.fasta",
    ]
    with pytest.raises(UserError, match="methylomes/tacidophilum"):
        fetch_methylome("methylomes/tacidophilus")


@pytest.mark.usefixtures("mirror")
def test_the_loose_contexts_of_a_balanced_benchmark_are_no_motifs():
    assert find_motifs(load_benchmark("zeng2020-1/C.elegans").examples) == []
