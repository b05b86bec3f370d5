"""The report's chapter on the sites where a methylome's calls and the model disagree."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from fourmc.data.motifs import Motif
from fourmc.interpret.discordance import EXPECTED_FROM, KINDS, NOT_CALLED, NOT_EXPECTED, UNEXPECTED_UP_TO, Discordance
from fourmc.reporting.document import Block, Chapter
from fourmc.reporting.plot import PALETTE, Plot, styled
from fourmc.sequence import base_name

_DRAWN_CONTIGS = 12
_COLOURS = {NOT_CALLED: PALETTE[0], NOT_EXPECTED: PALETTE[3]}


def chapter(found: Discordance, motifs: Sequence[Motif], lengths: Mapping[str, int]) -> Chapter:
    return Chapter("discordant-sites", "Discordant sites", list(_blocks(found, motifs, lengths)))


def by_motif(found: Discordance, motifs: Sequence[Motif]) -> pd.DataFrame:
    """A listed site counts under the first motif that it has."""
    rows, remaining = [], np.ones(len(found.called), bool)

    def row(name: str, sites: str, share: str, members: np.ndarray) -> list[str]:
        return [name, sites, share, f"{(members & ~found.called).sum():,}", f"{(members & found.called).sum():,}"]

    for motif in motifs:
        members = remaining & motif.matches(found.sites.windows)
        name = f"{motif.pattern}, base {motif.position}"
        rows.append(row(name, f"{motif.sites:,}", f"{motif.share_called:.0%}", members))
        remaining &= ~members
    rows.append(row("no motif", "", "", remaining))
    return pd.DataFrame(rows, columns=["motif", "its sites", "share called", NOT_CALLED, NOT_EXPECTED])


def _blocks(found: Discordance, motifs: Sequence[Motif], lengths: Mapping[str, int]) -> Iterator[Block]:
    yield (
        f"Each of {found.judged:,} labelled {base_name(found.sites.mark)}s was scored by a model that was not fitted "
        "on its genomic block. "
        f"{found.found[NOT_CALLED]:,} scored at least {EXPECTED_FROM} but were not called: a bound protein may protect "
        f"them, or too few reads may cover them. {found.found[NOT_EXPECTED]:,} were called but scored at most "
        f"{UNEXPECTED_UP_TO}: they are likely false, or belong to a motif too rare to be learned."
    )
    if found.calls_not_judged:
        yield f"A further {found.calls_not_judged:,} calls trained every model, so none of them could be judged."
    listed = len(found.called)
    if not listed:
        return
    which = "them all" if listed == sum(found.found.values()) else f"the {listed:,} most surprising, which follow"
    yield f"discordant.tsv lists {which}."
    yield by_motif(found, motifs)
    yield _along_the_genome(found, lengths)


@styled
def _along_the_genome(found: Discordance, lengths: Mapping[str, int]) -> Plot:
    contigs, kinds = np.array(found.sites.contigs), np.array(found.kinds)
    with_sites = sorted(dict.fromkeys(found.sites.contigs), key=lengths.__getitem__, reverse=True)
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
        axes.vlines(found.sites.positions[chosen] / 1000, rows, rows + reach, color=_COLOURS[kind], lw=0.8, label=kind)
    axes.set_yticks(range(len(drawn)), [contig[:30] for contig in drawn])
    axes.set(xlabel="position (kb)", ylim=(len(drawn) - 0.5, -0.5))
    axes.grid(visible=False)
    plot.drawing.legend(loc="outside upper center", ncols=len(KINDS), frameon=False)
    return plot
