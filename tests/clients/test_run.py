"""A command under `run` behaves as it would alone, and nothing of dbgfs outlasts it."""

import os
import re
import select
import shlex
import shutil
import signal
from pathlib import Path

import pytest

from support.archives import Symlink, tree
from support.clients import GDB, SYSTEM_DEBUG, file_and_line, gdb, lldb
from support.commands import eventually, run, start, write
from support.processes import descendants, mounts_under
from support.terminal import CTRL_C, CTRL_Z, Terminal

GDB_SHELL = [GDB, "-nx", "-batch", "-ex"]


def test_input_output_and_errors_pass_through(any_user, symbols):
    result = any_user("run", symbols, "--", "sh", "-c", "cat; echo error >&2", stdin=b"input\0\n")
    assert (result.data, result.stderr) == (b"input\0\n", "error\n")


def test_arguments_pass_through(dbgfs, symbols):
    arguments = ["--help", "--", "-s", "two words", "", "$HOME"]
    assert dbgfs("run", symbols, "--", "printf", "[%s]", *arguments).stdout == "".join(f"[{a}]" for a in arguments)


def test_command_keeps_its_user_directory_descriptors_and_signals(any_user, symbols):
    for command in [["id", "-u"], ["id", "-g"], ["pwd"], ["ls", "/proc/self/fd"],
                    ["grep", "-E", "^(SigBlk|SigIgn|CapEff|Umask)", "/proc/self/status"]]:
        assert any_user("run", symbols, "--", *command).stdout == run(*any_user.user.prefix, *command).stdout


def test_daemon_does_not_hold_the_callers_pipes_open(dbgfs, symbols):
    reading, writing = os.pipe()
    dbgfs("mount", symbols, dbgfs.mount_point(), pass_fds=[writing])
    os.close(writing)
    assert select.select([reading], [], [], 0)[0] and os.read(reading, 1) == b""
    os.close(reading)


def test_source_that_is_a_descriptor_stays_open_in_the_daemon(dbgfs, app):
    with open(write("unlinked", app.debug), "rb") as source:
        os.unlink("unlinked")
        dbgfs("run", f"/dev/fd/{source.fileno()}", "--", "cmp", f"{SYSTEM_DEBUG}/{app.id_name}", app.debug,
              pass_fds=[source.fileno()])


def test_writes_reach_the_real_directory(any_user, symbols, work):
    any_user("run", symbols, "--", "sh", "-c", "echo kept >result")
    assert (work / "result").read_text() == "kept\n"
    assert (work / "result").stat().st_uid == any_user.user.uid


def test_no_source_is_needed(dbgfs):
    assert dbgfs("run", "--", "echo", "ran").output == "ran\n"


@pytest.mark.parametrize("status", [0, 1, 2, 42])
def test_exit_status_is_the_commands(dbgfs, symbols, status):
    assert dbgfs("run", symbols, "--", "sh", "-c", f"exit {status}", status=None).status == status
    assert dbgfs("run", symbols, "--", *GDB_SHELL, f"quit {status}", status=None).status == status


def test_death_by_a_signal_is_passed_on(dbgfs, symbols):
    assert dbgfs("run", symbols, "--", "sh", "-c", "kill -TERM $$", status=None).status == -signal.SIGTERM


def test_command_that_cannot_start_is_reported_as_a_shell_would(dbgfs, symbols):
    assert "no-such-command" in dbgfs.refuses("run", symbols, "--", "no-such-command", status=127)
    assert "data" in dbgfs.refuses("run", symbols, "--", write("data", "text\n"), status=126)


@pytest.mark.parametrize("name", ["TERM", "INT", "HUP", "QUIT", "USR1"])
def test_signal_reaches_the_command_and_spares_the_tree(any_user, app, symbols, name):
    script = f"""trap 'cmp {SYSTEM_DEBUG}/{app.id_name} {app.debug} && exit 7' {name}
                 echo ready; while :; do sleep 0.02; done"""
    process = start("env", "--default-signal", *any_user.argv("run", symbols, "--", "sh", "-c", script))
    assert process.stdout.readline() == "ready\n"
    process.send_signal(signal.Signals[f"SIG{name}"])
    assert process.wait() == 7


def test_command_has_the_terminal(any_user, symbols):
    script = 'test -t 0 && test -t 1 && test -t 2 && read -r line </dev/tty && echo "got $line"'
    terminal = Terminal(*any_user.argv("run", symbols, "--", "sh", "-c", script))
    terminal.type("words\n")
    terminal.expect("got words")
    assert terminal.wait() == 0


@pytest.mark.parametrize("launch", [[], ["sh", "-c", 'exec "$@"', "sh"]], ids=["options", "namespace"])
def test_ctrl_c_in_gdb_ends_neither_gdb_nor_the_tree(dbgfs, app, symbols, launch):
    terminal = Terminal(*dbgfs.argv("run", symbols, "--", *launch, GDB, "-nx", "-q"))
    terminal.expect(r"\(gdb\) ")
    terminal.type(CTRL_C)
    terminal.expect(r"(?s)Quit.*\(gdb\) ")
    terminal.type(f"file {app.path}\ninfo line measure\nquit 3\n")
    terminal.expect(f'Line 3 of "{app.source}"')
    assert terminal.wait() == 3


def test_job_can_be_stopped_and_resumed(dbgfs, app, symbols):
    script = f"echo started-$((1+1)); read -r _; cmp {SYSTEM_DEBUG}/{app.id_name} {app.debug} && echo same-$((1+1))"
    terminal = Terminal("bash", "--norc", "--noediting", "+o", "history", "-i")
    terminal.type(shlex.join(map(str, dbgfs.argv("run", symbols, "--", "sh", "-c", script))) + "\n")
    terminal.expect("started-2")
    terminal.type(CTRL_Z)
    terminal.expect("Stopped")
    terminal.type("fg; exit\n\n")
    terminal.expect("same-2")
    assert terminal.wait() == 0


def start_waiting(dbgfs, symbols, way):
    """Starts a command that waits for input, and gives the directories where it has the tree."""
    if way == "namespace":
        command = ["sh", "-c", f"""echo '"{SYSTEM_DEBUG}"'; read -r _"""]
    else:
        command = [*GDB_SHELL, "show debug-file-directory", "-ex", "python gdb.flush(); import os; os.read(0, 1)"]
    process = start(*dbgfs.argv("run", symbols, "--", *command))
    directories = re.search('"(.*)"', process.stdout.readline())[1]
    return process, [Path(name) for name in directories.split(":")]


@pytest.mark.parametrize("way", ["options", "namespace"])
@pytest.mark.parametrize("end", ["exit", "kill -9"])
def test_nothing_is_left_behind(any_user, symbols, way, end):
    process, directories = start_waiting(any_user, symbols, way)
    if end == "exit":
        process.stdin.close()
    else:
        process.kill()
    process.wait()
    assert eventually(lambda: not descendants()), descendants()
    assert not any(mounts_under(directory) for directory in directories)
    assert os.listdir(os.environ["TMPDIR"]) == []


def test_tree_is_for_that_command_only(any_user, app, symbols):
    process, _ = start_waiting(any_user, symbols, "namespace")
    assert not Path(SYSTEM_DEBUG, app.id_name).exists()
    assert not mounts_under(Path(SYSTEM_DEBUG))
    assert process.poll() is None
    process.communicate("\n")


def test_children_of_the_command_see_the_tree(any_user, app, symbols):
    prefix = any_user.argv("run", symbols, "--", "sh", "-c", '"$@"; true', "sh")
    file_and_line("gdb", app).ask(*prefix).is_complete()


def test_run_works_inside_run(any_user, app, other):
    prefix = any_user.argv("run", app.debug, "--", any_user.program, "run", other.debug, "--")
    for program in [app, other]:
        file_and_line("eu-addr2line", program).ask(*prefix).is_complete()


def test_works_without_a_system_debug_directory(any_user, app, symbols):
    real = tree("real", {})
    lib = tree("lib", {name: Symlink(f"{real}/{name}") for name in os.listdir("/usr/lib") if name != "debug"})
    machine = any_user.user.sandbox(f"mount --rbind /usr/lib {real}; mount --bind {lib} /usr/lib")
    run(*machine, "test", "!", "-e", SYSTEM_DEBUG)
    for client in ["eu-addr2line", "readelf", "gdb"]:
        file_and_line(client, app).ask(*machine, any_user.program, "run", symbols, "--").is_complete()
    assert not (lib / "debug").exists()


@pytest.mark.parametrize("debugger, command", [(gdb, "print latest"), (lldb, "target variable latest")])
def test_debugger_attaches_to_a_running_process(any_user, app, symbols, debugger, command):
    process = start(*any_user.user.prefix, app.path, "wait")
    assert process.stdout.readline() == "waiting\n"
    any_user.enables(debugger([command], "-p", str(process.pid), proofs=["sensor = 99"]), symbols)


@pytest.mark.parametrize("name", ["gdb", "aarch64-linux-gnu-gdb", "gdb-multiarch"])
def test_gdb_under_another_prefix_and_name_finds_the_tree(any_user, app, symbols, name):
    """gdb takes its default debug directory from where its own file is."""
    python = Path(os.__file__).parent
    tree("sdk", {"share": Symlink("/usr/share"), f"lib/{python.name}": Symlink(str(python))})
    tree("sdk/lib/debug", {})
    relocated = write(f"sdk/bin/{name}", Path(shutil.which("gdb")))
    assert '"/usr/lib/debug"' not in run(relocated, "-nx", "-batch", "-ex", "show debug-file-directory").stdout
    any_user.enables(file_and_line("gdb", app).by(relocated), symbols)


def test_gdb_is_served_where_fusermount_has_no_privilege(any_user, app, symbols):
    """As in a container or a service. A mount namespace still works there."""
    prefix = ["setpriv", "--no-new-privs", *any_user.argv("run", symbols, "--")]
    file_and_line("gdb", app).ask(*prefix).is_complete()


def test_gdb_keeps_the_arguments_of_its_program(dbgfs, app, symbols):
    question = gdb(["show args", "run"], "--args", app.path, "crash", proofs=[rf'(?s)is "crash".*{app.source}:3'])
    dbgfs.enables(question, symbols)
