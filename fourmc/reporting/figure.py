"""A figure with the sentence that says how to read it."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import matplotlib.figure
import seaborn as sns

PALETTE = sns.color_palette("colorblind")
_DPI = 90

sns.set_theme(style="whitegrid", palette=PALETTE, rc={"text.parse_math": False})


@dataclass(frozen=True)
class Figure:
    name: str
    caption: str
    drawing: matplotlib.figure.Figure

    @classmethod
    def new(cls, name: str, caption: str, width: float = 7, height: float = 4) -> Self:
        return cls(name, caption, matplotlib.figure.Figure((width, height), layout="constrained"))

    def panels(self, count: int, columns: int = 3, **options: Any) -> list[Any]:
        """Each panel takes the figure's first size."""
        columns, rows = min(columns, count), -(-count // columns)
        self.drawing.set_size_inches(self.drawing.get_size_inches() * (columns, rows))
        axes = self.drawing.subplots(rows, columns, squeeze=False, **options).ravel().tolist()
        for spare in axes[count:]:
            spare.remove()
        return list(axes[:count])

    def png(self) -> bytes:
        buffer = io.BytesIO()
        self.drawing.savefig(buffer, format="png", dpi=_DPI)
        return buffer.getvalue()

    def save(self, path: Path) -> None:
        path.write_bytes(self.png())
