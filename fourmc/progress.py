"""How long work says which stage it is in, and how far it has come.

Work reports whether or not anyone is watching. Only the CLI shows it, so Python programs and workers stay silent.
"""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.table import Table


_SECONDS_BETWEEN_LINES = 10.0
_BAR_WIDTH = 30
_log = logging.getLogger(__name__)


@dataclass(eq=False)
class Stage:
    """Call it with the amount of work that was just done. Its name and total may be changed as the work goes."""

    name: str
    total: float | None
    done: float = 0
    _started: float = field(default_factory=lambda: time.monotonic())
    _advanced: float = 0

    def __call__(self, amount: float = 1) -> None:
        self.done += amount
        self._advanced = time.monotonic()

    def describe(self) -> str:
        now = time.monotonic()
        so_far = f"{_clock(now - self._started)} so far"
        if not self.total or not self.done:
            return f"{self.done:,.0f} done, {so_far}" if self.done else so_far
        share = min(self.done / self.total, 1)
        left = self._started + (self._advanced - self._started) / share - now
        return f"{share:.0%}, about {_clock(left)} left" if left >= 1 else f"{share:.0%}, {so_far}"


@dataclass
class _Display:
    show: Callable[[list[Stage]], AbstractContextManager[object]]
    stages: list[Stage] = field(default_factory=list)  # Those that are open, outermost first.
    showing: ExitStack = field(default_factory=ExitStack)


_display: ContextVar[_Display | None] = ContextVar("display", default=None)


@contextmanager
def stage(name: str, total: float | None = None) -> Iterator[Stage]:
    """A stage of `total` steps, or of unknown length. Stages may nest.

    Example:
        >>> with progress.stage("Fitting convnet", epochs) as advance:
        ...     for _ in range(epochs):
        ...         advance()
    """
    opened, display = Stage(name, total), _display.get()
    if display is None:
        yield opened
        return
    display.stages.append(opened)
    try:
        if len(display.stages) == 1:
            display.showing.enter_context(display.show(display.stages))
        yield opened
    finally:
        display.stages.remove(opened)
        if not display.stages:
            display.showing.close()


def track[Item](items: Iterable[Item], name: str, total: float | None = None) -> Iterator[Item]:
    """A stage with one step for each item."""
    with stage(name, len(items) if isinstance(items, Sized) else total) as advance:
        for item in items:
            yield item
            advance()


def shown() -> AbstractContextManager[None]:
    """Show this thread's stages on standard error: as bars on a terminal, and otherwise as occasional lines."""
    return _displayed(_Display(_bars if sys.stderr.isatty() else _lines))


def hidden() -> AbstractContextManager[None]:
    """Show no stage that starts in here, as when results are streaming to the same terminal."""
    return _displayed(None)


@contextmanager
def _displayed(display: _Display | None) -> Iterator[None]:
    former = _display.set(display)
    try:
        yield
    finally:
        _display.reset(former)
        if display:
            # An error's traceback keeps a generator alive, and with it the stage that the generator opened.
            display.showing.close()


def _bars(stages: list[Stage]) -> AbstractContextManager[object]:
    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Column, Table

    def draw() -> Table:
        table = Table.grid(Column(no_wrap=True), Column(max_width=_BAR_WIDTH), Column(no_wrap=True), padding=(0, 1))
        for depth, each in enumerate(list(stages)):
            table.add_row("  " * depth + each.name, ProgressBar(each.total or None, each.done), each.describe())
        return table

    # What is printed meanwhile passes through this console, to stand above the bars, and must come out as written.
    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    return Live(console=console, get_renderable=draw, transient=True, redirect_stdout=sys.stdout.isatty())


@contextmanager
def _lines(stages: list[Stage]) -> Iterator[None]:
    def report() -> None:
        while not ended.wait(_SECONDS_BETWEEN_LINES):
            _log.info("; ".join(f"{each.name}: {each.describe()}" for each in list(stages)))

    ended = threading.Event()
    reporter = threading.Thread(target=report, daemon=True)
    reporter.start()
    try:
        yield
    finally:
        ended.set()
        reporter.join()


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds))).removeprefix("0:")
