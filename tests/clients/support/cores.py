"""A threaded C++ program with a shared library, its cores, and what recordings hold."""

import json
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Sequence

from .commands import Word, run, start, write

LIBRARY = """\
#include <vector>
thread_local int shift = 5;
int weigh(const std::vector<int> &loads, int *scale) {
    int tare = TARE;
    return loads[0] * *scale + tare + shift;
}
"""
FAULT_LINE = 5
FAULT_TEXT = LIBRARY.splitlines()[FAULT_LINE - 1].strip()

MAIN = """\
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>
#include <vector>
int weigh(const std::vector<int> &loads, int *scale);
thread_local int turn = 1;
static pthread_barrier_t started;
static void *idle(void *) {
    pthread_barrier_wait(&started);
    for (;;) pause();
}
int main(int argc, char **) {
    pthread_t thread;
    pthread_barrier_init(&started, nullptr, 2);
    pthread_create(&thread, nullptr, idle, nullptr);
    pthread_barrier_wait(&started);
    std::vector<int> loads = {3, 14, 15};
    turn = 92;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    for (int letter = '\\n'; argc > 1 && letter != EOF; letter = getchar())
        putchar(letter), fflush(stdout);
    return argc > 1 ? 0 : weigh(loads, nullptr);
}
"""


@dataclass(frozen=True)
class Crasher:
    """Faults in `weigh`, called from `main`, while a second thread is in `idle`.

    Given an argument, it prints a line and then echoes its input.
    """

    directory: Path

    @property
    def path(self) -> Path:
        return self.directory / "scales"

    @property
    def library(self) -> Path:
        return self.directory / "libweigh.so"

    @property
    def library_source(self) -> Path:
        return self.directory / "src/weigh.cc"

    def crash(self, core: Word = "core", *, dumped: int = 0x33) -> Path:
        return dump_core(core, self.path, dumped=dumped)

    def start(self, *prefix: Word) -> "subprocess.Popen[str]":
        return started(*prefix, self.path, "echo")


def build_crasher(
    directory: Word, *, tare: int = 41, compiler: str = "g++", flags: Sequence[str] = ()
) -> Crasher:
    """`tare` is the value of the local variable of that name in `weigh`."""
    crasher = Crasher(Path(directory).absolute())
    write(crasher.library_source, LIBRARY)
    write(crasher.directory / "src/main.cc", MAIN)
    for step in [
        f"-c -fPIC -DTARE={tare} src/weigh.cc src/main.cc",
        "-shared -o libweigh.so weigh.o",
        "-pthread -o scales main.o -L. -lweigh -Wl,-rpath,$ORIGIN",
    ]:
        run(compiler, "-g", "-Wl,--build-id", *flags, *step.split(), cwd=crasher.directory)
    return crasher


def started(*argv: Word) -> "subprocess.Popen[str]":
    """Starts a program, and waits for its first line."""
    process = start(*argv)
    assert process.stdout and process.stdout.readline()
    return process


def dump_core(core: Word, *argv: Word, dumped: int = 0x33) -> Path:
    """Runs a program until it faults. gdb writes the core, so the machine's settings do not matter.

    `dumped` is the coredump_filter.
    """
    path = Path(core).absolute()
    script = f'echo {dumped:#x} > /proc/self/coredump_filter; exec "$@"'
    run("sh", "-c", script, "sh", "gdb", "-nx", "-batch", "--readnever", "-iex", "set auto-load off",
        "-ex", "run", "-ex", f"generate-core-file {path}", "--args", *argv)
    assert path.exists()
    return path


def dump_aarch64_core(core: Word, directory: Word) -> tuple[Path, Path]:
    """Crashes a program under qemu-user. Gives the core, and the program."""
    source = write(Path(directory) / "arm.c", "int fall(int *p) { return *p; }\nint main(void) { return fall(0); }\n")
    program = source.with_suffix("")
    run("aarch64-linux-gnu-gcc", "-g", "-o", program, source)
    # The filter leaves qemu's own core, which the kernel may write, almost empty.
    script = 'ulimit -c unlimited; echo 0 > /proc/self/coredump_filter; qemu-aarch64 -L "$0" "$1"; true'
    run("sh", "-c", script, AARCH64_ROOT, program, cwd=source.parent)
    (written,) = source.parent.glob("qemu_*.core")
    return Path(shutil.move(written, Path(core).absolute())), program


AARCH64_ROOT = Path("/usr/aarch64-linux-gnu")


def manifest(recording: Word) -> Any:
    return json.loads(run("tar", "-xOf", recording, "--occurrence", "dbgfs-recording.json").stdout)
