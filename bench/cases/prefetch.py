"""A core with many libraries, whose debug files are at the far end of a slow link."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Iterator

from commands import Failure, Sample, Word, gdb, run, timed
from harness import Bench, Case, Row

LIBRARIES = 100
DELAY = 0.1  # seconds, for each request
STOCK = "gdb's debuginfod client"
SERVER = Path(__file__).parents[2] / "tests/unit/net/faulty_server.py"


def build_library(directory: Path, number: int) -> None:
    """Each library calls the next, and the last one faults."""
    last = number + 1 == LIBRARIES
    body = "*(volatile int *)0" if last else f"step{number + 1}(depth + 1)"
    (directory / f"step{number}.c").write_text(
        f"int step{number + 1}(int);\nint step{number}(int depth) {{ return {body}; }}\n")
    run("gcc", "-g", "-shared", "-fPIC", "-o", f"whole/libstep{number}.so", f"step{number}.c", cwd=directory)
    run("strip", "-o", f"libstep{number}.so", f"whole/libstep{number}.so", cwd=directory)


def build_crash(directory: Path) -> None:
    """Leaves the stripped `app`, its libraries and its `core`; and in whole/ the unstripped files."""
    (directory / "whole").mkdir()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda number: build_library(directory, number), range(LIBRARIES)))
    (directory / "main.c").write_text("int step0(int);\nint main(void) { return step0(0); }\n")
    run("gcc", "-g", "-o", "whole/app", "main.c", "-L.", "-Wl,--no-as-needed,-rpath,$ORIGIN",
        *(f"-lstep{number}" for number in range(LIBRARIES)), cwd=directory)
    run("strip", "-o", "app", "whole/app", cwd=directory)
    run(*gdb(directory / "app", "run", "generate-core-file core"), cwd=directory)


def frames(sample: Sample) -> Sample:
    found = re.findall(r"^#\d+ .*(step\d+ \(depth=\d+\) at step\d+\.c:2)$", sample.answer, re.MULTILINE)
    if len(set(found)) != LIBRARIES:
        raise Failure(f"the backtrace lacks frames:\n{sample.answer[-1000:]}")
    return replace(sample, answer="\n".join(found))


def many_libraries(bench: Bench) -> Iterator[Row]:
    """a core with 100 libraries, 100 ms of delay for each request, empty caches"""
    top = bench.scratch
    build_crash(top)
    run(*bench.dbgfs(top, "export", "-s", top / "whole", top / "store"))
    (top / "rules").write_text(f"delay={DELAY}")
    backtrace: list[Word] = [*gdb(top / "app", "backtrace"), top / "core"]
    server_command: list[Word] = [sys.executable, SERVER, top / "store", top / "rules", top / "log"]
    with subprocess.Popen(server_command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        url = server.stdout.readline().strip() if server.stdout else ""

        def ours(directory: Path) -> Sample:
            return frames(timed(*bench.dbgfs(directory, "run", url, "--", *backtrace)))

        def stock(directory: Path) -> Sample:
            return frames(timed("env", f"DEBUGINFOD_URLS={url}", f"DEBUGINFOD_CACHE_PATH={directory / 'cache'}",
                                *backtrace, "-iex", "set debuginfod enabled on"))

        comparison = bench.compare({"dbgfs": ours, STOCK: stock})
    yield comparison.row("A core with 100 libraries, 100 ms for each request: backtrace in gdb", STOCK, 5)


CASES: dict[str, Case] = {"prefetch": many_libraries}
