"""Archives, as bytes, so that one can be a member of another."""

import contextlib
import io
import tarfile
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, Mapping

from .commands import Word, run, write


@dataclass(frozen=True)
class Symlink:
    target: str


@dataclass(frozen=True)
class Hardlink:
    target: str  # an earlier member's name


Member = bytes | Path | Symlink | Hardlink
Members = Mapping[str, Member]

COMPRESSORS = {"gz": "gzip", "bz2": "bzip2", "xz": "xz", "zst": "zstd", "lz4": "lz4"}


def content(member: bytes | Path) -> bytes:
    return member.read_bytes() if isinstance(member, Path) else member


def compress(data: bytes | Path, suffix: str, *options: str) -> bytes:
    """Compresses with the tool for a suffix; an empty suffix changes nothing."""
    if not suffix:
        return content(data)
    return run(COMPRESSORS[suffix], "-c", "-1", *options, stdin=content(data)).data


def tree(directory: Word, members: Members) -> Path:
    """Writes the members as plain files."""
    directory = Path(directory).absolute()
    directory.mkdir(parents=True, exist_ok=True)
    for name, member in members.items():
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(member, Symlink):
            path.symlink_to(member.target)
        elif isinstance(member, Hardlink):
            path.hardlink_to(directory / member.target)
        else:
            write(path, member)
    return directory


@contextlib.contextmanager
def staged(members: Members) -> Iterator[Path]:
    """The members in a temporary directory, whose parent is free for a tool's output."""
    with tempfile.TemporaryDirectory() as directory:
        yield tree(Path(directory, "root"), members)


def tar(members: Members, suffix: str = "", *options: str, format: int = tarfile.GNU_FORMAT) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=format) as archive:
        for name, member in members.items():
            entry = tarfile.TarInfo(name)
            if isinstance(member, (Symlink, Hardlink)):
                entry.type = tarfile.SYMTYPE if isinstance(member, Symlink) else tarfile.LNKTYPE
                entry.linkname = member.target
                archive.addfile(entry)
            else:
                data = content(member)
                entry.size = len(data)
                archive.addfile(entry, io.BytesIO(data))
    return compress(buffer.getvalue(), suffix, *options)


def zip_(members: Mapping[str, bytes | Path], method: int = zipfile.ZIP_DEFLATED) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, member in members.items():
            archive.writestr(name, content(member))
    return buffer.getvalue()


def seven_zip(members: Members) -> bytes:
    with staged(members) as root:
        run("7z", "a", "-mx=1", "../out.7z", ".", cwd=root)
        return (root.parent / "out.7z").read_bytes()


def cpio(members: Members, format: str = "newc") -> bytes:
    with staged(members) as root:
        return run("cpio", "--create", f"--format={format}", stdin="\n".join(members).encode(), cwd=root).data


def ar(members: Mapping[str, bytes | Path]) -> bytes:
    """An ar archive of members with short names."""
    archive = b"!<arch>\n"
    for name, member in members.items():
        data = content(member)
        archive += f"{name:<16}{0:<12}{0:<6}{0:<6}{100644:<8}{len(data):<10}`\n".encode()
        archive += data + b"\n" * (len(data) % 2)
    return archive


def damage(data: bytes, offset: int) -> bytes:
    """The same bytes, with sixteen of them inverted."""
    return data[:offset] + bytes(byte ^ 0xFF for byte in data[offset : offset + 16]) + data[offset + 16 :]
