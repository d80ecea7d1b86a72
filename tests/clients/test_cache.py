"""The cache is shared, private, bounded, and safe to lose at any moment."""

import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import elf
from support.archives import tar, tree
from support.commands import eventually, start, write
from support.dbgfs import unmount_all
from support.packages import deb
from support.programs import build_program

MIB = 1 << 20


@pytest.fixture(scope="module")
def three(shared):
    """Three programs whose debug files have just over 2 MiB each, in `packages`."""
    return [build_program(shared / f"cached{number}", ballast=2 * MIB) for number in range(3)]


@pytest.fixture(scope="module")
def packages(shared, three):
    return tree(shared / "cached", {f"{program.source}.deb": deb(program.packaged, "zst") for program in three})


def copies(dbgfs, program):
    """The cached files that hold the program's debug file, which a checksum follows."""
    return [blob for blob in dbgfs.blobs() if blob.read_bytes().startswith(program.debug.read_bytes())]


def cached(dbgfs, programs):
    return [program for program in programs if copies(dbgfs, program)]


def fill(dbgfs, programs, *arguments):
    with dbgfs.mount(*arguments) as mount:
        assert all(mount.serves(program) for program in programs)


def test_cache_is_private_to_its_user(any_user, app, symbols):
    any_user("run", symbols, "--", "cmp", f"/usr/lib/debug/{app.id_name}", app.debug)
    assert any_user.blobs()
    assert any_user.cache.stat().st_mode & 0o077 == 0
    assert any_user.cache.stat().st_uid == any_user.user.uid


def test_cache_directory_follows_the_environment(dbgfs, work, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", f"{work}/xdg")
    monkeypatch.setenv("HOME", str(tree("home", {})))
    assert dbgfs.json("cache", "info")["directory"] == str(dbgfs.cache)
    monkeypatch.delenv("DBGFS_CACHE")
    assert dbgfs.json("cache", "info")["directory"] == f"{work}/xdg/dbgfs"
    monkeypatch.delenv("XDG_CACHE_HOME")
    assert dbgfs.json("cache", "info")["directory"] == f"{work}/home/.cache/dbgfs"


def test_processes_share_a_new_cache_safely(dbgfs, three, packages):
    def compare(program):
        dbgfs("run", packages, "--", "cmp", f"/usr/lib/debug/{program.id_name}", program.debug)

    with ThreadPoolExecutor(9) as pool:
        list(pool.map(compare, three * 3))
    assert cached(dbgfs, three) == three
    assert dbgfs.json("cache", "info")["size"] < 7 * MIB
    dbgfs("cache", "verify")


@pytest.mark.parametrize("options", [["--cache-size", "5M"], ["-o", "cache_size=5120K"], []], ids=str)
def test_cache_stays_within_its_size(dbgfs, three, packages, options, monkeypatch):
    monkeypatch.setenv("DBGFS_CACHE_SIZE", "1G" if options else "5M")
    fill(dbgfs, three, *options, packages)
    assert sum(blob.stat().st_size for blob in dbgfs.blobs()) <= 5 * MIB
    assert three[-1] in cached(dbgfs, three)


def test_least_recently_used_file_goes_first(dbgfs, three, packages):
    first, second, third = three
    for program in [first, second, first, third]:
        fill(dbgfs, [program], "--cache-size", "5M", packages)
    assert cached(dbgfs, three) == [first, third]


def test_file_larger_than_the_cache_is_served(dbgfs, three, packages):
    fill(dbgfs, three * 2, "--cache-size", "1M", packages)


def test_open_file_is_never_removed(dbgfs, three, packages):
    held, *rest = three
    mount = dbgfs.mount("--cache-size", "3M", packages)
    with (mount / held.id_name).open("rb") as file:
        fill(dbgfs, rest, "--cache-size", "3M", packages)
        dbgfs("cache", "gc", "--cache-size", "1K")
        assert held in cached(dbgfs, three)
        assert file.read() == held.debug.read_bytes()


def test_source_speaks_only_while_it_is_named(dbgfs, app, other, symbols):
    fill(dbgfs, [app], symbols)
    assert not dbgfs.mount(other.debug).serves(app)
    assert not dbgfs.explain(app.path, status=1).part("debuginfo")["found"]


def test_cache_inside_a_source_directory_is_no_source(dbgfs, app, symbols, monkeypatch):
    source = tree("home", {})
    monkeypatch.setenv("DBGFS_CACHE", str(source / "cache"))
    fill(dbgfs, [app], symbols)
    assert not dbgfs.mount(source).serves(app)


def test_info_counts_the_cached_files(dbgfs, three, packages, monkeypatch):
    monkeypatch.setenv("DBGFS_CACHE_SIZE", "2G")
    empty = {"directory": str(dbgfs.cache), "size": 0, "limit": 2 << 30, "files": 0}
    assert empty.items() <= dbgfs.json("cache", "info").items()
    fill(dbgfs, three, packages)
    info = dbgfs.json("cache", "info")
    assert info["files"] == len(dbgfs.blobs()) >= 3
    assert 6 * MIB < info["size"] < 7 * MIB
    assert str(dbgfs.cache) in dbgfs("cache", "info").stdout


def test_gc_shrinks_the_cache_to_its_size(dbgfs, three, packages):
    fill(dbgfs, three, packages)
    dbgfs("cache", "gc", "--cache-size", "3M")
    assert len(cached(dbgfs, three)) == 1


def test_clear_empties_the_cache_under_a_live_mount(dbgfs, three, packages):
    mount = dbgfs.mount(packages)
    assert mount.serves(three[0])
    assert eventually(lambda: dbgfs("cache", "clear") and not dbgfs.blobs())  # files are closed a moment later
    assert all(mount.serves(program) for program in three)


def test_verify_finds_and_drops_a_damaged_file(dbgfs, three, packages):
    fill(dbgfs, three[:1], packages)
    dbgfs("cache", "verify")
    (blob,) = copies(dbgfs, three[0])
    blob.chmod(0o600)
    elf.overwrite(blob, MIB, b"damage")
    assert blob.name in dbgfs("cache", "verify", status=1).output
    fill(dbgfs, three[:1], packages)


@pytest.mark.parametrize("part", ["blobs", ""], ids=["files", "everything"])
def test_deleting_the_cache_loses_only_time(dbgfs, three, packages, part):
    fill(dbgfs, three, packages)
    shutil.rmtree(dbgfs.cache / part)
    fill(dbgfs, three, packages)


def test_kill_during_unpacking_loses_only_time(dbgfs, three):
    source = write("slow.tar.bz2", tar({program.source: program.debug for program in three}, "bz2"))
    mount = dbgfs.mount(source)
    daemon = mount.status()["pid"]
    reader = start("cmp", "--quiet", mount / three[-1].id_name, three[-1].debug)
    assert eventually(lambda: mount.status()["unpacked_bytes"] > 0)
    os.kill(daemon, signal.SIGKILL)
    reader.wait()
    unmount_all(mount.path)
    dbgfs("cache", "verify")
    fill(dbgfs, three, source)
