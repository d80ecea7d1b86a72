"""The three ways into a container, and a crash replayed where its program has never been."""

import os
import subprocess

import pytest

from support.clients import SYSTEM_DEBUG, control, file_and_line
from support.commands import eventually, run, start, write
from support.containers import bubblewrap, runc
from support.crashes import DEBUGGERS, batch, build_crash, replay, whole_story
from support.dbgfs import only_message
from support.processes import descendants
from support.users import USERS

CONTAINERS = {"runc with FUSE": lambda binds: runc(binds, fuse=True), "runc": runc, "bubblewrap": bubblewrap}
NO_FUSE = "mount --bind /dev/null /dev/fuse"


@pytest.fixture(scope="module")
def packed(shared, installed_dbgfs):
    """A crash, with its recording in the place of its core and another library in its build tree."""
    crash = build_crash(shared / "packed", "-gsplit-dwarf")
    run("env", f"DBGFS_CACHE={shared}/packed/cache", installed_dbgfs, "pack", "-o", "crash.tar.zst", "core",
        cwd=crash.core.parent)
    (crash.core.parent / "crash.tar.zst").chmod(0o644)
    crash.replace_build()
    return crash


@pytest.mark.parametrize("debugger", DEBUGGERS)
@pytest.mark.parametrize("container", [pytest.param(name, marks=[pytest.mark.root] * ("runc" in name)) for name in CONTAINERS])
def test_crash_is_replayed_in_a_container(dbgfs, packed, container, debugger):
    inside = CONTAINERS[container]({"/dbgfs": dbgfs.program, "/crash": packed.core.parent / "crash.tar.zst",
                                    "/core": packed.core, packed.build: packed.build})
    story = whole_story(debugger)
    story.ask(*inside, DEBUGGERS[debugger], "-c", "/core").is_empty()
    answer = story.ask(*inside, "/dbgfs", *replay(debugger, "/crash"))
    answer.is_complete()
    assert "impostor" not in answer.result.output


@pytest.mark.root
@pytest.mark.parametrize("client", ["gdb", "lldb", "eu-addr2line"])
@pytest.mark.parametrize("container", [runc, bubblewrap])
def test_hosts_mount_is_bound_into_a_container(dbgfs, app, symbols, container, client):
    question, mount = file_and_line(client, app), dbgfs.mount("-o", "allow_other", symbols)
    question.ask(*container({app.path: app.path})).is_empty()
    question.ask(*container({app.path: app.path, SYSTEM_DEBUG: mount.path})).is_complete()


@pytest.mark.root
def test_dbgfs_mounts_inside_a_container_that_has_the_device(dbgfs, app, symbols):
    inside = runc({"/dbgfs": dbgfs.program, "/symbols": symbols, app.path: app.path}, fuse=True)
    script = f'/dbgfs mount /symbols {SYSTEM_DEBUG} && exec "$@"'
    file_and_line("gdb", app).ask(*inside).is_empty()
    file_and_line("gdb", app).ask(*inside, "sh", "-c", script, "sh").is_complete()


@pytest.mark.root
def test_dbgfs_serves_a_descriptor_inside_a_container_without_the_device(dbgfs, app, symbols):
    point = dbgfs.mount_point()
    device = os.open("/dev/fuse", os.O_RDWR)
    options = f"ro,fd={device},rootmode=40000,user_id=0,group_id=0"
    run("mount", "--internal-only", "--no-canonicalize", "-t", "fuse", "-o", options, "dbgfs", point, pass_fds=[device])
    inside = bubblewrap({"/dbgfs": dbgfs.program, "/symbols": symbols})
    daemon = subprocess.Popen([*inside, "/dbgfs", "mount", "-f", "/symbols", f"/dev/fd/{device}"], pass_fds=[device])
    os.close(device)
    file_and_line("gdb", app).ask_with(point).is_complete()
    run("umount", point)
    assert daemon.wait() == 0


@pytest.mark.root
def test_exported_tree_serves_a_container_that_has_no_dbgfs(dbgfs, app, symbols, work):
    dbgfs("export", "--tree", "-s", symbols, "--for", app.path, "tree")
    file_and_line("gdb", app).ask(*runc({app.path: app.path, SYSTEM_DEBUG: work / "tree"})).is_complete()


@pytest.mark.parametrize("client", ["gdb", "lldb", "eu-addr2line"])
def test_run_falls_back_on_plain_files(any_user, app, symbols, client):
    question = file_and_line(client, app)
    control(question)
    question.ask(*any_user.user.sandbox(NO_FUSE), any_user.program, "run", symbols, "--").is_complete()
    assert os.listdir(os.environ["TMPDIR"]) == []


def test_plain_files_do_not_outlast_a_kill(dbgfs, packed):
    waiting = batch("gdb", ["echo \\nready\\n", "python gdb.flush(); import os; os.read(0, 1)"])
    process = start(*dbgfs.user.sandbox(NO_FUSE), dbgfs.program, *replay("gdb", packed.core.parent / "crash.tar.zst"), *waiting)
    assert "ready\n" in iter(process.stdout.readline, "")
    assert os.listdir(os.environ["TMPDIR"])
    process.kill()
    assert eventually(lambda: not descendants() and not os.listdir(os.environ["TMPDIR"]))


def test_only_the_first_core_of_a_file_opens_without_fuse(dbgfs, packed):
    command = [*dbgfs.user.sandbox(NO_FUSE), dbgfs.program, "replay", packed.core.parent / "crash.tar.zst"]
    assert "line of the scale" in run(*command, "--number=1", "--", *batch("gdb", [])).stdout
    assert "--number needs FUSE" in only_message(run(*command, "--number=2", status=1))


def test_absence_of_proc_is_named(dbgfs, packed):
    machine = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", "/proc"]
    assert "/proc is mounted" in run(*machine, dbgfs.program, "pack", "-o", "out", packed.core, status=1).stderr


def test_command_that_names_no_program_cannot_do_without_fuse(dbgfs, symbols):
    result = run(*dbgfs.user.sandbox(NO_FUSE), dbgfs.program, "run", symbols, "--", "echo", "ran", status=1)
    assert "/dev/fuse" in only_message(result) and not result.stdout


def test_command_without_options_cannot_do_without_a_namespace(dbgfs, app, symbols):
    # A user namespace that maps no user can make no other.
    result = run("unshare", "--user", dbgfs.program, "run", symbols, "--", "eu-addr2line", "-e", app.path, "0", status=1)
    assert "export --tree" in only_message(result) and not result.stdout


@pytest.mark.root
@pytest.mark.parametrize("options, is_shared", [("allow_other", False), ("allow_other,share_private", True)])
def test_other_users_get_only_what_they_could_read_themselves(dbgfs, app, other, work, options, is_shared):
    crash = build_crash(work)
    private = [write("private.debug", other.debug), write("private.core", crash.core), crash.library]
    for path in private:
        path.chmod(0o600)
    crash.core.chmod(0o644)
    mount = dbgfs.mount("-o", options, app.debug, crash.core, *private[:2])

    def can_read(name):
        return run(*USERS["user"].prefix, "cmp", "/dev/null", mount / name, status=None).status == 1

    assert can_read(app.id_name) and can_read("sysroot/core/.dbgfs/core")
    for name in [other.id_name, "sysroot/private.core/.dbgfs/core", f"sysroot/core{crash.library}"]:
        assert can_read(name) == is_shared, name
