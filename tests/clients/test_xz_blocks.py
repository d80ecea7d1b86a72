"""A member that spreads over several xz blocks is decoded in parallel, and served as that goes on."""

import errno
import os
import random
import tarfile

import pytest

from support import elf
from support.archives import compress, cpio, damage, tar
from support.commands import eventually, write
from support.packages import deb
from support.programs import build_program

BLOCKS = ["xz", "-0", "--block-size=100000"]
PACKERS = {
    "tar": lambda members: tar(members, *BLOCKS),
    "pax": lambda members: tar({"long/" * 40 + name: data for name, data in members.items()}, *BLOCKS,
                               format=tarfile.PAX_FORMAT),
    "cpio": lambda members: compress(cpio(members), *BLOCKS),
    "deb": lambda members: deb(members, *BLOCKS),
}


@pytest.fixture(scope="module")
def spread(shared):
    """Its debug file has whole blocks of zeros, which become holes in the cache."""
    program = build_program(shared / "spread", ballast=1 << 20)
    elf.overwrite(program.debug, elf.sections(program.debug)[".ballast"].offset + 200000, bytes(300000))
    return program


def indexed(dbgfs, content):
    source = write("source/symbols", content)
    dbgfs("ls", source)
    for blob in dbgfs.blobs():
        blob.unlink()
    return source


@pytest.mark.parametrize("packer", PACKERS)
def test_member_is_right_in_any_order_of_reading_and_is_then_cached(dbgfs, app, spread, other, packer):
    source = indexed(dbgfs, PACKERS[packer]({**app.packaged, **spread.packaged, **other.packaged}))
    expected = spread.debug.read_bytes()
    offsets = list(range(0, len(expected), 70001))
    random.Random(packer).shuffle(offsets)
    with dbgfs.mount(source) as mount, open(mount / f"buildid/{spread.build_id}/debuginfo", "rb") as file:
        for offset in offsets:
            assert os.pread(file.fileno(), 70001, offset) == expected[offset : offset + 70001]
        assert eventually(lambda: not mount.status()["work"])
        assert mount.status()["unpacked_bytes"] == len(expected)
    with dbgfs.mount(source) as mount:
        assert mount.serves(spread)
        assert mount.status()["unpacked_bytes"] == 0


def test_members_opened_together_are_decoded_one_at_a_time_or_by_their_openers(dbgfs):
    programs = [build_program(f"spread{number}", ballast=1 << 20) for number in range(6)]
    mount = dbgfs.mount(indexed(dbgfs, PACKERS["tar"]({program.source: program.debug for program in programs})))
    for program in programs:
        (mount / f"buildid/{program.build_id}/debuginfo").stat()
        assert len(list((dbgfs.cache / "drafts").iterdir())) <= 1
    assert all(map(mount.serves, programs))


def test_run_leaves_the_whole_member_in_the_cache_however_little_was_read(dbgfs, spread):
    source = indexed(dbgfs, PACKERS["tar"](spread.packaged))
    served = f"/usr/lib/debug/buildid/{spread.build_id}/debuginfo"
    assert dbgfs("run", source, "--", "head", "-c4", served).data == b"\x7fELF"
    (blob,) = dbgfs.blobs()
    assert blob.read_bytes().startswith(spread.debug.read_bytes())


def test_file_early_in_a_large_block_waits_for_the_checksum_at_its_end(dbgfs, app, spread):
    members = {"first": spread.debug, "filler": random.Random(1).randbytes(9 << 20), "last": app.debug}
    source = write("a.tar.xz", damage(tar(members, "xz", "-0", "--block-size=10MiB"), 600000))
    mount = dbgfs.mount(source)
    assert not mount.serves(spread)
    assert "checksum" in mount.status()["sources"][0]["problems"][0]


def test_source_overwritten_while_it_is_decoded_gives_the_old_bytes_or_none(dbgfs, spread):
    content = PACKERS["tar"](spread.packaged)
    source = indexed(dbgfs, content)
    mount = dbgfs.mount(source)
    with open(mount / f"buildid/{spread.build_id}/debuginfo", "rb") as file:
        elf.overwrite(source, 0, content[::-1])
        try:
            assert file.read() == spread.debug.read_bytes()
        except OSError as error:
            assert error.errno == errno.ESTALE
