"""The processes and mounts that a test has caused, daemons included."""

import contextlib
import ctypes
import os
import re
import signal
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36
CRASHES = {signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT, signal.SIGILL, signal.SIGFPE}


def call_libc(function: str, *arguments: int) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments) != 0:
        raise OSError(ctypes.get_errno(), function)


def adopt_orphans() -> None:
    """Keeps daemons among this process's descendants, where they can be found and waited for."""
    call_libc("prctl", PR_SET_CHILD_SUBREAPER, 1)


def descendants() -> dict[int, str]:
    """The names of the running processes below this one, by ID."""
    children: dict[int, list[tuple[int, str, bool]]] = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            head, _, tail = Path("/proc", pid, "stat").read_text().rpartition(")")
            fields = tail.split()
            running = fields[0] != "Z" or int(fields[17]) > 1  # a zombie's threads may live on
            children.setdefault(int(fields[1]), []).append((int(pid), head.partition("(")[2], running))
    found = {}
    parents = [os.getpid()]
    while parents:
        for child, name, running in children.get(parents.pop(), []):
            parents.append(child)
            if running:
                found[child] = name
    return found


def kill_descendants() -> None:
    for pid in descendants():
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def reap_crashes() -> list[str]:
    """Collects every child that has ended, and describes those that crashed."""
    crashes = []
    with contextlib.suppress(ChildProcessError):
        while child := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG):
            if child.si_code != os.CLD_EXITED and child.si_status in CRASHES:
                crashes.append(f"process {child.si_pid} died of {signal.Signals(child.si_status).name}")
    return crashes


def mounts_under(directory: Path) -> dict[Path, list[str]]:
    """The options of each mount at or below a directory. Touches none of them."""
    mounts = {}
    for line in Path("/proc/thread-self/mounts").read_text().splitlines():
        _, escaped, _, options, *_ = line.split(" ")
        point = Path(re.sub(r"\\(\d{3})", lambda match: chr(int(match[1], 8)), escaped))
        if point.is_relative_to(directory):
            mounts[point] = options.split(",")
    return mounts
