"""Many clients and several mounts share a cache that is too small for them. scripts/endure runs this for longer."""

import multiprocessing
import os
import random
import re
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from support.commands import eventually
from support.corpus import build_corpus
from support.servers import FaultyServer

CLIENTS = 64
MOUNTS = 4
SECONDS = int(os.environ.get("DBGFS_TEST_LOAD_SECONDS", 4))
ROUNDS = min(10, max(2, SECONDS // 6))
MIB = 1 << 20
CACHE_SIZE = 4 * MIB  # The corpus and its ready forms are five times that.
ABSENT = [f"buildid/{number:040x}/debuginfo" for number in range(1, 9)]


def client(seed, points, samples, until):
    generator = random.Random(seed)
    done = Counter()
    while not done["reads"] or time.monotonic() < until:
        point, sample, turn = generator.choice(points), generator.choice(samples), generator.randrange(20)
        if turn == 0:
            assert not (point / generator.choice(ABSENT)).exists()
            done["misses"] += 1
        elif turn == 1:
            assert {"buildid", ".build-id"} <= set(os.listdir(point))
            assert (point / ".dbgfs/status").read_bytes().startswith(b"{")
        else:
            done["bytes"] += sample.check(point, generator.choice(list(sample.checksums)))
            done["reads"] += 1
    return done


def memory_of(daemon):
    return 1024 * int(re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{daemon}/status").read_text())[1])


def descriptors_of(daemon):
    return len(os.listdir(f"/proc/{daemon}/fd"))


def test_clients_read_the_right_bytes_and_daemons_do_not_grow(dbgfs, work, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", os.environ["ASAN_OPTIONS"] + ":quarantine_size_mb=4")  # or it looks like growth
    monkeypatch.setenv("TZ", "UTC0")  # or glibc reloads the zone for each zip member, under a lock that TSan cannot see
    corpus = build_corpus(dbgfs.program, work, files_per_place=8, size=128 << 10)
    # The clients are forked before this process has a server's threads and sockets.
    with ProcessPoolExecutor(CLIENTS, multiprocessing.get_context("fork")) as clients:
        clients.submit(int).result()
        with FaultyServer(corpus.store) as server:
            mounts = [dbgfs.mount(f"--cache-size={CACHE_SIZE}", corpus.directory, server.url) for _ in range(MOUNTS)]
            points, daemons = [mount.path for mount in mounts], [mount.status()["pid"] for mount in mounts]
            total, memory, descriptors = Counter(), [], []
            for number in range(ROUNDS):
                until = time.monotonic() + SECONDS / ROUNDS
                seeds = range(number * CLIENTS, (number + 1) * CLIENTS)
                for job in [clients.submit(client, seed, points, corpus.samples, until) for seed in seeds]:
                    total += job.result()
                assert eventually(lambda: not any(mount.status()["work"] for mount in mounts))
                memory.append(max(map(memory_of, daemons)))
                descriptors.append(max(map(descriptors_of, daemons)))
            assert {source["state"] for mount in mounts for source in mount.status()["sources"]} == {"ok"}
    for mount in mounts:
        mount.unmount()

    print(f"\nload: {CLIENTS} clients, {MOUNTS} mounts, {SECONDS} s: {total['reads']} reads, "
          f"{total['bytes'] // MIB} MiB, {total['misses']} misses")
    print("load: the largest daemon's MiB after each round:", *(round(size / MIB, 1) for size in memory))
    print("load: the most descriptors of a daemon after each round:", *descriptors)
    assert memory[-1] <= 1.5 * memory[0] + 16 * MIB
    assert descriptors[-1] <= descriptors[0] + 32  # an idle thread keeps a pipe, and a server's connections stay open
    assert dbgfs.json("cache", "info")["size"] <= CACHE_SIZE
    assert not list((dbgfs.cache / "drafts").iterdir())
    dbgfs("cache", "verify")
