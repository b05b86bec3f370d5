"""The paired comparisons behind a promotion, as a table and as the sentence that sums it up."""

from fourmc.evaluation.paired import Lead
from fourmc.models.card import Record

LEGEND = "Each row pairs two models on validation windows that neither was fitted on. Brackets hold 95% intervals."


class Figure(Lead):
    dataset: str
    windows: int
    positives: int

    @property
    def name(self) -> str:
        return self.metric if self.metric == "genome recall" else self.metric.upper()

    @property
    def verdict(self) -> str:
        return "better" if self.is_better else "worse" if self.is_worse else "within the noise"

    def __str__(self) -> str:
        return f"{self.name} on {self.dataset} ({self.value:.4f} against {self.other:.4f})"


class Comparison(Record):
    """A challenger against the model whose place it would take."""

    challenger: str
    holder: str
    is_student: bool
    figures: list[Figure]

    @property
    def wins(self) -> bool:
        if not self.figures or any(figure.is_worse for figure in self.figures):
            return False
        return self.is_student or any(figure.is_better for figure in self.figures)

    def __str__(self) -> str:
        challenger, holder = self.challenger, self.holder
        if not self.figures:
            return f"{challenger} and {holder} have too few validation windows that are known to be new to both."
        if worse := [figure for figure in self.figures if figure.is_worse]:
            return f"{challenger} is measurably worse than {holder} in {worse[0]}."
        if self.is_student:
            return f"{challenger} is nowhere measurably worse than its teacher, {holder}."
        if better := [figure for figure in self.figures if figure.is_better]:
            return f"{challenger} is measurably better than {holder} in {better[0]}, and nowhere measurably worse."
        return f"{challenger} differs from {holder} only within the noise, as in {self.figures[0]}."


class Contest(Record):
    winner: str
    comparisons: list[Comparison]  # In the order in which they were made.

    @property
    def decisive(self) -> list[Comparison]:
        """Those by which the winner took its place, or else the first in which it kept it."""
        won, name = [], self.winner
        for each in reversed(self.comparisons):
            if each.wins and each.challenger == name:
                won.append(each)
                name = each.holder if each.is_student else name
        if any(not each.is_student for each in won):
            return won[::-1]
        challenges = (each for each in self.comparisons if not each.is_student and each.challenger != self.winner)
        kept = [each for each in challenges if each.holder == name]
        return kept[:1] + won

    @property
    def reason(self) -> str:
        return " ".join(map(str, self.decisive or self.comparisons[:1]))

    def shortened(self, most: int) -> Contest:
        """With the decisive comparisons, and the first of the others."""
        kept = [*self.decisive, *self.comparisons][:most]
        return Contest(winner=self.winner, comparisons=[each for each in self.comparisons if each in kept])

    def table(self) -> list[list[str]]:
        """A header and a row for each figure, as text. A student that met its teacher in both roles has one row."""
        header = ["challenger", "against", "dataset", "sites", "metric", "figures", "difference", "challenger is"]
        rows = (
            (
                each.challenger,
                each.holder,
                figure.dataset,
                f"{figure.positives:,} of {figure.windows:,}",
                figure.name,
                f"{figure.value:.4f} against {figure.other:.4f}",
                "{:+.4f} [{:+.4f}, {:+.4f}]".format(figure.difference, *figure.interval),
                figure.verdict,
            )
            for each in self.comparisons
            for figure in each.figures
        )
        return [header, *map(list, dict.fromkeys(rows))]
