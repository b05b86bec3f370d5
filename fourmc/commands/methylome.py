"""`methylome`: from a lab's calls and genome to their motifs, a champion, a scan, the discordant sites and a report."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from fourmc import progress
from fourmc.commands.evaluate import evaluate
from fourmc.commands.import_dataset import ImportConfig, Imported, import_dataset
from fourmc.commands.motifs import MOTIF_FILES, write_motifs
from fourmc.commands.pipeline import PipelineResult, Stages, pipeline
from fourmc.commands.report import HTML_FILE, write_report
from fourmc.commands.scan import ScanSummary, scan
from fourmc.data.dataset import Dataset, Labels
from fourmc.data.methylome import Methylome
from fourmc.data.motif_table import MotifTable
from fourmc.data.partition import Partition
from fourmc.evaluation.result import RESULT_FILE
from fourmc.formats.outputs import check_output
from fourmc.interpret.discordance import NO_FOLD, Discordance, find_discordant, held_out_scores
from fourmc.models.predictor import Predictor
from fourmc.reporting.methylomes import MethylomeRecord
from fourmc.tracking.loading import Location, load
from fourmc.tracking.models import load_model, model_card
from fourmc.tracking.partitions import divide, seen_by
from fourmc.tracking.registry import resolve_uri
from fourmc.tracking.scores import read_out_of_fold
from fourmc.tracking.session import Session
from fourmc.tracking.store import Store
from fourmc.tracking.tags import Tag

_SITES_FILE, _DISCORDANT_TABLE, _DISCORDANT_TRACK = "sites.bed", "discordant.tsv", "discordant.bed"
# With a common mark such as 6mA, the usual negatives for each positive would take minutes and teach no more.
_MOST_WINDOWS_FITTED = 220_000
_NO_CANDIDATE_BELOW = 0.01
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MethylomeResult:
    """`pipeline.model` made the scan, and `pipeline.assessment` judges it on held-out blocks."""

    imported: Imported
    pipeline: PipelineResult
    scan: ScanSummary
    discordance: Discordance
    report: Path
    motifs: MotifTable
    notes: list[str]  # What the model adds to the motifs, and what its scan is.


def methylome(
    session: Session,
    source: ImportConfig,
    stages: Stages,
    folder: Path,
    circular: bool,
    on_motifs: Callable[[MotifTable], object] | None,
) -> MethylomeResult:
    assert source.genome
    store = session.store
    for name in (*MOTIF_FILES, _SITES_FILE, _DISCORDANT_TABLE, _DISCORDANT_TRACK, HTML_FILE):
        check_output(folder / name)
    _log.info("Importing %s", " and ".join(map(str, source.calls)))
    imported = import_dataset(store.library, source, on_motifs)
    assert imported.methylome
    survey = imported.methylome.survey
    write_motifs(survey, folder)
    result = _with_own_model(session, pipeline(session, _within_budget(stages, imported.dataset)), imported.dataset)
    model = load(result.model)
    summary = scan(source.genome, model, folder / _SITES_FILE, circular=circular, own_genome=True)

    with progress.stage("Finding discordant sites"):
        candidates = _candidates(imported.methylome, model)
        found = _discordance(store, imported.methylome, candidates, divide(store.library, stages.data), result.teacher)
    found.write_table(folder / _DISCORDANT_TABLE)
    found.write_track(folder / _DISCORDANT_TRACK)
    _log.info("%s discordant sites are in %s", f"{len(found.called):,}", folder / _DISCORDANT_TABLE)
    notes, species = list(_notes(result)), imported.dataset.species
    with store.start("methylome", source.name, species, {Tag.SPECIES: species}) as run:
        run.log_json(RESULT_FILE, MethylomeRecord.of(imported.methylome, found, notes).model_dump(mode="json"))
    report = write_report(store, folder, markdown=False)
    return MethylomeResult(imported, result, summary, found, report, survey.table, notes)


def _within_budget(stages: Stages, dataset: Dataset) -> Stages:
    affordable = max(1, _MOST_WINDOWS_FITTED // dataset.positives - 1)
    negatives = min(stages.training.negatives_per_positive, affordable)
    return replace(stages, training=replace(stages.training, negatives_per_positive=negatives))


def _notes(result: PipelineResult) -> Iterator[str]:
    if result.assessment and (baseline := result.assessment.motif_baseline):
        yield (
            f"On {baseline.windows:,} sites of held-out blocks, the model's average precision is "
            f"{result.assessment.metrics.describe('ap')}, and that of the motifs alone is {baseline.describe('ap')}. "
            "Any lead may only be knowing where the caller misses a site or miscalls one."
        )
    yield (
        f"{_SITES_FILE} holds the model's predictions, not the measured methylome. "
        "motifs.tsv and unmethylated.bed hold what was measured."
    )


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


def _candidates(methylome: Methylome, model: Predictor) -> Labels:
    """The fold models are slow, and an uncalled site that has no motif and next to no score cannot surprise them."""
    examples = methylome.examples
    candidates = examples.labels | (model.score(examples.windows) >= _NO_CANDIDATE_BELOW)
    for motif in methylome.survey.motifs:
        candidates |= motif.pattern.matches(examples.windows)
    return candidates


def _discordance(
    store: Store, methylome: Methylome, candidates: Labels, partition: Partition, teacher: str
) -> Discordance:
    """The teacher's fold models have each held out some blocks, so this needs no further fit."""
    model, blocks = resolve_uri(store, teacher), partition.train.blocks
    assert blocks is not None
    fold_of_block = dict.fromkeys(np.unique(blocks).tolist(), NO_FOLD)
    if out_of_fold := read_out_of_fold(store, model.run_id):
        fold_of_block.update(zip(blocks[out_of_fold.rows].tolist(), out_of_fold.folds.tolist(), strict=True))
    else:
        _log.info("The model has no folds, so only the validation and test blocks are searched for discordant sites.")
    predictor = load_model(store, model)
    scores = np.full(len(candidates), np.nan)
    scores[candidates] = held_out_scores(predictor, methylome.examples[candidates], fold_of_block)
    if seen := seen_by(store, Location.of(model), predictor.card):
        scores[seen.inherited.overlaps(methylome.examples.windows)] = np.nan
    return find_discordant(methylome, scores, predictor.card.mark)
