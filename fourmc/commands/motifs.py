"""`motifs`: every mark's motifs, and their unmethylated sites."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fourmc.data.evidence import OUTSIDE_CONTIG, UNKNOWN_CONTIG, CallFilter
from fourmc.data.motif_table import MotifTable
from fourmc.data.refusals import check_every_mark
from fourmc.data.survey import Survey
from fourmc.formats.outputs import check_output
from fourmc.models.card import Record
from fourmc.reporting.motifs import save_motifs

MOTIF_FILES = ("motifs.tsv", "unmethylated.bed", "motifs.png")


class MotifsConfig(CallFilter, Record):
    """The filter, checked as a user's settings are."""


@dataclass(frozen=True)
class MotifsResult:
    table: MotifTable
    dropped_rows: dict[str, int]  # Those that have no place in the genome, by reason.
    files: list[Path]


def motifs(calls: Path | Sequence[Path], genome: Path, wanted: CallFilter, folder: Path) -> MotifsResult:
    for name in MOTIF_FILES:
        check_output(folder / name)
    survey = Survey.read(calls, genome, wanted)
    check_every_mark(survey.evidence, genome)
    tallies = survey.evidence.tallies
    dropped = {reason: sum(tally.dropped[reason] for tally in tallies) for reason in (UNKNOWN_CONTIG, OUTSIDE_CONTIG)}
    dropped = {reason: count for reason, count in dropped.items() if count}
    return MotifsResult(survey.table, dropped, write_motifs(survey, folder))


def write_motifs(survey: Survey, folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    table, track, figure = files = [folder / name for name in MOTIF_FILES]
    survey.table.write(table)
    survey.write_unmethylated(track)
    save_motifs(survey.table.rows, figure)
    return files
