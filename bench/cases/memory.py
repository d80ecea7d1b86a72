"""The daemon's memory. A peak counts all that is resident, and so is more than the heap."""

import time
from pathlib import Path
from typing import Iterator

from commands import Failure, llvm, run
from harness import HEAP_AT_WORK, HEAP_WHEN_IDLE, Bench, Case, Row
from inputs import KERNEL, build_id, debug_name
from synthetic import Template, numbered_id
from tests.clients.support.archives import compress

SETTLE = 2  # seconds
CAT = 'cat "$0"'
DEBUG_INFO = f'{llvm("llvm-objcopy")} --dump-section=.debug_info=- "$0" /dev/null'


def checksum(script: str, path: Path) -> str:
    return run("bash", "-o", "pipefail", "-c", f"{script} | cksum", path)


def memory(bench: Bench) -> Iterator[Row]:
    """the daemon's peak while it extracts or inflates a huge file, and its heap afterwards"""
    inputs, padded = bench.inputs, numbered_id(0)

    def pad(directory: Path) -> None:
        head, tail = compress(Template.kept_in(inputs).file(padded), "zst"), (inputs.tree() / "tree.tar.zst").read_bytes()
        (directory / "huge.debug.zst").write_bytes(head + 3 * tail)

    huge = inputs.made("huge", pad) / "huge.debug.zst"
    large = build_id(inputs.large_library())
    sections = inputs.inflated() / debug_name(large)
    jobs = [
        ("extracting a 3 GB file from zstd", huge, f"buildid/{padded}/debuginfo", CAT, checksum('zstd -dc "$0"', huge)),
        ("extracting `vmlinux` from its package", inputs.package(KERNEL),
         f"buildid/{build_id(inputs.vmlinux())}/debuginfo", CAT, checksum(CAT, inputs.vmlinux())),
        ("extracting and inflating the large file", inputs.package("librados2-dbg"),
         debug_name(large), DEBUG_INFO, checksum(DEBUG_INFO, sections)),
    ]
    for number, (work, source, name, reader, expected) in enumerate(jobs):
        (bench.scratch / str(number)).mkdir()
        with bench.mounted(bench.scratch / str(number), source) as mount:
            if checksum(reader, mount / name) != expected:
                raise Failure(f"dbgfs gave the wrong file when {work}")
            time.sleep(SETTLE)
            yield Row(f"The daemon's peak, {work}", "the limit", bench.memory(mount, "VmHWM"), HEAP_AT_WORK, "memory", 1)
            yield Row(f"The daemon's heap, idle after {work}", "the limit",
                      bench.memory(mount, "RssAnon"), HEAP_WHEN_IDLE, "memory", 1)


CASES: dict[str, Case] = {"memory": memory}
