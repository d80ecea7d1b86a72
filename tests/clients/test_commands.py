"""mount, unmount, status, ls and the command line as a whole."""

import os
import re
import signal

import pytest

from support.archives import tar, tree
from support.commands import eventually, run, start, write
from support.dbgfs import Mount
from support.packages import deb
from support.processes import descendants, mounts_under
from support.programs import build_program

COMMANDS = ["run", "mount", "unmount", "status", "ls", "explain", "cache", "dwp"]


def test_version_is_printed(dbgfs):
    assert re.fullmatch(r"dbgfs \d+\.\d+\.\d+\n", dbgfs("--version").stdout)


def test_help_lists_every_command(dbgfs):
    assert set(COMMANDS) <= set(dbgfs("--help").stdout.split())


@pytest.mark.parametrize("command", COMMANDS)
def test_command_has_help(dbgfs, command):
    result = dbgfs(command, "--help")
    assert f"dbgfs {command}" in result.stdout
    assert result.stderr == ""
    assert dbgfs("help", command).stdout == dbgfs(command, "-h").stdout == result.stdout


@pytest.mark.parametrize("arguments", [
    "", "frobnicate", "run", "run . --", "mount", "unmount", "status", "ls", "explain", "cache", "cache frobnicate",
    "dwp program", "ls --frobnicate .", "mount --cache-size lots . mount", "mount -o cache_size=-1 . mount",
])
def test_wrong_usage_exits_with_2(dbgfs, arguments):
    tree("mount", {})
    result = dbgfs(*arguments.split(), status=2)
    assert result.stdout == ""
    assert result.stderr != ""


def test_mount_answers_on_return_and_unmount_leaves_nothing(any_user, app, symbols):
    mount = any_user.mount(symbols)
    run(*any_user.user.prefix, "cmp", mount / app.id_name, app.debug)
    mount.unmount()
    assert not mounts_under(mount.path)
    assert eventually(lambda: not descendants())


def test_mount_and_unmount_are_silent(dbgfs, symbols):
    tree("point", {})
    assert dbgfs("mount", symbols, "point").output == ""
    assert dbgfs("unmount", "point/").output == ""


@pytest.mark.parametrize("end", ["unmount", signal.SIGTERM, signal.SIGINT], ids=str)
def test_foreground_mount_lasts_until_it_is_ended(dbgfs, app, symbols, end):
    mount = Mount(dbgfs, dbgfs.mount_point())
    process = start("env", "--default-signal", *dbgfs.argv("mount", "-f", symbols, mount.path))
    assert eventually(lambda: mounts_under(mount.path))
    assert mount.serves(app)
    assert mount.status()["pid"] == process.pid
    if end == "unmount":
        mount.unmount()
    else:
        process.send_signal(end)
    assert process.wait() == 0
    assert not mounts_under(mount.path)


def test_mount_of_a_killed_daemon_can_be_unmounted(any_user, symbols):
    mount = any_user.mount(symbols)
    daemon = mount.status()["pid"]
    os.kill(daemon, signal.SIGKILL)
    assert eventually(lambda: daemon not in descendants())
    any_user("unmount", mount.path)
    assert not mounts_under(mount.path)


def test_status_reports_the_mount_and_its_sources(any_user, symbols):
    mount = any_user.mount(symbols)
    status = mount.status()
    assert status["mountpoint"] == str(mount.path)
    assert status["pid"] in descendants()
    assert {"name": str(symbols), "state": "ok", "problems": []}.items() <= status["sources"][0].items()
    assert status["work"] == []
    assert str(symbols) in any_user("status", mount.path).stdout


def test_status_reports_recent_misses_with_their_reasons(dbgfs, app, other, symbols):
    mount = dbgfs.mount(symbols)
    assert mount.read(app.id_name) is not None
    assert mount.read(other.id_name) is None
    misses = mount.status()["misses"]
    assert [miss for miss in misses if other.build_id[2:] in miss["path"] and miss["reason"]]
    assert not [miss for miss in misses if app.build_id[2:] in miss["path"]]
    assert other.build_id[2:] in dbgfs("status", mount.path).stdout


def test_status_reports_work_in_progress(dbgfs):
    program = build_program("heavy", ballast=6 << 20)
    mount = dbgfs.mount(write("slow.tar.bz2", tar(program.packaged, "bz2")))
    reader = start("cmp", mount / program.id_name, program.debug)
    assert eventually(lambda: mount.status()["work"], seconds=5)
    assert reader.wait() == 0
    assert eventually(lambda: not mount.status()["work"])


def test_status_reports_a_source_that_has_gone(dbgfs, app, symbols):
    source = write("symbols.tar.gz", symbols)
    mount = dbgfs.mount(source)
    source.unlink()
    assert not mount.serves(app)
    assert eventually(lambda: mount.status()["sources"][0]["state"] == "missing")


def test_ls_gives_id_kind_name_size_and_origin(dbgfs, app):
    member = f"usr/lib/debug/{app.id_name}"
    package = write("pool/app.deb", deb(app.packaged))
    (row,) = dbgfs.json("ls", package.parent)
    assert row.pop("name").endswith(f"{app.build_id[2:]}.debug")
    assert row == {
        "id": app.build_id,
        "kind": "debuginfo",
        "size": app.debug.stat().st_size,
        "origin": f"{package}!data.tar.xz!{member}",
    }
    (line,) = [line for line in dbgfs("ls", package).stdout.splitlines() if app.build_id in line]
    assert "debuginfo" in line and f"app.deb!data.tar.xz!{member}" in line


def test_ls_has_a_row_for_each_use_of_a_file(dbgfs, app):
    def kinds(source):
        return sorted(row["kind"] for row in dbgfs.json("ls", source))

    run("objcopy", "--strip-debug", app.unstripped, "symbols-only")
    assert kinds(app.path) == ["executable"]
    assert kinds(app.unstripped) == ["debuginfo", "executable"]
    assert kinds("symbols-only") == ["executable", "symbols"]


def test_ls_shows_a_debug_file_without_an_id(dbgfs, linked):
    assert [(row["kind"], row["name"]) for row in dbgfs.json("ls", linked.debug)] == [("debuginfo", "app.debug")]


def test_ls_of_an_empty_directory_is_empty(dbgfs):
    assert dbgfs.json("ls", tree("empty", {})) == []


def test_ls_keeps_control_characters_from_the_terminal(dbgfs, app):
    source = write("odd.tar", tar({"red\x1b[31m\nline\udcff.debug": app.debug}))
    text = dbgfs("ls", source).stdout
    assert "\x1b" not in text and "\nline" not in text
    assert [row["id"] for row in dbgfs.json("ls", source)] == [app.build_id]


def test_failure_to_write_the_result_is_an_error(dbgfs, app):
    result = run("sh", "-c", '"$@" >/dev/full', "sh", *dbgfs.argv("ls", app.debug), status=1)
    assert "No space left" in result.stderr
