"""The alphabet and the window: 41 bases centred on the base that a mark modifies, held as codes 0 to 3."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .errors import UserError

MARK = "4mC"  # Unless a dataset names another.
ADENINE_MARK = "6mA"
BASES = "ACGT"
A, C, G, T, AMBIGUOUS = range(5)
FLANK = 20
WINDOW = 2 * FLANK + 1

Codes = NDArray[np.uint8]
Windows = NDArray[np.uint8]  # Shape (n, 41), with no ambiguous base.

_CODE_OF_BYTE = bytes(BASES.index(chr(byte).upper()) if byte in b"ACGTacgt" else AMBIGUOUS for byte in range(256))
_LETTERS = np.frombuffer(b"ACGTN", np.uint8)
_ONE_HOT = np.eye(len(BASES), dtype=np.float32)


def centre_of(mark: str) -> int:
    """The code of the base that carries the mark: `A` for 6mA, and `C` for 4mC, 5mC or 5hmC."""
    return A if mark.endswith("A") else C


def base_name(mark: str) -> str:
    """The base that carries the mark: "adenine" or "cytosine"."""
    return "adenine" if centre_of(mark) == A else "cytosine"


def centre_letter(mark: str) -> str:
    """The base that carries the mark: "A" or "C"."""
    return BASES[centre_of(mark)]


def is_site(codes: Codes, centre: int) -> NDArray[np.bool_]:
    """Where either strand has the base `centre`."""
    return (codes == centre) | (codes == T - centre)


def on_minus(codes: Codes) -> NDArray[np.bool_]:
    """Of sites: those on a G or a T are the C or the A of the minus strand."""
    return codes >= G


def presumed_mark(inputs: Sequence[object]) -> str:
    """For windows that come without a mark: 6mA if more of them are centred on A than on C, and otherwise 4mC."""
    texts = [text.strip() for text in inputs if isinstance(text, str)]
    centres = "".join([text[len(text) // 2] for text in texts if text]).upper()
    return ADENINE_MARK if centres.count("A") > centres.count("C") else MARK


def how_to_name(mark: str) -> str:
    """Tells a user who has chosen a model for the wrong base how to choose one for this mark."""
    return f"Name one as SPECIES:{mark}; `fourmc models` lists them."


def encode(text: bytes) -> Codes:
    """One read-only code per byte, in either case; anything but A, C, G and T becomes `AMBIGUOUS`."""
    return np.frombuffer(text.translate(_CODE_OF_BYTE), np.uint8)


def decode(windows: Codes) -> list[str]:
    """Each row of an (n, length) array as text."""
    return np.ascontiguousarray(_LETTERS[windows]).view(f"S{windows.shape[1]}").ravel().astype(str).tolist()


def reverse_complement(codes: Codes) -> Codes:
    """The other strand, along the last axis."""
    return (codes ^ (codes < AMBIGUOUS) * np.uint8(T))[..., ::-1]


def one_hot(windows: Windows) -> NDArray[np.float32]:
    """Shape (n, 41, 4)."""
    return _ONE_HOT.take(windows, axis=0)


def kmer_codes(windows: Windows, k: int) -> NDArray[np.int64]:
    """Overlapping k-mers as base-4 numbers, in alphabetical order. Shape (n, length - k + 1)."""
    count = windows.shape[1] - k + 1
    kmers = windows[:, :count].astype(np.int64)
    for offset in range(1, k):
        kmers <<= 2
        kmers |= windows[:, offset : offset + count]
    return kmers


def cut_windows(contig: Codes, positions: NDArray[np.integer], minus: NDArray[np.bool_]) -> Codes:
    """The 41 bases around each 0-based position, read on its own strand. Each must lie `FLANK` from both ends."""
    if len(positions) == 0:
        return np.empty((0, WINDOW), np.uint8)
    if len(positions) * WINDOW < np.ptp(positions):  # Turning these few windows costs less than turning their stretch.
        windows = contig.take(np.add.outer(positions, np.arange(-FLANK, FLANK + 1)))
        windows[minus] = reverse_complement(windows[minus])
        return windows
    first = int(positions.min()) - FLANK
    stretch = contig[first : positions.max() + FLANK + 1]
    strands = np.concatenate([stretch, reverse_complement(stretch)])
    # Seen as one 41-byte item per offset, a window is copied in one move.
    items = np.ndarray(len(strands) - WINDOW + 1, f"V{WINDOW}", strands, strides=1)
    starts = positions - (first + FLANK)
    starts += minus * (len(items) - 1 - 2 * starts)
    return items[starts].view(np.uint8).reshape(-1, WINDOW)


@dataclass(frozen=True)
class ParsedWindows:
    """The usable windows among some inputs, and why each other input is not one."""

    windows: Windows
    usable: NDArray[np.bool_]  # One per input.
    notes: dict[int, str]  # By the index of the input.


def parse_windows(inputs: Sequence[object], mark: str = MARK) -> ParsedWindows:
    """Check and encode users' windows, centred on the mark's base. Case and surrounding white space do not matter."""
    texts = [text.strip() if isinstance(text, str) else "" for text in inputs]
    usable = np.fromiter(map(len, texts), np.int64, len(texts)) == WINDOW
    right_length = texts if usable.all() else [text for text in texts if len(text) == WINDOW]
    windows = encode("".join(right_length).encode("ascii", "replace")).reshape(-1, WINDOW)
    valid = (windows[:, FLANK] == centre_of(mark)) & (windows.max(axis=1, initial=0) < AMBIGUOUS)
    usable[usable] = valid
    notes = {index: _why_unusable(inputs[index], mark) for index in np.flatnonzero(~usable).tolist()}
    return ParsedWindows(windows[valid], usable, notes)


def parse_window(text: str, mark: str = MARK) -> Windows:
    """One window, which must be usable. Shape (1, 41)."""
    parsed = parse_windows([text], mark)
    if parsed.notes:
        raise UserError(f"The window cannot be used: {parsed.notes[0]}.")
    return parsed.windows


def _why_unusable(value: object, mark: str) -> str:
    if not isinstance(value, str):
        return "missing sequence" if value is None or value != value else "not text"
    text = value.strip()
    if len(text) != WINDOW:
        return f"length is {len(text)}, not {WINDOW}"
    for position, letter in enumerate(text, start=1):
        if letter not in "ACGTacgt":
            return f"base {position} is {letter!r}, not A, C, G or T"
    fault, its_mark = f"centre base is {text[FLANK].upper()}, not {centre_letter(mark)}", presumed_mark([text])
    return f"{fault}, so it needs a {its_mark} model" if text[FLANK] in "ACac" else fault
