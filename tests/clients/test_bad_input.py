"""Bad input gets one clear line, and costs only what is damaged."""

import os
import zipfile
import random
import zipfile

import pytest

from support.archives import compress, damage, seven_zip, tar, tree, zip_
from support.commands import eventually, run, write
from support.dbgfs import only_message
from support.packages import deb, rpm
from support.processes import descendants, mounts_under
from support.programs import build_program
from support.users import USERS

BALLAST = 1 << 20

# Formats whose early members can be read when the end is missing.
STREAMS = {
    "tar": tar,
    "tar.gz": lambda members: tar(members, "gz"),
    "tar.bz2": lambda members: tar(members, "bz2"),
    "tar.xz": lambda members: tar(members, "xz"),
    "tar.zst": lambda members: tar(members, "zst"),
    "deb": deb,
    "zip": zip_,
}

# Formats with a checksum over the content.
CHECKED = {
    **{name: pack for name, pack in STREAMS.items() if name != "tar"},
    "stored.zip": lambda members: zip_(members, zipfile.ZIP_STORED),
    "7z": seven_zip,
}


@pytest.fixture(scope="module")
def bulky(shared):
    """Its debug file is nearly all of any archive that holds it."""
    return build_program(shared / "bulky", ballast=BALLAST)


@pytest.mark.parametrize("arguments", ["run absent.deb -- touch ran", "mount absent.deb point", "ls absent.deb",
                                       "explain -s absent.deb /bin/sh", "dwp -s absent.deb -o out /bin/sh"])
def test_missing_source_is_refused(dbgfs, work, arguments):
    point = tree("point", {})
    message = dbgfs.refuses(*arguments.split())
    assert "absent.deb" in message and "No such file" in message
    assert list(work.iterdir()) == [point]
    assert not mounts_under(work)


def test_unreadable_source_is_refused(dbgfs, symbols):
    write("secret.tar.gz", symbols).chmod(0)
    message = dbgfs.as_user(USERS["user"]).refuses("run", "secret.tar.gz", "--", "true")
    assert "secret.tar.gz" in message and "Permission denied" in message


def test_source_that_is_a_pipe_is_refused_without_waiting(dbgfs):
    os.mkfifo("pipe")
    assert "pipe" in dbgfs.refuses("ls", "pipe")


def test_named_file_of_no_known_format_is_reported(dbgfs):
    assert "page.deb" in dbgfs.refuses("ls", write("page.deb", "<html>Please log in</html>\n"))


@pytest.mark.parametrize("fault", [
    "mount --bind /dev/fuse /dev/fuse; mount -o remount,bind,nodev /dev/fuse",
    "mkdir dev; touch dev/null; mount --bind /dev/null dev/null; mount --rbind dev /dev",
], ids=["forbidden", "absent"])
def test_unusable_fuse_device_is_named(any_user, symbols, fault):
    result = run(*any_user.user.sandbox(fault), any_user.program, "mount", symbols, any_user.mount_point(), status=1)
    assert "/dev/fuse" in only_message(result)
    assert eventually(lambda: not descendants())


def test_mount_point_must_be_a_directory(dbgfs, symbols):
    assert "absent" in dbgfs.refuses("mount", symbols, "absent")
    assert "file" in dbgfs.refuses("mount", symbols, write("file", ""))


def test_busy_mount_point_is_refused_and_its_mount_lives_on(dbgfs, app, other):
    mount = dbgfs.mount(app.debug)
    assert mount.path.name in dbgfs.refuses("mount", other.debug, mount.path)
    assert mount.serves(app)


def test_mount_in_use_is_not_unmounted(dbgfs, app):
    mount = dbgfs.mount(app.debug)
    with (mount / app.id_name).open("rb"):
        assert "busy" in dbgfs.refuses("unmount", mount.path)
    assert mount.serves(app)


@pytest.mark.parametrize("command", ["unmount", "status"])
def test_directory_that_is_no_mount_is_refused(dbgfs, command):
    assert "plain" in dbgfs.refuses(command, tree("plain", {}))


def test_unusable_cache_directory_is_named(dbgfs, symbols, monkeypatch):
    monkeypatch.setenv("DBGFS_CACHE", str(write("occupied", "") / "cache"))
    assert "occupied" in dbgfs.refuses("mount", symbols, dbgfs.mount_point())


def problems(mount, source):
    (entry,) = [entry for entry in mount.status()["sources"] if entry["name"] == str(source)]
    assert entry["state"] == ("damaged" if entry["problems"] else "ok")
    return "\n".join(entry["problems"])


@pytest.mark.parametrize("suffix", STREAMS)
def test_truncated_archive_is_reported_and_its_intact_members_are_served(dbgfs, app, other, bulky, suffix):
    whole = STREAMS[suffix]({**app.packaged, **bulky.packaged})
    cut = write(f"cut.{suffix}", whole[: len(whole) // 2])
    mount = dbgfs.mount(cut, other.debug)
    assert not mount.serves(bulky)
    assert mount.serves(app)
    assert mount.serves(other)
    assert problems(mount, cut)
    assert not problems(mount, other.debug)


@pytest.mark.parametrize("suffix", CHECKED)
def test_corrupt_member_is_reported_and_never_served(dbgfs, other, bulky, suffix):
    corrupt = write(f"corrupt.{suffix}", damage(CHECKED[suffix](bulky.packaged), BALLAST // 2))
    mount = dbgfs.mount(corrupt, other.debug)
    assert not mount.serves(bulky)
    assert mount.serves(other)
    assert problems(mount, corrupt)


@pytest.mark.parametrize("pack", [zip_, lambda members: tar(members, "xz", "--block-size=64KiB")], ids=["zip", "xz"])
def test_member_after_a_corrupt_one_is_served(dbgfs, app, bulky, pack):
    mount = dbgfs.mount(write("corrupt", damage(pack({**bulky.packaged, **app.packaged}), BALLAST // 2)))
    assert not mount.serves(bulky)
    assert mount.serves(app)


def test_good_copy_is_served_after_a_corrupt_one(dbgfs, bulky):
    assert dbgfs.mount(write("corrupt.zip", damage(zip_(bulky.packaged), BALLAST // 2)), bulky.debug).serves(bulky)


def test_ls_names_a_damaged_archive_each_time_and_lists_the_rest(dbgfs, app, other, bulky):
    whole = tar({**app.packaged, **bulky.packaged}, "gz")
    source = tree("source", {"cut.tar.gz": whole[: BALLAST // 2], "other.debug": other.debug})
    for _ in ["scanned", "from the catalog"]:
        result = dbgfs("ls", source, status=1)
        assert "cut.tar.gz" in only_message(result)
        assert app.build_id in result.stdout and other.build_id in result.stdout


def test_truncated_debug_file_is_not_served(dbgfs, app):
    assert not dbgfs.mount(write("cut.debug", app.debug.read_bytes()[:2000]).parent).serves(app)


def test_archive_nested_without_end_is_reported(dbgfs, app):
    nested = app.debug.read_bytes()
    for _ in range(100):
        nested = zip_({"inner.zip": nested})
    assert "deep.zip" in dbgfs.refuses("ls", write("deep.zip", nested))


def test_randomly_damaged_sources_give_the_right_file_or_none(dbgfs, app):
    generator = random.Random(1)
    packs = [*CHECKED.values(), lambda members: compress(app.debug, "zst"), lambda members: rpm(members, "w1.xzdio")]
    for number, pack in enumerate(packs):
        whole = pack(app.packaged)
        for variant in range(10):
            offset = generator.randrange(len(whole))
            write(f"source/{number}-{variant}", damage(whole, offset) if variant % 2 else whole[:offset])
    assert dbgfs("ls", "source", status=1).stderr
    assert dbgfs.mount("source", app.debug).serves(app)


def test_zip_whose_members_share_their_bytes_is_refused(dbgfs, bulky):
    with zipfile.ZipFile("shared.zip", "w") as archive:
        archive.write(bulky.debug, "app.debug")
        archive.filelist += archive.filelist * 10
    assert "members overlap" in dbgfs.refuses("ls", "shared.zip")
