"""Real processes on loopback, for the tests and the benchmarks."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import sqlalchemy

FOURMC = (sys.executable, "-m", "fourmc")
MLFLOW = (sys.executable, "-m", "mlflow")
ROOT = Path(__file__).parents[1]
PASSWORD = "s3cret"


def environment(**changes):
    """MLflow starts its servers and projects through the PATH."""
    return os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"} | changes


def run(*command, status=0, env=None, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=env or environment(), **options)
    assert done.returncode == status, done.stderr[-3000:]
    return done


@contextmanager
def running(*command, env=None, **options):
    """In a process group of its own, which is killed at the end. `process.log()` is its output so far."""
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(
            list(map(str, command)),
            stdout=log,
            stderr=log,
            env=env or environment(),
            start_new_session=True,
            # A shell's background jobs, and so their children, would otherwise ignore Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **options,
        )
        process.log = Path(log.name).read_text
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def wait_until(condition, process=None, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, process and process.log()
        assert process is None or process.poll() is None or condition(), process.log()
        time.sleep(0.05)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(*command, **options):
    """A client of the server that the command starts, given --port. `client.process` is the server."""
    port = free_port()
    with (
        running(*command, "--port", port, **options) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as client,
    ):

        def answers():
            with suppress(httpx.TransportError):
                return client.get("/health")

        wait_until(answers, process, seconds=400)
        client.process = process
        yield client


def serving_model(uri, **options):
    return serving(*MLFLOW, "models", "serve", "-m", uri, "--env-manager", "local", **options)


@contextmanager
def postgres_server():
    """Gives a function that makes a database and returns its URI."""
    binaries = Path(shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))).parent
    user, port = "postgres" if os.geteuid() == 0 else None, free_port()  # PostgreSQL refuses to run as root.
    base = f"postgresql+psycopg2://fourmc:{PASSWORD}@127.0.0.1:{port}"
    engine = sqlalchemy.create_engine(f"{base}/postgres", isolation_level="AUTOCOMMIT")

    def answers():
        with suppress(sqlalchemy.exc.OperationalError), engine.connect():
            return True

    def create(name):
        with engine.connect() as connection:
            connection.exec_driver_sql(f"CREATE DATABASE {name}")
        return f"{base}/{name}"

    with tempfile.TemporaryDirectory() as data:
        if user:
            shutil.chown(data, user)
        run(binaries / "initdb", "-D", data, "-U", "fourmc", "-A", "trust", "--no-sync", user=user, cwd=data)
        with running(
            binaries / "postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", data, user=user, cwd=data
        ) as server:
            wait_until(answers, server)
            yield create
            engine.dispose()
            server.send_signal(signal.SIGINT)
            server.wait(30)
