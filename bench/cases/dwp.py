"""`dbgfs dwp`, from an empty cache, against llvm-dwp."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Iterator, Sequence

from commands import Sample, Word, digest, llvm, run, timed
from harness import Bench, Case, Comparison, Row

GOOGLETEST_SOURCES = [
    "googletest/src/gtest-all.cc",
    "googletest/test/gtest_unittest.cc",
    "googletest/test/googletest-*-test.cc",
    "googlemock/src/gmock-all.cc",
    "googlemock/test/gmock-*_test.cc",
]

UNIT = """\
#include <stdio.h>
#include <time.h>
struct record{n} {{ FILE *log; struct tm when; long total{n}; }};
long work{n}(struct record{n} *record) {{ return record->total{n} + record->when.tm_year; }}
"""
BATCH = 500
UNIT_COUNTS = [500, 2500, 5000]


def compile_split(compiler: str, jobs: Sequence[tuple[Path, Path]], *flags: str) -> None:
    """Compiles each source to its object, with the .dwo file beside it."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda job: run(llvm(compiler), "-g", "-gsplit-dwarf", *flags, "-c", job[0], "-o", job[1]), jobs))


def link(program: Path, objects: Sequence[Path]) -> None:
    """The result is never run, so it may have several `main` functions, or none."""
    run("g++", "-no-pie", "-Wl,--build-id,-z,muldefs,--unresolved-symbols=ignore-all", *objects, "-o", program)


def compare_packagers(bench: Bench, program: Path, sources: Sequence[Path]) -> Comparison:
    contents: dict[str, str] = {}

    def package(directory: Path, *command: Word) -> Sample:
        output, usage = directory / "out.dwp", directory / "usage"
        seconds = timed("/usr/bin/time", "--format=%M", f"--output={usage}", *command, "-o", output).seconds
        if (key := digest(output)) not in contents:
            dump = run(llvm("llvm-dwarfdump"), "--debug-info", "--recurse-depth=1", output)
            contents[key] = "\n".join(sorted(re.findall(r"DWO_id = \w+|DW_AT_name\s.*", dump)))
        return Sample(seconds, contents[key], memory=int(usage.read_text()) * 1024, size=output.stat().st_size)

    options: list[Word] = [f"-s{source}" for source in sources]
    return bench.compare({
        "dbgfs": lambda directory: package(directory, *bench.dbgfs(directory, "dwp", *options, program)),
        "llvm-dwp": lambda directory: package(directory, llvm("llvm-dwp"), "-e", program),
    })


def googletest(bench: Bench) -> Iterator[Row]:
    """a DWARF package of googletest's own tests: time, memory and size"""
    root = bench.inputs.unpacked("googletest") / "usr/src/googletest"

    def build(directory: Path) -> None:
        (directory / "units").mkdir()
        sources = [source for pattern in GOOGLETEST_SOURCES for source in sorted(root.glob(pattern))]
        objects = [directory / "units" / f"{source.stem}.o" for source in sources]
        includes = [f"-I{root}/{part}{sub}" for part in ["googletest", "googlemock"] for sub in ["", "/include"]]
        compile_split("clang++", list(zip(sources, objects)), "-std=c++14", *includes)
        link(directory / "tests", objects)
        run("rm", *objects)

    directory = bench.inputs.made("googletest-split", build)
    comparison = compare_packagers(bench, directory / "tests", [directory / "units"])
    work = f"googletest's {len(list(directory.glob('units/*.dwo')))} units to a dwp"
    yield comparison.row(f"{work}: time", "llvm-dwp", 2)
    yield comparison.row(f"{work}: peak memory", "llvm-dwp", 1, "memory")
    yield comparison.row(f"{work}: size", "llvm-dwp", 1, "size")


def build_many_units(directory: Path) -> None:
    sources = [directory / f"batch{n // BATCH}/unit{n}.c" for n in range(max(UNIT_COUNTS))]
    for n, source in enumerate(sources):
        source.parent.mkdir(exist_ok=True)
        source.write_text(UNIT.format(n=n))
    objects = [source.with_suffix(".o") for source in sources]
    compile_split("clang", list(zip(sources, objects)))
    for count in UNIT_COUNTS:
        link(directory / f"program{count}", objects[:count])
    run("rm", *sources, *objects)


def growth(bench: Bench) -> Iterator[Row]:
    """how the time for a DWARF package grows, up to 5,000 units"""
    directory = bench.inputs.made("many-units", build_many_units)
    per_unit = {}
    for count in UNIT_COUNTS:
        batches = [directory / f"batch{number}" for number in range(count // BATCH)]
        comparison = compare_packagers(bench, directory / f"program{count}", batches)
        per_unit[count] = comparison.median("dbgfs") / count
        yield comparison.row(f"{count:,} small units to a dwp", "llvm-dwp")
    fewest, most = min(UNIT_COUNTS), max(UNIT_COUNTS)
    yield Row(f"Time for each unit of {most:,}", f"the same of {fewest:,}", per_unit[most], per_unit[fewest])


CASES: dict[str, Case] = {"dwp": googletest, "dwp-growth": growth}
