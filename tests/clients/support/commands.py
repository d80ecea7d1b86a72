"""Running a command, and waiting for a condition, each with a deadline."""

import shlex
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

DEADLINE = 60  # seconds; reached only by something that hangs

Word = str | Path


@dataclass(frozen=True, repr=False)
class Result:
    argv: list[str]
    status: int
    data: bytes
    stderr: str

    @property
    def stdout(self) -> str:
        return self.data.decode(errors="replace")

    @property
    def output(self) -> str:
        return self.stdout + self.stderr

    def __repr__(self) -> str:
        return f"$ {shlex.join(self.argv)}\n{self.stdout[-3000:]}{self.stderr[-3000:]}[{self.status}]"


def run(*argv: Word, status: int | None = 0, stdin: bytes = b"", **options: Any) -> Result:
    """Runs a command to its end, which must give `status`; None accepts any."""
    words = [str(word) for word in argv]
    done = subprocess.run(words, input=stdin, capture_output=True, timeout=DEADLINE, **options)
    result = Result(words, done.returncode, done.stdout, done.stderr.decode(errors="replace"))
    if status not in (None, result.status):
        raise AssertionError(f"expected exit status {status}:\n{result}")
    return result


def start(*argv: Word) -> "subprocess.Popen[str]":
    """Starts a command with pipes for input and output. The end of the test ends it."""
    return subprocess.Popen(
        [str(word) for word in argv], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )


def eventually(condition: Callable[[], object], seconds: float = 20) -> bool:
    """Whether the condition holds when asked, at the latest, `seconds` from now."""
    deadline = time.monotonic() + seconds
    while True:
        last_chance = time.monotonic() >= deadline
        if condition():
            return True
        if last_chance:
            return False
        time.sleep(0.01)


def write(path: Word, content: bytes | str | Path) -> Path:
    """Writes a file and the directories above it. A Path stands for that file's bytes."""
    path = Path(path).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, Path):
        path.write_bytes(content.read_bytes())
        path.chmod(content.stat().st_mode | 0o200)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def llvm(tool: str) -> str:
    return f"/usr/lib/llvm-19/bin/{tool}"
