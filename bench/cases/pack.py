"""Packing a large core, against tar and zstd on the same files."""

from pathlib import Path
from typing import Iterator

from commands import Sample, Word, run, timed
from harness import Bench, Case, Row

CORE_SIZE = 2 << 30
PEER = "tar, zstd -T0"

# A heap of records that hold pointers, numbers and text.
PROGRAM = """\
#include <stdio.h>
#include <stdlib.h>
struct order { struct order *parent; double price; char label[48]; };
int main(void) {
    struct order *orders = malloc(SIZE);
    for (size_t i = 0; i < SIZE / sizeof *orders; i++) {
        orders[i] = (struct order){&orders[random() % (i + 1)], random() % 9999 / 4.0};
        sprintf(orders[i].label, "order %012zu for customer %010ld", i, random() % 50000);
    }
    abort();
}
"""


def crash(bench: Bench, directory: Path) -> None:
    """Leaves a core, and in `files` all that a recording of it holds."""
    (directory / "orders.c").write_text(PROGRAM)
    run("gcc", "-g", f"-DSIZE={CORE_SIZE}ul", "-Wl,--build-id", "-o", "orders", "orders.c", cwd=directory)
    run("gdb", "-nx", "-batch", "-ex", "run", "-ex", "generate-core-file core", "./orders", cwd=directory)
    run(*bench.dbgfs(bench.scratch, "pack", "-o", "first.tar.zst", "core"), cwd=directory)
    (directory / "files").mkdir()
    run("tar", "-C", "files", "--exclude=dbgfs-recording.json", "-xf", "first.tar.zst", cwd=directory)
    run("rm", "core", "first.tar.zst", cwd=directory)


def large_core(bench: Bench) -> Iterator[Row]:
    """a recording of a 2 GB core: time, size and memory"""
    files = bench.inputs.made(f"pack-{CORE_SIZE}", lambda directory: crash(bench, directory)) / "files"

    def write(directory: Path, *command: Word) -> Sample:
        output, usage = directory / "out.tar.zst", directory / "usage"
        seconds = timed("/usr/bin/time", "--format=%M", f"--output={usage}", *command, output).seconds
        checksum = run("bash", "-o", "pipefail", "-c", 'tar -xOf "$0" cores/core | cksum', output)
        return Sample(seconds, checksum, memory=int(usage.read_text()) * 1024, size=output.stat().st_size)

    pipeline = 'cd "$0" && tar -c * | zstd -T0 -q -o "$1"'
    comparison = bench.compare({
        "dbgfs": lambda directory: write(directory, *bench.dbgfs(directory, "pack", files / "cores/core", "-o")),
        PEER: lambda directory: write(directory, "sh", "-c", pipeline, files),
    })
    yield comparison.row("Packing a 2 GB core: time", PEER, 1)
    yield comparison.row("Packing a 2 GB core: size", PEER, 0.91, "size")
    yield Row("Packing a 2 GB core: peak memory", "the limit", comparison.median("dbgfs", "memory"), 256e6, "memory", 1)


CASES: dict[str, Case] = {"pack": large_core}
