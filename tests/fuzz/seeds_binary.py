"""Seeds that compilers make. Each generator gives the parts of one input at a time."""

import functools
import struct
from pathlib import Path

from support import symbols
from support.commands import llvm, run, write

GCC = "g++"
CLANG = llvm("clang++")
POWERPC = f"{CLANG} --target=powerpc-linux-gnu"
AARCH64 = f"{CLANG} --target=aarch64-linux-gnu"
SPLIT = "-gsplit-dwarf"
TYPES = "-fdebug-types-section"

# Enough for dwz to share, and for macros, location lists and ranges.
SHARED = """\
#define TWICE(x) ((x) + (x))
struct Link { Link *next; const char *label; enum Kind { plain, marked } kind; long weights[2]; };
struct Chain { Link first, *last; unsigned length : 7; double (*weigh)(const Link &); };
static Chain chain __attribute__((used));
"""


@functools.cache
def objects(compiler, flags):
    directory = symbols.write_sources(f"build{len(list(Path().glob('build*')))}")
    write(directory / "box.h", symbols.SOURCES["box.h"] + SHARED)
    run(*compiler.split(), "-c", "-g", "-O2", "-fPIC", "-undef", "-nostdinc", "-fno-exceptions",
        "-fno-asynchronous-unwind-tables", "-fno-ident", "-gno-record-gcc-switches",
        f"-ffile-prefix-map={directory}=/src", *flags.split(), *symbols.UNITS, cwd=directory)
    return [(directory / unit).with_suffix(".o") for unit in symbols.UNITS]


def output_for(path, suffix):
    return path.with_name(f"{len(list(path.parent.iterdir()))}{suffix}")


def linked(compiler, flags="", link="-e main"):
    inputs = objects(compiler, flags)
    path = output_for(inputs[0], ".elf")
    run(llvm("ld.lld"), "--build-id", "-z", "max-page-size=16", "-z", "norelro", *link.split(), *inputs,
        "-o", path)
    return path


def copied(path, *options):
    copy = output_for(path, ".copy")
    run(llvm("llvm-objcopy") if "-O" not in options else "objcopy", *options, path, copy)
    return copy


def loose(compiler, flags):
    return [path.with_suffix(".dwo") for path in objects(compiler, flags)]


def package(compiler, flags):
    inputs = loose(compiler, flags)
    path = output_for(inputs[0], ".dwp")
    run(llvm("llvm-dwp"), *inputs, "-o", path)
    return path


def gsym_of(program):
    path = output_for(program, ".gsym")
    run(llvm("llvm-gsymutil"), "--quiet", f"--convert={program}", f"--out-file={path}")
    return path


def library(compiler=GCC):
    return linked(compiler, link="-shared -soname libbox.so -rpath $ORIGIN")


def note(kind, contents):
    return struct.pack("<III8s", 5, len(contents), kind, b"CORE") + contents + bytes(-len(contents) % 4)


def core(program):
    """A core of `program` and its link map, by hand: one from a kernel or gdb is 50 times as large."""
    base, heap = 0x10000, 0x20000
    image = bytearray(copied(program, "--strip-sections").read_bytes())
    dynamic = next(
        struct.unpack_from("<Q", image, at + 16)[0]
        for at in range(64, 64 + 56 * image[56], 56) if image[at] == 2
    )
    memory = struct.pack("<4Q", 21, heap + 32, 0, 0)  # DT_DEBUG
    memory += struct.pack("<5Q", 1, heap + 72, 0, 0, 0)  # r_debug
    memory += struct.pack("<5Q", base, heap + 152, base + dynamic, heap + 112, 0)
    memory += struct.pack("<5Q", 0x30000, heap + 153, 0x30100, 0, heap + 72) + b"\0/lib/libbox.so\0"
    image += bytes(max(0, dynamic + 32 - len(image)))
    image[dynamic : dynamic + 32] = memory[:32]
    files = struct.pack("<8Q", 2, 4096, base, base + 4096, 0, 0x30000, 0x31000, 0)
    notes = note(0x46494C45, files + b"/bin/app (deleted)\0/lib/libbox.so\0")
    notes += note(6, struct.pack("<12Q", 3, base + 64, 9, base + 512, 7, 0x30000, 33, heap, 31, heap + 153, 0, 0))
    segments = [(4, 0, 0, notes), (1, 5, base, image), (1, 6, heap, memory)]
    headers = b"\x7fELF\2\1\1" + bytes(9) + struct.pack("<HHIQQQI6H", 4, 62, 1, 0, 64, 0, 0, 64, 56, 3, 0, 0, 0)
    offset = 64 + 56 * len(segments)
    for kind, flags, address, contents in segments:
        headers += struct.pack("<II6Q", kind, flags, offset, address, 0, len(contents), 4096, 4)
        offset += len(contents)
    return headers + b"".join(segment[3] for segment in segments)


@functools.cache
def macho(architecture):
    return symbols.build_macho(architecture, architecture)


def elf():
    program = linked(GCC)
    script = write("script", b"\4inline\nprint(1)\0")
    yield [copied(program, "--strip-all", f"--add-gnu-debuglink={program}",
                  f"--add-section=.debug_gdb_scripts={script}")]
    for codec in ["zlib", "zstd"]:
        yield [copied(linked(CLANG, SPLIT), "--only-keep-debug", f"--compress-debug-sections={codec}")]
    yield [copied(program, "-O", "elf64-x86-64", "--compress-debug-sections=zlib-gnu")]
    for compiler, flags in [(GCC, f"{SPLIT} -gdwarf-4"), (CLANG, SPLIT), (POWERPC, SPLIT)]:
        yield [linked(compiler, flags)]
        yield [linked(compiler, flags, "-r")]
    for compiler in [GCC, AARCH64]:
        yield [copied(library(compiler), "--strip-debug")]
    executable = linked(GCC, link="-pie -e main --dynamic-linker /lib/ld.so")
    yield [core(executable), copied(executable, "--strip-sections")]
    yield [core(library()), copied(library(), "--strip-sections")]
    yield [next(merge())[0]]
    yield [gsym_of(program)]
    yield [macho("arm64").debug]


def split():
    for compiler, flags in [
        (GCC, f"{SPLIT} -g3"), (GCC, f"{SPLIT} -g3 -gdwarf-4 {TYPES}"), (GCC, f"{SPLIT} {TYPES}"),
        (CLANG, f"{SPLIT} -gdwarf64"), (POWERPC, SPLIT),
    ]:
        yield loose(compiler, flags)[1:]
    for flags in [f"{SPLIT} {TYPES}", f"{SPLIT} -gdwarf-4 {TYPES}"]:
        yield [package(CLANG, flags)]
        yield loose(CLANG, flags)
    yield [loose(CLANG, SPLIT)[0], loose(GCC, f"{SPLIT} -gdwarf-4")[1]]
    yield [copied(loose(CLANG, SPLIT)[1], "--compress-debug-sections")]
    yield objects(CLANG, f"{SPLIT}=single")[1:]


def merge():
    for compiler, flags, link, options in [
        (GCC, "", "", []),
        (GCC, "-g3", "", ["--dwarf-5"]),
        (GCC, "-g3 -gdwarf-4 -ggnu-pubnames", "--gdb-index", []),
        (GCC, "-gdwarf-3", "", []),
        (POWERPC, "-gdwarf-4", "", []),
    ]:
        first, second, alone = (copied(linked(compiler, flags, f"-e main {link}"), "--only-keep-debug")
                                for _ in range(3))
        supplement = output_for(first, ".sup")
        run("dwz", *options, "-m", supplement, "-M", "shared", first, second)
        yield [first, supplement]
        run("dwz", alone)
        yield [alone]


def convert():
    for compiler, flags in [(GCC, ""), (GCC, "-gdwarf-3"), (CLANG, "-ffunction-sections"), (POWERPC, "-gdwarf-4")]:
        yield [linked(compiler, flags)]
    for compiler, flags in [(GCC, ""), (AARCH64, ""), (POWERPC, "-gdwarf-4")]:
        yield [linked(compiler, flags, "-r")]
    for flags in [SPLIT, f"{SPLIT} -gdwarf-4 {TYPES}"]:
        yield [linked(CLANG, flags), package(CLANG, flags)]
    yield [copied(library(), "--strip-all")]
    yield [macho("arm64").debug]
