"""Servers on loopback, and stores for them to serve."""

import contextlib
import os
import socket
import sys
from pathlib import Path
from typing import Iterator

import pytest

from .commands import Word, run, start, write
from .programs import Program

sys.path.append(str(Path(__file__).parents[2] / "unit/net"))

import real_server as real_server
from faulty_server import FaultyServer as FaultyServer

ABSENT_ID = "ab" * 20


def put(store: Word, build_id: str, name: str, content: bytes | str | Path) -> Path:
    return write(Path(store, "buildid", build_id, name), content)


def stock(store: Word, *programs: Program) -> Path:
    """A store of these programs and their debug files."""
    for program in programs:
        put(store, program.build_id, "debuginfo", program.debug)
        put(store, program.build_id, "executable", program.path)
    return Path(store).absolute()


def requests_for(server: FaultyServer, text: str) -> list[str]:
    return [request.line for request in server.requests if text in request.line]


@contextlib.contextmanager
def closed_port() -> Iterator[str]:
    """The URL of a port that is taken, and refuses connections."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{holder.getsockname()[1]}"


@pytest.fixture
def server(work: Path) -> Iterator[FaultyServer]:
    """Serves the directory `server.root`, which starts empty."""
    (work / "served").mkdir()
    with FaultyServer(work / "served") as running:
        yield running


@contextlib.contextmanager
def isolated_debuginfod(root: Path) -> Iterator[tuple[str, list[Word]]]:
    """Debian's server in a network namespace: its URL, and a prefix for commands to join it."""
    as_root = [] if os.getuid() == 0 else ["--map-root-user"]
    script = 'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@"'
    with start("unshare", *as_root, "--net", "sh", "-c", script, "sh",
               sys.executable, real_server.__file__, "debuginfod", root, "debuginfod-state") as process:
        assert process.stdout
        url = process.stdout.readline().strip()
        assert url, "debuginfod did not start"
        as_user = ["--user", "--preserve-credentials"] if as_root else []
        yield url, ["nsenter", f"--target={process.pid}", *as_user, "--net"]


def upload(endpoint: str, directory: Path, prefix: str) -> None:
    """Copies a directory's files into the bucket of `real_server.seaweedfs`."""
    for path in directory.rglob("*"):
        if path.is_file():
            run("curl", "-fsS", "--aws-sigv4", "aws:amz:us-east-1:s3", "-u", "writer:writerwriter",
                "-H", "x-amz-content-sha256:UNSIGNED-PAYLOAD", "-T", path,
                f"{endpoint}/symbols/{prefix}/{path.relative_to(directory)}")
