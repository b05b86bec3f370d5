import numpy as np

from fourmc.data.dataset import Examples
from fourmc.data.words import Word, find_words
from fourmc.sequence import FLANK, G, decode, encode
from tests.toys import random_windows

LABELS = np.arange(20_000) % 2 == 0


def test_a_motif_that_marks_few_sites_is_found_whole():
    windows = random_windows(20_000)
    windows[:800:2, FLANK - 3 : FLANK + 2] = encode(b"ACCCT")
    (word,) = find_words(Examples(windows, LABELS))
    assert str(word) == "ACC[C]T"
    assert word.matches(windows).tolist() == [text[FLANK - 3 : FLANK + 2] == "ACCCT" for text in decode(windows)]


def test_a_loose_context_is_no_motif():
    windows = random_windows(20_000)
    favoured = LABELS[:, None] & (np.random.default_rng(1).random((20_000, 4)) < 0.35)
    windows[:, FLANK + 1 : FLANK + 5][favoured] = G
    strongest = Word("CGGGG", 0).matches(windows)
    assert LABELS[strongest].mean() > 0.9
    assert find_words(Examples(windows, LABELS)) == []
