"""The commands that use a finished model, from file to file. Nothing here is tracked."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from fourmc import options as o
from fourmc.arguments import command
from fourmc.options import File, Option, input_file

if TYPE_CHECKING:
    from fourmc.commands.predict import PredictionCounts
    from fourmc.commands.scan import ScanSummary
    from fourmc.models.predictor import Predictor

Model = Annotated["File | Predictor", o.MODEL]
Windows = Annotated[File, input_file("FASTA, a table or one window per line; - for standard input.", positional=True)]
Format = Literal["bed", "bedgraph", "bigwig", "gff3", "tsv"]


@command
def predict(
    file: Windows, model: Model, output: o.Output = None, stringency: o.Stringency = None
) -> "PredictionCounts":
    """Score 41-base windows that have the model's base, C or A, in the middle.

    It writes a row for each window, and returns the counts of those scored, called and skipped.

    Example:
        >>> workflows.predict("windows.fa", "C.elegans", "scores.tsv")["called"]
    """
    from fourmc.commands.predict import predict

    return predict(Path(file), _predictor(model), _destination(output), stringency)


@command
def scan(
    fasta: Annotated[File, input_file("FASTA or GenBank, plain or compressed; - for standard input.", positional=True)],
    model: Model,
    output: o.Output = None,
    format: Annotated[Format | None, Option("By default, as the output's name ends, or BED.")] = None,
    stringency: o.Stringency = None,
    min_score: Annotated[float | None, Option("A cut-off from 0 to 1, instead of a stringency.")] = None,
    circular: Annotated[bool, Option("Join each contig's ends, unless GenBank marks it linear.")] = False,
    region: Annotated[str | None, Option("NAME or NAME:FIRST-LAST, counted from 1.")] = None,
    scheduler: o.Scheduler = None,
    on_progress: Callable[[int], object] | None = None,
) -> "ScanSummary":
    """Score every cytosine, or adenine, on both strands of a genome.

    It writes the called sites, and returns the summary. `on_progress` is given the count of bases so far.

    Example:
        >>> workflows.scan("genome.fa.gz", "E.coli", "sites.bed", stringency="high")["called"]
    """
    from fourmc.commands.scan import cutoff_of, scan

    destination, predictor = _destination(output), _predictor(model)
    cutoff = cutoff_of(predictor, stringency, min_score)
    return scan(Path(fasta), predictor, destination, format, cutoff, circular, region, scheduler, on_progress)


@command
def variants(
    vcf: Annotated[File, input_file("Plain or compressed.", positional=True)],
    genome: Annotated[File, input_file("The reference, in FASTA or GenBank.")],
    model: Model,
    output: o.Output = None,
    stringency: o.Stringency = None,
) -> dict[str, int]:
    """Predict how single-base variants change nearby sites.

    It writes each variant's effect on every site within 20 bases, and returns the counts of variants.

    Example:
        >>> workflows.variants("variants.vcf", "genome.fa.gz", "E.coli", "effects.tsv")
    """
    from fourmc.commands.variants import variants

    return variants(Path(vcf), Path(genome), _predictor(model), _destination(output), stringency)


@command
def encode(
    file: Windows,
    encoding: Annotated[
        str | tuple[str, ...], Option("Such as ncp or binary+enac. May be repeated.", cli_type=tuple[str, ...])
    ],
    output: o.Output = None,
) -> None:
    """Write windows as a table of features.

    Example:
        >>> workflows.encode("windows.fa", "binary+enac", "features.tsv")
    """
    from fourmc.commands.encode import encode

    encode(Path(file), encoding if isinstance(encoding, str) else "+".join(encoding), _destination(output))


def _predictor(model: "File | Predictor") -> "Predictor":
    from fourmc.models.predictor import Predictor
    from fourmc.tracking.loading import load

    return model if isinstance(model, Predictor) else load(model)


def _destination(output: File | None) -> Path | None:
    """None is standard output."""
    return None if output is None or str(output) == "-" else Path(output)
