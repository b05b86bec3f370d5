"""`scan`: write the called sites of a genome."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from fourmc import progress
from fourmc.errors import UserError
from fourmc.formats.cells import is_compressed
from fourmc.formats.genome import stream_genome
from fourmc.formats.streams import name_of
from fourmc.formats.tracks import Sites, TrackFormat, write_track
from fourmc.models.predictor import Predictor
from fourmc.parallel import open_threads, open_workers
from fourmc.scan.scanner import CHUNK, Scan
from fourmc.scan.stretches import Region

ScanSummary = dict[str, Any]  # That of `Scan`, and the files that were written.

# A task on a cluster carries the model along, so it must be larger than a thread's to be worth the trip.
_CLUSTER_CHUNK = 16 * CHUNK


def scan(
    genome: Path,
    predictor: Predictor,
    output: Path | None,
    format: TrackFormat | None = None,
    cutoff: float | None = None,
    circular: bool = False,
    region: str | None = None,
    scheduler: str | None = None,
    on_progress: Callable[[int], object] | None = None,
    own_genome: bool = False,
) -> ScanSummary:
    """`own_genome` says that the model was fitted on this genome's methylome, so its false calls can be counted."""
    cutoff = predictor.stringency().score if cutoff is None else cutoff
    chunk = _CLUSTER_CHUNK if scheduler else CHUNK
    job = Scan(predictor, cutoff, circular, Region.parse(region) if region else None, chunk, own_genome)

    def reported(batches: Iterable[Sites]) -> Iterator[Sites]:
        with progress.stage("Scanning", None if region else _bases_in(genome)) as advance:
            for sites in batches:
                advance(job.bases - advance.done)
                if on_progress:
                    on_progress(job.bases)
                yield sites
        # One region of many may lie in a gap of the assembly, which is no fault of the file.
        if not job.scored and not region:
            raise job.nothing_to_score(name_of(genome))

    with open_workers(1, scheduler) if scheduler else open_threads() as workers:
        files = write_track(reported(job.sites(stream_genome(genome), workers)), output, format, job.lengths)
    return job.summary() | {"files": list(map(str, files))}


def _bases_in(genome: Path) -> int | None:
    """A plain file has about a base to the byte. Of any other, the length is unknown until its end."""
    return genome.stat().st_size if genome.is_file() and not is_compressed(genome) else None


def cutoff_of(predictor: Predictor, stringency: str | None, min_score: float | None) -> float:
    if min_score is None:
        return predictor.stringency(stringency).score
    if stringency:
        raise UserError("Give --stringency or --min-score, not both.")
    if not 0 <= min_score <= 1:
        raise UserError(f"--min-score is {min_score:g}, but scores run from 0 to 1.")
    return min_score
