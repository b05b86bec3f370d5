import gzip
import re
from pathlib import Path

import numpy as np
import pytest

from fourmc.data.methylome import CallFilter, read_methylome
from fourmc.data.motifs import find_motifs
from fourmc.data.reference import Reference
from fourmc.data.simulate import simulate_methylome
from fourmc.errors import UserError
from fourmc.formats.calls import read_calls
from fourmc.sequence import decode
from tests.toys import random_sequence, write_fasta

GENOME = random_sequence(20_000)
STARTS = [found.start() for found in re.finditer("CTAG", GENOME) if 25 < found.start() < len(GENOME) - 25]
SITES = [(at, "+") for at in STARTS] + [(at + 3, "-") for at in STARTS]
OTHERS = [at for at, base in enumerate(GENOME) if base == "C" and at not in STARTS and at > 25][:100]


def gff(at, strand, kind="m4C", score=50, contig="chr one"):
    return f"{contig}\tkinModCall\t{kind}\t{at + 1}\t{at + 1}\t{score}\t{strand}\t.\tidentificationQv=9;coverage=40"


def pileup(at, strand, percent=90, code="21839", coverage=40, gap="\t"):
    return f"chr\t{at}\t{at + 1}\t{code}\t40\t{strand}\t{at}\t{at + 1}\t255,0,0\t" + gap.join(
        map(str, [coverage, percent, *[0] * 7])
    )


def read(rows, genome=GENOME, **options):
    Path("calls").write_text("\n".join(rows))
    return read_methylome(Path("calls"), write_fasta("genome.fa", {"chr described": genome}), CallFilter(**options))


@pytest.mark.parametrize(
    "rows",
    [
        ["##gff-version 3", *(gff(*site) for site in SITES)],
        [gff(*site) + "\r" for site in SITES],
        ["\r".join(["##gff-version 3", *(gff(*site) for site in SITES)])],
        [pileup(*site) for site in SITES],
        ["chrom\tstart\tend", *(pileup(*site, code="21839,CTAG,0", gap=" ") for site in SITES)],
        ["track name=x", *(f"chr\t{at}\t{at + 1}\tx\t0\t{strand}" for at, strand in SITES), ""],
        [f"chr {at} {at + 1}" for at, _ in SITES],
        [f"chr {at} {at + 1} {number} {900 + number % 9}" for number, (at, _) in enumerate(SITES)],
    ],
    ids=["gff", "crlf", "cr", "bedmethyl", "spaced", "bed6", "bed3", "numbered"],
)
def test_every_format_gives_the_same_positives(rows):
    examples = read(rows).examples
    assert [window[20:24] for window in decode(examples.windows[examples.labels])] == ["CTAG"] * len(SITES)


def test_weak_evidence_is_counted_and_is_never_a_negative():
    calls = [gff(*site) for site in SITES]
    doubtful = [gff(OTHERS[0], "+", score=21), gff(OTHERS[1], "+", "modified_base")]
    plain, found = read(calls), read(calls + doubtful)
    assert len(found.examples) == len(plain.examples) - 2
    assert found.dropped_rows == {"score is below 30": 1, "another or an unidentified modification": 1}


def test_a_long_contig_with_no_row_gives_no_negatives():
    plain = read([gff(*site) for site in SITES])
    genome = write_fasta("more.fa", {"chr": GENOME, "phage": random_sequence(9000, seed=1), "short": "ACGT" * 25})
    found = read_methylome(Path("calls"), genome, CallFilter())
    assert len(found.examples) == len(plain.examples) + 30
    assert any("not sequenced" in reason for reason in found.dropped_sites)


def test_in_a_pileup_only_covered_unmodified_sites_are_negatives():
    others = [pileup(OTHERS[0], "+", 0), pileup(OTHERS[1], "+", 40), pileup(OTHERS[2], "+", 0, coverage=2)]
    others += [pileup(OTHERS[3], "+", 0), pileup(OTHERS[3], "+", 95, code="m")]
    examples = read([pileup(*site) for site in SITES] + others).examples
    assert decode(examples.windows[~examples.labels]) == [GENOME[OTHERS[0] - 20 : OTHERS[0] + 21]]


@pytest.mark.parametrize(
    ("rows", "genome", "cause"),
    [
        ([gff(*site, contig="NC_1") for site in SITES], GENOME, "has NC_1, and genome.fa has chr"),
        ([gff(at + 1, strand) for at, strand in SITES], GENOME, "shifted by one"),
        ([gff(*site) for site in SITES], random_sequence(20_000, seed=1), "wrong genome"),
        ([gff(*site, kind="m6A") for site in SITES], GENOME, "no 4mC rows.*m6A"),
        ([gff(*SITES[0]), gff(*SITES[1]), "chr\tbroken"], GENOME, "line 3"),
        ([f"chr\t{at}\t{at + 1}\t{95 * (at in STARTS)}" for at in STARTS + OTHERS], GENOME, "column 4 looks like"),
        ([f"chr {at} {at + 1} x 0 + 40 {1.0 * (at in STARTS)}" for at in STARTS + OTHERS], GENOME, "column 8 looks"),
    ],
    ids=range(7),
)
def test_a_mismatch_names_its_cause(rows, genome, cause):
    with pytest.raises(UserError, match=cause):
        read(rows, genome)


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
    with pytest.raises(UserError, match=r"no 4mC rows.* m \(.*--code"):
        read_methylome(*files, CallFilter())
    assert read_methylome(*files, CallFilter(code="m")).examples.positives > 20
