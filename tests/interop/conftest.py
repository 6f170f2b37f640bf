"""Fixtures for the tests that set avdaq beside other programs."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import pytest

from seaweedfs import client_of, seaweedfs, variables

PROJECT = Path(__file__).parents[2]


def pytest_configure(config):
    config.addinivalue_line("markers", "nats: the test starts a nats-server")


def pytest_itemcollected(item):
    if "nats_program" in item.fixturenames:
        item.add_marker("nats")


@pytest.fixture(scope="session")
def avdaq():
    return Path(os.environ.get("AVDAQ", PROJECT / "target/debug/avdaq")).resolve(strict=True)


@pytest.fixture
def environment(avdaq, tmp_path):
    return {"PATH": f"{avdaq.parent}:/usr/bin:/bin", "HOME": str(tmp_path)}


@pytest.fixture
def sh(environment, tmp_path):
    """Runs a bash script in tmp_path, checks its exit code and returns its stdout as bytes."""

    def run(script, code=0, stdin=b""):
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", script],
            cwd=tmp_path,
            env=environment,
            input=stdin,
            capture_output=True,
            timeout=120,
            check=False,
        )
        assert done.returncode == code, done.stderr.decode()
        return done.stdout

    return run


@pytest.fixture(scope="session")
def nats_program():
    program = shutil.which("nats-server", path=os.environ["PATH"] + ":/usr/sbin")
    assert program, "these tests need nats-server"
    return program


@pytest.fixture
def store_dir():
    """A folder for a nats-server's streams. pytest's own folders may be in memory."""
    parent = PROJECT / "target/tmp"
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        yield folder


@pytest.fixture
def server(nats_program, store_dir, tmp_path):
    """The URL of a nats-server with JetStream."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    log = tmp_path / "nats.log"
    flags = ["-js", "-a", "127.0.0.1", "-p", str(port), "-sd", store_dir, "-l", log]
    with subprocess.Popen([nats_program, *flags]) as process:
        while not (log.exists() and "Server is ready" in log.read_text()):
            assert process.poll() is None
            time.sleep(0.01)
        yield f"nats://127.0.0.1:{port}"
        process.kill()


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    """The address of an S3 server with the bucket `lab`."""
    with seaweedfs(tmp_path_factory.mktemp("seaweedfs")) as address:
        yield address


@pytest.fixture(scope="session")
def client(s3):
    """A client of that server that is independent of avdaq."""
    return client_of(s3)


@pytest.fixture
def s3_prefix(s3, environment):
    """Points avdaq at that server, and gives a new `BUCKET/PREFIX`."""
    environment.update(variables(s3))
    return f"lab/{uuid.uuid4().hex}"
