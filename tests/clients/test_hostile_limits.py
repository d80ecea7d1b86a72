"""Input past a limit is refused at little cost in time, memory and disk, and the rest is served."""

import os
import struct
import tarfile
from pathlib import Path

import pytest

from support import elf
from support.archives import compress, tar, tree, zip_
from support.bombs import GIB, MIB, header, member, padded, repeated, sparse, zero_section, zeros
from support.clients import SYSTEM_DEBUG
from support.commands import run, write
from support.dbgfs import only_message
from support.users import CURRENT

CPU_SECONDS = 20  # Most take under one; decoding 4 GiB of zeros takes a few.
MEMORY_MIB = 512
DISK_MIB = 256


@pytest.fixture
def capped(dbgfs, monkeypatch):
    """Runs dbgfs under the caps."""
    caps = [f"--cpu={CPU_SECONDS}"]
    # ASan reserves terabytes of addresses, so it has to watch the memory itself.
    monkeypatch.setenv("ASAN_OPTIONS", f"{os.environ['ASAN_OPTIONS']}:quarantine_size_mb=16:"
                                       f"hard_rss_limit_mb={MEMORY_MIB}:max_allocation_size_mb={MEMORY_MIB}")
    if b"__asan_init" not in dbgfs.program.read_bytes():
        caps.append(f"--data={MEMORY_MIB << 20}")
    dbgfs.cache.mkdir()
    small_disk = CURRENT.sandbox(f"mount -t tmpfs -o size={DISK_MIB}m cache {dbgfs.cache}")
    return lambda *arguments, status: run(*small_disk, "prlimit", *caps, dbgfs.program, *arguments, status=status)


def nested(data, depth):
    for _ in range(depth):
        data = zip_({"inner.zip": data})
    return data


def deep_directory(depth, file):
    return write("/".join(["deep", *"d" * depth, "app.debug"]), file)


def with_window_of_4_gib(data):
    frame = bytearray(compress(data, "zst", "--no-content-size"))
    frame[5] = (32 - 10) << 3
    return bytes(frame)


def as_core(debug):
    et_core = 4
    return debug[:16] + struct.pack("<H", et_core) + debug[18:]


EXPANSION = "1000 times its size"

# What makes each from the bytes of a debug file, and what its refusal says.
BOMBS = {
    "debug file of zeros": (lambda debug: padded("a", debug, 9 * GIB), EXPANSION),
    "plain file of zeros": (lambda debug: padded("a", b"text", 60 * GIB, "bz2"), EXPANSION),
    "sparse file": (lambda debug: sparse("a", debug, 60 * GIB), EXPANSION),
    "zeros between members": (lambda debug: compress(member("a", b"text"), "zst") + zeros(200 * GIB), "padding"),
    "zeros after each member": (
        lambda debug: (compress(member("a", b"text"), "zst") + zeros(240 * MIB)) * 1000, EXPANSION),
    "compressed file of no stated size": (lambda debug: compress(debug, "zst") + zeros(60 * GIB), EXPANSION),
    "many cores": (lambda debug: tar({"inner.tar.bz2": padded("core", as_core(debug), 60 * GIB, "bz2") * 20}, "xz"), "GiB"),
    "bomb in an archive": (lambda debug: zip_({"inner.tar.zst": padded("a", debug, 60 * GIB)}), EXPANSION),
    "member past 64 GiB": (lambda debug: padded("a", debug, 65 * GIB), "GiB"),
    "millions of files": (lambda debug: repeated(member("a", b"x"), 5_000_000), "members"),
    "millions of directories": (lambda debug: repeated(header("a", type=tarfile.DIRTYPE), 5_000_000), "members"),
    "millions of long names": (lambda debug: repeated(member("a" * 4000, b"x"), 1_900_000), "members"),
    "archives of empty files": (
        lambda debug: repeated(member("inner.tar.zst", repeated(header("a"), 1_900_000)), 1000), "members"),
    "nine archives deep": (lambda debug: nested(debug, 9), "8 deep"),
    "long name": (lambda debug: tar({"a" * 4097: debug}), "4096 bytes"),
    "large window": (lambda debug: with_window_of_4_gib(tar({"a": debug})), "window"),
}


@pytest.mark.parametrize("bomb", BOMBS)
def test_bomb_is_refused_and_the_other_sources_are_listed(capped, app, other, bomb):
    make, reason = BOMBS[bomb]
    result = capped("ls", write("bomb", make(app.debug.read_bytes())), other.debug, status=1)
    assert "bomb" in only_message(result) and reason in result.stderr
    assert other.build_id in result.stdout


def test_input_at_a_limit_is_served(dbgfs, app):
    deep_directory(200, app.debug)
    sources = [write("nested", nested(app.debug.read_bytes(), 8)), write("named", tar({"a" * 4096: app.debug})), "deep",
               write("window", compress(tar({"a": app.debug}), "zst", "--long=31"))]
    assert [row["id"] for row in dbgfs.json("ls", *sources)] == [app.build_id] * len(sources)


def test_directory_that_is_too_deep_is_refused(capped, app, other):
    deep_directory(201, app.debug)
    result = capped("ls", tree("deep", {"other": other.debug}), status=1)
    assert "200 directories deep" in only_message(result)
    assert other.build_id in result.stdout


@pytest.mark.parametrize("sizes", [[2], [0.5] * 10], ids=str)
def test_sections_that_inflate_too_far_are_refused(capped, app, other, sizes):
    names = {f".debug_zeros{number}": write(f"zeros{number}", zero_section(int(size * GIB))) for number, size in enumerate(sizes)}
    run("objcopy", *(f"--add-section={name}={path}" for name, path in names.items()), app.debug, "bomb")
    bomb = Path("bomb")
    (table,) = struct.unpack_from("<Q", bomb.read_bytes(), 0x28)
    shf_compressed = 0x800
    for name, section in elf.sections(bomb).items():
        if name in names:
            elf.overwrite(bomb, table + 64 * section.index + 8, struct.pack("<Q", shf_compressed))
    result = capped("run", bomb, other.debug, "--", "sh", "-c", '! test -e "$0" && test -e "$1"',
                    f"{SYSTEM_DEBUG}/{app.id_name}", f"{SYSTEM_DEBUG}/{other.id_name}", status=0)
    assert "bomb" in result.stderr and "GiB" in result.stderr
