"""The figure of a table of motifs. It needs matplotlib alone, so that `fourmc motifs` starts quickly."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from fourmc.data.motif_table import MotifRow
from fourmc.formats.atomic import atomic_path

CAPTION = "Each bar is all the sites of a motif in the genome, on both strands. The methylated base is in brackets."

_COLOURS = {"methylated": "#0173b2", "weak call": "#56b4e9", "unmethylated": "#d55e00", "no evidence": "#bbbbbb"}
_WIDTH, _LABELS, _RIGHT, _ROW, _MARGIN = 9.0, 3.6, 0.4, 0.35, 0.6  # In inches. A layout engine would draw it twice.


def draw_motifs(rows: Sequence[MotifRow]) -> Figure:
    height = 2 * _MARGIN + _ROW * max(len(rows), 1)
    figure = Figure((_WIDTH, height))
    box = _LABELS / _WIDTH, _MARGIN / height, 1 - (_LABELS + _RIGHT) / _WIDTH, 1 - 2 * _MARGIN / height
    axes = figure.add_axes(box, xlim=(0, 100), xlabel="sites (%)")
    percents = np.array([_percents(row) for row in rows]).reshape(-1, len(_COLOURS))
    starts = percents.cumsum(axis=1) - percents
    for (name, colour), widths, lefts in zip(_COLOURS.items(), percents.T, starts.T, strict=True):
        axes.barh(range(len(rows)), widths, left=lefts, color=colour, label=name)
    axes.set_yticks(range(len(rows)), [f"{_bracketed(row)}, {row.mark}" for row in rows])
    axes.invert_yaxis()
    axes.grid(visible=False)
    if rows:
        figure.legend(loc="upper right", ncols=len(_COLOURS), frameon=False)
    else:
        axes.set_title("No motif was found")
    return figure


def save_motifs(rows: Sequence[MotifRow], path: Path) -> None:
    with atomic_path(path) as partial:
        draw_motifs(rows).savefig(partial)


def _percents(row: MotifRow) -> list[float]:
    weak = row.sites - row.methylated - row.unmethylated - row.no_evidence
    return [100 * count / row.sites for count in (row.methylated, weak, row.unmethylated, row.no_evidence)]


def _bracketed(row: MotifRow) -> str:
    return f"{row.motif[: row.position - 1]}[{row.motif[row.position - 1]}]{row.motif[row.position :]}"
