"""The report's chapter on a lab's methylome: its motifs, and the sites where its calls and the model disagree."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import pandas as pd

from fourmc.data.methylome import Methylome
from fourmc.data.motif_table import MotifTable
from fourmc.interpret.discordance import EXPECTED_FROM, KINDS, NOT_CALLED, NOT_EXPECTED, UNEXPECTED_UP_TO, Discordance
from fourmc.models.card import Record
from fourmc.reporting.document import Block, Heading
from fourmc.reporting.motifs import CAPTION, draw_motifs
from fourmc.reporting.plot import PALETTE, Plot, styled
from fourmc.sequence import base_name

_DRAWN_CONTIGS = 12
_COLOURS = {NOT_CALLED: PALETTE[0], NOT_EXPECTED: PALETTE[3]}


class MethylomeRecord(Record):
    """What the store keeps, so that any later report can draw the chapter."""

    mark: str
    table: MotifTable
    notes: list[str]
    judged: int
    calls_not_judged: int
    found: dict[str, int]
    lengths: dict[str, int]  # Of the contigs that have a listed site.
    # The rest have an entry for each listed site.
    contigs: list[str]
    positions: list[int]
    kinds: list[str]
    motifs: list[str]

    @classmethod
    def of(cls, methylome: Methylome, found: Discordance, notes: list[str]) -> Self:
        return cls(
            mark=found.sites.mark,
            table=methylome.survey.table,
            notes=notes,
            judged=found.judged,
            calls_not_judged=found.calls_not_judged,
            found=found.found,
            lengths={contig: methylome.reference.lengths[contig] for contig in found.sites.contigs},
            contigs=list(found.sites.contigs),
            positions=found.sites.positions.tolist(),
            kinds=found.kinds,
            motifs=[facts.motif for facts in found.facts],
        )


def blocks(name: str, record: MethylomeRecord) -> Iterator[Block]:
    yield Heading(f"The motifs of {name}")
    if record.table.rows:
        header, rows = record.table.cells()
        yield pd.DataFrame(rows, columns=header)
        yield "The share is of the sites that have evidence. unmethylated.bed lists those that have no call."
        yield Plot("motifs", CAPTION, styled(draw_motifs)(record.table.rows))
    yield from record.table.notes()
    yield Heading(f"The {record.mark} model of {name}")
    yield from record.notes
    yield from _discordant(record)


def _discordant(record: MethylomeRecord) -> Iterator[Block]:
    yield (
        f"Each of the {record.judged:,} {base_name(record.mark)}s that are called, in a motif or given some chance by "
        "the scan was scored by a model that was not fitted on its genomic block. "
        f"{record.found[NOT_CALLED]:,} scored at least {EXPECTED_FROM} but were not called: a bound protein may "
        f"protect them, or too few reads may cover them. {record.found[NOT_EXPECTED]:,} were called but scored at most "
        f"{UNEXPECTED_UP_TO}: they are likely false, or belong to a motif too rare to be learned."
    )
    if record.calls_not_judged:
        yield f"A further {record.calls_not_judged:,} calls trained every model, so none of them could be judged."
    listed = len(record.kinds)
    if not listed:
        return
    which = "them all" if listed == sum(record.found.values()) else f"the {listed:,} most surprising, which follow"
    yield f"discordant.tsv lists {which}."
    motifs = pd.Series(record.motifs, name="motif").replace(".", "no motif")
    yield pd.crosstab(motifs, pd.Series(record.kinds)).reindex(columns=KINDS, fill_value=0).reset_index()
    yield _along_the_genome(record)


@styled
def _along_the_genome(record: MethylomeRecord) -> Plot:
    contigs, kinds, positions = map(np.array, (record.contigs, record.kinds, record.positions))
    lengths = record.lengths
    with_sites = sorted(lengths, key=lengths.__getitem__, reverse=True)
    drawn = with_sites[:_DRAWN_CONTIGS]
    caption = "Each tick is a listed site. A cluster points to a region: a bound protein, a repeat, or few reads."
    if len(drawn) < len(with_sites):
        caption += f" These are the {len(drawn)} longest of the {len(with_sites):,} contigs that have one."
    plot = Plot.new("discordant", caption, width=10, height=1.4 + 0.6 * len(drawn))
    axes = plot.drawing.subplots()
    axes.hlines(range(len(drawn)), 0, [lengths[contig] / 1000 for contig in drawn], color="grey")
    for kind, reach in zip(KINDS, (-0.35, 0.35), strict=True):
        chosen = (kinds == kind) & np.isin(contigs, drawn)
        rows = np.array([drawn.index(contig) for contig in contigs[chosen]])
        axes.vlines(positions[chosen] / 1000, rows, rows + reach, color=_COLOURS[kind], lw=0.8, label=kind)
    axes.set_yticks(range(len(drawn)), [contig[:30] for contig in drawn])
    axes.set(xlabel="position (kb)", ylim=(len(drawn) - 0.5, -0.5))
    axes.grid(visible=False)
    plot.drawing.legend(loc="outside upper center", ncols=len(KINDS), frameon=False)
    return plot
