"""A program with any number of split units, ten to a library, and its cores.

| In its directory | Is |
|---|---|
| `tree/` | The build tree, with sources and .dwo files. The DWARF says `build/`, which is not there. |
| `debug/` | A debug directory for the stripped files. |
| `stripped/`, `unstripped/` | The libraries; `dynamic`, which loads them; `static`, which has all their units; cores. |
"""

import contextlib
import re
import shutil
from pathlib import Path
from typing import Iterator

from commands import gdb, run
from inputs import Inputs, build_id, debug_name
from tests.clients.support.commands import write
from tests.clients.support.elf import dwo_ids

PER_LIBRARY = 10

# It is compiled once. Each unit is a copy with its own numbers and DWO id.
UNIT = """\
#include <stdio.h>
#include <time.h>
struct recordSELF_ { FILE *log; struct tm when; long totalSELF_; } recordSELF_;
int stepNEXT_(int depth);
int stepSELF_(int depth) { return stepNEXT_(depth + 1) + recordSELF_.when.tm_year; }
"""


def write_units(top: Path, count: int) -> list[list[str]]:
    """The first unit of each library calls that of the next. Gives each library's objects."""
    tree, stem = top / "tree", "libPART_/unitSELF_"
    write(tree / f"{stem}.c", UNIT)
    run("gcc", "-g", "-gsplit-dwarf", "-fPIC", f"-fdebug-prefix-map={tree}={top}/build", "-c", f"{stem}.c",
        "-o", f"{stem}.o", cwd=tree)
    originals = {suffix: (tree / f"{stem}.{suffix}").read_bytes() for suffix in ["c", "o", "dwo"]}
    dwo_id = int(dwo_ids(tree / f"{stem}.dwo")[0], 16)
    shutil.rmtree(tree / "libPART_")
    objects: list[list[str]] = [[] for _ in range(count // PER_LIBRARY)]
    for unit in range(count):
        numbers = {b"SELF_": unit, b"NEXT_": unit + PER_LIBRARY, b"PART_": unit // PER_LIBRARY}
        own_id = (dwo_id * (2 * unit + 3) % 2**64).to_bytes(8, "little")
        name = f"lib{unit // PER_LIBRARY:05}/unit{unit:05}"
        for suffix, original in originals.items():
            content = re.sub(b"|".join(numbers), lambda match: b"%05d" % numbers[match[0]], original)
            write(tree / f"{name}.{suffix}", content.replace(dwo_id.to_bytes(8, "little"), own_id))
        objects[unit // PER_LIBRARY].append(f"{name}.o")
    return objects


def build(top: Path, count: int) -> None:
    tree, whole, stripped = top / "tree", top / "unstripped", top / "stripped"
    objects = write_units(top, count)
    ends = "".join(f"int step{count + n:05}(int depth) {{ return *(volatile int *)0; }}\n" for n in range(PER_LIBRARY))
    write(tree / "main.c", f"{ends}int step00000(int);\nint main(void) {{ return step00000(0); }}\n")
    whole.mkdir()
    stripped.mkdir()
    for number, units in enumerate(objects):
        run("ld", "-shared", "--build-id", "-o", whole / f"libpart{number}.so", *units, cwd=tree)
    link = ["gcc", "-g", f"-fdebug-prefix-map={tree}={top}/build", "-rdynamic", "-Wl,--build-id", "main.c"]
    run(*link, "-o", whole / "dynamic", f"-L{whole}", "-Wl,--no-as-needed,-rpath,$ORIGIN",
        *(f"-lpart{number}" for number in range(len(objects))), cwd=tree)
    run(*link, "-o", whole / "static", *(unit for units in objects for unit in units), cwd=tree)
    for path in list(tree.rglob("*.o")):
        path.unlink()
    for path in list(whole.iterdir()):
        debug = top / "debug" / debug_name(build_id(path))
        debug.parent.mkdir(parents=True, exist_ok=True)
        run("eu-strip", "-f", debug, "-o", stripped / path.name, path)
    for program in [directory / name for directory in [whole, stripped] for name in ["dynamic", "static"]]:
        run(*gdb(program, "set auto-solib-add off", "run", f"generate-core-file {program}.core"), "--readnever")


def generated(inputs: Inputs, units: int) -> Path:
    return inputs.made(f"generated-{units}", lambda directory: build(directory, units))


@contextlib.contextmanager
def build_tree_in_place(top: Path) -> Iterator[None]:
    (top / "build").unlink(missing_ok=True)  # A killed run leaves it.
    (top / "build").symlink_to("tree")
    try:
        yield
    finally:
        (top / "build").unlink()
