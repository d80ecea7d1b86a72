"""From a recording with a large core, and an empty cache, to the first backtrace."""

import re
import time
from pathlib import Path
from typing import Iterator

from commands import Failure, Sample, Word, run, timed
from harness import HEAP_AT_WORK, Bench, Case, Row

CORE_SIZE = 2 << 30
BACKTRACE = ["-nx", "-batch", "-ex", "backtrace"]

# Half of each word is random, so the core is neither sparse nor quick to compress.
PROGRAM = """\
#include <stdlib.h>
int fall(const unsigned long *words, const int *nowhere) { return *nowhere + (int)words[1]; }
int main(void) {
    unsigned long *words = malloc(SIZE), state = 1;
    for (size_t i = 0; i < SIZE / sizeof *words; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        words[i] = state >> 32 | 0x0101010100000000u;
    }
    return fall(words, 0);
}
"""


def record(bench: Bench, directory: Path) -> None:
    (directory / "large.c").write_text(PROGRAM)
    run("gcc", "-g", f"-DSIZE={CORE_SIZE}ul", "-Wl,--build-id", "-o", "large", "large.c", cwd=directory)
    run("gdb", "-nx", "-batch", "-ex", "run", "-ex", "generate-core-file core", "./large", cwd=directory)
    run(*bench.dbgfs(bench.scratch, "pack", "-o", "crash.tar.zst", "core"), cwd=directory)
    for name in ["core", "large", "large.c"]:
        (directory / name).unlink()


def frames(output: str) -> str:
    return "\n".join(re.findall(r"^#\d .* at large\.c:\d+$", output, re.MULTILINE))


def heap_of_daemon(command: list[Word]) -> float:
    """The peak resident size of the daemon, which maps no file, once gdb has read the whole core."""
    script = "shell for pid in $(cat /proc/$(cut -d' ' -f4 /proc/$PPID/stat)/task/*/children); do cat /proc/$pid/status; done"
    output = run(*command, "-ex", "frame 0", "-ex", f"find /g words, +{CORE_SIZE}, 0", "-ex", script)
    match = re.search(r"(?s)Name:\s+dbgfs\n.*?VmHWM:\s+(\d+) kB", output)
    if not match:
        raise Failure(f"cannot find the daemon:\n{output[-1000:]}")
    return int(match[1]) * 1024


def first_backtrace(bench: Bench) -> Iterator[Row]:
    """gdb's first backtrace from a recording with a 2 GB core, and the daemon's memory"""
    inputs = bench.inputs.made(f"replay-{CORE_SIZE}", lambda directory: record(bench, directory))
    recording, against = inputs / "crash.tar.zst", "`tar -xf`, then gdb"

    def replay(directory: Path) -> list[Word]:
        return bench.dbgfs(directory, "replay", recording, "--", *BACKTRACE)

    def ours(directory: Path) -> Sample:
        sample = timed(*replay(directory))
        return Sample(sample.seconds, frames(sample.answer))

    def unpacked(directory: Path) -> Sample:
        start = time.perf_counter()
        run("tar", "-xf", recording, cwd=directory)
        output = run("gdb", "-iex", "set sysroot sysroot", "-iex", "set debug-file-directory debug", *BACKTRACE,
                     f"sysroot{inputs}/large", "cores/core", cwd=directory)
        return Sample(time.perf_counter() - start, frames(output))

    yield bench.compare({"dbgfs": ours, against: unpacked}).row("Replay a 2 GB core: first backtrace", against, 5)
    heap = heap_of_daemon(replay(bench.scratch))
    yield Row("Replay a 2 GB core: peak memory, reading all of it", "the limit", heap, HEAP_AT_WORK, "memory", 1)


CASES: dict[str, Case] = {"replay": first_backtrace}
