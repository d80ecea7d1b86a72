"""`export --tree` writes plain files from which every client works, with no FUSE and no dbgfs."""

import os
import shutil
from pathlib import Path

import pytest

from support.archives import tar
from support.clients import control, file_and_line, gdb, lldb, unit_contents
from support.commands import run, write
from support.dbgfs import source_options
from support.programs import MEASURE_LINE, build_program
from support.publishing import build_crowd
from support.split import build_split
from test_supplement import DWZ_OPTIONS, build_release, shared_names

CLIENTS = ["gdb", "lldb", "llvm-symbolizer"]
OBJECTS = {"relative": ("main.o", "obj/shapes.o"), "absolute": ("{build}/main.o", "{build}/obj/shapes.o")}


def export(dbgfs, subject, *sources, to="tree", status=0):
    return dbgfs("export", "--tree", *source_options(*sources), "--for", subject, to, status=status)


def moved_tree(dbgfs, subject, *sources):
    """A tree that owes nothing to the cache, or to the place where it was written."""
    export(dbgfs, subject, *sources)
    shutil.rmtree(dbgfs.cache)
    return Path("tree").rename("moved").absolute()


def enables(tree, question):
    control(question)
    question.ask_with(tree).is_complete()


@pytest.mark.parametrize("name", ["app", "linked"])
def test_clients_find_a_debug_file_by_build_id_or_debuglink(dbgfs, request, symbols, name):
    program = request.getfixturevalue(name)
    tree = moved_tree(dbgfs, program.path, symbols)
    for client in [*CLIENTS, "eu-addr2line", "readelf"]:
        enables(tree, file_and_line(client, program))


@pytest.mark.parametrize("link", DWZ_OPTIONS)
def test_clients_read_what_dwz_moved_to_a_supplement(dbgfs, work, link):
    release = build_release(work / "dwz", link)
    tree = moved_tree(dbgfs, release.program.path, *release.packages())
    for client in CLIENTS:
        enables(tree, shared_names(client, release.program))


@pytest.mark.parametrize("names", OBJECTS)
@pytest.mark.parametrize("compiler, dwarf", [("gcc", 4), ("gcc", 5), ("clang", 5)])
def test_one_tree_gives_every_client_the_split_units(dbgfs, compiler, dwarf, names):
    program = build_split("split", OBJECTS[names], compiler=compiler, dwarf=dwarf)
    units = write("units.tar", tar(program.dwo_files))
    tree = moved_tree(dbgfs, program.stripped_path, units, program.debug)
    for client in CLIENTS:
        enables(tree, unit_contents(client, program.stripped()))

    warning = export(dbgfs, program.path, units).stderr
    enables(Path("tree").absolute(), unit_contents("lldb", program))
    if (dwarf, names) == (5, "absolute"):
        assert "gdb may miss split units" in warning
        unit_contents("gdb", program).ask_with(Path("tree").absolute()).is_empty()  # and it does not crash
    else:
        enables(Path("tree").absolute(), unit_contents("gdb", program))


def test_split_units_come_with_a_debuglink(dbgfs):
    program = build_split("split", link_flags=["-Wl,--build-id=none"])
    run("objcopy", f"--add-gnu-debuglink={program.debug}", program.stripped_path)
    tree = moved_tree(dbgfs, program.stripped_path, write("units.tar", tar(program.dwo_files)), program.debug)
    for client in CLIENTS:
        enables(tree, unit_contents(client, program.stripped()))


def test_gdb_lists_source_files_from_the_tree(dbgfs):
    app = build_program("gone")
    sources = write("sources.tar", tar({f"gone/{app.source}": Path("gone", app.source)}))
    Path("gone", app.source).unlink()
    dbgfs("export", "--tree", "--no-sources", "-s", app.debug, "-s", sources, "--for", app.path, "bare")
    assert not list(Path("bare").rglob(app.source))
    tree = moved_tree(dbgfs, app.path, app.debug, sources)
    listing = ["return reading->value"]
    gdb(["list measure"], app.path, proofs=listing).ask_with(tree).is_empty()
    enables(tree, gdb([f"directory {tree}/buildid/{app.build_id}/source", "list measure"], app.path, proofs=listing))


@pytest.mark.parametrize("form", ["core", "recording"])
def test_debuggers_open_a_core_from_its_sysroot(dbgfs, work, form):
    crowd = build_crowd(work / "crowd", 2)
    core = write("core", crowd.core)
    if form == "recording":
        dbgfs("pack", "--no-sources", "-s", crowd.store, "-o", form, core)
    store = crowd.store.rename("store")
    shutil.rmtree(work / "crowd")
    tree = moved_tree(dbgfs, form, *([store] if form == "core" else []))
    root = tree / "sysroot" / form
    program = f"{root}{crowd.program}"
    frames = [rf"measure ?\(reading=0x0+\) at .*measure\.c:{MEASURE_LINE}\b", r"main ?\(argc=2"]
    gdb(["backtrace"], "-c", core, proofs=frames).ask().is_empty()
    if form == "recording":
        core = root / ".dbgfs/core"
        assert core.stat().st_mode & 0o077 == 0
    answer = gdb(["backtrace"], "-iex", f"set sysroot {root}", program, core, proofs=frames).ask_with(tree)
    answer.is_complete()
    assert "newer than core" not in answer.result.output
    lldb([f"platform select remote-linux --sysroot {root}", f"target create --core {core} {program}", "bt"],
         proofs=frames).ask_with(tree).is_complete()


def test_second_export_adds_to_the_tree(dbgfs, app, other):
    export(dbgfs, app.path, app.debug)
    assert export(dbgfs, app.path, app.debug).stdout.startswith("0 files written")
    export(dbgfs, other.path, other.debug)
    for program in [app, other]:
        enables(Path("tree").absolute(), file_and_line("gdb", program))


def test_file_in_the_way_stays_and_is_named(dbgfs, app):
    mine = write(f"tree/{app.id_name}", "mine")
    assert app.id_name in export(dbgfs, app.path, app.debug, status=1).stderr
    assert mine.read_text() == "mine"


def test_large_file_that_differs_only_in_the_middle_is_named(dbgfs):
    app = build_program("large", ballast=1 << 20)
    export(dbgfs, app.path, app.debug)
    held = Path("tree", app.id_name).resolve()
    data = bytearray(held.read_bytes())
    data[len(data) // 2] ^= 1
    held.write_bytes(data)
    assert "differs" in export(dbgfs, app.path, app.debug, status=1).stderr


def test_link_in_the_directory_is_not_followed(dbgfs, app):
    for name in ["tree", "outside"]:
        Path(name).mkdir()
    Path("tree/buildid").symlink_to("../outside")
    assert "in the way" in export(dbgfs, app.path, app.debug, status=1).stderr
    assert not os.listdir("outside")


def test_names_that_climb_stay_in_the_directory(dbgfs):
    program = build_split("split", ("../main.o", "../../climber.o"), dwarf=4)
    export(dbgfs, program.path, write("units.tar", tar(program.dwo_files)), to="a/b/tree")
    tree = Path("a/b/tree").absolute()
    assert (os.listdir("a"), os.listdir("a/b")) == (["b"], ["tree"])
    assert all(path.resolve(strict=True).is_relative_to(tree) for path in tree.rglob("*"))
    enables(tree, unit_contents("gdb", program))


def test_missing_debug_file_is_a_failure(dbgfs, app):
    assert "do not hold its debug file" in export(dbgfs, app.path, status=1).stderr


def test_tree_needs_a_program_core_or_recording(dbgfs):
    assert "--for" in dbgfs.refuses("export", "--tree", "tree", status=2)
    assert "notes.txt" in dbgfs.refuses("export", "--tree", "--for", write("notes.txt", "words"), "tree")
    assert not Path("tree").exists()
