"""The units: systemd's own check of them, and their commands run as systemd would."""

import os
import shlex
import signal
from pathlib import Path
from string import Template

import pytest

from support import clients
from support.commands import eventually, run, write
from support.dbgfs import Mount
from support.installation import bare_environment, machine
from support.processes import descendants, mounts_under
from support.users import USERS

pytestmark = pytest.mark.root


class Unit:
    def __init__(self, manager, dbgfs):
        self.manager = manager
        self.path = Path("/usr/local/lib/systemd", manager, "dbgfs.service")
        self.dbgfs = dbgfs.as_user(USERS["root" if manager == "system" else "user"])
        self.home = self.dbgfs.mount_point()
        text = self.path.read_text()
        for specifier, name in {"%t": "run", "%C": "cache", "%E": "config"}.items():
            text = text.replace(specifier, str(self.home / name))
        self.settings = dict(line.split("=", 1) for line in text.splitlines() if "=" in line)

    def configure(self, text):
        write(self.home / "config/dbgfs/environment", text)

    def start(self):
        """With this type, the units that depend on it start as soon as ExecStart has ended."""
        assert self.settings["Type"] == "forking"
        file = Path(self.settings["EnvironmentFile"].removeprefix("-"))
        words = shlex.split(self.settings["Environment"]) + shlex.split(file.read_text())
        variables = dict(word.split("=", 1) for word in words)
        for line in self.settings["ExecStartPre"], self.settings["ExecStart"]:
            argv = [Template(word).substitute(variables) for word in shlex.split(line.removeprefix("-"))]
            run(*self.dbgfs.user.prefix, *argv, cwd="/", env=bare_environment(TMPDIR=str(self.home), **variables),
                status=None if line.startswith("-") else 0)
        return Mount(self.dbgfs, Path(variables["DBGFS_MOUNTPOINT"]))


@pytest.fixture(params=["system", "user"])
def unit(request, shared, work, dbgfs, symbols):
    with machine(shared, work):
        unit = Unit(request.param, dbgfs)
        unit.home.chmod(0o755)
        unit.configure(f"DBGFS_SOURCES={symbols}\n")
        yield unit


def test_systemd_finds_no_fault(unit):
    environment = {**os.environ, "MANPATH": "/usr/local/share/man"}
    result = run("systemd-analyze", f"--{unit.manager}", "verify", unit.path, env=environment)
    assert "dbgfs" not in result.output


def test_started_unit_serves_a_normal_user_at_once_and_sigterm_unmounts(unit, dbgfs, app):
    tree = unit.start()
    assert tree.path == unit.home / "run/dbgfs"
    run(*USERS["user"].prefix, "cmp", tree / app.id_name, app.debug)
    Mount(dbgfs.as_user(USERS["user"]), tree.path).enables(clients.backtrace(app))
    os.kill(tree.status()["pid"], signal.SIGTERM)
    assert eventually(lambda: not mounts_under(tree.path))


def test_unit_restarts_over_its_dead_mount_at_a_chosen_place(unit, app, symbols):
    unit.configure(f'DBGFS_SOURCES={symbols}\nDBGFS_MOUNTPOINT="{unit.home}/my tree"\n')
    daemon = unit.start().status()["pid"]
    os.kill(daemon, signal.SIGKILL)
    assert eventually(lambda: daemon not in descendants())
    run(*unit.dbgfs.user.prefix, "cmp", unit.start() / app.id_name, app.debug)
    assert list(mounts_under(unit.home)) == [unit.home / "my tree"]
