"""One file out of a large archive. dbgfs is given its ID, and the mounts of archives its path."""

import itertools
import statistics
import tempfile
from functools import partial
from pathlib import Path
from typing import Callable, Iterator

from commands import Sample, Word, copy_out, run, timed
from harness import Bench, Case, Row
from inputs import KERNEL, build_id

PLACES = [0.1, 0.5, 0.9]  # of the members in the tree's bytes; on average half of it comes first


def members(root: Path, names: list[str]) -> list[str]:
    """The smallest near each place. That suits archivemount, which starts over for each read."""
    sizes = {name: (root / name).stat().st_size for name in names}
    ends = dict(zip(names, itertools.accumulate(sizes.values())))
    near = [[name for name in names if abs(ends[name] / 10**9 - place) < 0.03] for place in PLACES]
    return [min(some, key=sizes.__getitem__) for some in near]


def through_mount(command: list[Word], directory: Path, member: str) -> Sample:
    (directory / "mount").mkdir()
    mounting = timed(*command, directory / "mount").seconds
    try:
        sample = copy_out(directory / "mount" / member, directory)
        return Sample(mounting + sample.seconds, sample.answer)
    finally:
        run("fusermount3", "-u", "-z", directory / "mount")


def one_file(form: str, target: float, bench: Bench) -> Iterator[Row]:
    root, tree = bench.inputs.installed_debug(KERNEL), bench.inputs.tree()
    archive = tree / f"tree.{form}"
    ids = {name: build_id(root / name) for name in members(root, (tree / "members").read_text().splitlines())}
    conda = bench.inputs.made("ratarmount", lambda into: run(
        "micromamba", "create", "--yes", "--prefix", into / "env", "--channel", "conda-forge", "ratarmount"))
    peers: dict[str, list[Word]] = {
        "archivemount": ["archivemount", "-o", "readonly", archive],
        "ratarmount": [conda / "env/bin/ratarmount", "--index-file", ":memory:", archive],
    }

    def ours(directory: Path, member: str) -> Sample:
        return bench.fetch(directory, f"buildid/{ids[member]}/debuginfo", archive)

    def averaged(fetch: Callable[[Path, str], Sample], directory: Path) -> Sample:
        samples = [fetch(Path(tempfile.mkdtemp(dir=directory)), member) for member in ids]
        return Sample(statistics.mean(one.seconds for one in samples), " ".join(one.answer for one in samples))

    comparison = bench.compare({
        "dbgfs": partial(averaged, ours),
        **{name: partial(averaged, partial(through_mount, command)) for name, command in peers.items()},
    })
    work = f"Empty cache, a 1 GB tree as {form}: one file"
    faster, slower = sorted(peers, key=comparison.median)
    yield comparison.row(work, faster, target)
    yield comparison.row(work, slower)
    if form == "zip":
        floor, seconds = "`unzip -t` on the member", timed("unzip", "-t", archive, *ids).seconds / len(ids)
    else:
        tool = "zstd" if form == "tar.zst" else "gzip"
        floor, seconds = f"`{tool} -t`, half of its time", timed(tool, "-t", archive).seconds / 2
    yield Row(work, f"floor: {floor}", comparison.median("dbgfs"), seconds)


def tar_zst(bench: Bench) -> Iterator[Row]:
    """an early, a middle and a late file out of 1 GB of kernel modules in a tar.zst, averaged"""
    return one_file("tar.zst", 2, bench)


def tar_gz(bench: Bench) -> Iterator[Row]:
    """the same in a tar.gz"""
    return one_file("tar.gz", 2, bench)


def zip_(bench: Bench) -> Iterator[Row]:
    """the same in a zip"""
    return one_file("zip", 1, bench)


CASES: dict[str, Case] = {"tree-zst": tar_zst, "tree-gz": tar_gz, "tree-zip": zip_}
