"""`dbgfs dwp` and `buildid/<id>/dwp` give a sound package of a program's units."""

import struct

import pytest

from support import elf
from support.archives import tar, zip_
from support.clients import control, gdb_version, unit_contents
from support.commands import llvm, run, write
from support.programs import id_name
from support.split import build_split


def ids(program):
    return sorted(unit.id for unit in program.units)


@pytest.mark.parametrize("dwarf", [4, 5])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_package_is_verified_by_llvm_and_read_by_clients(dbgfs, compiler, dwarf):
    program = build_split("project", compiler=compiler, dwarf=dwarf)
    clients = ["lldb", "llvm-symbolizer", *(["gdb"] if dwarf == 4 or gdb_version() > 13 else [])]
    questions = [unit_contents(client, program) for client in clients]
    for question in questions:
        control(question)
    package = program.path.with_suffix(".dwp")
    assert dbgfs("dwp", "-s", write("units.zip", zip_(program.dwo_files)), "-o", package, program.path).output == ""

    assert sorted(elf.dwo_ids(package)) == ids(program)
    verify = [llvm("llvm-dwarfdump"), "--verify"]
    if all(run(*verify, unit.dwo, status=None).status == 0 for unit in program.units):
        run(*verify, package)
    for question in questions:
        question.ask().is_complete()


def test_package_has_the_same_bytes_however_the_units_were_stored(dbgfs, split5):
    loose = write("units.tar", tar(split5.dwo_files))
    backwards = write("backwards.tar", tar(dict(reversed(split5.dwo_files.items()))))
    dbgfs("dwp", "-s", loose, "-o", "first.dwp", split5.path)
    dbgfs("dwp", "-s", backwards, "-s", split5.debug, "-o", "second.dwp", split5.stripped().path)
    package = (dbgfs.work / "first.dwp").read_bytes()
    assert (dbgfs.work / "second.dwp").read_bytes() == package
    mount = dbgfs.mount(loose, split5.debug)
    assert mount.read(f"buildid/{split5.build_id}/dwp") == package
    assert mount.read(id_name(split5.build_id, ".debug.dwp")) == package


def test_package_is_no_larger_than_llvms(dbgfs, split5):
    dbgfs("dwp", "-s", split5.units[0].dwo.parent, "-o", "app.dwp", split5.path)
    assert (dbgfs.work / "app.dwp").stat().st_size <= len(split5.llvm_package())


def test_units_still_in_the_build_tree_need_no_source(dbgfs):
    program = build_split("project")
    for unit in program.units:
        write(program.comp_dir / unit.dwo_name, unit.dwo)
    dbgfs("dwp", "-o", "app.dwp", program.path)
    assert sorted(elf.dwo_ids(dbgfs.work / "app.dwp")) == ids(program)


def test_missing_unit_is_named_and_fails_the_command(dbgfs, split):
    assert "shapes.dwo" in dbgfs("dwp", "-s", split.units[0].dwo, "-o", "app.dwp", split.path, status=1).stderr


def test_program_without_split_units_is_refused(dbgfs, app):
    assert str(app.unstripped) in dbgfs.refuses("dwp", "-o", "app.dwp", app.unstripped)
    assert not (dbgfs.work / "app.dwp").exists()


def test_unwritable_output_is_refused(dbgfs, split):
    assert "absent" in dbgfs.refuses("dwp", "-s", split.units[0].dwo.parent, "-o", "absent/app.dwp", split.path)


def pad_section(path, name, size):
    """Moves a section of a 64-bit little-endian file to its end, and pads it with a hole."""
    data, section = path.read_bytes(), elf.sections(path)[name]
    (table,) = struct.unpack_from("<Q", data, 40)
    elf.overwrite(path, table + 64 * section.index + 24, struct.pack("<QQ", len(data), size))
    with path.open("ab") as file:
        file.write(data[section.offset : section.offset + section.size])
        file.truncate(len(data) + size)


def test_section_past_4_gib_is_refused_and_loose_units_are_served(dbgfs):
    program = build_split("huge", ["a.o", "b.o", "c.o"], compiler="gcc", dwarf=4)
    units = program.units[0].dwo.parent
    for unit in program.units:
        pad_section(unit.dwo, ".debug_line.dwo", 3 << 29)
    assert "4 GiB" in dbgfs.refuses("dwp", "-s", units, "-o", "app.dwp", program.path)
    assert not (dbgfs.work / "app.dwp").exists()
    mount = dbgfs.mount(units, program.debug)
    with pytest.raises(FileNotFoundError):
        (mount / f"buildid/{program.build_id}/dwp").stat()
    assert (mount / f"buildid/{program.build_id}/b.dwo").stat().st_size > 3 << 29
