from pathlib import Path

import numpy as np
import pandas as pd

from fourmc.interpret.discordance import find_discordant
from tests.calls import GENOME, SITES, UNCALLED, gff, read
from tests.toys import motif_predictor, other_strand


def test_hidden_sites_and_false_calls_are_listed_where_they_lie():
    hidden, false = [SITES[10], SITES[21]], UNCALLED[3000]
    methylome = read([gff(*site) for site in [*SITES, false] if site not in hidden])
    found = find_discordant(methylome, motif_predictor().score(methylome.examples.windows), "4mC")
    found.write_table(Path("discordant.tsv"))
    found.write_track(Path("discordant.bed"))

    kinds = dict.fromkeys(hidden, "expected-not-called") | {false: "called-not-expected"}
    expected = [("chr", at + 1, strand, kinds[at, strand]) for at, strand in sorted(kinds)]
    table = pd.read_table("discordant.tsv")
    assert list(table) == ["contig", "position", "strand", "kind", "score", "window"]
    assert list(table.iloc[:, :4].itertuples(index=False, name=None)) == expected
    for row in table.itertuples():
        text = GENOME[row.position - 21 : row.position + 20]
        assert row.window == (text if row.strand == "+" else other_strand(text))
    track = pd.read_table("discordant.bed", header=None)
    assert list(track[[0, 2, 5, 3]].itertuples(index=False, name=None)) == expected


def test_a_long_list_keeps_the_most_surprising_and_counts_the_rest():
    methylome = read([gff(*site) for site in SITES])
    scores = np.linspace(0.9, 1, len(methylome.examples))
    scores[-1] = np.nan
    found = find_discordant(methylome, scores, "4mC")
    assert found.sites.scores.tolist() == scores[~methylome.examples.labels][-101:-1].tolist()
    assert found.found == {"expected-not-called": len(UNCALLED) - 1, "called-not-expected": 0}
