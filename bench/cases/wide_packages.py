"""Debian packages that no other case uses."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Iterator

from commands import Sample, Word, as_installed, gdb, llvm, run, seconds_to_decode, timed
from harness import Bench, Case, Row

PACKAGES = ["libkrb5-dbg", "libgsl-dbg", "python3.11-dbg", "valgrind-dbg", "openjdk-17-dbg"]
INSTALLED = "the package installed"


def one_package(bench: Bench, name: str) -> Iterator[Row]:
    package, installed = bench.inputs.package(name), bench.inputs.installed_debug(name)
    files = {path.parent.name + path.stem: path for path in sorted(installed.glob(".build-id/*/*.debug"))}
    largest = max(files, key=lambda wanted: files[wanted].stat().st_size)
    functions = re.findall(r"(?m)^0*(\w+) [Tt] ", run("nm", "--numeric-sort", files[largest]))
    address, home = f"0x{functions[len(functions) // 2]}", bench.scratch / name
    home.mkdir()

    listing = timed(*bench.dbgfs(home / "listing", "ls", package)).seconds
    yield Row(f"{name}, empty cache: `ls`", "floor: `xz -T0 -t`", listing, seconds_to_decode(package))

    def matches(pattern: str, *command: Word) -> Sample:
        sample = timed(*command)
        return replace(sample, answer=" ".join(re.findall(pattern, sample.answer)))

    sums = partial(matches, r"(?m)^\d+ \d+")

    def unpack(directory: Path) -> Sample:
        seconds = timed("dpkg-deb", "-x", package, directory).seconds
        sample = sums("cksum", *(directory / "usr/lib/debug" / path.relative_to(installed) for path in files.values()))
        return replace(sample, seconds=seconds + sample.seconds)

    originals = [f"/usr/lib/debug/buildid/{wanted}/debuginfo" for wanted in files]
    yield bench.compare({
        "dbgfs": lambda directory: sums(*bench.dbgfs(directory, "run", package, "--", "cksum", *originals)),
        "`dpkg-deb -x`": unpack,
    }).row(f"{name}, empty cache: reading all {len(files)} debug files, `run`", "`dpkg-deb -x`")

    served = "/usr/lib/debug" / files[largest].relative_to(installed)
    line = partial(matches, r"(?:Line |\.\w+:)(\d+)")
    symbolizer: list[Word] = [llvm("llvm-symbolizer"), "--no-inlines", f"--obj={served}", address]
    with bench.mounted(home, package) as mount:
        for client, command in [("gdb", gdb(served, f"info line *{address}")), ("llvm-symbolizer", symbolizer)]:
            states = ["dbgfs", "dbgfs, again"] if client == "gdb" else ["dbgfs"]
            comparison = bench.compare({
                **dict.fromkeys(states, lambda _: line(*as_installed(mount), *command)),
                INSTALLED: lambda _: line(*as_installed(installed), *command),
            })
            work = f"{name}, its largest file: one address in {client}, `mount`"
            if client == "gdb":
                yield comparison.row(f"{work}, empty cache", INSTALLED)
            yield Row(f"{work}, cached", INSTALLED, comparison.median(states[-1]), comparison.median(INSTALLED))
    yield bench.compare({
        "dbgfs": lambda directory: line(*bench.dbgfs(directory, "symbolize", "--source", package, largest, address)),
        f"llvm-symbolizer, {INSTALLED}": lambda _: line(*as_installed(installed), *symbolizer),
    }).row(f"{name}, its largest file: one address in `symbolize`, empty cache", f"llvm-symbolizer, {INSTALLED}")


def other_packages(bench: Bench) -> Iterator[Row]:
    """five more of Debian's -dbg packages: listing, reading, and one address in the largest file"""
    for name in PACKAGES:
        yield from one_package(replace(bench, runs=0), name)


CASES: dict[str, Case] = {"wide-packages": other_packages}
