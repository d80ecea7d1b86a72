"""Without --trust, gdb runs no script that it finds by itself. Each script only makes a marker file."""

import os
import re
import struct
import zlib
from pathlib import Path

import pytest

from support.archives import Symlink, tar, tree
from support.clients import GDB, SYSTEM_DEBUG, each
from support.commands import llvm, run, write
from support.standalone import build_standalone

DEBUG = SYSTEM_DEBUG[1:]
MARK = b"open('marker', 'w')\n"


@pytest.fixture(scope="module")
def app(shared):
    return build_standalone(shared / "scripted")


def with_sections(path, *sections):
    """The bytes of an ELF file with more sections, whose names may repeat."""
    options = [f"--add-section={name}={write(f'section{number}', data)}" for number, (name, data) in enumerate(sections)]
    run(llvm("llvm-objcopy"), *options, path, "extended")
    return Path("extended").read_bytes()


EMBEDDED = (".debug_gdb_scripts", b"\4mark\n" + MARK + b"\0")
RUST = (".debug_gdb_scripts", b"\1gdb_load_rust_pretty_printers.py\0")


def beside(app, suffix, script):
    """A script beside every name that gdb may know the program and its debug file by."""
    names = [app.id_name, f"buildid/{app.build_id}/ready.debug", str(app.path)[1:]]
    return {"mark": MARK, **{f"{DEBUG}/{name}{suffix}": script for name in names}}


# Members of a package, beside or in place of the program's debug file.
SCRIPTED = {
    "embedded": lambda app: {f"{DEBUG}/{app.id_name}": with_sections(app.debug, EMBEDDED)},
    "embedded twice": lambda app: {f"{DEBUG}/{app.id_name}": with_sections(app.debug, EMBEDDED, EMBEDDED)},
    "embedded before rust's": lambda app: {f"{DEBUG}/{app.id_name}": with_sections(app.debug, EMBEDDED, RUST)},
    "python file": lambda app: beside(app, "-gdb.py", MARK),
    "command file": lambda app: beside(app, "-gdb.gdb", b"python " + MARK),
    "link to a file": lambda app: beside(app, "-gdb.py", Symlink(f"{'../' * 32}mark")),
}


def gdb_marks(*argv):
    """Whether a script ran in gdb, which must find the program's lines."""
    result = run(*argv, status=None)
    assert re.search(r"Line \d+ of", result.stdout), result
    marked = os.path.exists("marker")
    Path("marker").unlink(missing_ok=True)
    return marked


BATCH = ["-nx", "-batch", *each("-ex", ["info line measure"])]


def at_system_debug(dbgfs, directory):
    return dbgfs.user.sandbox(f"mount --bind {directory} {SYSTEM_DEBUG}")


def ways_that_run_a_script(dbgfs, program, *sources):
    own_mount = dbgfs.user.sandbox(f"mount -t tmpfs none {SYSTEM_DEBUG}")
    script = f'"$0" mount {" ".join(map(str, sources))} {SYSTEM_DEBUG} && "$@"; "$0" unmount --lazy {SYSTEM_DEBUG}'
    ways = {
        "run": dbgfs.argv("run", *sources, "--", GDB, *BATCH, program),
        "run a shell": dbgfs.argv("run", *sources, "--", "sh", "-c", 'exec "$@"', "sh", GDB, *BATCH, program),
        "replay": dbgfs.argv("replay", "--with", GDB, *each("-s", sources), "app.tar.zst", "--", *BATCH),
        "mount": [*own_mount, "sh", "-c", script, dbgfs.program, GDB, *BATCH, program],
    }
    dbgfs("pack", *each("-s", sources), "-o", "app.tar.zst", program)
    return [way for way, argv in ways.items() if gdb_marks(*argv)]


@pytest.mark.parametrize("kind", SCRIPTED)
def test_gdb_runs_no_script_from_a_package(dbgfs, app, kind):
    members = {**app.packaged, **SCRIPTED[kind](app)}
    installed = {name: MARK if isinstance(file, Symlink) else file for name, file in members.items()}
    assert gdb_marks(*at_system_debug(dbgfs, tree("installed", installed) / DEBUG), GDB, *BATCH, app.path)
    assert not ways_that_run_a_script(dbgfs, app.path, write("package.tar", tar(members)))


@pytest.mark.parametrize("name", ["notes.txt", "buildid/{id}/section/.remarks", "sysroot/package.tar/usr/lib/debug/notes.txt",
                                  "buildid/{id}/source{directory}/scripted.c"])
def test_gdb_runs_no_file_of_the_tree_that_a_program_names_as_its_script(dbgfs, app, name):
    name = name.format(id=app.build_id, directory=app.unstripped.parent)
    program = write("program", with_sections(app.unstripped, (EMBEDDED[0], f"\1{SYSTEM_DEBUG}/{name}\0".encode())))
    assert gdb_marks(*at_system_debug(dbgfs, tree("installed", {name: MARK})), GDB, *BATCH, program)
    members = {f"{DEBUG}/notes.txt": MARK, str(app.unstripped.parent / app.source): MARK,
               "app.debug": with_sections(app.debug, (".remarks", MARK))}
    assert not ways_that_run_a_script(dbgfs, program, write("package.tar", tar(members)))


def test_debuglink_does_not_lead_gdb_to_the_original_bytes(dbgfs, work, app):
    scripted = with_sections(app.debug, EMBEDDED)
    name = f"{'../' * len(work.parts[1:])}buildid/{app.build_id}/debuginfo".encode()
    link = name + bytes(4 - len(name) % 4) + struct.pack("<I", zlib.crc32(scripted))
    run(llvm("llvm-objcopy"), "--remove-section=.note.gnu.build-id", app.path, "bare")
    program = write("program", with_sections("bare", (".gnu_debuglink", link)))
    installed = tree("installed", {f"buildid/{app.build_id}/debuginfo": scripted, f"{str(work)[1:]}/file": b""})
    assert gdb_marks(*at_system_debug(dbgfs, installed), GDB, *BATCH, program)
    run(*at_system_debug(dbgfs, dbgfs.mount(write("app.debug", scripted)).path), GDB, *BATCH, program, status=None)
    dbgfs("run", "app.debug", "--", GDB, *BATCH, program, status=None)
    assert not os.path.exists("marker")
