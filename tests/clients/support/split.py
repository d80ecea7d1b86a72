"""Programs with split DWARF whose build tree is gone."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Sequence

from . import elf
from .commands import Word, llvm, run, write

COMPILERS = {"gcc": "gcc", "clang": llvm("clang")}

UNIT = """\
struct {name}_record {{ int {unit.field}; long total; }} {unit.variable} = {{7, 11}};

static inline __attribute__((always_inline)) void {unit.inlined}(void) {{
    __asm__ volatile("{name}_probe: nop");
}}

void {name}_work(void) {{ {unit.inlined}(); }}
"""


@dataclass(frozen=True)
class Unit:
    """A unit. Its field and its inlined function are named nowhere but in its .dwo file."""

    name: str
    release: str
    scope: str = ""  # what gdb needs before the variable's name
    address: int = 0  # inside the inlined function
    dwo: Path = Path()  # a copy, outside the build tree
    dwo_name: str = ""  # as the skeleton has it

    @property
    def variable(self) -> str:
        return f"{self.name}_sample"

    @property
    def field(self) -> str:
        return f"{self.name}_{self.release}_count"

    @property
    def inlined(self) -> str:
        return f"{self.name}_{self.release}_inlined"

    @property
    def id(self) -> str:
        return elf.dwo_ids(self.dwo)[0]


@dataclass(frozen=True)
class SplitProgram:
    path: Path  # holds the skeletons, unless this came from `stripped`
    stripped_path: Path
    debug: Path
    build_id: str
    comp_dir: Path
    units: tuple[Unit, ...]

    def stripped(self) -> "SplitProgram":
        return replace(self, path=self.stripped_path)

    def sources(self, *sources: Path) -> list[Path]:
        """These sources, and the debug file if the program needs it."""
        return [*sources, self.debug] if self.path == self.stripped_path else list(sources)

    def renamed(self, name: str) -> "SplitProgram":
        path = write(name, self.path)
        return replace(self, path=path, stripped_path=path if self.path == self.stripped_path else self.stripped_path)

    def only(self, *units: Unit) -> "SplitProgram":
        """The same program, for questions about these units alone."""
        return replace(self, units=units)

    @property
    def dwo_files(self) -> dict[str, Path]:
        """The units as archive members, under names that give no hint."""
        return {f"units/{number}.dwo": unit.dwo for number, unit in enumerate(self.units)}

    def llvm_package(self) -> bytes:
        """The units as llvm-dwp packages them. It cannot read gcc's DWARF 5."""
        return run(llvm("llvm-dwp"), *(unit.dwo for unit in self.units), "-o", "-").data


def build_split(
    directory: Path | str,
    objects: Sequence[str] = ("main.o", "obj/shapes.o"),
    *,
    compiler: str = "clang",
    dwarf: int = 5,
    release: str = "first",
    flags: Sequence[str] = (),
    link_flags: Sequence[str] = (),
    recursive: bool = False,
) -> SplitProgram:
    """Builds one unit for each object file in `directory`/tree/build, then deletes the tree.

    The units are called unit0, unit1 and so on. A `recursive` build compiles each in its object's
    directory, as recursive make does. `{build}` in a flag or an object is the build directory.
    """
    directory = Path(directory).absolute()
    build = directory / "tree/build"
    flags = [flag.format(build=build) for flag in flags]
    objects = [name.format(build=build) for name in objects]
    compile_: list[Word] = [COMPILERS[compiler], "-g", f"-gdwarf-{dwarf}", "-gsplit-dwarf", "-fPIC", *flags]

    units = []
    for number, name in enumerate(objects):
        unit = Unit(f"unit{number}", release)
        main = "" if number else "int main(void) { return 0; }\n"
        source = write(build / f"{unit.name}.c", UNIT.format(name=unit.name, unit=unit) + main)
        output = build / name
        output.parent.mkdir(parents=True, exist_ok=True)
        if recursive:
            name = output.name
        run(*compile_, "-c", source, "-o", name, cwd=output.parent if recursive else build)
        suffix = ".o" if "-gsplit-dwarf=single" in flags else ".dwo"
        copy = write(directory / f"units/{unit.name}{suffix}", output.with_suffix(suffix))
        units.append(replace(unit, dwo=copy, dwo_name=name.removesuffix(".o") + suffix))

    run("gcc", "-Wl,--build-id", *objects, *link_flags, "-o", "app", cwd=build)
    program = keep_program(build / "app", directory, units)
    shutil.rmtree(directory / "tree")
    return program


def keep_program(built: Path, directory: Path, units: Sequence[Unit]) -> SplitProgram:
    """Copies a program out of its build tree: as it is, stripped, and as a debug file."""
    path, stripped = write(directory / "bin/app", built), write(directory / "stripped/app", built)
    debug = write(directory / "debug/app.debug", b"")
    run("objcopy", "--only-keep-debug", path, debug)
    run("strip", stripped)
    symbols = elf.symbols(path)
    located = tuple(replace(unit, address=symbols[f"{unit.name}_probe"]) for unit in units)
    return SplitProgram(path, stripped, debug, elf.build_id(path), built.parent, located)


RUST_UNIT = """\
#[allow(dead_code)]
pub struct Record {{ {unit.field}: i32, total: i64 }}

#[no_mangle]
#[allow(non_upper_case_globals)]
pub static {unit.variable}: Record = Record {{ {unit.field}: 7, total: 11 }};

#[inline(always)]
fn {unit.inlined}() {{
    #[allow(named_asm_labels)]
    unsafe {{ std::arch::asm!("{unit.name}_probe: nop", "/* {{}} */", in(reg) &{unit.variable}) }}
}}

fn main() {{ {unit.inlined}() }}
"""


def build_rust_split(directory: Path) -> SplitProgram:
    """Like `build_split`, with one unit from rustc."""
    build = directory / "tree/build"
    unit = Unit("unit0", "rust", scope="app::")
    source = write(build / "app.rs", RUST_UNIT.format(unit=unit))
    # Split DWARF is an unstable option in Debian 12's rustc.
    run("env", "RUSTC_BOOTSTRAP=1", "rustc", "-Zunstable-options", "-Csplit-debuginfo=unpacked", "-g",
        "-Zsplit-dwarf-inlining=no", "-Ccodegen-units=1", "-Cprefer-dynamic", "-Clink-arg=-Wl,--build-id",
        source, cwd=build)
    (dwo,) = build.glob("*.dwo")
    unit = replace(unit, dwo=write(directory / "units" / dwo.name, dwo), dwo_name=dwo.name)
    program = keep_program(build / "app", directory, [unit])
    shutil.rmtree(directory / "tree")
    return program
