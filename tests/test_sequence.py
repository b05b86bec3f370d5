import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fourmc.errors import UserError
from fourmc.sequence import FLANK, cut_windows, decode, encode, parse_windows, reverse_complement
from tests.toys import other_strand, random_sequence

GOOD = "A" * 20 + "C" + "T" * 20


@given(st.text("ACGTN", min_size=41, max_size=90) | st.just(random_sequence(900)), st.data())
def test_a_window_is_the_text_around_its_position_on_its_strand(sequence, data):
    sites = data.draw(st.lists(st.tuples(st.integers(FLANK, len(sequence) - FLANK - 1), st.booleans()), min_size=1))
    positions, minus = map(np.array, zip(*sites, strict=True))
    texts = [sequence[at - FLANK : at + FLANK + 1] for at in positions]
    expected = [other_strand(text) if flip else text for text, flip in zip(texts, minus, strict=True)]
    assert decode(cut_windows(encode(sequence.encode()), positions, minus)) == expected


def test_reverse_complement_keeps_ambiguous_bases():
    assert decode(reverse_complement(encode(b"AAcgRT")[None])) == ["ANCGTT"]


def test_each_bad_window_gets_its_own_reason():
    parsed = parse_windows([f" {GOOD.lower()}\n", GOOD[1:], "N" + GOOD[1:], "A" * 41, None, 12, "é" + GOOD[1:]])
    assert decode(parsed.windows) == [GOOD]
    assert list(parsed.notes.values()) == [
        "length is 40, not 41",
        "base 1 is 'N', not A, C, G or T",
        "centre base is A, not C, so it needs a 6mA model",
        "missing sequence",
        "not text",
        "base 1 is 'é', not A, C, G or T",
    ]


def test_errors_hide_credentials():
    message = str(UserError("postgresql://ann:s3cr@t@localhost/db?password=s3cret&x=1 failed"))
    assert message == "postgresql://***@localhost/db?password=***&x=1 failed"
