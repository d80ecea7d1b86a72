"""Debian's debuginfod as a peer. It listens on every address, so it gets a network namespace."""

import contextlib
import http.client
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Sequence

from commands import Failure, Sample, digest, run

PORT = 8002
IDLE = ['thread_work_total{role="traverse"} 1', 'thread_work_pending{role="scan"} 0', 'thread_busy{role="scan"} 0']


def index_and_fetch(directory: Path, packages: Sequence[Path], *build_ids: str) -> tuple[float, list[Sample]]:
    """The seconds that a new server takes to index the packages, and then its delivery of each debug file."""
    command = ["unshare", "--map-root-user", "--net", sys.executable, __file__, ",".join(build_ids)]
    indexing, *fetching = json.loads(run(*command, *packages, cwd=directory))
    return indexing, [Sample(seconds, digest(directory / wanted)) for wanted, seconds in zip(build_ids, fetching)]


def first_fetch(directory: Path, packages: Sequence[Path], build_id: str) -> Sample:
    """A new server's delivery of a debug file, indexing included."""
    indexing, (fetch,) = index_and_fetch(directory, packages, build_id)
    return Sample(indexing + fetch.seconds, fetch.answer)


def get(path: str) -> http.client.HTTPResponse:
    connection = http.client.HTTPConnection("127.0.0.1", PORT)
    connection.request("GET", path)
    response = connection.getresponse()
    if response.status != 200:
        raise Failure(f"debuginfod answered {path} with {response.status}")
    return response


def is_idle() -> bool:
    with contextlib.suppress(ConnectionRefusedError):
        return set(IDLE) <= set(get("/metrics").read().decode().splitlines())
    return False


def download(build_id: str) -> float:
    start = time.perf_counter()
    with open(build_id, "wb") as file:
        shutil.copyfileobj(get(f"/buildid/{build_id}/debuginfo"), file, 1 << 20)
    return time.perf_counter() - start


def measure_in_namespace(build_ids: str, *packages: str) -> list[float]:
    run("ip", "link", "set", "lo", "up")
    start = time.perf_counter()
    command = ["debuginfod", "-U", "-p", str(PORT), "-d", "index.sqlite", "--disable-source-scan", *packages]
    with subprocess.Popen(command, stdout=sys.stderr) as server:
        try:
            while not is_idle():
                if server.poll() is not None:
                    raise Failure("debuginfod ended")
                time.sleep(max(0.02, (time.perf_counter() - start) / 100))  # Asking takes its time too.
            return [time.perf_counter() - start, *map(download, build_ids.split(","))]
        finally:
            server.terminate()


if __name__ == "__main__":
    print(json.dumps(measure_in_namespace(*sys.argv[1:])))
