"""Each client reads split DWARF however it was built and stored, with the build tree gone."""

import functools
from dataclasses import dataclass

import pytest

from support.archives import tar
from support.clients import UNIT_CLIENTS, gdb_version, unit_contents
from support.commands import write
from support.dbgfs import WAYS
from support.split import build_rust_split, build_split

OBJECTS = {
    "relative": ("main.o", "obj/shapes.o"),
    "absolute": ("{build}/main.o", "{build}/obj/shapes.o"),
    "climbing": ("../main.o", "../obj/shapes.o"),
}


@dataclass(frozen=True)
class Build:
    compiler: str
    dwarf: int
    names: str = "relative"
    feature: str = ""
    flags: tuple[str, ...] = ()
    link_flags: tuple[str, ...] = ()

    def __str__(self):
        return f"{self.compiler}-dwarf{self.dwarf}-{self.feature or self.names}"


TOOLCHAINS = [(compiler, dwarf) for compiler in ["gcc", "clang"] for dwarf in [4, 5]]
PLAIN = [Build(*toolchain, names) for toolchain in TOOLCHAINS for names in OBJECTS]
SPECIAL = [
    *(Build("gcc", dwarf, feature="type_units", flags=("-fdebug-types-section",)) for dwarf in [4, 5]),
    # clang makes type units for C++ only.
    *(Build("clang", dwarf, feature="type_units", flags=("-xc++", "-fdebug-types-section")) for dwarf in [4, 5]),
    Build("gcc", 4, feature="zlib", flags=("-gz=zlib",)),
    Build("clang", 5, feature="zstd", flags=("-gz=zstd",)),
    Build("gcc", 5, feature="shared_library", link_flags=("-shared",)),
    Build("rustc", 4),
]


def limit(client, way, build, stripped, storage):
    """The client's own limit that makes a cell impossible, if there is one."""
    if client == "readelf" and stripped:
        return "readelf follows no skeleton in a separate debug file"
    if client == "readelf" and (str(build), storage) == ("clang-dwarf5-type_units", "dwo"):
        return "readelf 2.40 stops at a DWARF 5 type unit, which clang puts first"
    if way == "run":
        return None
    if client == "readelf" or (client == "llvm-symbolizer" and not stripped):
        return "the client looks only in the build directory"
    if client == "gdb" and gdb_version() <= 13 and build.dwarf == 5 and build.names != "relative" and not stripped:
        return "the name leads out of the debug directory, and gdb 13 reads no DWARF 5 package"
    return None


@pytest.fixture(scope="module")
def built(shared):
    @functools.cache
    def build_once(build):
        directory = shared / str(build)
        if build.compiler == "rustc":
            return build_rust_split(directory)
        return build_split(directory, OBJECTS[build.names], compiler=build.compiler, dwarf=build.dwarf,
                           flags=build.flags, link_flags=build.link_flags)

    return build_once


def store(dbgfs, program, build, storage):
    """An archive of the program's units."""
    if storage == "dwo":
        return write("units.tar", tar(program.dwo_files))
    if (build.compiler, build.dwarf) == ("gcc", 5):  # which no other packager reads
        dbgfs("dwp", "-s", program.units[0].dwo.parent, "-o", "made.dwp", program.path)
        return write("package.tar", tar({"units.dwp": dbgfs.work / "made.dwp"}))
    return write("package.tar", tar({"units.dwp": program.llvm_package()}))


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("client", UNIT_CLIENTS)
@pytest.mark.parametrize("storage", ["dwo", "dwp"])
@pytest.mark.parametrize("form", ["stripped", "unstripped"])
@pytest.mark.parametrize("build", PLAIN + SPECIAL, ids=str)
def test_client_reads_the_units(dbgfs, built, build, form, storage, client, way):
    units = store(dbgfs, built(build), build, storage)
    program = built(build).stripped() if form == "stripped" else built(build)
    question = unit_contents(client, program)
    if limit(client, way, build, form == "stripped", storage):
        assert dbgfs.ask(question, *program.sources(units), way=way).lacking
    else:
        dbgfs.enables(question, *program.sources(units), way=way)
