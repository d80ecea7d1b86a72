"""Running and timing commands."""

import hashlib
import shlex
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

Word = str | Path

DEADLINE = 1800  # seconds


class Failure(Exception):
    """A command failed, or two sides disagreed."""


@dataclass(frozen=True)
class Sample:
    """One run of one side."""

    seconds: float
    answer: str  # must be the same on every side
    memory: int = 0  # peak resident bytes
    size: int = 0  # of the output


def run(*argv: Word, cwd: Path | None = None) -> str:
    """Runs a command that must succeed, and gives its output."""
    words = [str(word) for word in argv]
    done = subprocess.run(
        words, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", timeout=DEADLINE
    )
    if done.returncode != 0:
        raise Failure(f"{shlex.join(words)[:500]} exited with {done.returncode}:\n{done.stderr[-2000:]}")
    return done.stdout


def timed(*argv: Word) -> Sample:
    """Runs a command whose output is its answer."""
    start = time.perf_counter()
    output = run(*argv)
    return Sample(time.perf_counter() - start, output)


def seconds_to_decode(package: Path) -> float:
    """The floor for a Debian package: xz on every core, with the output dropped."""
    return timed("bash", "-o", "pipefail", "-c", 'ar p "$0" data.tar.xz | xz -T0 -t', package).seconds


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def copy_out(path: Path, directory: Path) -> Sample:
    """Copies a file, whose content is the answer."""
    return Sample(timed("cp", path, directory / "copy").seconds, digest(directory / "copy"))


def llvm(tool: str) -> str:
    return f"/usr/lib/llvm-19/bin/{tool}"


def gdb(program: Path, *commands: str) -> list[Word]:
    return ["gdb", "-nx", "-batch", *(word for command in commands for word in ("-ex", command)), program]


def lldb(program: Path, command: str) -> list[Word]:
    return ["lldb-19", "--no-lldbinit", "--batch", "-o", command, program]


def as_installed(directory: Path) -> list[Word]:
    """What goes before a command so that it sees a directory at /usr/lib/debug."""
    script = 'mount --bind "$0" /usr/lib/debug && exec "$@"'
    return ["unshare", "--map-root-user", "--mount", "sh", "-c", script, directory]
