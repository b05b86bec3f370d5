"""File to file with a finished model. Nothing here is tracked."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any

from fourmc.errors import UserError
from fourmc.formats.cells import number_rows, prediction_rows, text_cell, text_cells, under_header, write_table
from fourmc.formats.genome import stream_genome
from fourmc.formats.records import read_batches
from fourmc.formats.tracks import Sites, TrackFormat, write_track
from fourmc.models.predictor import Predictor
from fourmc.parallel import open_threads, open_workers
from fourmc.scan.scanner import CHUNK, Scan
from fourmc.scan.stretches import Region
from fourmc.sequence import parse_windows
from fourmc.workflows.loading import load

File = str | PathLike[str]
Model = str | PathLike[str] | Predictor

# A task on a cluster carries the model along, so it must be larger than a thread's to be worth the trip.
_CLUSTER_CHUNK = 16 * CHUNK


def predict(file: File, model: Model, output: File | None = None, stringency: str | None = None) -> dict[str, int]:
    """Write a row for each window in the file, and return the counts of those scored, called and skipped."""
    destination, predictor, counts = _destination(output, file), _predictor(model), Counter[str]()

    def rows() -> Iterator[str]:
        for batch in read_batches(Path(file)):
            result = predictor.call(batch.sequences, stringency)
            skipped = len(result.notes)
            counts.update(scored=len(batch.ids) - skipped, called=int(result.calls.sum()), skipped=skipped)
            yield prediction_rows(batch.ids, batch.sequences, result.scores, result.calls, result.notes)

    write_table(destination, under_header("id\tsequence\tscore\tcall\tnote\n", rows()))
    return dict(counts)


def scan(
    fasta: File,
    model: Model,
    output: File | None = None,
    format: TrackFormat | None = None,
    stringency: str | None = None,
    min_score: float | None = None,
    circular: bool = False,
    region: str | None = None,
    scheduler: str | None = None,
    on_progress: Callable[[int], object] = lambda bases: None,
) -> dict[str, Any]:
    """Write the called sites of a genome, and return the summary."""
    destination, predictor = _destination(output, fasta), _predictor(model)
    cutoff = cutoff_of(predictor, stringency, min_score)
    job = Scan(
        predictor, cutoff, circular, Region.parse(region) if region else None, _CLUSTER_CHUNK if scheduler else CHUNK
    )

    def reported(batches: Iterable[Sites]) -> Iterator[Sites]:
        for sites in batches:
            on_progress(job.bases)
            yield sites

    with open_workers(1, scheduler) if scheduler else open_threads() as workers:
        files = write_track(reported(job.sites(stream_genome(Path(fasta)), workers)), destination, format, job.lengths)
    return job.summary() | {"files": list(map(str, files))}


def cutoff_of(predictor: Predictor, stringency: str | None, min_score: float | None) -> float:
    if min_score is None:
        return predictor.stringency(stringency).score
    if stringency:
        raise UserError("Give --stringency or --min-score, not both.")
    if not 0 <= min_score <= 1:
        raise UserError(f"--min-score is {min_score:g}, but scores run from 0 to 1.")
    return min_score


def encode(file: File, encoding: str, output: File | None = None) -> None:
    """Write a row of features for each window. One that cannot be encoded has only its id and a note."""
    import numpy as np

    from fourmc.features.encodings import column_names, encode_windows

    columns = column_names(encoding)

    def rows() -> Iterator[str]:
        for batch in read_batches(Path(file), math.ceil(2**21 / len(columns))):
            parsed, ids = parse_windows(batch.sequences), text_cells(batch.ids)
            cells = np.full(len(ids), "\t" * (len(columns) - 1), object)
            cells[parsed.usable] = number_rows(encode_windows(parsed.windows, encoding))
            lines = (f"{ids[row]}\t{text}\t{text_cell(parsed.notes.get(row, ''))}\n" for row, text in enumerate(cells))
            yield "".join(lines)

    write_table(_destination(output, file), under_header("\t".join(["id", *columns, "note\n"]), rows()))


def variants(
    vcf: File, genome: File, model: Model, output: File | None = None, stringency: str | None = None
) -> dict[str, int]:
    """Write each single-base variant's effect on every site within 20 bases, and return the counts."""
    from fourmc.data.reference import Reference
    from fourmc.interpret.variants import VariantEffects

    destination, predictor = _destination(output, vcf, genome), _predictor(model)
    effects = VariantEffects(predictor, predictor.stringency(stringency).score, Reference.read(Path(genome)))
    write_table(destination, effects.table(Path(vcf)))
    return dict(effects.counts)


def _predictor(model: Model) -> Predictor:
    return model if isinstance(model, Predictor) else load(model)


def _destination(output: File | None, *inputs: File) -> Path | None:
    if output is None or str(output) == "-":
        return None
    if any(Path(output).resolve() == Path(file).resolve() for file in inputs):
        raise UserError(f"{output} is the input as well. Name another output.")
    return Path(output)
