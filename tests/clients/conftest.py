"""Gives each test a directory and a cache of its own, and checks what it leaves behind."""

import os
import resource
import shutil
import tempfile
import threading
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support import archives, processes, users
from support.commands import DEADLINE, eventually, write
from support.dbgfs import Dbgfs, unmount_all
from support.programs import build_linked_program, build_program
from support.split import build_split

PROGRAM = Path(os.environ.get("DBGFS", Path(__file__).parents[2] / "build/tools/dbgfs")).absolute()


@pytest.fixture(scope="session")
def shared():
    """A directory for what several tests read. Every user can reach it, unlike pytest's own."""
    for name in list(os.environ):
        if name.startswith(("DEBUGINFOD_", "DBGFS_SOURCES", "DBGFS_CACHE")):
            del os.environ[name]
    os.environ["LC_ALL"] = "C"
    os.umask(0o022)
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    processes.adopt_orphans()
    if os.getuid() == 0:
        users.open_fuse_to_all_users()
    with tempfile.TemporaryDirectory(prefix="dbgfs-tests-") as directory:
        os.chmod(directory, 0o755)
        yield Path(directory).resolve()


@pytest.fixture(autouse=True)
def work(shared, monkeypatch):
    """The test's current directory. A crash or sanitizer report from any process fails the test."""
    top = Path(tempfile.mkdtemp(prefix="test-", dir=shared))
    top.chmod(0o777)
    for name in ["work", "reports", "tmp"]:
        (top / name).mkdir()
        (top / name).chmod(0o777)
    monkeypatch.chdir(top / "work")
    monkeypatch.setenv("DBGFS_CACHE", str(top / "cache"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(top / "xdg-cache"))
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(top / "tmp"))
    monkeypatch.setenv("TMPDIR", str(top / "tmp"))
    monkeypatch.setenv("ASAN_OPTIONS", f"log_path={top}/reports/asan")
    monkeypatch.setenv("UBSAN_OPTIONS", f"log_path={top}/reports/ubsan:print_stacktrace=1")
    monkeypatch.setenv("TSAN_OPTIONS", f"log_path={top}/reports/tsan")
    # Only the death of its daemon frees a process that waits for a mount.
    patience = 2 * DEADLINE + int(os.environ.get("DBGFS_TEST_LOAD_SECONDS", 0))
    watchdog = threading.Timer(patience, processes.kill_descendants)
    watchdog.start()

    yield top / "work"

    unmount_all(top)
    eventually(lambda: PROGRAM.name not in processes.descendants().values())  # leaks show at exit
    faults = [f"process {pid} did not end" for pid, name in processes.descendants().items() if name == PROGRAM.name]
    processes.kill_descendants()
    eventually(lambda: not processes.descendants())
    watchdog.cancel()
    faults += processes.reap_crashes()
    faults += [report.read_text() for report in (top / "reports").iterdir()]
    shutil.rmtree(top, ignore_errors=True)
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)


@pytest.fixture(scope="session")
def installed_dbgfs(shared):
    """A copy that every user can run, wherever the build directory is."""
    return write(shared / "bin" / PROGRAM.name, PROGRAM)


@pytest.fixture
def dbgfs(installed_dbgfs, work):
    return Dbgfs(installed_dbgfs, work)


@pytest.fixture(params=users.USERS)
def any_user(request, dbgfs):
    """dbgfs as root, if the tests run as root, and as a normal user."""
    return dbgfs.as_user(users.USERS[request.param])


@pytest.fixture(scope="session")
def app(shared):
    """A program with a build ID and no debuglink."""
    return build_program(shared / "meter")


@pytest.fixture(scope="session")
def other(shared):
    """Another like `app`."""
    return build_program(shared / "gauge")


@pytest.fixture(scope="session")
def linked(shared):
    """A program with a debuglink and no build ID."""
    return build_linked_program(shared / "dial")


@pytest.fixture(scope="session")
def symbols(shared, app, linked):
    """An archive of the debug files of `app` and `linked`."""
    members = {"meter/app.debug": app.debug, "dial/app.debug": linked.debug}
    return write(shared / "symbols.tar.gz", archives.tar(members, "gz"))


@pytest.fixture(scope="session")
def split(shared):
    """A program with two DWARF 4 units, which every client can read from a package."""
    return build_split(shared / "split", dwarf=4)


@pytest.fixture(scope="session")
def rebuilt(shared):
    """A later build of `split`: the same file names, other units."""
    return build_split(shared / "rebuilt", dwarf=4, release="second")


@pytest.fixture(scope="session")
def split5(shared):
    """Like `split`, in DWARF 5."""
    return build_split(shared / "split5", dwarf=5)
