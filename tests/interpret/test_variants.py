from pathlib import Path

import numpy as np
import pytest

from fourmc.data.reference import Reference
from fourmc.errors import UserError
from fourmc.interpret.variants import VariantEffects
from tests.toys import motif_predictor, other_strand, random_sequence, write_fasta

PREDICTOR = motif_predictor()
GENOME = "A" * 30 + "CTAG" + "A" * 60 + "R" + "A" * 30


def effects(*rows, genome=GENOME):
    Path("variants.vcf").write_text("".join("\t".join(row.split()) + "\n" for row in rows))
    job = VariantEffects(PREDICTOR, 0.9, Reference.read(write_fasta("genome.fa", {"chr": genome})))
    lines = b"".join(job.table(Path("variants.vcf"))).decode().splitlines()
    return [line.split("\t") for line in lines[1:]], dict(job.counts)


def scores_around(genome, at):
    padded, found = "N" * 40 + genome + "N" * 40, {}
    for site in range(at - 20, at + 21):
        window = padded[site + 20 : site + 61]
        for strand, text in (("+", window), ("-", other_strand(window))):
            if not np.isnan(score := PREDICTOR.call([text]).scores[0]):
                found[site + 1, strand] = score
    return found


def test_each_row_equals_predict_on_both_alleles():
    genome = random_sequence(90) + "CTAGN" + random_sequence(40, seed=1) + "CTAGACTTG" + random_sequence(60, seed=2)
    changes = [(at, "ACGT"[("ACGT".index(base) + 1) % 4]) for at, base in enumerate(genome) if base != "N"]
    expected = []
    for at, base in changes:
        old, new = scores_around(genome, at), scores_around(genome[:at] + base + genome[at + 1 :], at)
        for site, strand in sorted(old | new):
            was, now = old.get((site, strand), 0), new.get((site, strand), 0)
            effect = {(False, True): "gain", (True, False): "loss"}.get((was >= 0.9, now >= 0.9), "")
            figures = [f"{value:.6f}".replace("-0.000000", "0.000000") for value in (was, now, now - was)]
            expected.append(["chr", str(at + 1), "'=v", genome[at], base, str(site), strand, *figures, effect])
    assert effects(*(f"chr {at + 1} =v {genome[at]} {base}" for at, base in changes), genome=genome)[0] == expected
    assert {"gain", "loss"} < {row[-1] for row in expected}


@pytest.mark.parametrize(
    "row",
    [
        "chr 31 . CTAG CAAG",
        "chr 32 . TAG aag,T",
        "chr 32 . T A,<NON_REF> 9 PASS .",
        "chr 32 . T G,A 9 . . GT:DP 0/0:9 0|2:9",
        "chr 32 . T A 9 . . DP 0",
    ],
)
def test_a_snp_is_the_same_however_it_is_written(row):
    assert effects(row)[0] == effects("chr 32 . T A")[0] != []


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("chr 95 . A C", "variants on an ambiguous base skipped"),
        ("chr 33 . A C 5 LowQual .", "variants that failed FILTER skipped"),
        ("chr 33 . A C 5 PASS . GT 0/0 ./.", "variants in no sample's genotype skipped"),
        ("chr 32 . TA CC", "other variants skipped"),
    ],
)
def test_what_is_skipped_is_counted(row, reason):
    assert effects("chr 32 . T A", row) == (effects("chr 32 . T A")[0], {"single-base variants scored": 1, reason: 1})
    with pytest.raises(UserError, match=f"no single-base variant to score: 1 {reason}"):
        effects(row)
