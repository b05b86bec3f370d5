"""A methylome whose mark is on adenines."""

import re

import pytest

from fourmc.data.methylome import CallFilter, read_methylome
from fourmc.data.motifs import find_motifs
from fourmc.data.simulate import simulate_methylome
from fourmc.sequence import FLANK, A
from tests.calls import GENOME, SITES, bed, gff, labelled, pileup, read
from tests.toys import other_strand

ADENINES = [(at, "+" if base == "A" else "-") for at, base in enumerate(GENOME) if base in "AT"]
GATC = [found.start() for found in re.finditer("GATC", GENOME)]
CALLED = {(at + 1, "+") for at in GATC} | {(at + 2, "-") for at in GATC}
FILES = {
    "gff": [gff(*site, kind="m6A") for site in sorted(CALLED)] + [gff(*site) for site in SITES],
    "bed": [bed(*site) for site in sorted(CALLED)],
    "pileup": [pileup(*site, 90 * (site in CALLED), code="a") for site in ADENINES],
}


@pytest.mark.parametrize("kind", FILES)
def test_every_adenine_is_labelled_on_its_own_strand(kind):
    texts = {site: GENOME[site[0] - 20 : site[0] + 21] for site in ADENINES if 20 <= site[0] < len(GENOME) - 20}
    expected = [(text if site[1] == "+" else other_strand(text), site in CALLED) for site, text in texts.items()]
    assert labelled(read(FILES[kind], code="6mA")) == expected


def test_motifs_and_random_negatives_are_on_adenines(tmp_path):
    found = read_methylome(*simulate_methylome(tmp_path, 60_000, mark="6mA"), CallFilter(code="m6A"))
    assert "GATC" in [motif.pattern[motif.position - 2 :] for motif in find_motifs(found.examples)]
    negatives = found.reference.sample_negatives(500, found.examples[found.examples.labels])
    assert negatives.windows[:, FLANK].tolist() == [A] * 500
