"""Very many packages, and very many IDs."""

import random
import statistics
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Callable, Iterator

import debuginfod
from commands import Failure, Sample, copy_out, run
from harness import HEAP_WHEN_IDLE, Bench, Case, Row
from synthetic import Template, numbered_id
from tests.clients.support.archives import compress, tar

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
    """a hit and a miss with 1,000,000 IDs in the catalog, against 1,000"""
    template, chance = Template.kept_in(bench.inputs), random.Random(1)
    archives = bench.inputs.made("million", partial(write_archives, template))
    many, few, against = bench.scratch / "many", bench.scratch / "few", "the same with 1,000"
    many.mkdir()
    (few / "archives").mkdir(parents=True)
    run("cp", archives / "build0.tar.zst", few / "archives")
    unread = {count: chance.sample(range(MEMBERS), MEMBERS) for count in [ARCHIVES, 1]}

    def hit(mount: Path, count: int) -> None:
        wanted = member_id(chance.randrange(count), unread[count].pop())
        if (mount / path_of(wanted)).read_bytes() != template.file(wanted):
            raise Failure(f"dbgfs has the wrong file for {wanted}")

    def new_miss(mount: Path, _: int) -> None:
        miss(mount, chance.randbytes(20).hex())

    def seconds(action: Callable[[], None]) -> float:
        start = time.perf_counter()
        action()
        return time.perf_counter() - start

    def running(action: Callable[[Path, int], None], mount: Path, count: int, _: Path) -> Sample:
        repeats = min(LOOKUPS, MEMBERS // (2 * bench.runs + 2))
        return Sample(statistics.median(seconds(partial(action, mount, count)) for _ in range(repeats)), "checked")

    def starting(action: Callable[[Path, int], None], home: Path, source: Path, count: int, _: Path) -> Sample:
        start = time.perf_counter()
        with bench.mounted(home, source) as mount:
            action(mount, count)
            return Sample(time.perf_counter() - start, "checked")

    with bench.mounted(many, archives) as large, bench.mounted(few, few / "archives") as small:
        slow, quick = seconds(partial(new_miss, large, 0)), seconds(partial(new_miss, small, 0))
        yield Row("Indexing 1,000,000 IDs: the time for each 1,000", against, slow / ARCHIVES, quick)
        for name, action in [("hit", hit), ("miss", new_miss)]:
            comparison = bench.compare({"dbgfs": partial(running, action, large, ARCHIVES),
                                        against: partial(running, action, small, 1)})
            yield comparison.row(f"A {name} with 1,000,000 IDs in the catalog", against, 0.5)
        yield Row("The daemon's heap, idle after indexing 1,000,000 IDs", "the limit",
                  bench.memory(large, "RssAnon"), HEAP_WHEN_IDLE, "memory", 1)
    for name, action in [("hit", hit), ("miss", new_miss)]:
        comparison = bench.compare({"dbgfs": partial(starting, action, many, archives, ARCHIVES),
                                    against: partial(starting, action, few, few / "archives", 1)})
        yield comparison.row(f"Mounting, and a first {name}, with 1,000,000 IDs in the catalog", against)


CASES: dict[str, Case] = {"many-packages": many_packages, "many-ids": many_ids}
