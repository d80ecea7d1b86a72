"""Many debug files of known checksums, in every kind of place that dbgfs reads them from."""

import hashlib
import os
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable

import pytest

from . import elf
from .archives import compress, tar, tree, zip_
from .dbgfs import Dbgfs
from .packages import deb
from .programs import build_program, id_name
from .servers import put

PLACEHOLDER = "5a" * 20
LOW_BITS = bytes(byte & 0x0F for byte in range(256))  # so that a decoder has work to do

PACKERS = {
    "tar": tar,
    "tar.gz": lambda members: tar(members, "gz"),
    "tar.zst": lambda members: tar(members, "zst"),
    "zip": zip_,
    "deb": lambda members: deb(members, "xz", "--block-size=256KiB"),
    "nested.zip": lambda members: zip_({"inner.tar.zst": tar(members, "zst")}),
}


@dataclass(frozen=True)
class Sample:
    build_id: str
    checksums: dict[str, bytes]  # by name in the tree

    def check(self, directory: Path, name: str) -> int:
        """Reads one of its names, which must give the right bytes. Gives their number."""
        data = read_afresh(directory / name)
        if checksum(data) != self.checksums[name]:
            raise AssertionError(f"the wrong bytes are served as {directory / name}")
        return len(data)


@dataclass(frozen=True)
class Corpus:
    directory: Path  # of archives and loose files
    store: Path  # for a server
    local: tuple[Sample, ...]
    remote: tuple[Sample, ...]

    @property
    def samples(self) -> tuple[Sample, ...]:
        return self.local + self.remote


def check_all(directory: Path, samples: Iterable[Sample]) -> None:
    for sample in samples:
        for name in sample.checksums:
            sample.check(directory, name)


def checksum(data: bytes) -> bytes:
    return hashlib.sha1(data).digest()


def read_afresh(path: Path) -> bytes:
    """Reads a file, and drops its pages, so that the next read reaches the daemon too."""
    with path.open("rb", buffering=0) as file:
        data = file.readall()
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return data


def add_ready_forms(program: Path, corpus: Corpus) -> None:
    """A ready form is right if it is what an undisturbed mount makes."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DBGFS_CACHE", str(corpus.store.with_name("cache")))
        with Dbgfs(program, corpus.store.parent).mount(corpus.directory, corpus.store) as mount:
            for sample in corpus.samples:
                name = id_name(sample.build_id)
                sample.checksums[name] = checksum((mount / name).read_bytes())


def build_corpus(program: Path, directory: Path, files_per_place: int, size: int) -> Corpus:
    """Each file has its own ID, and `size` bytes of its own. `program` is dbgfs."""
    template = build_program(directory / "template", build_id=f"0x{PLACEHOLDER}", compression="zlib", ballast=size).debug
    start, original = elf.sections(template)[".ballast"].offset, template.read_bytes()
    generator = random.Random(size)
    samples: list[Sample] = []

    def files() -> dict[str, bytes]:
        made = {}
        for _ in range(files_per_place):
            build_id, ballast = generator.randbytes(20), generator.randbytes(size).translate(LOW_BITS)
            data = original[:start].replace(bytes.fromhex(PLACEHOLDER), build_id) + ballast + original[start + size :]
            home = f"buildid/{build_id.hex()}"
            checksums = {f"{home}/debuginfo": checksum(data), f"{home}/section/.ballast": checksum(ballast)}
            samples.append(Sample(build_id.hex(), checksums))
            made[build_id.hex()] = data
        return made

    for suffix, pack in PACKERS.items():
        members = {f"usr/lib/debug/{id_name(build_id)}": data for build_id, data in files().items()}
        tree(directory / "local", {f"symbols.{suffix}": pack(members)})
    tree(directory / "local/loose", files())
    tree(directory / "local/compressed", {f"{name}.zst": compress(data, "zst") for name, data in files().items()})
    local = tuple(samples)
    for build_id, data in files().items():
        put(directory / "store", build_id, "debuginfo", data)
    corpus = Corpus(directory / "local", directory / "store", local, tuple(samples[len(local) :]))
    add_ready_forms(program, corpus)
    return corpus
