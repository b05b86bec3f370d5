"""The defaults that the command line shows. They live apart from their code so that `--help` imports nothing heavy."""

from typing import Final

ARCH = "convnet"
SEARCHED_ARCHS = ("convnet", "cnn-rnn-attention")
SPLIT: Final = "overlap-aware"
SEED = 0
TRIALS = 20
SAMPLER: Final = "tpe"
JOBS = 1
SPECIES = "C.elegans"
FINAL_ENSEMBLE = 3
NEGATIVES_PER_POSITIVE = 50
GENOMIC_NEGATIVES_PER_POSITIVE = 5

CODE = "4mC"
MIN_SCORE = 30.0
MIN_IDENTIFICATION_QV = 0.0
MIN_COVERAGE = 10.0
MAX_NEGATIVE_FRACTION = 0.1
MAX_WINDOWS = 4_000_000

REPORT_FOLDER = "report"
HOST = "127.0.0.1"
PORT = 8041
