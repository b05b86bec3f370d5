"""`methylome`: from a lab's calls and genome to a champion, a scan, the discordant sites and a report."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fourmc.commands.evaluate import evaluate
from fourmc.commands.import_dataset import ImportConfig, Imported, import_dataset
from fourmc.commands.pipeline import PipelineResult, Stages, pipeline
from fourmc.commands.report import HTML_FILE, write_report
from fourmc.commands.scan import ScanSummary, scan
from fourmc.data.dataset import Dataset
from fourmc.data.methylome import Methylome
from fourmc.data.partition import Partition
from fourmc.formats.outputs import check_output
from fourmc.interpret.discordance import NO_FOLD, Discordance, find_discordant, held_out_scores
from fourmc.reporting.discordance import chapter
from fourmc.tracking.loading import Location, load
from fourmc.tracking.models import load_model, model_card
from fourmc.tracking.partitions import divide, seen_by
from fourmc.tracking.registry import resolve_uri
from fourmc.tracking.scores import read_out_of_fold
from fourmc.tracking.session import Session
from fourmc.tracking.store import Store

_SITES_FILE, _DISCORDANT_TABLE, _DISCORDANT_TRACK = "sites.bed", "discordant.tsv", "discordant.bed"
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MethylomeResult:
    """`pipeline.model` made the scan, and `pipeline.assessment` judges it on held-out blocks."""

    imported: Imported
    pipeline: PipelineResult
    scan: ScanSummary
    discordance: Discordance
    report: Path


def methylome(session: Session, source: ImportConfig, stages: Stages, folder: Path, circular: bool) -> MethylomeResult:
    assert source.genome
    for name in (_SITES_FILE, _DISCORDANT_TABLE, _DISCORDANT_TRACK, HTML_FILE):
        check_output(folder / name)
    _log.info("Importing %s", " and ".join(map(str, source.calls)))
    imported = import_dataset(session.store.library, source)
    folder.mkdir(parents=True, exist_ok=True)
    result = _with_own_model(session, pipeline(session, stages), imported.dataset)
    summary = scan(source.genome, load(result.model), folder / _SITES_FILE, circular=circular)

    assert imported.methylome
    store = session.store
    found = _discordance(store, imported.methylome, divide(store.library, stages.data), result.teacher)
    found.write_table(folder / _DISCORDANT_TABLE)
    found.write_track(folder / _DISCORDANT_TRACK)
    _log.info("%s discordant sites are in %s", f"{len(found.called):,}", folder / _DISCORDANT_TABLE)
    own_chapter = chapter(found, imported.motifs, imported.methylome.reference.lengths)
    report = write_report(store, folder, markdown=False, more=[own_chapter])
    return MethylomeResult(imported, result, summary, found, report)


def _with_own_model(session: Session, result: PipelineResult, dataset: Dataset) -> PipelineResult:
    """Two strains of a species can have different enzymes, so the champion may be of no use to this one."""
    store = session.store
    if dataset.digest in model_card(store, resolve_uri(store, result.model)).datasets.values():
        return result
    tested = evaluate(session, result.student, dataset.name, whole=False)
    metrics = model_card(store, resolve_uri(store, result.student)).metrics | tested.metrics
    return result.model_copy(
        update={"model": result.student, "arch": tested.arch, "metrics": metrics, "assessment": tested.assessment}
    )


def _discordance(store: Store, methylome: Methylome, partition: Partition, teacher: str) -> Discordance:
    """The teacher's fold models have each held out some blocks, so this needs no further fit."""
    model, blocks = resolve_uri(store, teacher), partition.train.blocks
    assert blocks is not None
    fold_of_block = dict.fromkeys(np.unique(blocks).tolist(), NO_FOLD)
    if out_of_fold := read_out_of_fold(store, model.run_id):
        fold_of_block.update(zip(blocks[out_of_fold.rows].tolist(), out_of_fold.folds.tolist(), strict=True))
    else:
        _log.info("The model has no folds, so only the validation and test blocks are searched for discordant sites.")
    predictor = load_model(store, model)
    scores = held_out_scores(predictor, methylome.examples, fold_of_block)
    if seen := seen_by(store, Location.of(model), predictor.card):
        scores[seen.inherited.overlaps(methylome.examples.windows)] = np.nan
    return find_discordant(methylome, scores, predictor.card.mark)
