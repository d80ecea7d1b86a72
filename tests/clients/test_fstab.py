"""mount(8) and /etc/fstab."""

import re
from pathlib import Path

import pytest

from support import clients
from support.commands import run, write
from support.dbgfs import Mount
from support.installation import bare_environment, machine
from support.processes import mounts_under
from support.users import USERS

pytestmark = pytest.mark.root


@pytest.fixture(autouse=True)
def installed(shared, work):
    with machine(shared, work):
        yield


@pytest.fixture
def tree(dbgfs):
    return Mount(dbgfs, dbgfs.mount_point())


def mount(*arguments, **options):
    return run("mount", *arguments, env=bare_environment(), **options)


def is_harmless(point):
    return {"ro", "nosuid", "nodev"} <= set(mounts_under(point)[point])


def test_mount_with_the_type_serves_gdb_until_umount(tree, app, symbols):
    assert mount("-t", "fuse.dbgfs", symbols, tree.path).output == ""
    tree.enables(clients.backtrace(app))
    run("umount", tree.path)
    assert not mounts_under(tree.path)


@pytest.mark.parametrize("options", [
    "defaults",
    "rw,dev,suid,exec,async",
    "noauto,nofail,_netdev,x-systemd.automount,x-systemd.requires=a.mount,X-mount.mkdir,comment=old",
    "relatime,nodiratime,lazytime",
    "users,strictatime",
    "owner,group,noatime",
])
def test_generic_options_are_taken_and_leave_the_mount_harmless(tree, app, symbols, options):
    write("fstab", f"{symbols} {tree.path} fuse.dbgfs {options} 0 0\n")
    assert mount(tree.path).output == ""
    assert tree.serves(app)
    assert is_harmless(tree.path)


def test_line_names_several_sources_in_order_and_a_cache(tree, work, app, other, symbols):
    write("my symbols/other.debug", other.debug)
    write("fstab", f"{work}/my\\040symbols {tree.path} fuse.dbgfs source={symbols},cache={work}/kept 0 0\n")
    mount("--all")
    assert tree.serves(app) and tree.serves(other)
    assert [source["name"] for source in tree.status()["sources"]][:2] == [f"{work}/my symbols", str(symbols)]
    assert (work / "kept/blobs").is_dir() and not (work / "root/.cache").exists()


def test_mount_all_leaves_a_mounted_line_alone(tree, symbols):
    write("fstab", f"{symbols} {tree.path} fuse.dbgfs defaults 0 0\n")
    mount("--all")
    assert "already mounted" in mount("--all", "--verbose").stdout


def test_password_of_a_url_is_not_in_the_table_of_mounts(tree):
    mount("-t", "fuse.dbgfs", "-o", "offline", "http://me:secret@127.0.0.1/store", tree.path)
    assert is_harmless(tree.path)
    assert "secret" not in Path("/proc/thread-self/mounts").read_text()


def test_normal_user_mounts_a_line_with_their_own_cache(dbgfs, work, app, symbols):
    user = dbgfs.as_user(USERS["user"])
    tree = Mount(user, user.mount_point())
    write("fstab", f"{symbols} {tree.path} fuse.dbgfs user,noauto 0 0\n")
    assert run(*user.user.prefix, "mount", tree.path, env=bare_environment()).output == ""
    tree.enables(clients.backtrace(app))
    assert is_harmless(tree.path)
    assert (work / "nobody/.cache/dbgfs/blobs").is_dir()
    run(*user.user.prefix, "umount", tree.path)
    assert not mounts_under(tree.path)


@pytest.mark.parametrize("source, options, cause", [("/absent", "ro", "/absent"), ("/usr/local", "trsut", "trsut")])
def test_mistake_in_a_line_fails_and_is_named(tree, source, options, cause):
    result = mount("-t", "fuse.dbgfs", "-o", options, source, tree.path, status=1)
    assert re.fullmatch(f"dbgfs: .*{cause}.*\n", result.stderr)
    assert not mounts_under(tree.path)


def test_mistyped_command_is_not_taken_for_a_source(dbgfs, tree):
    assert "'pakc' is not a command" in dbgfs.refuses("pakc", tree.path, "-o", "crash.tar.zst", status=2)
