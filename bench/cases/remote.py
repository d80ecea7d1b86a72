"""Files on a web server: a large download, and a recording that is read in part."""

import contextlib
import re
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Iterator

from commands import Failure, Sample, digest, gdb, run, timed
from harness import Bench, Case, Row
from inputs import build_id

SERVER = Path(__file__).parents[2] / "tests/unit/net/real_server.py"

# Half of each word is noise, so that the heap compresses about as a real one does.
HOARDER = """\
#include <stdint.h>
#include <stdlib.h>
int inspect(volatile uint64_t *heap) { return *(volatile int *)0 + heap[0]; }
int main(void) {
    size_t count = (size_t)1 << 28;
    uint64_t *heap = malloc(count * sizeof *heap), state = 1;
    for (size_t i = 0; i < count; i++)
        heap[i] = (state = state * 6364136223846793005u + 1) >> 32;
    return inspect(heap);
}
"""


@contextlib.contextmanager
def nginx(root: Path, state: Path) -> Iterator[str]:
    command = [sys.executable, str(SERVER), "http", str(root), str(state)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().strip() if server.stdout else ""


def large_download(bench: Bench) -> Iterator[Row]:
    """libceph-common's 95 MB debug file from nginx on loopback, empty caches"""
    wanted = build_id(bench.inputs.large_library())
    name = f"buildid/{wanted}/debuginfo"
    stored = bench.scratch / "store" / name
    stored.parent.mkdir(parents=True)
    shutil.copy(bench.inputs.installed_debug("librados2-dbg") / f".build-id/{wanted[:2]}/{wanted[2:]}.debug", stored)
    with nginx(bench.scratch / "store", bench.scratch / "nginx") as url:

        def ours(directory: Path) -> Sample:
            start = time.perf_counter()
            with bench.mounted(directory, url) as mount:
                (mount / name).stat()
                return Sample(time.perf_counter() - start, digest(mount / name))

        def stock(directory: Path) -> Sample:
            sample = timed("env", f"DEBUGINFOD_URLS={url}", f"DEBUGINFOD_CACHE_PATH={directory / 'cache'}",
                           "debuginfod-find", "debuginfo", wanted)
            return replace(sample, answer=digest(Path(sample.answer.strip())))

        comparison = bench.compare({"dbgfs": ours, "`debuginfod-find`": stock})
    yield comparison.row("Downloading the large file from nginx", "`debuginfod-find`", 1)


def record_hoarder(bench: Bench, directory: Path) -> None:
    (directory / "hoarder.c").write_text(HOARDER)
    run("gcc", "-g", "-o", "hoarder", "hoarder.c", cwd=directory)
    run(*gdb(directory / "hoarder", "run", "generate-core-file core"), cwd=directory)
    run(*bench.dbgfs(bench.scratch, "pack", "-o", "crash.tar.zst", "core"), cwd=directory)
    (directory / "core").unlink()


def remote_recording(bench: Bench) -> Iterator[Row]:
    """bytes transferred for the first backtrace from a recording with a 2 GB core on nginx"""
    root = bench.inputs.made("hoarder", lambda into: record_hoarder(bench, into))
    with nginx(root, bench.scratch / "nginx") as url:
        output = run(*bench.dbgfs(bench.scratch / "replay", "replay", f"{url}/crash.tar.zst",
                                  "--", "-nx", "-batch", "-ex", "backtrace"))
    if not re.search(r"^#1 .* main \(\) at hoarder\.c:9$", output, re.MULTILINE):
        raise Failure(f"the backtrace lacks frames:\n{output}")
    sent = sum(int(line.split()[9]) for line in (bench.scratch / "nginx/access.log").read_text().splitlines())
    yield Row("First backtrace from a remote recording with a 2 GB core: transferred", "the whole recording",
              sent, (root / "crash.tar.zst").stat().st_size, "size", 20)


CASES: dict[str, Case] = {"download": large_download, "remote-replay": remote_recording}
