"""Under `run`, units appear in a build directory that is gone, and the real filesystem is untouched."""

import os
import shlex

import pytest

from support.archives import tar
from support.clients import unit_contents
from support.commands import write
from support.split import build_split


@pytest.fixture
def program():
    return build_split("project")


@pytest.fixture
def units(program):
    return write("units.tar", tar(program.dwo_files))


def shell(dbgfs, program, units, script, **options):
    """Runs a script under dbgfs, with the program on its command line and the build directory in $1."""
    return dbgfs("run", units, "--", "sh", "-ec", script, program.path, program.comp_dir, **options)


@pytest.mark.parametrize("client", ["readelf", "llvm-symbolizer", "llvm-dwarfdump"])
def test_client_finds_units_in_the_build_directory(any_user, program, units, client):
    any_user.enables(unit_contents(client, program), units)


def test_build_directory_on_another_machine_is_shown(any_user):
    program = build_split("elsewhere", flags=["-fdebug-compilation-dir=/builder-7/work/app"])
    any_user.enables(unit_contents("readelf", program), program.units[0].dwo.parent)
    assert not os.path.exists("/builder-7")


def test_nothing_is_created_on_the_real_filesystem(any_user, program, units, work):
    (work / "project").chmod(0o777)
    before = {path: path.stat().st_mtime_ns for path in work.rglob("*")}
    shell(any_user, program, units, 'test -s "$1/obj/shapes.dwo"')
    assert {path: path.stat().st_mtime_ns for path in work.rglob("*")} == before


@pytest.mark.parametrize("neighbour", ["project/notes", "project/tree/notes", "project/tree/build/notes"])
def test_no_file_is_hidden(any_user, program, units, neighbour):
    write(neighbour, "kept\n")
    assert shell(any_user, program, units, f"cat {neighbour} $PWD/{neighbour}").stdout == "kept\nkept\n"


def test_existing_file_with_a_units_name_is_not_hidden(any_user, program, units):
    write(program.comp_dir / "main.dwo", "kept\n")
    assert shell(any_user, program, units, 'cat "$1/main.dwo"').stdout == "kept\n"


@pytest.mark.parametrize("name", ["new", "project/new", "project/notes", "project/bin/new", "project/tree/build/new"])
def test_write_reaches_the_real_filesystem_or_fails(any_user, program, units, work, name):
    write("project/notes", "old\n")
    for path in ["project", "project/bin", "project/notes"]:
        (work / path).chmod(0o777)
    written = shell(any_user, program, units, f"echo new >{work}/{name}", status=None).status == 0
    assert written == ((work / name).exists() and (work / name).read_text() == "new\n")
    assert written or name != "new"  # the working directory is not involved, so it stays writable


def test_explain_names_the_command_that_helps_clients_which_look_only_there(dbgfs, program, units):
    path = str(program.renamed("it's $here; app").path)
    (note,) = [note for note in dbgfs.explain(path, units).report["notes"] if "dbgfs dwp" in note]
    assert shlex.split(note.partition("dbgfs dwp")[2]) == ["-s", "SOURCE", "-o", f"{path}.dwp", path]


@pytest.mark.parametrize("dwarf", [4, 5])
def test_gdb_13_is_told_of_a_directory_that_takes_no_new_entries(dbgfs, work, dwarf):
    program = build_split("project", ["{build}/main.o"], dwarf=dwarf)
    (unit,) = program.units
    result = dbgfs("run", unit.dwo, "--", "gdb", "-nx", "-batch", "-ex", f"print {unit.variable}", program.path)
    assert f"{unit.field} = " in result.stdout
    assert (f"{work}/project takes no new entries" in result.stderr) == (dwarf == 5)
