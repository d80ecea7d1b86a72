"""The kernel's debug package, which is large and lists no IDs."""

import shutil
from functools import partial
from pathlib import Path
from typing import Iterator

import debuginfod
from commands import Sample, seconds_to_decode, timed
from harness import Bench, Case, Row
from inputs import KERNEL, build_id


def kernel(bench: Bench) -> Iterator[Row]:
    """xfs.ko and vmlinux out of the kernel's package, from an empty cache and once it is indexed"""
    package = bench.inputs.package(KERNEL)
    module, image = build_id(bench.inputs.file(KERNEL, "xfs.ko")), build_id(bench.inputs.vmlinux())
    floor, xz = seconds_to_decode(package), "floor: `xz -T0 -t` on the package"
    indexing, (served_module, served_image) = debuginfod.index_and_fetch(bench.scratch, [package], module, image)

    work, against = "Empty cache, kernel package: `xfs.ko`", "debuginfod, indexing included"
    cold = bench.compare({
        "dbgfs": lambda directory: bench.fetch(directory, f"buildid/{module}/debuginfo", package),
        against: lambda _: Sample(indexing + served_module.seconds, served_module.answer),
    })
    yield cold.row(work, against, 2)
    yield Row(work, xz, cold.median("dbgfs"), floor)

    listing = timed(*bench.dbgfs(bench.scratch, "ls", package)).seconds
    yield Row("Empty cache, kernel package: indexing all of it", "debuginfod", listing, indexing)
    yield Row("Empty cache, kernel package: indexing all of it", xz, listing, floor)

    def from_catalog(wanted: str, directory: Path) -> Sample:
        shutil.copytree(bench.scratch / "cache", directory / "cache", ignore=shutil.ignore_patterns("blobs"))
        return bench.fetch(directory, f"buildid/{wanted}/debuginfo", package)

    against = "debuginfod 0.188, already indexed"
    for name, wanted, served, target in [("xfs.ko", module, served_module, 40), ("vmlinux", image, served_image, 2)]:
        comparison = bench.compare({"dbgfs": partial(from_catalog, wanted), against: lambda _: served})
        yield comparison.row(f"Kernel package, indexed but not extracted: `{name}`", against, target)


CASES: dict[str, Case] = {"kernel": kernel}
