"""Very many packages, and very many IDs."""

import random
import shutil
import statistics
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Iterator

import debuginfod
from commands import Failure, Sample, copy_out
from harness import HEAP_WHEN_IDLE, Bench, Case, Row
from synthetic import Template, numbered_id
from tests.clients.support.archives import compress, tar, tree

PACKAGES = 10_000
ARCHIVES = 1000
MEMBERS = 1000  # of each archive
LOOKUPS = 50  # in each run


def path_of(wanted: str) -> str:
    return f"buildid/{wanted}/debuginfo"


def miss(mount: Path, wanted: str) -> None:
    if (mount / path_of(wanted)).exists():
        raise Failure(f"dbgfs has a file for {wanted}")


def many_packages(bench: Bench) -> Iterator[Row]:
    """10,000 small packages never seen before, until all are indexed and one file is served"""
    template, wanted = Template.kept_in(bench.inputs), numbered_id(PACKAGES // 2)

    def write(directory: Path) -> None:
        for number in range(PACKAGES):
            (directory / f"app{number}-dbgsym_1.0_amd64.deb").write_bytes(template.package(numbered_id(number)))

    packages = bench.inputs.made("small-packages", write)

    def ours(directory: Path) -> Sample:
        start = time.perf_counter()
        with bench.mounted(directory, packages) as mount:
            miss(mount, numbered_id(-1))  # which no package may be left out of
            missed = time.perf_counter() - start
            sample = copy_out(mount / path_of(wanted), directory)
        return replace(sample, seconds=missed + sample.seconds)

    comparison = bench.compare({"dbgfs": ours, "debuginfod": lambda into: debuginfod.first_fetch(into, [packages], wanted)})
    yield comparison.row("10,000 small packages, never seen: ready to serve", "debuginfod", 5)


def member_id(archive: int, member: int) -> str:
    return numbered_id(member)[:16] + numbered_id(archive)[:24]


def write_archives(template: Template, directory: Path) -> None:
    """All are one tar file, with the archive's part of each ID replaced."""
    first = tar({f"lib{member}.so.debug": template.file(member_id(0, member)) for member in range(MEMBERS)})
    for archive in range(ARCHIVES):
        old, new = (bytes.fromhex(member_id(number, 0)[16:]) for number in [0, archive])
        (directory / f"build{archive}.tar.zst").write_bytes(compress(first.replace(old, new), "zst"))


def many_ids(bench: Bench) -> Iterator[Row]:
    """a hit and a miss with 1,000,000 IDs in the catalog, against 1,000; the large catalog is kept with the inputs"""
    template, against = Template.kept_in(bench.inputs), "the same with 1,000"
    archives = bench.inputs.made("million", partial(write_archives, template))
    homes = {"dbgfs": bench.inputs.made("million-catalog", lambda _: None), against: bench.scratch}
    sources = {"dbgfs": archives, against: tree(bench.scratch / "one", {"build0.tar.zst": archives / "build0.tar.zst"})}
    for side, home in homes.items():
        with bench.mounted(home, sources[side]) as mount:
            miss(mount, numbered_id(-1))
            heap = bench.memory(mount, "RssAnon")
        shutil.rmtree(home / "cache/blobs")
        if side == "dbgfs":
            yield Row("The daemon's heap, idle with 1,000,000 IDs", "the limit", heap, HEAP_WHEN_IDLE, "memory", 1)

    # Both sides are asked the same, and nothing twice, so that the kernel has no answer.
    unasked = {side: random.Random(1).sample(range(MEMBERS), MEMBERS) for side in homes}
    lookups = min(LOOKUPS, MEMBERS // (2 * bench.runs + 2) - 1)

    def look_up(side: str, mount: Path, is_there: bool) -> float:
        wanted, start = member_id(0 if is_there else ARCHIVES, unasked[side].pop()), time.perf_counter()
        if not is_there:
            miss(mount, wanted)
        elif (mount / path_of(wanted)).read_bytes() != template.file(wanted):
            raise Failure(f"dbgfs has the wrong file for {wanted}")
        return time.perf_counter() - start

    def first(side: str, is_there: bool, _: Path) -> Sample:
        start = time.perf_counter()
        with bench.mounted(homes[side], sources[side]) as mount:
            look_up(side, mount, is_there)
            return Sample(time.perf_counter() - start, "checked")

    def later(side: str, is_there: bool, _: Path) -> Sample:
        with bench.mounted(homes[side], sources[side]) as mount:
            return Sample(statistics.median(look_up(side, mount, is_there) for _ in range(lookups)), "checked")

    for name, is_there in [("hit", True), ("miss", False)]:
        comparison = bench.compare({side: partial(later, side, is_there) for side in homes})
        yield comparison.row(f"A {name} with 1,000,000 IDs in the catalog", against, 0.5)
        comparison = bench.compare({side: partial(first, side, is_there) for side in homes})
        yield comparison.row(f"Mounting, and a first {name}, with 1,000,000 IDs in the catalog", against)


CASES: dict[str, Case] = {"many-packages": many_packages, "many-ids": many_ids}
