"""The real clients, and the questions that they can answer only with debug information."""

import functools
import os
import re
import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Iterable, Sequence

from . import perf_data
from .commands import Result, Word, llvm, run
from .programs import MEASURE_LINE, Program
from .split import SplitProgram
from .users import CURRENT, User

GDB = os.environ.get("DBGFS_TEST_GDB", "gdb")
SYSTEM_DEBUG = "/usr/lib/debug"


@functools.cache
def gdb_version() -> int:
    return int(re.findall(r"(\d+)\.\d", run(GDB, "--version").stdout.splitlines()[0])[-1])


@dataclass(frozen=True, repr=False)
class Answer:
    result: Result
    found: list[str]
    lacking: list[str]

    def __repr__(self) -> str:
        return f"found {self.found}, lacking {self.lacking} in\n{self.result}"

    def is_complete(self) -> None:
        if self.lacking:
            raise AssertionError(f"the client lacks debug information: {self}")

    def is_empty(self) -> None:
        if self.found:
            raise AssertionError(f"the client should have no debug information: {self}")


@dataclass(frozen=True)
class Question:
    """A client's command line, and the patterns that its output has if it found what it needs."""

    argv: tuple[Word, ...]
    proofs: tuple[str, ...]
    pointer: tuple[str, ...] = ()  # options that name `{}` as the debug directory, if there are any
    stdin: bytes = b""

    def ask(self, *prefix: Word) -> Answer:
        """Runs the client after a prefix, such as `dbgfs run --`. It may fail, but not crash."""
        result = run(*prefix, *self.argv, status=None, stdin=self.stdin)
        crashed = result.status < 0 or result.status > 128
        if crashed and self.argv[0] != "valgrind":  # which dies as its program does
            raise AssertionError(f"the client crashed:\n{result}")
        found = [proof for proof in self.proofs if re.search(proof, result.output)]
        return Answer(result, found, [proof for proof in self.proofs if proof not in found])

    def ask_with(self, directory: Path, user: User = CURRENT) -> Answer:
        """Runs the client with a debug directory: by its option, or else in the system's place."""
        if not self.pointer:
            return self.ask(*user.sandbox(f"mount --bind {shlex.quote(str(directory))} {SYSTEM_DEBUG}"))
        options = (option.format(directory) for option in self.pointer)
        return replace(self, argv=(self.argv[0], *options, *self.argv[1:])).ask(*user.prefix)

    def by(self, program: Word) -> "Question":
        """The same question for another copy of the client."""
        return replace(self, argv=(program, *self.argv[1:]))


@functools.cache
def control(question: Question) -> None:
    """Shows that the client cannot answer without dbgfs."""
    question.ask().is_empty()


def each(option: str, values: Iterable[str]) -> list[str]:
    return [word for value in values for word in (option, value)]


def gdb(commands: Iterable[str], *arguments: Word, proofs: Sequence[str]) -> Question:
    argv = (GDB, "-nx", "-batch", *each("-ex", commands), *arguments)
    return Question(argv, tuple(proofs), ("-iex", "set debug-file-directory {}"))


def lldb(commands: Iterable[str], *arguments: Word, proofs: Sequence[str]) -> Question:
    argv = ("lldb-19", "--no-lldbinit", "--batch", *each("-o", commands), *arguments)
    return Question(argv, tuple(proofs), ("-O", "settings set target.debug-file-search-paths {}"))


def llvm_symbolizer(path: Path, addresses: Iterable[int], proofs: Sequence[str]) -> Question:
    argv = (llvm("llvm-symbolizer"), f"--obj={path}", *map(hex, addresses))
    return Question(argv, tuple(proofs), ("--debug-file-directory={}", "--fallback-debug-path={}"))


def eu_addr2line(path: Path, addresses: Iterable[int], proofs: Sequence[str]) -> Question:
    argv = ("eu-addr2line", "--functions", "--inlines", "-e", path, *map(hex, addresses))
    return Question(argv, tuple(proofs), ("--debuginfo-path={}",))


def readelf(dump: str, path: Path, proofs: Sequence[str]) -> Question:
    return Question(("readelf", "--wide", f"--debug-dump=follow-links,{dump}", path), tuple(proofs))


LINE_CLIENTS = ["gdb", "lldb", "readelf", "llvm-symbolizer", "eu-addr2line", "perf", "valgrind"]


def file_and_line(client: str, program: Program) -> Question:
    """Where is `measure`?"""
    path, address, source = program.path, program.address, re.escape(program.source)
    location = [rf"\b{source}:{MEASURE_LINE}\b"]
    return {
        "gdb": gdb([f"info line *{address}"], path, proofs=[rf'Line {MEASURE_LINE} of ".*{source}"']),
        "lldb": lldb([f"image lookup --address {address}"], path, proofs=location),
        "readelf": readelf("decodedline", path, [rf"\b{source} +{MEASURE_LINE} +{address:#x}\b"]),
        "llvm-symbolizer": llvm_symbolizer(path, [address], location),
        "eu-addr2line": eu_addr2line(path, [address], location),
        "perf": Question(("perf", "script", "--input=-", "--fields=ip,sym,srcline"), tuple(location),
                         stdin=perf_data.profile(path, address)),
        "valgrind": Question(("valgrind", "--tool=none", "--vgdb=no", path, "crash"), tuple(location)),
    }[client]


def backtrace(program: Program) -> Question:
    """What does gdb show when the program crashes?"""
    frames = [rf"#0 .*measure \(reading=0x0\) at .*{re.escape(program.source)}:{MEASURE_LINE}\b", r"#1 .* main \(argc=2"]
    return gdb(["run crash", "backtrace"], program.path, proofs=frames)


UNIT_CLIENTS = ["gdb", "lldb", "llvm-symbolizer", "readelf"]


def unit_contents(client: str, program: SplitProgram) -> Question:
    """What are the fields of each unit's variable, or which function is inlined in each unit?"""
    path, units = program.path, program.units
    values = [rf"\b{unit.field}( =|:) 7\b" for unit in units]
    fields = [rf"\b{unit.field}\b" for unit in units]
    frames = [rf"\b{unit.inlined}\b" for unit in units]
    # readelf 2.40 takes each name in a DWARF 5 unit from two places earlier, so some never show.
    names = [f"{unit.field}|{unit.inlined}" for unit in units]
    addresses = [unit.address for unit in units]
    return {
        "gdb": gdb([f"print {unit.scope}{unit.variable}" for unit in units], path, proofs=values),
        "lldb": lldb([f"target variable {unit.variable}" for unit in units], path, proofs=values),
        "llvm-symbolizer": llvm_symbolizer(path, addresses, frames),
        "eu-addr2line": eu_addr2line(path, addresses, frames),
        "readelf": readelf("info", path, names),
        "llvm-dwarfdump": Question((llvm("llvm-dwarfdump"), "--debug-info", "--dwo", path), tuple(fields)),
    }[client]
