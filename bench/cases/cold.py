"""From an empty cache and four packages to the first answer."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Iterator

import debuginfod
from commands import Failure, Sample, as_installed, digest, gdb, run, timed
from harness import Bench, Case, Row
from inputs import build_id


def unpack(directory: Path, packages: list[Path]) -> float:
    return sum(timed("dpkg-deb", "-x", package, directory).seconds for package in packages)


def first_file(bench: Bench, label: str, library: Path, target: float) -> Iterator[Row]:
    packages, wanted = bench.inputs.debug_packages(), build_id(library)

    def ours(directory: Path) -> Sample:
        start = time.perf_counter()
        with bench.mounted(directory, *packages) as mount:
            run("cp", mount / f"buildid/{wanted}/debuginfo", directory)
            seconds = time.perf_counter() - start
        return Sample(seconds, digest(directory / "debuginfo"))

    def server(directory: Path) -> Sample:
        indexing, fetch = debuginfod.index_and_fetch(directory, packages, wanted)
        return replace(fetch, seconds=indexing + fetch.seconds)

    def dpkg(directory: Path) -> Sample:
        seconds = unpack(directory, packages)
        return Sample(seconds, digest(directory / f"usr/lib/debug/.build-id/{wanted[:2]}/{wanted[2:]}.debug"))

    comparison = bench.compare({"dbgfs": ours, "debuginfod, indexing included": server, "`dpkg-deb -x`": dpkg})
    work = f"Empty cache, four packages: {label}"
    yield comparison.row(work, "debuginfod, indexing included", target)
    yield comparison.row(work, "`dpkg-deb -x`")


def libc_file(bench: Bench) -> Iterator[Row]:
    """libc's debug file, out of four packages never seen before"""
    return first_file(bench, "libc's debug file", bench.inputs.libc(), target=10)


def large_file(bench: Bench) -> Iterator[Row]:
    """the same for libceph-common's 95 MB debug file"""
    return first_file(bench, "the large file", bench.inputs.large_library(), target=3)


def libc_line(bench: Bench) -> Iterator[Row]:
    """gdb's `info line malloc` under `dbgfs run`, from the same packages"""
    packages, command = bench.inputs.debug_packages(), gdb(bench.inputs.libc(), "info line malloc")

    def dpkg(directory: Path) -> Sample:
        seconds = unpack(directory, packages)
        sample = timed(*as_installed(directory / "usr/lib/debug"), *command)
        if "malloc.c" not in sample.answer:
            raise Failure("libc6 and libc6-dbg are of different versions")
        return replace(sample, seconds=seconds + sample.seconds)

    comparison = bench.compare({
        "dbgfs": lambda directory: timed(*bench.dbgfs(directory, "run", *packages, "--", *command)),
        "`dpkg-deb -x`, then gdb": dpkg,
    })
    yield comparison.row("Empty cache, four packages: gdb's line for `malloc`", "`dpkg-deb -x`, then gdb")


CASES: dict[str, Case] = {"cold-libc": libc_file, "cold-large": large_file, "cold-gdb": libc_line}
