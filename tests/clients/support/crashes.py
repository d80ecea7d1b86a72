"""A threaded C++ program that crashes in a library, and the questions to ask of its core."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable, Sequence

from .clients import GDB, Question, each
from .commands import Word, run, write

DEBUGGERS = {"gdb": GDB, "lldb": "lldb-19"}

MAIN = """\
#include <semaphore.h>
#include <thread>
#include <unistd.h>
#include <vector>
extern "C" int weigh(const int *load);
thread_local int shift = 1;
static sem_t started;
static void stand_by(int post) { sem_post(&started); while (post) pause(); }
int main() {
    std::vector<int> crates{11, 22, 33};
    shift = 77;
    sem_init(&started, 0, 0);
    std::thread(stand_by, 9).detach();
    sem_wait(&started);
    return weigh(nullptr); // line of main
}
"""

SCALE = """\
int weigh(const int *load) {
    int tare = 4242;
    return *load - tare; // line of the scale
}
"""

IMPOSTOR = """\
int impostor(int x) { return x * x * x + x * x * x * x + x / 3 + x % 7; } // line of the impostor
int weigh(const int *load) { return impostor(*load); } // line of the impostor
"""


def dump_core(program: Path, core: Path, *settings: str) -> Path:
    """Runs a program to its crash. gdb writes the core, whatever the machine's core_pattern is."""
    commands = [*settings, "run", f"generate-core-file {core}"]
    run("gdb", "-nx", "-batch", *each("-ex", commands), program, cwd=program.parent)
    return core


def compile_library(path: Path, source: str, text: str, *flags: str) -> Path:
    write(path.parent / source, text)
    run("gcc", "-g", "-shared", "-fPIC", "-Wl,--build-id", *flags, "-o", path.name, source, cwd=path.parent)
    return path


@dataclass(frozen=True)
class Crash:
    build: Path
    core: Path

    @property
    def program(self) -> Path:
        return self.build / "bin/depot"

    @property
    def library(self) -> Path:
        return self.build / "lib/libscale.so"

    def replace_build(self) -> None:
        """Deletes the build tree, and puts another library and source file at the same paths."""
        shutil.rmtree(self.build)
        compile_library(self.library, "scale.c", IMPOSTOR)


def build_crash(directory: Path, *flags: str, library: str = SCALE, settings: Sequence[str] = (),
                rpath: str = "$ORIGIN/../lib") -> Crash:
    crash = Crash(directory / "build", directory / "core")
    compile_library(crash.library, "scale.c", library, *flags)
    write(crash.program.parent / "depot.cc", MAIN)
    run("g++", "-g", "-pthread", "-Wl,--build-id", *flags, "-o", "depot", "depot.cc", "-L../lib", "-lscale",
        f"-Wl,-rpath,{rpath}", cwd=crash.program.parent)
    dump_core(crash.program, crash.core, *settings)
    return crash


def batch(debugger: str, commands: Iterable[str]) -> list[Word]:
    """A debugger's arguments for running commands, and going on after one that fails."""
    if debugger == "gdb":
        return ["-nx", "-batch", *each("-ex", commands)]
    return ["--no-lldbinit", "--batch", "-O", "settings set interpreter.stop-command-source-on-error false",
            *each("-o", commands)]


def whole_story(debugger: str) -> Question:
    """The frames of both threads, a local, and a source line of each module. It has only arguments."""
    commands = {
        "gdb": ["thread apply all backtrace", "info locals", "list", "frame 1", "list"],
        "lldb": ["thread backtrace all", "frame variable", "frame select 0", "frame select 1"],
    }[debugger]
    proofs = (r"weigh ?\(load=0x0+\) at .*scale\.c:3", r"main ?(\(\))? at .*depot\.cc:15", r"stand_by ?\(post=9\)",
              "tare = 4242", "line of the scale", "line of main")
    return Question(tuple(batch(debugger, commands)), proofs)


def replay(debugger: str, *arguments: Word) -> list[Word]:
    """The arguments of dbgfs that go before a debugger's own."""
    return ["replay", "--with", DEBUGGERS[debugger], *arguments, "--"]
