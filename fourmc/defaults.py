"""The defaults of an import and of the page. They live apart from their code so that `--help` imports nothing heavy."""

GENOMIC_NEGATIVES_PER_POSITIVE = 5

MIN_SCORE = 30.0
MIN_IDENTIFICATION_QV = 0.0
MIN_COVERAGE = 10.0
MAX_NEGATIVE_FRACTION = 0.1
MAX_WINDOWS = 4_000_000

HOST = "127.0.0.1"
PORT = 8041
