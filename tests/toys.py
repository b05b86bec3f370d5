"""Simulated windows and toy models whose right answers are known."""

from pathlib import Path

import numpy as np

from fourmc import workflows
from fourmc.data.dataset import Dataset, Examples
from fourmc.models.card import Calibration, ModelCard, Stringency
from fourmc.models.lookup import LookupScorer, LookupWeights
from fourmc.models.predictor import Predictor
from fourmc.sequence import FLANK, MARK, WINDOW, centre_letter, centre_of, decode, encode

MOTIF = "CTAG"  # Starts at the centre.


def motif_of(mark):
    return centre_letter(mark) + MOTIF[1:]


def random_windows(count, seed=0, mark=MARK):
    windows = np.random.default_rng(seed).integers(4, size=(count, WINDOW), dtype=np.uint8)
    windows[:, FLANK] = centre_of(mark)
    return windows


def planted_examples(count=600, seed=0, share=0.9, mark=MARK):
    """Half are positive, and `share` of those have the mark's motif."""
    windows, labels = random_windows(count, seed, mark), np.arange(count) % 2 == 0
    planted = labels & (np.random.default_rng(seed + 1).random(count) < share)
    windows[planted, FLANK : FLANK + len(MOTIF)] = encode(motif_of(mark).encode())
    return Examples(windows, labels)


def planted_dataset(count=600, seed=0, name="toy", species="simulated", mark=MARK):
    return Dataset(name, species, "Simulated windows.", planted_examples(count, seed, mark=mark), mark=mark)


def toy_card(**changes):
    fields = {
        "species": "simulated",
        "arch": "lookup",
        "settings": {},
        "datasets": {"toy": "0"},
        "credit": "Simulated windows.",
        "split": "overlap-aware",
        "seed": 0,
        "fourmc_version": "0",
        "calibration": Calibration(),
        "stringencies": {
            "balanced": Stringency(score=0.5, false_positive_rate=0.02, recall=0.9),
            "medium": Stringency(score=0.9, false_positive_rate=0.01, recall=0.8),
        },
        "default_stringency": "medium",
        "metrics": {},
    }
    return ModelCard(**fields | changes)


def motif_predictor(seed=0, noise=0.02, mark=MARK):
    """A lookup network that scores the mark's motif near 1 and others near 0, with noise from every position."""
    random = np.random.default_rng(seed)
    pairs = random.normal(0, noise, (WINDOW - 1, 16, 64)).astype(np.float32)
    hidden = random.normal(0, 0.2, (64, 32)).astype(np.float32)
    output = random.normal(0, 0.2, 32).astype(np.float32)
    pairs[..., 0], hidden[:, 0], hidden[0] = 0, 0, 0
    codes = encode(motif_of(mark).encode())
    for offset in range(len(MOTIF) - 1):
        pairs[FLANK + offset, 4 * codes[offset] + codes[offset + 1], 0] = 1
    pairs[0, :, 0] = 2 - len(MOTIF)
    hidden[0, 0], output[0] = 1, 8
    weights = LookupWeights(pairs, hidden, np.zeros(32, np.float32), output, np.array(-4, np.float32))
    return Predictor(LookupScorer(weights), toy_card(mark=mark))


def random_sequence(length, seed=0):
    return decode(np.random.default_rng(seed).integers(4, size=(1, length), dtype=np.uint8))[0]


def other_strand(sequence):
    return sequence[::-1].translate(str.maketrans("ACGT", "TGCA"))


def write_fasta(path, records):
    Path(path).write_text("".join(f">{name}\n{sequence}\n" for name, sequence in records.items()))
    return Path(path)


def train_quickly(encoding="binary", dataset="toy", **options):
    """A tracked model in a moment. It finds the motif with `binary`, and is poor with `nac`."""
    return workflows.train(dataset, arch="logistic-regression", settings={"encoding": encoding}, **options)
