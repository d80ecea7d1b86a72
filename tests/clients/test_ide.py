"""dbgfs-gdb, driven over gdb's machine interface as an IDE does it."""

import json
import re
import shlex
import signal
import subprocess

import pytest

from support.commands import DEADLINE, run, write
from support.installation import installation
from support.programs import MEASURE_LINE

RECORD = re.compile(r'\(gdb\) \n|[~@&]".*"\n|[\^*=+][a-z-]+(,.*)?\n')


class Ide:
    """Names the program over MI, and not on the command line. Every line that it reads must be MI."""

    def __init__(self, *debugger):
        self.process = subprocess.Popen([*debugger, "-nx", "--interpreter=mi", "--tty=/dev/null"], text=True,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def ask(self, command, answer="^"):
        print(command, file=self.process.stdin, flush=True)
        return self.wait_for(answer)

    def wait_for(self, start):
        while True:
            line = self.process.stdout.readline()
            assert RECORD.fullmatch(line) and not line.startswith("^error"), line
            if line.startswith(start):
                return line

    def leave(self):
        """Gives what was on standard error."""
        rest, messages = self.process.communicate("-gdb-exit\n", DEADLINE)
        assert self.process.returncode == 0 and not RECORD.sub("", rest)
        return messages

    def sees_crash_of(self, program):
        self.ask(f"-file-exec-and-symbols {program.path}")
        self.ask("-exec-arguments crash")
        stop = self.ask("-exec-run", "*stopped")
        assert "SIGSEGV" in stop
        self.messages = self.leave()
        return bool(re.search(rf'func="measure".*{re.escape(program.source)}",line="{MEASURE_LINE}"', stop))


@pytest.fixture
def wrapper(shared, work, monkeypatch):
    monkeypatch.setenv("HOME", str(work))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    return installation(shared) / "bin/dbgfs-gdb"


def test_ide_sees_the_source_line_only_through_the_wrapper(wrapper, app, symbols, monkeypatch):
    monkeypatch.setenv("DBGFS_SOURCES", str(symbols))
    assert not Ide("gdb").sees_crash_of(app)
    ide = Ide(wrapper)
    assert ide.sees_crash_of(app)
    assert ide.messages == ""


@pytest.mark.parametrize("text", ["{work}/my symbols\n", "\ufeff# Releases\r\n\r\n ~/my symbols \r\n", "../../my symbols"])
def test_sources_come_from_a_file_however_it_was_saved(wrapper, work, app, text):
    write("my symbols/app.debug", app.debug)
    write(".config/dbgfs/sources", text.format(work=work))
    assert Ide(wrapper).sees_crash_of(app)


def test_launch_json_names_the_wrapper_and_the_workspace_symbols(wrapper, work, app):
    workspace = write("my project/symbols/app.debug", app.debug).parents[1]
    text = (wrapper.parents[1] / "share/doc/dbgfs/examples/launch.json").read_text()
    (launch,) = json.loads(text.replace("${workspaceFolder}", str(workspace)))["configurations"]
    assert Ide(wrapper.parent / launch["miDebuggerPath"], *shlex.split(launch["miDebuggerArgs"])).sees_crash_of(app)


def test_message_about_a_damaged_source_stays_out_of_the_interface(wrapper, app, symbols):
    damaged = write("damaged.tar.gz", symbols.read_bytes()[:200])
    ide = Ide(wrapper, f"--dbgfs-source={damaged}", f"--dbgfs-source={symbols}")
    assert ide.sees_crash_of(app)
    assert "damaged.tar.gz" in ide.messages


def test_pause_button_reaches_gdb(wrapper):
    ide = Ide(wrapper)
    ide.ask("-file-exec-and-symbols /bin/sleep")
    ide.ask("-exec-arguments 100")
    ide.ask("-exec-run", "*running")
    ide.process.send_signal(signal.SIGINT)
    assert 'signal-name="SIGINT"' in ide.wait_for("*stopped")
    ide.leave()


def test_link_to_the_wrapper_answers_as_the_chosen_gdb(wrapper, work, monkeypatch):
    (work / "debugger").symlink_to(wrapper)
    monkeypatch.setenv("DBGFS_GDB", "gdb-multiarch")
    assert run(work / "debugger", "--configuration").output == run("gdb-multiarch", "--configuration").output
