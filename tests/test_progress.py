import logging
import os
import pty
import queue
import re
import sys
from contextlib import suppress
from logging.handlers import QueueHandler
from subprocess import PIPE, Popen

import pytest

from fourmc import progress

COMMAND = """
import logging
from fourmc import progress
from fourmc.cli.main import app, main
from fourmc.errors import UserError

@app.command()
def work():
    with progress.stage("Searching [red]", 4) as advance:
        advance()
        with progress.hidden(), progress.stage("Unseen"):
            logging.getLogger("fourmc.work").info("Hiding")
        fits = progress.track(range(2), "Fitting")
        for number in fits:
            if number:
                input()
            logging.getLogger("fourmc.work").info("Fold [bold] %d", number)
            print("result", number)
            if number:
                raise UserError("It failed.")

main(["work"])
"""
ERASE_LINE, HIDE_CURSOR, SHOW_CURSOR = "\x1b[2K", "\x1b[?25l", "\x1b[?25h"


def test_a_terminal_shows_nested_bars_under_the_log_and_is_left_clean():
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    process = Popen([sys.executable, "-c", COMMAND], stdin=PIPE, stdout=PIPE, stderr=terminal, env=environment)
    os.close(terminal)
    written = b""
    while b"50%" not in written:
        written += os.read(screen, 4096)
    process.stdin.write(b"\n")
    process.stdin.flush()
    with suppress(OSError):  # How Linux says that the terminal was closed.
        while chunk := os.read(screen, 4096):
            written += chunk
    os.close(screen)
    text = re.sub(r"\x1b\[[\d;]*m", "", written.decode())

    assert process.communicate()[0] == b"result 0\nresult 1\n"
    assert re.search(r"Searching \[red\] [━╸╺ ]+ 25%, [\w :]+\r\n  Fitting +[━╸╺ ]+ 50%", text)
    assert f"{ERASE_LINE}Fold [bold] 1\r\nSearching" in text
    assert "Unseen" not in text
    assert text.rindex(HIDE_CURSOR) < text.rindex(SHOW_CURSOR)
    assert text.endswith(f"{ERASE_LINE}Error: It failed.\r\n")


@pytest.fixture
def lines(monkeypatch):
    records = queue.Queue()
    log = logging.Logger("progress")
    log.addHandler(QueueHandler(records))
    monkeypatch.setattr(progress, "_log", log)
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 0.01)
    return records


def test_a_log_gets_plain_lines_that_name_every_open_stage(lines):
    with progress.shown(), progress.stage("Searching", 4) as advance:
        advance(3)
        with progress.stage("Reading"):
            while "Reading" not in (line := lines.get(timeout=30).message):
                pass
    assert re.fullmatch(r"Searching: 75%, [\w :]+; Reading: 00:\d\d so far", line)


def test_python_is_shown_nothing(lines):
    with progress.stage("Searching", 4), pytest.raises(queue.Empty):
        lines.get(timeout=0.1)


@pytest.mark.parametrize(
    ("total", "done", "now", "expected"),
    [
        (4, 1, 30, "25%, about 01:30 left"),
        (4, 1, 50, "25%, about 01:10 left"),
        (4, 1, 4000, "25%, 1:06:40 so far"),
        (4, 5, 30, "100%, 00:30 so far"),
        (4, 0, 30, "00:30 so far"),
        (None, 1500, 30, "1,500 done, 00:30 so far"),
    ],
)
def test_the_time_left_follows_the_pace_so_far(monkeypatch, total, done, now, expected):
    times = iter([0, 30, now])
    with monkeypatch.context() as patch:
        patch.setattr(progress.time, "monotonic", lambda: next(times))
        stage = progress.Stage("Fitting", total)
        stage(done)
        described = stage.describe()
    assert described == expected
