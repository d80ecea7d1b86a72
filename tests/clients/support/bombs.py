"""Small files that unpack to very large ones."""

import struct
import tarfile

from .archives import compress

MIB, GIB = 1 << 20, 1 << 30


def header(name: str, size: int = 0, **fields: object) -> bytes:
    entry = tarfile.TarInfo(name)
    entry.size = size
    for field, value in fields.items():
        setattr(entry, field, value)
    return entry.tobuf(tarfile.GNU_FORMAT)


def member(name: str, data: bytes, **fields: object) -> bytes:
    """One member of a tar file. Members joined end to end are an archive."""
    return header(name, len(data), **fields) + data + bytes(-len(data) % tarfile.BLOCKSIZE)


def repeated(data: bytes, times: int, suffix: str = "zst") -> bytes:
    """A compressed stream of at least that many copies, made without going through them all."""
    batch = max(1, 16 * MIB // len(data))
    return compress(data * batch, suffix) * -(-times // batch)


def zeros(size: int, suffix: str = "zst") -> bytes:
    return repeated(bytes(MIB), size // MIB, suffix)


def padded(name: str, start: bytes, size: int, suffix: str = "zst") -> bytes:
    """A compressed tar file of one member: `start`, then `size` zeros."""
    start += bytes(-len(start) % tarfile.BLOCKSIZE)
    return compress(header(name, len(start) + size) + start, suffix) + zeros(size, suffix)


def sparse(name: str, start: bytes, size: int) -> bytes:
    """A plain tar file of one member of `size` bytes: `start`, then a hole."""
    entry = tarfile.TarInfo(name)
    entry.size = len(start)
    entry.pax_headers = {"GNU.sparse.size": str(size), "GNU.sparse.numblocks": "2",
                         "GNU.sparse.map": f"0,{len(start)},{size},0"}
    return entry.tobuf(tarfile.PAX_FORMAT) + start + bytes(-len(start) % tarfile.BLOCKSIZE + 1024)


def zero_section(size: int) -> bytes:
    """The contents of a compressed section of a 64-bit ELF file, which inflates to zeros."""
    elfcompress_zstd = 2
    return struct.pack("<IIQQ", elfcompress_zstd, 0, size, 1) + zeros(size)
