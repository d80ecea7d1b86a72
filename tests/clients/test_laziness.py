"""A lookup reads the least that proves its answer. Work is counted in bytes, never in time."""

import re
from pathlib import Path

import pytest

from support.archives import tar, zip_
from support.commands import run, write
from support.packages import arch, deb, rpm
from support.programs import build_program

BALLAST = 8 << 20
LITTLE = BALLAST // 4
ABSENT = "00" * 20

PACKAGES = {
    "deb with Build-Ids and md5sums": lambda members: deb(members, "zst"),
    "deb with md5sums": lambda members: deb(members, "zst", build_ids=[]),
    "rpm": rpm,
    "arch": arch,
}


@pytest.fixture(scope="module")
def heavy(shared):
    return build_program(shared / "heavy", ballast=BALLAST)


@pytest.fixture(autouse=True)
def system_directory_is_indexed(dbgfs):
    """So that reading it is no part of any test's effort."""
    with dbgfs.mount() as mount:
        assert mount.debuginfo(ABSENT) is None


def effort(mount):
    """The bytes that the daemon has unpacked, or if more, that the kernel has seen it read."""
    status = mount.status()
    read = re.search(r"rchar: (\d+)", Path(f"/proc/{status['pid']}/io").read_text())
    return max(status["unpacked_bytes"], int(read[1]))


def test_effort_counts_what_is_unpacked(dbgfs, heavy):
    mount = dbgfs.mount(write("heavy.tar.zst", tar(heavy.packaged, "zst")))
    assert mount.serves(heavy)
    assert mount.status()["unpacked_bytes"] >= BALLAST


def test_mounting_reads_no_payload(dbgfs, heavy):
    members = heavy.packaged
    mount = dbgfs.mount(write("a.tar.zst", tar(members, "zst")), write("a.deb", deb(members, "zst")))
    assert effort(mount) < LITTLE
    assert dbgfs.blobs() == []


def test_listing_unpacks_no_package_and_no_large_archive(dbgfs, heavy):
    large = tar({f"copy{number}": heavy.debug for number in range(5)}, "zst")  # up to 32 MiB are scanned
    mount = dbgfs.mount(write("a.tar.zst", large), write("a.deb", deb(heavy.packaged, "zst")))
    assert heavy.build_id in run("ls", "-a", mount.path, mount / ".build-id", mount / "buildid").stdout
    assert effort(mount) < LITTLE
    assert dbgfs.blobs() == []


@pytest.mark.parametrize("kind", PACKAGES)
def test_metadata_answers_a_miss(dbgfs, heavy, kind):
    documentation = {"usr/share/doc/app/copyright": b"MIT\n"}
    mount = dbgfs.mount(write("heavy", PACKAGES[kind]({**heavy.packaged, **documentation})))
    assert mount.debuginfo(ABSENT) is None
    assert effort(mount) < LITTLE
    assert mount.serves(heavy)


@pytest.mark.parametrize("kind", PACKAGES)
def test_hit_leaves_the_other_packages_packed(dbgfs, app, heavy, kind):
    pack = PACKAGES[kind]
    write("packages/a", pack(heavy.packaged))
    write("packages/b", pack(app.packaged))
    mount = dbgfs.mount("packages")
    assert mount.serves(app)
    assert effort(mount) < LITTLE


def test_hit_in_a_zip_leaves_the_other_members_packed(dbgfs, app, heavy):
    mount = dbgfs.mount(write("a.zip", zip_({**heavy.packaged, **app.packaged})))
    assert mount.serves(app)
    assert effort(mount) < LITTLE


def test_scan_stops_at_the_wanted_file_and_resumes_for_the_next(dbgfs, app, other, heavy):
    # A zstd stream is read on to its checksum if that is less than 64 MiB away.
    members = {"first": app.debug, **{f"copy{number}": heavy.debug for number in range(9)}, "last": other.debug}
    mount = dbgfs.mount(write("a.tar.zst", tar(members, "zst")))
    assert mount.serves(app)
    assert effort(mount) < LITTLE
    assert mount.serves(other)


def test_hit_in_a_zip_without_telling_names_leaves_the_other_members_packed(dbgfs, app, heavy):
    mount = dbgfs.mount(write("a.zip", zip_({"first": heavy.debug, "second": app.debug})))
    assert mount.serves(app)
    assert effort(mount) < LITTLE
    assert mount.serves(heavy)


def test_blocks_of_xz_before_the_wanted_file_are_skipped(dbgfs, app, heavy):
    members = {**heavy.packaged, **app.packaged}
    mount = dbgfs.mount(write("blocks.deb", deb(members, "xz", "-0", "--block-size=128KiB")))
    assert mount.serves(app)
    assert effort(mount) < LITTLE
    assert mount.serves(heavy)


def test_unchanged_source_is_indexed_once(dbgfs, heavy):
    source = write("a.tar.zst", tar({"file": heavy.debug}, "zst"))
    with dbgfs.mount(source) as mount:
        assert mount.debuginfo(ABSENT) is None
        assert effort(mount) >= BALLAST
    with dbgfs.mount(source) as mount:
        assert mount.debuginfo(ABSENT) is None
        assert effort(mount) < LITTLE


def test_source_changed_between_mounts_is_indexed_again(dbgfs, app, other):
    for program, gone in [(app, other), (other, app)]:
        with dbgfs.mount(write("a.tar", tar({"file": program.debug}))) as mount:
            assert mount.serves(program)
            assert not mount.serves(gone)


def test_cached_file_is_not_unpacked_again(dbgfs, heavy):
    source = write("a.tar.zst", tar(heavy.packaged, "zst"))
    with dbgfs.mount(source) as mount:
        assert mount.serves(heavy)
    with dbgfs.mount(source) as mount:
        assert mount.serves(heavy)
        assert mount.status()["unpacked_bytes"] == 0


def test_concurrent_requests_share_one_job(dbgfs, heavy):
    mount = dbgfs.mount(write("a.deb", deb(heavy.packaged, "zst")))
    run("xargs", "-P8", "-n1", "cmp", heavy.debug, stdin=f"{mount / heavy.id_name}\n".encode() * 8)
    assert mount.status()["unpacked_bytes"] < 2 * BALLAST
