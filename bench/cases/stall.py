"""Clients that read cached files while another waits for a server that never answers."""

import itertools
import multiprocessing
import random
import statistics
import subprocess
import time
from pathlib import Path
from typing import Iterator

from commands import Failure, Sample
from harness import Bench, Case, Row
from synthetic import Template, numbered_id
from tests.clients.support.archives import tree
from tests.clients.support.commands import eventually
from tests.unit.net.faulty_server import FaultyServer

CLIENTS = 32
FILES = 100
READS = 100  # by each client
PAUSE = 0.01  # seconds between reads, on average; without it the times are the scheduler's


def client(mount: Path, files: dict[str, bytes], seed: int) -> list[float]:
    """The seconds that it took to open, read and close each file."""
    chance, times = random.Random(seed), []
    for name in chance.choices(list(files), k=READS):
        time.sleep(chance.uniform(0, 2 * PAUSE))
        start = time.perf_counter()
        content = (mount / name).read_bytes()
        times.append(time.perf_counter() - start)
        if content != files[name]:
            raise Failure(f"dbgfs has the wrong file at {name}")
    return times


def stall(bench: Bench) -> Iterator[Row]:
    """the 99th percentile of cached reads by 32 clients, with and without a stalled fetch"""
    template, against = Template.kept_in(bench.inputs), "the same with no stall"
    files = {f"buildid/{wanted}/debuginfo": template.file(wanted) for wanted in map(numbered_id, range(FILES))}
    store, numbers = tree(bench.scratch / "store", files), itertools.count(FILES)
    with multiprocessing.Pool(CLIENTS) as pool, FaultyServer(store) as server:

        def read_all(mount: Path) -> Sample:
            times = pool.starmap(client, [(mount, files, seed) for seed in range(CLIENTS)], chunksize=1)
            return Sample(statistics.quantiles(itertools.chain(*times), n=100)[-1], "checked")

        def stalled(mount: Path) -> Sample:
            wanted = numbered_id(next(numbers))
            server.set_rules(f"match={wanted} hang")
            with subprocess.Popen(["cat", mount / f"buildid/{wanted}/debuginfo"]) as waiting:
                try:
                    asked = eventually(lambda: any(wanted in request.line for request in server.requests))
                    sample = read_all(mount)
                    if not asked or waiting.poll() is not None:
                        raise Failure("the fetch did not stall")
                    return sample
                finally:
                    waiting.terminate()

        # A fetch goes on when its client has left, so each side has a daemon of its own.
        (bench.scratch / "calm").mkdir()
        with bench.mounted(bench.scratch, server.url) as mount, bench.mounted(bench.scratch / "calm", server.url) as calm:
            for name in files:
                (mount / name).read_bytes()
                (calm / name).read_bytes()
            comparison = bench.compare({"dbgfs": lambda _: stalled(mount), against: lambda _: read_all(calm)})
    yield comparison.row("Cached reads by 32 clients while another's fetch stalls: 99th percentile", against, 0.5)


CASES: dict[str, Case] = {"stall": stall}
