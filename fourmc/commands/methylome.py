"""`methylome`: from a lab's calls and genome to a champion, a scan and a report."""

import logging
from dataclasses import dataclass
from pathlib import Path

from fourmc.commands.import_dataset import ImportConfig, Imported, import_dataset
from fourmc.commands.pipeline import PipelineResult, Stages, pipeline
from fourmc.commands.report import HTML_FILE, write_report
from fourmc.commands.scan import ScanSummary, scan
from fourmc.commands.session import Session
from fourmc.formats.outputs import check_output
from fourmc.tracking.loading import load

_SITES_FILE = "sites.bed"
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MethylomeResult:
    """`pipeline.model` made the scan, and `pipeline.assessment` judges it on held-out blocks."""

    imported: Imported
    pipeline: PipelineResult
    scan: ScanSummary
    report: Path


def methylome(session: Session, source: ImportConfig, stages: Stages, folder: Path, circular: bool) -> MethylomeResult:
    assert source.genome
    for name in (_SITES_FILE, HTML_FILE):
        check_output(folder / name)
    _log.info("Importing %s", source.calls)
    imported = import_dataset(session.store.workspace, session.store.library, source)
    folder.mkdir(parents=True, exist_ok=True)
    result = pipeline(session, stages, rivals="same dataset")
    summary = scan(source.genome, load(result.promotion.model), folder / _SITES_FILE, circular=circular)
    return MethylomeResult(imported, result, summary, write_report(session.store, folder, markdown=False))
