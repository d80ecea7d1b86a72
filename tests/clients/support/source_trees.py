"""Programs whose source text shows which tree it came from, and debuggers that list it."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Mapping, Sequence

from . import elf
from .clients import Question, gdb, lldb
from .commands import Word, run, write

VIEW = "{0}/.sources" + "/.up" * 8


def function(name: str) -> str:
    return f"int {name}(void) {{ return 0; /* text of {name} */ }}\n"


@dataclass(frozen=True)
class Build:
    path: Path  # stripped
    debug: Path
    texts: Mapping[str, bytes]  # by their paths below `top`
    top: Path  # where it was built; that is gone

    @property
    def id(self) -> str:
        return elf.build_id(self.path)

    @property
    def sources(self) -> str:
        return f"buildid/{self.id}/source"

    def absolute(self, name: str) -> str:
        return f"{self.sources}{self.top}/{name}"


def build(
    name: str, files: Mapping[str, str], *options: Word, compiler: str = "gcc", cwd: str = ".",
    comp_dir: str | None = None, units: Sequence[str] = (),
) -> Build:
    """Builds a library in `cwd` of a tree of these files, and removes the tree."""
    top = Path(f"built/{name}-1.0").absolute()
    for path, text in files.items():
        write(top / path, text)
    (top / cwd).mkdir(exist_ok=True)
    path = write(f"lib/lib{name}.so", "")
    debug = write(f"symbols/{name}.debug", "")
    mapping = [f"-fdebug-prefix-map={top / cwd}={comp_dir}"] if comp_dir else []
    units = units or [path for path in files if path.endswith(".c")]
    run(compiler, "-g", "-shared", "-fPIC", "-Wl,--build-id", *mapping, *options, *units, "-o", path, cwd=top / cwd)
    run("objcopy", "--only-keep-debug", path, debug)
    run("strip", "--strip-debug", path)
    for unit in top.rglob("*.dwo"):
        shutil.move(unit, "symbols")
    shutil.rmtree(top)
    return Build(path, debug, {path: text.encode() for path, text in files.items()}, top)


def listing(client: str, program: Path, *names: str, start: Sequence[str] = ()) -> Question:
    """What is the text of these functions? The pointer is the one that docs/source-files.md gives."""
    proofs = [f"text of {name}" for name in names]
    if client == "gdb":
        question = gdb([*start, *(f"list {name}" for name in names)], program, proofs=proofs)
        pointer = ("-iex", f"directory {VIEW}")
    else:
        question = lldb([*start, *(f"source list -n {name}" for name in names)], program, proofs=proofs)
        pointer = ("-O", f"settings append target.source-map / {VIEW} . {VIEW}")
    return Question(question.argv, question.proofs, question.pointer + pointer)
