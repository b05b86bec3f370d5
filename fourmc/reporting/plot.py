"""A plot with the sentence that says how to read it."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import matplotlib.figure
import seaborn as sns
from matplotlib.rcsetup import cycler

from fourmc.formats.atomic import atomic_path

PALETTE = sns.color_palette("colorblind")
_DPI = 90

_STYLE = {
    **sns.axes_style("whitegrid"),
    **sns.plotting_context("notebook"),
    "axes.prop_cycle": cycler(color=PALETTE),
    "text.parse_math": False,  # Users' names stay text.
    # Labels stay editable, and journals refuse the default kind of font in a PDF.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
}
# Decorates whatever draws or renders, so that a caller's own matplotlib settings are left as they were.
styled = matplotlib.rc_context(_STYLE)


@dataclass(frozen=True)
class Plot:
    name: str
    caption: str
    drawing: matplotlib.figure.Figure

    @classmethod
    def new(cls, name: str, caption: str, width: float = 7, height: float = 4) -> Self:
        return cls(name, caption, matplotlib.figure.Figure((width, height), layout="constrained"))

    def panels(self, count: int, columns: int = 3, **options: Any) -> list[Any]:
        """Each panel takes the plot's first size."""
        columns, rows = min(columns, count), -(-count // columns)
        self.drawing.set_size_inches(self.drawing.get_size_inches() * (columns, rows))
        axes = self.drawing.subplots(rows, columns, squeeze=False, **options).ravel().tolist()
        for spare in axes[count:]:
            spare.remove()
        return list(axes[:count])

    @styled
    def png(self) -> bytes:
        buffer = io.BytesIO()
        self.drawing.savefig(buffer, format="png", dpi=_DPI)
        return buffer.getvalue()

    @styled
    def save(self, path: Path) -> None:
        """As PNG, SVG or PDF, by the name's ending."""
        with atomic_path(path) as partial:
            self.drawing.savefig(partial, dpi=_DPI)
