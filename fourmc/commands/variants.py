"""`variants`: what single-base variants do to the sites around them."""

from pathlib import Path

from fourmc.data.reference import Reference
from fourmc.formats.cells import write_table
from fourmc.interpret.variants import VariantEffects
from fourmc.models.predictor import Predictor
from fourmc.parallel import open_threads


def variants(
    vcf: Path, genome: Path, predictor: Predictor, output: Path | None, stringency: str | None
) -> dict[str, int]:
    effects = VariantEffects(predictor, predictor.stringency(stringency).score, Reference.read(genome))
    with open_threads() as workers:
        write_table(output, effects.table(vcf, workers))
    return dict(effects.counts)
