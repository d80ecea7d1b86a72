"""Programs to symbolize, for Linux and for macOS, and llvm-symbolizer's answers about them."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from . import elf
from .commands import Word, llvm, run, write

SOURCES = {
    "box.h": """\
#define INLINE inline __attribute__((always_inline))
extern volatile int sink;
namespace shapes {
struct Box {
    int side;
    INLINE int area() const { sink = 1; return side * side; }
    INLINE int volume() const { return area() * side + sink; }
};
int measure(int count);
}
""",
    "main.cc": """\
#include "box.h"
volatile int sink;
int main() { return shapes::measure(sink) + shapes::Box{sink}.area(); }
""",
    "measure.cc": """\
#include "box.h"
int shapes::measure(int count) {
    int total = 0;
    for (int i = 0; i < count; i++)
        total += Box{i}.volume();
    return total;
}
""",
}
UNITS = ["main.cc", "measure.cc"]
ALL_FRAMES = ["-a", "-f", "-i"]


@dataclass(frozen=True)
class Build:
    path: Path
    debug: Path
    id: str
    addresses: list[str]  # of every byte of its functions

    @property
    def questions(self) -> bytes:
        return "".join(f"{address}\n" for address in self.addresses).encode()

    def llvm_frames(self, *options: Word) -> list[str]:
        """llvm-symbolizer's answers; by default from the debug file."""
        return frames(run(llvm("llvm-symbolizer"), "--no-demangle", "--output-style=GNU", "-a",
                          *(options or [f"--obj={self.debug}"]), stdin=self.questions).stdout)


def frames(output: str) -> list[str]:
    """The lines of addr2line's format, less what tools spell differently."""
    output = re.sub(r" \(discriminator \d+\)", "", output.replace(":?\n", ":0\n"))
    return re.sub(r"(?m)^0x0*(?=\w)", "0x", output).splitlines()


def has_inlined_frames(lines: list[str]) -> bool:
    return any("volume" in line for line in lines) and any(line.endswith("box.h:6") for line in lines)


def write_sources(directory: Word) -> Path:
    return [write(Path(directory, name), text) for name, text in SOURCES.items()][0].parent


def build_elf(directory: Word, compiler: Word = "g++", flags: Sequence[str] = ("-g",)) -> Build:
    """Builds `app`, unstripped."""
    directory = write_sources(directory)
    run(compiler, "-O2", *flags, "-Wl,--build-id", *UNITS, "-o", "app", cwd=directory)
    path = directory / "app"
    functions = re.findall(r"(?m)^(\w+) (\w+) T (?:main|_ZN6shapes)", run("nm", "-S", path).stdout)
    addresses = [hex(int(start, 16) + i) for start, size in functions for i in range(int(size, 16))]
    return Build(path, path, elf.build_id(path), addresses)


def strip(build: Build, *options: Word) -> Build:
    """Makes bin/app and debug/app.debug beside the program."""
    path, debug = write(build.path.parent / "bin/app", build.path), write(build.path.parent / "debug/app.debug", b"")
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", path, debug)
    run("objcopy", "--strip-all", *options, path)
    return Build(path, debug, build.id, build.addresses)


def in_bundle(bundle: Path) -> Path:
    return bundle / "Contents/Resources/DWARF/app"


def build_macho(directory: Word, architecture: str) -> Build:
    """Builds bin/app and debug/app.dSYM. The objects are deleted, so only the bundle has DWARF."""
    directory = write_sources(directory)
    objects = [unit.replace(".cc", ".o") for unit in UNITS]
    run(llvm("clang++"), f"--target={architecture}-apple-macos13", "-std=c++17", "-g", "-O2", "-c", *UNITS,
        cwd=directory)
    path, bundle = write(directory / "bin/app", b""), directory / "debug/app.dSYM"
    run(llvm("ld64.lld"), "-arch", architecture, "-platform_version", "macos", "13", "13", *objects, "-o", path,
        cwd=directory)
    run(llvm("dsymutil"), path, "-o", bundle)
    run("rm", *objects, cwd=directory)
    uuid = run(llvm("llvm-dwarfdump"), "--uuid", path).stdout.split()[1]
    dump = run(llvm("llvm-dwarfdump"), "--debug-info", bundle).stdout
    ranges = re.findall(r"DW_TAG_subprogram\s+DW_AT_low_pc\s+\((\w+)\)\s+DW_AT_high_pc\s+\((\w+)\)", dump)
    addresses = [hex(address) for start, end in ranges for address in range(int(start, 16), int(end, 16))]
    return Build(path, in_bundle(bundle), uuid, addresses)


def join_slices(directory: Path, slices: Sequence[Build]) -> tuple[Path, Path]:
    """A universal program, and its universal bundle."""
    path, bundle = write(directory / "bin/app", b""), directory / "debug/app.dSYM"
    run(llvm("llvm-lipo"), "-create", *(one.path for one in slices), "-output", path)
    run(llvm("llvm-lipo"), "-create", *(one.debug for one in slices), "-output", write(in_bundle(bundle), b""))
    return path, bundle


def llvm_gsym(build: Build, output: Word) -> Path:
    path = write(output, b"")
    run(llvm("llvm-gsymutil"), "--quiet", f"--convert={build.debug}", f"--out-file={path}")
    return path


def gsymutil_frames(build: Build, gsym: Path) -> str:
    questions = "".join(f"{address} {gsym}\n" for address in build.addresses)
    return run(llvm("llvm-gsymutil"), "--addresses-from-stdin", stdin=questions.encode()).stdout
