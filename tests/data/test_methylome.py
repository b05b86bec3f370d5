import gzip
import re

import numpy as np
import pytest

from fourmc.data.methylome import CallFilter, read_methylome
from fourmc.data.motifs import find_motifs
from fourmc.data.reference import Reference
from fourmc.data.simulate import simulate_methylome
from fourmc.errors import UserError
from fourmc.formats.calls import read_calls
from fourmc.sequence import decode
from tests.calls import GENOME, SITES, UNCALLED, bed, gff, labelled, pileup, read, whole_pileup, write_rows
from tests.toys import other_strand, random_sequence, write_fasta

GFF = [gff(*site) for site in SITES]


def window(at, strand):
    text = GENOME[at - 20 : at + 21]
    return text if strand == "+" else other_strand(text)


EXPECTED = [(window(*site), site in set(SITES)) for site in sorted(SITES + UNCALLED)]
FORMS = {
    "gff": ["##gff-version 3", *GFF],
    "crlf": [row + "\r" for row in GFF],
    "cr": ["\r".join(["##gff-version 3", *GFF])],
    "motifs.gff": GFF + [gff(*site, kind=".", score=3) for site in UNCALLED[::50]],
    "bedmethyl": whole_pileup(),
    "spaced": ["chrom\tstart\tend", *whole_pileup(code="21839,C,0", gap=" ")],
    "mark spelt out": whole_pileup(code="4mC"),
    "no counts": ["\t".join(row.split("\t")[:11]) for row in whole_pileup(code="m4C")],
    "one bin": whole_pileup() + whole_pileup(contig="other") + whole_pileup(contig="third"),
    "bed6": ["track name=x", *(bed(*site) for site in SITES), ""],
    "written by R": ['"chrom"\t"start"\t"end"', *(f'"chr"\t{at:e}\t{at + 1}' for at, _ in SITES)],
    "unidentified": [gff(*site, "modified_base") for site in SITES],
    "half identified": [gff(*site, ("m4C", "modified_base")[site[0] % 2]) for site in SITES],
    "a stray read's 6mA": whole_pileup() + [pileup(*site, 100, "a", coverage=1) for site in UNCALLED[::8]],
    "bed3": [f"chr {at} {at + 1}" for at, _ in SITES],
    "numbered": [f"chr {at} {at + 1} {21800 + number} {900 + number % 9}" for number, (at, _) in enumerate(SITES)],
    "hex ids": [bed(*site, f"id-{0x5F00 + number:x}-{0x5FC0 + number:x}") for number, site in enumerate(SITES)],
    "named marks": [bed(*site, f"m4C_{site[0]}") for site in SITES] + [bed(GENOME.index("A"), "+", "m6A_1")],
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_dataset(form):
    assert labelled(read(FORMS[form])) == EXPECTED


def test_a_pileup_that_names_no_mark_needs_the_code():
    with pytest.raises(UserError, match="--code 4mC"):
        read(whole_pileup(code="."))
    assert labelled(read(whole_pileup(code="."), code="4mC")) == EXPECTED


def test_plain_text_is_read_whatever_its_name():
    genome = write_fasta("genome.fa.gz", {"chr": GENOME})
    assert labelled(read_methylome(write_rows("calls.gff.gz", GFF), genome, CallFilter())) == EXPECTED


def test_several_files_are_one_and_each_is_checked():
    genome, first = write_fasta("genome.fa", {"chr": GENOME}), write_rows("first", GFF[:100])
    second = write_rows("second", [bed(*site) for site in SITES[90:]])
    assert labelled(read_methylome([first, second], genome, CallFilter())) == EXPECTED
    for rows, cause in (([gff(at + 1, strand) for at, strand in SITES[-20:]], "shifted"), (whole_pileup(), "one kind")):
        with pytest.raises(UserError, match=cause):
            read_methylome([first, write_rows("second", rows)], genome, CallFilter())


@pytest.mark.parametrize("names", [("4mC", "5mC"), ("21839", "m"), ("21839,CTAG,0", "m,C,0"), ("site-m4C", "site-m5C")])
def test_a_bed_of_several_marks_gives_only_the_one_asked_for(names):
    others = UNCALLED[::100]
    rows = [bed(*site, names[0]) for site in SITES] + [bed(*site, names[1]) for site in others]
    assert labelled(read(rows)) == [each for each in EXPECTED if each[0] not in {window(*site) for site in others}]
    assert [text for text, label in labelled(read(rows, code="5mC")) if label] == [window(*site) for site in others]


def test_a_row_that_names_no_mark_among_rows_that_do_is_unlabelled():
    rows = [bed(*site, "21839") for site in SITES] + [bed(*UNCALLED[0], "m"), bed(*UNCALLED[1], ".")]
    assert labelled(read(rows)) == [each for each in EXPECTED if each[0] not in {window(*at) for at in UNCALLED[:2]}]


def test_a_small_contig_that_the_calls_may_name_otherwise_gives_no_negatives():
    genome = write_fasta("more.fa", {"chr": GENOME, "plasmid1": random_sequence(900, seed=1)})
    calls = write_rows("calls", [*GFF, gff(100, "+", contig="pA")])
    assert labelled(read_methylome(calls, genome, CallFilter())) == EXPECTED


def test_weak_evidence_is_counted_and_is_never_a_negative():
    doubtful = [gff(*UNCALLED[0], score=21), gff(*UNCALLED[1], "modified_base")]
    found = read([*GFF, *doubtful, gff(*UNCALLED[2], ".", 0, attributes="coverage=2")])
    assert len(found.examples) == len(EXPECTED) - 3
    assert found.dropped_rows == {"score is below 30": 1, "another or an unidentified modification": 2}


def test_a_long_contig_with_no_row_gives_no_negatives():
    genome = write_fasta("more.fa", {"chr": GENOME, "phage": random_sequence(9000, seed=1), "short": "ACGT" * 25})
    found = read_methylome(write_rows("calls", GFF), genome, CallFilter())
    assert len(found.examples) == len(EXPECTED) + 30
    assert any("not sequenced" in reason for reason in found.dropped_sites)


@pytest.mark.parametrize("silent", [range(0, 14_000), range(5000, 15_000), range(5000, 20_000)])
def test_a_long_stretch_with_no_row_is_unlabelled_and_counted(silent):
    found = read([gff(*site) for site in SITES if site[0] not in silent])
    positions = found.reference.locate(found.sites)[1]
    assert not np.isin(positions, silent).any()
    assert len(positions) > 0.9 * sum(at not in silent for at, _ in UNCALLED)
    (count,) = (count for reason, count in found.dropped_sites.items() if "not sequenced" in reason)
    assert count >= sum(at in silent for at, _ in UNCALLED)


def test_rows_of_other_marks_show_that_a_stretch_was_sequenced():
    adenines = [gff(found.start() + 1, "+", "m6A") for found in re.finditer("GATC", GENOME)]
    assert len(read(GFF[:40] + adenines).examples) == len(EXPECTED)


def test_in_a_pileup_only_covered_unmodified_sites_are_negatives():
    rows = [pileup(*site) for site in SITES] + [pileup(*site, 0) for site in UNCALLED[5:]]
    rows += [pileup(*UNCALLED[0], 40), pileup(*UNCALLED[1], 0, coverage=2), pileup(*UNCALLED[2], 0)]
    rows += [pileup(*UNCALLED[2], 95, code="m"), pileup(*UNCALLED[3], "nan", coverage=0, modified=0)]
    unlabelled = {window(*site) for site in UNCALLED[:5]}
    assert labelled(read(rows)) == [each for each in EXPECTED if each[0] not in unlabelled]


def test_a_shallow_pileup_says_nothing_against_a_deep_one():
    files = [write_rows("deep", whole_pileup()), write_rows("shallow", whole_pileup(coverage=4))]
    assert labelled(read_methylome(files, write_fasta("genome.fa", {"chr": GENOME}), CallFilter())) == EXPECTED


def test_a_site_whose_reads_have_an_unlisted_mark_is_no_negative():
    rows = [pileup(*site) for site in SITES] + [pileup(*site, 0, other=1) for site in UNCALLED[1:]]
    found = read([*rows, pileup(*UNCALLED[0], 0, other=35)])
    assert labelled(found) == [each for each in EXPECTED if each[0] != window(*UNCALLED[0])]
    assert found.dropped_rows == {"its reads have another mark": 1}


@pytest.mark.parametrize(("kind", "label"), [("modified_base", True), ("m4C", None)])
def test_outside_motifs_a_strong_unidentified_row_is_a_call_only_if_nothing_is_identified(kind, label):
    strong, weak = UNCALLED[500], UNCALLED[900]
    rows = [gff(*site, kind, 90) for site in SITES] + [
        gff(*strong, "modified_base", 95),
        gff(*weak, "modified_base", 40),
    ]
    labels = dict(labelled(read(rows)))
    assert (labels.get(window(*strong)), labels.get(window(*weak))) == (label, None)


def test_a_sampled_genome_keeps_every_positive_and_the_true_share():
    found = read(GFF, max_windows=3000)
    assert len(found.examples) <= 3000
    kept = decode(found.examples.windows[found.examples.labels]) + decode(found.training_only.windows)
    assert sorted(kept) == sorted(window(*site) for site in SITES)
    # The blocks that can be held out are whole, and give nothing to the windows that only train.
    blocks = set(found.examples.blocks.tolist())
    assert labelled(found) == [
        each for each, block in zip(EXPECTED, read(GFF).examples.blocks.tolist(), strict=True) if block in blocks
    ]
    assert not blocks & set(found.training_only.blocks.tolist())


def test_planted_motifs_are_found(folder):
    motifs = find_motifs(read_methylome(*simulate_methylome(folder), CallFilter()).examples)
    assert {(motif.pattern, motif.position) for motif in motifs} == {("BNNCTAG", 4), ("BNGCWGC", 4)}


@pytest.mark.parametrize(("name", "motif"), [("mbovis", "CTAG"), ("tacidophilum", "CGCG")])
def test_real_windows_equal_pacbios_context(mirror, name, motif):
    calls, genome = mirror / f"methylomes/{name}.modifications.gff.gz", mirror / f"methylomes/{name}.fasta"
    contexts = re.findall(r"\tm4C\t.*context=(\w+)", gzip.decompress(calls.read_bytes()).decode())
    reference, windows, strands = Reference.read(genome), [], set()
    for rows in read_calls(calls):
        is_4mc = np.array(rows.code_names)[rows.codes] == "m4C"
        windows += decode(reference.windows(reference.starts[rows.contig_names[0]] + rows.positions[is_4mc]))
        strands |= set(rows.strands[is_4mc].tolist())
    assert (windows, strands) == (contexts, {1, -1})
    assert find_motifs(read_methylome(calls, genome, CallFilter()).examples)[0].pattern == motif


def test_the_real_pileup_has_no_4mc_but_imports_as_5mc(mirror):
    files = [mirror / f"methylomes/geobacillus-plasmids.{end}" for end in ("pileup.bed.gz", "assembly.fasta")]
    with pytest.raises(UserError, match=r"no 4mC rows.*It has 5mC and 6mA.*--code 6mA"):
        read_methylome(*files, CallFilter())
    assert read_methylome(*files, CallFilter(code="m")).examples.positives > 20
