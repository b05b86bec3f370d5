"""Call files that cannot give right labels."""

import pytest

from fourmc.errors import UserError
from tests.calls import CYTOSINES, GENOME, SITES, STARTS, UNCALLED, bed, gff, pileup, read, whole_pileup
from tests.toys import random_sequence

SOME = STARTS + [at for at, _ in UNCALLED[:100]]
CPG = [site for site in CYTOSINES if GENOME[site[0] - (site[1] == "-") :][:2] == "CG"]
FAULTS = {
    "has NC_1, and genome.fa has chr": [gff(*site, contig="NC_1") for site in SITES],
    "shifted by one": [gff(at + 1, strand) for at, strand in SITES],
    "no 4mC rows.*m6A.*--code 6mA": [gff(*site, kind="m6A") for site in SITES],
    "no 4mC rows.*5mC.*--code": [bed(*site, "5mC") for site in SITES],
    "no motif among its unidentified.*--identify m6A,m4C": [gff(*site, "modified_base") for site in UNCALLED[::50]],
    "line 2: the position is not a whole number": ["chr 5 6", "chr 9.5 10.5"],
    "line 3": [gff(*SITES[0]), gff(*SITES[1]), "chr\tbroken"],
    "line 2: the interval is not one base": ["chr 5 6", "chr 9 9"],
    "column 4 looks like": [f"chr\t{at}\t{at + 1}\t{95 * (at in STARTS)}" for at in SOME],
    "column 8 looks like": [f"chr {at} {at + 1} x 0 + 40 {1.0 * (at in STARTS)}" for at in SOME],
    "column 4 looks like levels": [f"chr {at} {at + 1} {95 * (at in STARTS)}" for at in SOME] + ["chr 5 6 NA"],
    "column 5 looks like": [f"chr {at} {at + 1} x {0.97 if at in STARTS else 0.03}" for at in SOME],
    "calls 9.% of the genome's cytosines": [bed(*site, "21839") for site in UNCALLED],
    "rows are unmodified.*noise": [pileup(*site, 0) for site in UNCALLED] + [pileup(*SITES[0], 15)],
    "every 4mC row is unmodified\\.": [pileup(*site, 0, code) for site in CYTOSINES for code in ("m", "21839")],
    r"coverage is below 10 \(.*Lower the minimums": whole_pileup(coverage=5),
    "filtered to methylated rows": [pileup(*site) for site in SITES],
    "was filtered.*only the rows that you accept": [pileup(*site) for site in SITES]
    + [pileup(*site, 5) for site in UNCALLED[::10]],
    "only some motifs.*without --motif": [pileup(*site, 90 * (site[0] % 4 > 0)) for site in SITES],
    "only some motifs": [pileup(*site, 90 * (site[0] % 9 == 0)) for site in CPG],
    "pileup-hemi": [pileup(at, ".", code=f"{pattern},C") for at in STARTS for pattern in ("21839,-", "-,-")],
}


@pytest.mark.parametrize("cause", FAULTS)
def test_the_cause_is_named(cause):
    with pytest.raises(UserError, match=cause):
        read(FAULTS[cause])


def test_the_wrong_genome_is_named():
    with pytest.raises(UserError, match="wrong genome"):
        read([gff(*site) for site in SITES], random_sequence(20_000, seed=1))


def test_unidentified_rows_are_no_mark_of_their_own():
    with pytest.raises(UserError, match="Name the mark, as in --code 6mA"):
        read([gff(at, "+", kind="modified_base") for at in range(100, 9000, 50)], code="modified_base")


@pytest.mark.parametrize(("genome", "cause"), [(random_sequence(20_000, 1), "wrong genome"), (GENOME[1:], "shifted")])
def test_the_contexts_of_unidentified_rows_check_the_genome(genome, cause):
    rows = [gff(at, "+", "modified_base", attributes=f"context={GENOME[at - 20 : at + 21]}") for at in STARTS]
    with pytest.raises(UserError, match=cause):
        read(rows, genome)


def test_calls_on_the_other_base_are_told_which_mark_to_name():
    with pytest.raises(UserError, match=r"on cytosines.*--code 6mA"):
        read([bed(at + 2, "+") for at in STARTS[::2]] + [bed(at + 1, "-") for at in STARTS[::2]])
    with pytest.raises(UserError, match=r"on adenines.*--code 4mC"):
        read([bed(*site) for site in SITES], code="6mA")


@pytest.mark.parametrize("gap", ["\t", " "])
@pytest.mark.parametrize(
    "figures",
    [
        {"percent": 250, "modified": 0},
        {"percent": "nan", "modified": 0},
        {"coverage": -40, "modified": 0},
        {"percent": 100, "modified": 55},
        {"percent": 90, "modified": 0},
        {"percent": 90, "modified": -3},
    ],
    ids=str,
)
def test_impossible_counts_name_their_line(figures, gap):
    rows = whole_pileup(gap=gap)
    rows[200] = pileup(*UNCALLED[0], gap=gap, **figures)
    with pytest.raises(UserError, match=r"line 201: .*impossible"):
        read(rows)


@pytest.mark.parametrize("attributes", ["coverage=-5", "coverage=40;frac=90"])
def test_impossible_figures_in_a_gff_name_their_line(attributes):
    with pytest.raises(UserError, match=r"line 2: .*impossible"):
        read([gff(*SITES[0]), gff(*SITES[1], attributes=attributes)])


@pytest.mark.parametrize("keep", [slice(1000, 4000), slice(None, None, 7)], ids=["one region", "thinned evenly"])
def test_part_of_a_pileup_is_not_taken_for_a_motif(keep):
    rows = sorted(whole_pileup(), key=lambda row: int(row.split()[1]))[keep]
    assert len(read(rows).examples) == len(rows)


def test_a_deep_pileup_of_two_amplicons_is_not_taken_for_a_filtered_one():
    covered = [site for site in CYTOSINES if 100 < site[0] < 1500 or 18_000 < site[0] < 19_900]
    found = read([pileup(*site, 93 if site in SITES else 2, coverage=3000) for site in covered])
    assert found.examples.labels.tolist() == [site in SITES for site in covered]
