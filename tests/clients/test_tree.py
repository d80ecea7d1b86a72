"""The mount behaves as a read-only directory tree."""

import errno
import os
import sys

import pytest

from support.archives import Symlink, tar, tree
from support.clients import SYSTEM_DEBUG, file_and_line
from support.commands import run, write
from support.packages import deb, rpm
from support.processes import mounts_under
from support.programs import id_name


@pytest.fixture
def mount(dbgfs, app):
    return dbgfs.mount(write("app.tar.gz", tar({"app.debug": app.debug, "app": app.path}, "gz")))


def test_build_directory_holds_the_original_files(mount, app):
    assert mount.read(f"buildid/{app.build_id}/debuginfo") == app.debug.read_bytes()
    assert mount.read(f"buildid/{app.build_id}/executable") == app.path.read_bytes()


@pytest.mark.parametrize("suffix", [".debug", ""])
def test_build_id_name_is_a_relative_link_into_the_build_directory(mount, app, suffix):
    link = mount / id_name(app.build_id, suffix)
    assert not link.readlink().is_absolute()
    assert link.resolve().parent == mount / f"buildid/{app.build_id}"
    assert link.read_bytes() == (app.debug if suffix else app.path).read_bytes()


def test_unstripped_program_is_both_debug_file_and_executable(dbgfs, app):
    mount = dbgfs.mount(app.unstripped)
    assert mount.debuginfo(app.build_id) == app.unstripped.read_bytes()
    assert mount.read(f"buildid/{app.build_id}/executable") == app.unstripped.read_bytes()


def test_stripped_program_is_no_debug_file(dbgfs, app):
    assert dbgfs.mount(app.path).read(app.id_name) is None


def test_debug_file_is_no_executable(dbgfs, app):
    assert dbgfs.mount(app.debug).read(f"buildid/{app.build_id}/executable") is None


@pytest.mark.parametrize("name", [
    id_name("ab" * 20), "buildid/" + "ab" * 20 + "/debuginfo", ".build-id/zz/not-hex.debug", ".build-id/ab/c.debug",
    "buildid/abc/debuginfo", ".dwz/absent.debug", "usr/bin/absent.debug", "absent.dwp", "x" * 255,
], ids=lambda name: name[:24])
def test_unknown_name_is_absent(mount, name):
    assert mount.read(name) is None


def test_prefix_of_an_id_is_absent(mount, app):
    assert mount.debuginfo(app.build_id[:16]) is None


def test_program_is_not_served_under_its_bare_name(mount):
    assert mount.read("app") is None  # valgrind would take it for the program itself


def test_ls_and_find_list_what_is_indexed(mount, app):
    assert mount.serves(app)
    assert {".build-id", "buildid"} <= set(run("ls", "-A", mount.path).stdout.split())
    assert "debuginfo" in run("ls", "-l", mount / f"buildid/{app.build_id}").stdout.split()
    found = run("find", mount.path).stdout.splitlines()
    assert {str(mount / app.id_name), str(mount / f"buildid/{app.build_id}/debuginfo")} <= set(found)
    assert len(found) == len(set(found))


def test_long_listing_has_each_entry_once(dbgfs, app):
    template, old = app.debug.read_bytes(), bytes.fromhex(app.build_id)
    ids = [f"ab{number:038x}" for number in range(600)]
    mount = dbgfs.mount(write("many.tar", tar({id: template.replace(old, bytes.fromhex(id)) for id in ids})))
    assert mount.debuginfo("00" * 20) is None  # a miss indexes everything
    assert {f"{id[2:]}.debug" for id in ids} <= set(os.listdir(mount / ".build-id/ab"))
    assert sorted(name for name in os.listdir(mount / "buildid") if name.startswith("ab000")) == ids


def test_cp_copies_a_file(mount, app, work):
    run("cp", mount / app.id_name, "copy")
    assert (work / "copy").read_bytes() == app.debug.read_bytes()


def test_first_stat_gives_the_true_size(mount, app):
    assert (mount / f"buildid/{app.build_id}/debuginfo").stat().st_size == app.debug.stat().st_size


def test_file_can_be_mapped(mount, app):
    script = "import mmap, os, sys; os.write(1, mmap.mmap(os.open(sys.argv[1], 0), 0, prot=mmap.PROT_READ))"
    assert run(sys.executable, "-c", script, mount / app.id_name).data == app.debug.read_bytes()


def test_mount_is_read_only(mount, app):
    assert {"ro", "nosuid", "nodev"} <= set(mounts_under(mount.path)[mount.path])
    with pytest.raises(OSError) as error:
        (mount / app.id_name).write_bytes(b"")
    assert error.value.errno in (errno.EROFS, errno.EACCES)


@pytest.mark.parametrize("pack", [deb, rpm], ids=lambda pack: pack.__name__)
def test_files_appear_where_their_package_would_install_them(dbgfs, app, other, pack):
    module = "lib/modules/6.1.0-test/kernel/fs/xfs.ko"
    mount = dbgfs.mount(write("kernel", pack({
        "usr/lib/debug/boot/vmlinux-6.1.0-test": app.unstripped,
        "usr/lib/debug/lib/modules/6.1.0-test/vmlinux": Symlink("../../../boot/vmlinux-6.1.0-test"),
        f"usr/lib/debug/{module}": other.debug,
    })))
    assert mount.read("boot/vmlinux-6.1.0-test") == app.unstripped.read_bytes()
    assert mount.read("lib/modules/6.1.0-test/vmlinux") == app.unstripped.read_bytes()
    assert mount.read(module) == other.debug.read_bytes()
    assert "vmlinux-6.1.0-test" in os.listdir(mount / "boot")
    assert mount.read("boot/vmlinux-6.2.0-test") is None


def test_covered_directory_stays_visible(dbgfs, app, other):
    covered = tree("covered", {"notes/readme.txt": b"kept\n", "link": Symlink("notes"), other.id_name: other.debug})
    mount = dbgfs.mount(app.debug, at=covered)
    assert mount.read("notes/readme.txt") == mount.read("link/readme.txt") == b"kept\n"
    assert {"notes", "link", "buildid"} <= set(os.listdir(covered))
    mount.enables(file_and_line("llvm-symbolizer", other))
    mount.enables(file_and_line("llvm-symbolizer", app))


@pytest.mark.parametrize("client", ["gdb", "llvm-symbolizer"])
def test_installed_debug_files_stay_visible_under_run(any_user, app, other, client):
    installed = tree("installed", {other.id_name: other.debug})
    machine = any_user.user.sandbox(f"mount --bind {installed} {SYSTEM_DEBUG}")
    file_and_line(client, other).ask(*machine, any_user.program, "run", app.debug, "--").is_complete()


def test_mount_point_may_lie_inside_a_source(dbgfs, app):
    source = tree("source", {"z/app.debug": app.debug})
    mount = dbgfs.mount(source, at=tree(source / "mount", {}))
    assert mount.debuginfo("00" * 20) is None
    assert mount.serves(app)
