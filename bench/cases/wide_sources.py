"""Every kind of source, with 1,000 small debug files and with 100. All are read, in another order than they are stored."""

from functools import partial
from pathlib import Path
from typing import Callable, Iterator

from commands import Sample, Word, as_installed, timed
from growth import at_two_sizes
from harness import Bench, Case, Row, Side
from synthetic import Template
from tests.clients.support import archives, images, packages
from tests.unit.net.faulty_server import FaultyServer

FILES = 1000
FLOOR = "floor: a plain directory"

Files = dict[str, bytes]


def store(files: Files) -> Files:
    return {f"buildid/{wanted}/debuginfo": content for wanted, content in zip(packages.named_ids(files), files.values())}


def without_ids(files: Files) -> Files:
    return {f"lib{number}.debug": content for number, content in enumerate(files.values())}


def tar(suffix: str, files: Files) -> bytes:
    return archives.tar(without_ids(files), suffix)


# Each gives one file, or the files of a directory.
KINDS: dict[str, Callable[[Files], bytes | Files]] = {
    "a directory": without_ids,
    "a store": store,
    "compressed files": lambda files: {name: archives.compress(data, "zst") for name, data in without_ids(files).items()},
    "a tar": partial(tar, ""),
    **{f"a tar.{suffix}": partial(tar, suffix) for suffix in archives.COMPRESSORS},
    "a zip": lambda files: archives.zip_(without_ids(files)),
    "a 7z": lambda files: archives.seven_zip(without_ids(files)),
    "a cpio": lambda files: archives.cpio(without_ids(files)),
    "an ar": lambda files: archives.ar(without_ids(files)),
    "a deb": packages.deb,
    "a deb without IDs": lambda files: packages.deb(without_ids(files)),
    "an RPM": packages.rpm,
    "an ipk": packages.ipk,
    "an Arch package": packages.arch,
    "an Alpine package": packages.alpine,
    "a deb in a zip": lambda files: archives.zip_({"app.deb": packages.deb(files)}),
    "an OCI image": lambda files: archives.tar(images.oci_layout([files])),
}
REMOTE = ["a store", "a zip", "a deb"]


def readers(bench: Bench, kind: str, url: str, count: int) -> dict[str, Side]:
    files = Template.kept_in(bench.inputs).files(count)

    def kept(name: str, make: Callable[[Files], bytes | Files]) -> Path:
        def write(directory: Path) -> None:
            made = make(files)
            if isinstance(made, dict):
                archives.tree(directory / "source", made)
            else:
                (directory / "source").write_bytes(made)

        return bench.inputs.made(f"sources/{name.replace(' ', '-')}-{count}", write) / "source"

    path, plain = kept(kind, KINDS[kind]), kept("plain", dict) / "usr/lib/debug"
    source: Word = f"{url}/{path.relative_to(bench.inputs.directory)}{'/' * path.is_dir()}" if url else path
    command = ["cksum", *(f"/{name}" for name in sorted(files))]

    def on_mount(directory: Path) -> Sample:
        with bench.mounted(directory, source) as mount:
            return timed(*as_installed(mount), *command)

    work = f"Empty cache, all 1,000 files of {kind}{' on a web server' if url else ''}"
    return {FLOOR: lambda _: timed(*as_installed(plain), *command),
            f"{work}, `run`": lambda directory: timed(*bench.dbgfs(directory, "run", source, "--", *command)),
            f"{work}, `mount`": on_mount}


def every_source(bench: Bench) -> Iterator[Row]:
    """reading all of 1,000 small files from each kind of source, through `run` and `mount`"""
    for kind in KINDS:
        yield from at_two_sizes(bench, FILES, FLOOR, partial(readers, bench, kind, ""))
    with FaultyServer(bench.inputs.directory) as server:
        for kind in REMOTE:
            yield from at_two_sizes(bench, FILES, FLOOR, partial(readers, bench, kind, server.url))


CASES: dict[str, Case] = {"wide-sources": every_source}
