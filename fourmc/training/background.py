"""The windows that stand for a scan: held-out real genome where the catalogue has one, else simulated DNA."""

import logging
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from fourmc.data.catalogue import benchmarks, source_folder
from fourmc.data.genomes import GenomeFile, genome_files, load_genome_sample, site_windows
from fourmc.data.partition import Partition
from fourmc.data.species import catalogue_species
from fourmc.errors import UserError
from fourmc.evaluation.metrics import Scores
from fourmc.evaluation.thresholds import SetOn, fit_stringencies, recall_at_one_percent
from fourmc.models.card import BackgroundKind, Stringency
from fourmc.sequence import Codes, Windows
from fourmc.training.synthetic import background_windows

_MOST_WINDOWS = 20_000  # Two hundred of them then pass a cut-off of 1%.
_FEWEST_WINDOWS = 2_000
_SECONDS_BETWEEN_TRIES = 300
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Background:
    windows: Windows
    kind: BackgroundKind
    set_on: SetOn


@dataclass(frozen=True)
class CutOffs:
    """What a card says of calling sites."""

    stringencies: dict[str, Stringency]
    default: str
    background: BackgroundKind
    genome_recall: float | None  # None where the background is simulated.


def fit_cutoffs(partition: Partition, validation_scores: Scores, score: Callable[[Windows], Scores]) -> CutOffs:
    """`score` gives the model's calibrated scores."""
    validation = partition.validation
    sites = validation_scores[validation.labels]
    if (background := background_for(partition)) is None:
        recall = recall_at_one_percent(sites, validation_scores)
        return CutOffs(*fit_stringencies(validation, validation_scores), "methylome", recall)
    genome = score(background.windows)
    stringencies, default = fit_stringencies(validation, validation_scores, genome, background.set_on)
    is_real = background.kind == "real"
    return CutOffs(stringencies, default, background.kind, recall_at_one_percent(sites, genome) if is_real else None)


def background_for(partition: Partition) -> Background | None:
    """None for a methylome, whose validation part is itself held-out genome.

    An import's cut-offs stay on its own negatives, and the background only measures them. Its true sites may be a
    common motif, and a cut-off that passed only 1% of any DNA would lose them.
    """
    info = partition.info
    if info.test_megabases is not None:
        return None
    is_benchmark = info.dataset in benchmarks()
    entry = genome_files().get(catalogue_species(info.species))
    stretches = _validation_stretches(entry, _circumstances(entry)) if entry else None
    if stretches is not None and len(windows := unseen_sites(stretches, partition)) >= _FEWEST_WINDOWS:
        windows = windows[np.random.default_rng(0).permutation(len(windows))[:_MOST_WINDOWS]]
        return Background(windows, "real", "background" if is_benchmark else "negatives")
    simulated = background_windows(partition.train.windows, info.mark)
    return Background(simulated, "simulated", "both" if is_benchmark else "negatives")


def unseen_sites(stretches: Codes, partition: Partition) -> Windows:
    """Benchmarks take many of their negatives from the very regions that the genome samples cover."""
    windows = site_windows(stretches, partition.info.mark)
    return windows[~partition.seen.fitted.overlaps(windows)]


def _circumstances(entry: GenomeFile) -> Hashable:
    """A genome that could not be had is sought again once its file is there, and every few minutes."""
    path = source_folder() / entry.relative_path
    return path, path.exists() and path.stat().st_mtime_ns, time.monotonic() // _SECONDS_BETWEEN_TRIES


@lru_cache(maxsize=8)
def _validation_stretches(entry: GenomeFile, circumstances: Hashable) -> Codes | None:  # noqa: ARG001
    """A search asks once for each trial, and should neither read nor miss the genome so often."""
    try:
        return load_genome_sample(entry.species).validation
    except UserError as error:
        _log.warning("Simulated DNA stands in for the genome of %s. %s", entry.species, error)
        return None
