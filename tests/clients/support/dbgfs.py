"""The program under test, and its mounts."""

import json
import os
import re
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .clients import Answer, Question, control
from .commands import Result, Word, eventually, run
from .processes import descendants, mounts_under
from .programs import Program
from .users import CURRENT, User

WAYS = ["run", "mount"]


@dataclass(frozen=True)
class Dbgfs:
    program: Path
    work: Path
    user: User = CURRENT

    @property
    def cache(self) -> Path:
        return Path(os.environ["DBGFS_CACHE"])

    def as_user(self, user: User) -> "Dbgfs":
        return replace(self, user=user)

    def argv(self, *arguments: Word) -> list[Word]:
        return [*self.user.prefix, self.program, *arguments]

    def __call__(self, *arguments: Word, **options: Any) -> Result:
        """Runs a dbgfs command, with the options of `commands.run`."""
        return run(*self.argv(*arguments), **options)

    def json(self, *arguments: Word, status: int | None = 0) -> Any:
        return json.loads(self(*arguments, "--json", status=status).stdout)

    def refuses(self, *arguments: Word, status: int = 1) -> str:
        """Runs a command that must fail with one line, and gives that line."""
        return only_message(self(*arguments, status=status))

    def explain(self, subject: Word, *sources: Word, status: int = 0) -> "Explanation":
        return Explanation(self.json("explain", *source_options(*sources), subject, status=status))

    def blobs(self) -> list[Path]:
        return [path for path in (self.cache / "blobs").rglob("[!.]*") if path.is_file()]

    def mount_point(self) -> Path:
        """A new empty directory that belongs to the user."""
        point = Path(tempfile.mkdtemp(prefix="mount-", dir=self.work))
        os.chown(point, self.user.uid, self.user.gid)
        return point

    def mount(self, *arguments: Word, at: Path | None = None) -> "Mount":
        """Mounts sources, with any options. The end of the test unmounts them."""
        point = at or self.mount_point()
        self("mount", *arguments, point)
        return Mount(self, point)

    def ask(self, question: Question, *arguments: Word, way: str = "run") -> Answer:
        """Puts a question to a client that dbgfs serves from the sources in `arguments`."""
        if way == "run":
            return question.ask(*self.argv("run", *arguments, "--"))
        with self.mount(*arguments) as mount:
            return mount.ask(question)

    def enables(self, question: Question, *arguments: Word, way: str = "run") -> None:
        """Shows that the client answers with dbgfs, and not without."""
        control(question)
        self.ask(question, *arguments, way=way).is_complete()


@dataclass(frozen=True)
class Mount:
    dbgfs: Dbgfs
    path: Path

    def __enter__(self) -> "Mount":
        return self

    def __exit__(self, *_: object) -> None:
        self.unmount()

    def __truediv__(self, name: str) -> Path:
        return self.path / name

    def unmount(self) -> None:
        """Unmounts, and waits for the daemon to end."""
        daemon = self.status()["pid"]
        self.dbgfs("unmount", self.path)
        assert eventually(lambda: daemon not in descendants()), "the daemon outlived its mount"

    def status(self) -> Any:
        return self.dbgfs.json("status", self.path, status=None)

    def read(self, name: str) -> bytes | None:
        """A file's bytes; None if it is absent."""
        try:
            return (self / name).read_bytes()
        except FileNotFoundError:
            return None

    def read_as_debugger_of(self, program: Path, name: str) -> bytes | None:
        """Like `read`, from a process that has the program open."""
        result = run("sh", "-c", 'exec cat "$1" 3<"$0"', program, self / name, status=None)
        assert result.status == 0 or "No such file" in result.stderr, result
        return result.data if result.status == 0 else None

    def debuginfo(self, build_id: str) -> bytes | None:
        return self.read(f"buildid/{build_id}/debuginfo")

    def serves(self, program: Program) -> bool:
        """Whether the program's debug file is there. Other bytes in its place fail the test."""
        served = self.debuginfo(program.build_id)
        if served not in (None, program.debug.read_bytes()):
            raise AssertionError(f"the wrong bytes are served for {program.source}")
        return served is not None

    def ask(self, question: Question) -> Answer:
        return question.ask_with(self.path, self.dbgfs.user)

    def enables(self, question: Question) -> None:
        """Shows that the client answers with this mount, and not without."""
        control(question)
        self.ask(question).is_complete()


@dataclass(frozen=True)
class Explanation:
    """The output of `explain --json`."""

    report: Any

    def parts(self, kind: str) -> list[Any]:
        return [part for module in self.report["modules"] for part in module["parts"] if part["kind"] == kind]

    def part(self, kind: str) -> Any:
        (part,) = self.parts(kind)
        return part

    def mentions(self, text: str) -> bool:
        return text in json.dumps(self.report)


def source_options(*sources: Word) -> list[Word]:
    return [word for source in sources for word in ("-s", source)]


def only_message(result: Result) -> str:
    assert re.fullmatch(r"dbgfs: [^\n]+\n", result.stderr), f"expected one message:\n{result}"
    return result.stderr


def unmount_all(directory: Path) -> None:
    """Detaches every mount under a directory, whatever state its daemon is in."""
    for point in reversed(mounts_under(directory)):
        run("fusermount3", "-u", "-z", point, status=None)
