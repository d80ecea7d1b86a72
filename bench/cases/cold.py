"""From an empty cache and four packages to the first answer."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Iterator

import debuginfod
from commands import Failure, Sample, as_installed, digest, gdb, run, seconds_to_decode, timed
from harness import Bench, Case, Row
from inputs import build_id, debug_name

# It ends in libc's abort, by way of libc's qsort and libstdc++. No package has its debug file, or libgcc's.
THROWER = """\
#include <cstdlib>
#include <stdexcept>
static int compare(const void *, const void *) { throw std::runtime_error("unordered"); }
int main() { int numbers[] = {2, 1}; qsort(numbers, 2, sizeof *numbers, compare); }
"""


def unpack(directory: Path, packages: list[Path]) -> float:
    return sum(timed("dpkg-deb", "-x", package, directory).seconds for package in packages)


def first_file(bench: Bench, label: str, package: str, library: Path, target: float) -> Iterator[Row]:
    packages, wanted = bench.inputs.debug_packages(), build_id(library)

    def dpkg(directory: Path) -> Sample:
        seconds = unpack(directory, packages)
        return Sample(seconds, digest(directory / "usr/lib/debug" / debug_name(wanted)))

    comparison = bench.compare({
        "dbgfs": lambda directory: bench.fetch(directory, f"buildid/{wanted}/debuginfo", *packages),
        "debuginfod, indexing included": lambda directory: debuginfod.first_fetch(directory, packages, wanted),
        "`dpkg-deb -x`": dpkg,
    })
    work = f"Empty cache, four packages: {label}"
    yield comparison.row(work, "debuginfod, indexing included", target)
    yield comparison.row(work, "`dpkg-deb -x`")
    floor = seconds_to_decode(bench.inputs.package(package))
    yield Row(work, "floor: `xz -T0 -t` on its package", comparison.median("dbgfs"), floor)


def libc_file(bench: Bench) -> Iterator[Row]:
    """libc's debug file, out of four packages never seen before"""
    return first_file(bench, "libc's debug file", "libc6-dbg", bench.inputs.libc(), target=10)


def large_file(bench: Bench) -> Iterator[Row]:
    """the same for libceph-common's 95 MB debug file"""
    return first_file(bench, "the large file", "librados2-dbg", bench.inputs.large_library(), target=3)


def crash_in_libc(libc: Path, directory: Path) -> None:
    (directory / "thrower.cc").write_text(THROWER)
    linking = f"-Wl,--build-id,--disable-new-dtags,-rpath,{libc.parent},-I,{libc.parent}/ld-linux-x86-64.so.2"
    run("g++", "-s", linking, "-o", "thrower", "thrower.cc", cwd=directory)
    run(*gdb(directory / "thrower", "run", "generate-core-file core"), cwd=directory)


def first_backtrace(bench: Bench) -> Iterator[Row]:
    """gdb's first backtrace through libc under `dbgfs run`, from the same packages"""
    packages, libc, against = bench.inputs.debug_packages(), bench.inputs.libc(), "`dpkg-deb -x` of them all, then gdb"
    crash = bench.inputs.made("thrower", lambda directory: crash_in_libc(libc, directory))
    command = [*gdb(crash / "thrower", "backtrace"), crash / "core"]

    def frames(sample: Sample) -> Sample:
        if "msort.c:" not in sample.answer:
            raise Failure(f"the backtrace has no lines in libc:\n{sample.answer}")
        return replace(sample, answer="\n".join(re.findall(r"(?m)^(#.*?)(?: from .*)?$", sample.answer)))

    def ours(directory: Path) -> Sample:
        (directory / "nothing").mkdir()
        return frames(timed(*as_installed(directory / "nothing"), *bench.dbgfs(directory, "run", *packages, "--", *command)))

    def dpkg(directory: Path) -> Sample:
        seconds = unpack(directory, packages)
        sample = frames(timed(*as_installed(directory / "usr/lib/debug"), *command))
        return replace(sample, seconds=seconds + sample.seconds)

    comparison = bench.compare({"dbgfs": ours, against: dpkg})
    yield comparison.row("Empty cache, four packages: gdb's first backtrace through libc", against, 3)


CASES: dict[str, Case] = {"cold-gdb": first_backtrace, "cold-libc": libc_file, "cold-large": large_file}
