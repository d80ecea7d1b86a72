"""Small stripped programs, each with a separate debug file."""

import random
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Sequence

from . import elf
from .commands import llvm, run, write

# `measure` is one line long, so that every address in it has the same answer.
MEASURE = """\
struct reading { int sensor; long value; } latest = {7, 11};

long measure(const struct reading *reading) { return reading->value; }
"""
MEASURE_LINE = 3

MAIN = """\
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "wait") == 0) {
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
        latest.sensor = 99;
        puts("waiting");
        fflush(stdout);
        getchar();
    }
    return measure(argc > 1 && strcmp(argv[1], "crash") == 0 ? NULL : &latest) != 11;
}
"""


@dataclass(frozen=True)
class Program:
    """A program that faults in `measure` given `crash`, and waits for input given `wait`."""

    path: Path
    debug: Path
    unstripped: Path
    build_id: str
    source: str  # the name of its source file, which tells programs apart
    address: int  # of `measure`

    @property
    def id_name(self) -> str:
        """The debug file's name in a debug directory."""
        return id_name(self.build_id)

    @property
    def packaged(self) -> dict[str, Path]:
        """The debug file as a distribution's package holds it."""
        return {f"usr/lib/debug/{self.id_name}": self.debug}

    @property
    def debuglink_name(self) -> str:
        """The name in a debug directory that the program's debuglink leads to."""
        return str(self.path.parent / self.debug.name).lstrip("/")

    def moved_to(self, path: str) -> "Program":
        return replace(self, path=write(path, self.path))


def id_name(build_id: str, suffix: str = ".debug") -> str:
    return f".build-id/{build_id[:2]}/{build_id[2:]}{suffix}"


def build_program(
    directory: Path | str,
    *,
    build_id: str = "sha1",
    debug_name: str = "app.debug",
    debuglink: bool = False,
    compression: str = "none",
    ballast: int = 0,
    extra_code: str = "",
    target: str = "",
    flags: Sequence[str] = (),
) -> Program:
    """Builds bin/app and debug/`debug_name` in a directory, from a source named after it.

    `build_id` goes to the linker. `ballast` is a number of incompressible bytes to add to the debug
    file. A program for another `target` has no `main`.
    """
    directory = Path(directory).absolute()
    name = f"{directory.name}.c"
    write(directory / name, MEASURE + ("" if target else MAIN) + extra_code)
    cross = [llvm("clang"), f"--target={target}", "-fuse-ld=lld", "-nostdlib", "-static", "-Wl,-emeasure"]
    run(*(cross if target else ["gcc"]), "-g", f"-Wl,--build-id={build_id}", *flags,
        "-o", "app", name, cwd=directory)

    unstripped = directory / "app"
    path, debug = write(directory / "bin/app", unstripped), write(directory / "debug" / debug_name, b"")
    objcopy = llvm("llvm-objcopy") if target else "objcopy"
    run(objcopy, "--only-keep-debug", f"--compress-debug-sections={compression}", unstripped, debug)
    if ballast:
        filler = write(directory / "ballast", random.Random(name).randbytes(ballast))
        run(objcopy, f"--add-section=.ballast={filler}", debug)
    run(objcopy, "--strip-all", *([f"--add-gnu-debuglink={debug}"] if debuglink else []), path)
    return Program(path, debug, unstripped, elf.build_id(path), name, elf.symbols(unstripped)["measure"])


def build_linked_program(directory: Path | str, **options) -> Program:
    """A program that has a debuglink and no build ID."""
    return build_program(directory, build_id="none", debuglink=True, **options)
