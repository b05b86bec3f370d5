"""The commands that take in a user's data."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from annotated_types import Ge

from fourmc import defaults
from fourmc import options as o
from fourmc.arguments import command
from fourmc.options import (
    DataConfig,
    File,
    Option,
    PipelineConfig,
    TrainingConfig,
    input_file,
    output_path,
)
from fourmc.workflows.configs import build, pipeline_stages

if TYPE_CHECKING:
    import pandas as pd

    from fourmc.commands.audit import AuditResult
    from fourmc.commands.import_dataset import Imported
    from fourmc.commands.methylome import MethylomeResult
    from fourmc.commands.motifs import MotifsResult
    from fourmc.data.motif_table import MotifTable

Name = Annotated[str, Option("What to call the dataset.", positional=True)]
Replace = Annotated[bool, Option("Declare the dataset of that name wrong, and take its place.")]
Files = File | tuple[File, ...]
CALLS = Option(
    "PacBio GFF3, bedMethyl or BED, made on --genome. May be repeated.", cli_type=tuple[Path, ...], is_input=True
)
GENOME = input_file("FASTA or GenBank.")
Code = Annotated[
    str | None,
    Option("The mark, by any of its names, such as 6mA, m6A or a. Default: 4mC, or 6mA for windows centred on A."),
]
MinScore = Annotated[float, Option("PacBio's detection QV, in column 6.")]
MinIdentificationQv = Annotated[float, Option("PacBio's confidence in the kind of mark.")]
MinCoverage = Annotated[float, Option("Reads on the site's strand.")]
MinFraction = Annotated[float | None, Option("Of reads modified, from 0 to 1. Default: 0.7 for bedMethyl.")]
MaxNegativeFraction = Annotated[float, Option("A bedMethyl site is negative up to this fraction.")]
MaxWindows = Annotated[int, Option("A larger genome is sampled, in whole blocks.")]


@command
def import_dataset(
    name: Name,
    species: o.Species,
    *,
    positives: Annotated[File | None, input_file("Methylated windows. Needs --negatives.")] = None,
    negatives: Annotated[File | None, input_file("Unmethylated windows.")] = None,
    test_positives: Annotated[File | None, input_file("Those of a published test part.")] = None,
    test_negatives: Annotated[File | None, input_file("Those of a published test part.")] = None,
    table: Annotated[
        File | None, input_file("Both kinds: a table with labels, or FASTA with them in its headers.")
    ] = None,
    test_table: Annotated[File | None, input_file("With --table: a published test part, in the same form.")] = None,
    split_column: Annotated[str | None, Option("The column that says train or test. Default: split.")] = None,
    crop: Annotated[bool, Option("Keep the central 41 bases of longer windows.")] = False,
    calls: Annotated[Files | None, CALLS] = None,
    genome: Annotated[File | None, GENOME] = None,
    base: Annotated[str | None, Option("A dataset, to be given more negatives from --genome.")] = None,
    genomic_negatives: Annotated[
        float, Option("With --base: how many for each positive.")
    ] = defaults.GENOMIC_NEGATIVES_PER_POSITIVE,
    code: Code = None,
    min_score: MinScore = defaults.MIN_SCORE,
    min_identification_qv: MinIdentificationQv = defaults.MIN_IDENTIFICATION_QV,
    min_coverage: MinCoverage = defaults.MIN_COVERAGE,
    min_fraction: MinFraction = None,
    max_negative_fraction: MaxNegativeFraction = defaults.MAX_NEGATIVE_FRACTION,
    max_windows: MaxWindows = defaults.MAX_WINDOWS,
    credit: Annotated[str | None, Option("A sentence on the data's source, for model cards.")] = None,
    skip_bad_windows: Annotated[bool, Option("Count them instead of stopping.")] = False,
    replace: Replace = False,
    append: Annotated[bool, Option("Add the windows to the dataset. Those it had keep their parts.")] = False,
) -> "Imported":
    """Add labelled windows, or a genome with its modification calls.

    The windows are uploaded to the store, where a colleague can use them.

    Example:
        >>> workflows.import_dataset("sites", "M. bovis", table="windows.csv").dataset.digest
    """
    from fourmc.commands.import_dataset import ImportConfig, import_dataset
    from fourmc.tracking.session import open_session

    config = build(ImportConfig, locals())
    with open_session() as session:
        return import_dataset(session.store.library, config)


@command
def motifs(
    calls: Annotated[Files, CALLS],
    genome: Annotated[File, GENOME],
    output: Annotated[File, output_path("A folder.")] = "motifs",
    *,
    code: Annotated[str | None, Option("The mark of rows that name none. Default: 6mA on A, and 4mC on C.")] = None,
    min_score: MinScore = defaults.MIN_SCORE,
    min_identification_qv: MinIdentificationQv = defaults.MIN_IDENTIFICATION_QV,
    min_coverage: MinCoverage = defaults.MIN_COVERAGE,
    min_fraction: MinFraction = None,
    max_negative_fraction: MaxNegativeFraction = defaults.MAX_NEGATIVE_FRACTION,
) -> "MotifsResult":
    """Find every mark's motifs, and their unmethylated sites.

    It fits no model and needs no workspace. It writes `motifs.tsv`, `unmethylated.bed` and `motifs.png`.

    Example:
        >>> [row.motif for row in workflows.motifs("calls.gff", "genome.fa", "motifs").table.rows]
    """
    from fourmc.commands.motifs import MotifsConfig, motifs

    files = calls if isinstance(calls, tuple) else (calls,)
    return motifs(list(map(Path, files)), Path(genome), build(MotifsConfig, locals()), Path(output))


@command
def methylome(
    name: Name,
    species: o.Species,
    calls: Annotated[Files, CALLS],
    genome: Annotated[File, GENOME],
    *,
    output: Annotated[File | None, output_path("A folder. Default: NAME-results.")] = None,
    # A fit on a methylome takes several times as long as one on a benchmark, and a search gains little.
    trials: Annotated[int, Ge(0), Option("Search this many trials first.")] = 0,
    # With four, each model sees three quarters of the few positives, and two cores stay busy.
    folds: o.Folds = 4,
    # Trying the base more than doubles the time, and a methylome has enough sites to do without it.
    family: o.Families = (),
    ensemble: o.Picks = PipelineConfig.ensemble,
    settings: o.Settings = None,
    student: o.Student = None,
    seed: o.Seed = TrainingConfig.seed,
    circular: Annotated[bool, Option("Join contigs' ends in the scan, unless GenBank marks them linear.")] = False,
    code: Code = None,
    min_score: MinScore = defaults.MIN_SCORE,
    min_identification_qv: MinIdentificationQv = defaults.MIN_IDENTIFICATION_QV,
    min_coverage: MinCoverage = defaults.MIN_COVERAGE,
    min_fraction: MinFraction = None,
    max_negative_fraction: MaxNegativeFraction = defaults.MAX_NEGATIVE_FRACTION,
    max_windows: MaxWindows = defaults.MAX_WINDOWS,
    replace: Replace = False,
    rerun: o.Rerun = False,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    on_motifs: Callable[["MotifTable"], object] | None = None,
) -> "MethylomeResult":
    """Go from calls and a genome to their motifs, a champion, a scan, the discordant sites and a report.

    `on_motifs` gets the table of every mark's motifs, before anything is fitted.

    Example:
        >>> result = workflows.methylome("mine", "M. bovis", "calls.gff", "genome.fa")
        >>> result.pipeline.metrics["test"].describe("ap"), result.report
    """
    from fourmc.commands.import_dataset import ImportConfig
    from fourmc.commands.methylome import methylome
    from fourmc.tracking.session import open_session

    source, stages = build(ImportConfig, locals()), pipeline_stages(locals(), name)
    with open_session(jobs, scheduler, rerun) as session:
        return methylome(session, source, stages, Path(output or f"{name}-results"), circular, on_motifs)


@command
def audit(dataset: Annotated[str, Option(o.DATASET.help, positional=True)], *, rerun: o.Rerun = False) -> "AuditResult":
    """Show how much each kind of split leaks, and whether the outer flanks give the label away.

    Example:
        >>> workflows.audit("lin2017/E.coli").duplicates
    """
    from fourmc.commands.audit import audit
    from fourmc.tracking.session import open_session

    with open_session(rerun=rerun) as session:
        return audit(session, dataset)


@command
def export_dataset(
    dataset: Annotated[str, Option(o.DATASET.help, positional=True)],
    part: Annotated[Literal["train", "validation", "test", "all"], Option("The windows to write.")] = "all",
    output: Annotated[File | None, output_path("FASTA, CSV or TSV, by its name. Standard output if left out.")] = None,
    *,
    split: o.Split = DataConfig.split,
) -> int:
    """Write a part of a dataset, for another tool to train on or score.

    It returns the number of windows.

    Example:
        >>> workflows.export_dataset("li2020/E.coli", "test", "test.fa")
    """
    from fourmc.commands.export_dataset import export_dataset

    return export_dataset(dataset, part, split, Path(output) if output else None)


@command
def load_dataset(name: o.Dataset, split: o.Split = DataConfig.split) -> "pd.DataFrame":
    """A benchmark or an import as a table with the columns `sequence`, `label` and `part`. It needs no workspace.

    `part` is train, validation or test. Training windows that overlap a held-out one are left out, unless `split` is
    random.

    Example:
        >>> fourmc.load_dataset("lin2017/E.coli").groupby("part")["label"].mean()
    """
    from fourmc.commands.export_dataset import load_dataset

    return load_dataset(name, split)
