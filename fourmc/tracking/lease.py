"""Keeping a second command, on any machine, off a run that one is driving."""

import json
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from fourmc.errors import UserError
from fourmc.fingerprint import digest
from fourmc.tracking.session import Session
from fourmc.tracking.store import Run
from fourmc.tracking.tags import Tag

_HEARTBEAT_SECONDS, _LEASE_SECONDS = 10, 60


def check_lease(run: Run) -> None:
    """Call before writing to the run or its children."""
    other = json.loads(run.store.client.get_run(run.id).data.tags.get(Tag.DRIVER) or "null")
    if other and other["name"] != _driver(run) and time.time() < other["seen"] + _LEASE_SECONDS:
        raise UserError(
            f"The {run.name} is running elsewhere ({other['name']}). Wait until it ends, or a minute after it has "
            "stopped."
        )


@contextmanager
def driving(session: Session, run: Run) -> Iterator[None]:
    """The run is running in this block, and ends with it. A command that is refused leaves it as it is."""
    stopped = threading.Event()

    def renew() -> None:
        check_lease(run)
        run.log(tags={Tag.DRIVER: json.dumps({"name": _driver(run), "seen": time.time()})})

    def beat() -> None:
        while not stopped.wait(_HEARTBEAT_SECONDS):
            with suppress(Exception):  # The driver meets the same fault itself, and reports it.
                renew()

    def release(status: str) -> None:
        stopped.set()
        heart.join()
        check_lease(run)
        run.store.end_interrupted({Tag.PARENT: run.id})
        run.end(status)
        run.log(tags={Tag.DRIVER: ""})

    with session.alone(f"run {run.id}"):
        renew()
        heart = threading.Thread(target=beat, daemon=True)
        heart.start()
        try:
            run.store.client.update_run(run.id, "RUNNING")
            run.store.end_interrupted({Tag.PARENT: run.id})
            yield
        except BaseException as error:
            with suppress(Exception):  # If the store is what failed, the first error is the one to show.
                release("FAILED" if isinstance(error, Exception) else "KILLED")
            raise
        release("FINISHED")


def _driver(run: Run) -> str:
    """The same for the processes that share a lock, which the system frees at once when its holder is killed."""
    return f"{socket.gethostname()}, {digest(run.store.workspace.lock(run.id).lock_file)[:6]}"
