"""From a lab's calls and genome to a champion, a scan and a report."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field

from fourmc import defaults
from fourmc.parallel import Workers
from fourmc.tracking.registry import Version
from fourmc.tracking.store import Store
from fourmc.workflows.datasets import Import, Imported
from fourmc.workflows.jobs import Result
from fourmc.workflows.promotion import Promotion, register_best
from fourmc.workflows.reports import write_report
from fourmc.workflows.scoring import scan
from fourmc.workflows.whole_loop import PipelineJob

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MethylomeOutcome:
    imported: Imported
    promotion: Promotion  # Of the best model of this methylome, which made the scan.
    champion: Version
    evaluation: Result
    scan: dict[str, Any]
    report: Path


class MethylomeJob(Import):
    calls: Path
    genome: Path
    output: Path | None = None
    # A fit on a methylome takes several times as long as one on a benchmark, and a search gains little.
    trials: int = Field(0, ge=0)
    ensemble: int = Field(defaults.FINAL_ENSEMBLE, ge=1)
    settings: dict[str, Any] = Field(default_factory=dict)
    circular: bool = False

    def run_all(self, store: Store, workers: Workers) -> MethylomeOutcome:
        _log.info("Importing %s", self.calls)
        imported, folder = self.run(store.library), self.output or Path(f"{self.name}-results")
        folder.mkdir(parents=True, exist_ok=True)
        pipeline = PipelineJob(dataset=self.name, **self.model_dump(include={"trials", "ensemble", "settings"}))
        pipeline.fit(store, workers)
        promotion, champion = register_best(store, imported.dataset)
        evaluation = pipeline.assess(store, promotion)
        summary = scan(self.genome, promotion.version.uri, folder / "sites.bed", circular=self.circular)
        report = write_report(store, folder, markdown=False)
        return MethylomeOutcome(imported, promotion, champion, evaluation, summary, report)
