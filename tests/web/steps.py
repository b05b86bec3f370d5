"""What the tests of the page do again and again."""

import socket
import threading
from contextlib import contextmanager
from pathlib import Path

import uvicorn
from playwright.sync_api import expect

from tests.toys import random_sequence, write_fasta


def two_contigs():
    return write_fasta("genome.fa", {"=<i>x</i>": random_sequence(9000), "second": random_sequence(2000, 1)})


def submit(page, given=None):
    """Paste text or choose a file, press the button, and wait for the outcome."""
    if isinstance(given, Path):
        page.locator("#file").set_input_files(given.resolve())
    elif given is not None:
        page.locator("#text").fill(given)
    expect(page.locator("#submit")).to_have_attribute("aria-disabled", "false")
    page.locator("#submit").click()
    expect(page.locator("#status")).to_be_empty()


def download(page, kind):
    with page.expect_download() as started:
        page.get_by_role("link", name=f"Download {kind}").click()
    return started.value


def rows_of(page):
    script = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    return page.locator("#sites tbody tr").evaluate_all(script)


def table_of(path):
    return [line.split("\t") for line in Path(path).read_text().splitlines()[1:]]


@contextmanager
def in_thread(app):
    """Gives the address at which the app is served. It starts far sooner than a process."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
