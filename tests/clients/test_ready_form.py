"""The names that clients find by themselves lead to files that are quick and safe to read."""

import zlib

import pytest

from support import elf
from support.archives import tar, tree
from support.clients import LINE_CLIENTS, SYSTEM_DEBUG, control, file_and_line
from support.commands import run, write
from support.packages import deb
from support.programs import build_linked_program, build_program, id_name
from support.users import CURRENT

COMPRESSIONS = ["zlib", "zlib-gnu", "zstd"]


def is_compressed(path):
    return any("C" in section.flags or name.startswith(".zdebug") for name, section in elf.sections(path).items())


def dwarf(path):
    dump = run("readelf", "--debug-dump=no-follow-links,info,decodedline", path).stdout
    assert "measure" in dump
    return dump


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_sections_are_inflated_and_the_original_is_kept(dbgfs, compression):
    program = build_program("packed", compression=compression)
    assert is_compressed(program.debug)
    mount = dbgfs.mount(write("app.deb", deb(program.packaged)))
    ready = mount / program.id_name
    assert not is_compressed(ready)
    assert dwarf(ready) == dwarf(program.unstripped)
    assert elf.build_id(ready) == program.build_id
    assert elf.symbols(ready) == elf.symbols(program.debug)
    assert mount.serves(program)


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_debuglink_name_is_inflated_and_has_the_original_crc(dbgfs, compression):
    program = build_linked_program("packed", compression=compression)
    ready = write("ready", dbgfs.mount(program.debug).read_as_debugger_of(program.path, program.debuglink_name))
    assert not is_compressed(ready)
    assert zlib.crc32(ready.read_bytes()) == zlib.crc32(program.debug.read_bytes())


@pytest.fixture(scope="module", params=[build_program, build_linked_program], ids=["build ID", "debuglink"])
def zstd_program(request, shared):
    return request.param(shared / f"zstd_{request.param.__name__}", compression="zstd")


@pytest.mark.parametrize("client", LINE_CLIENTS)
def test_every_client_reads_a_file_stored_with_zstd_sections(dbgfs, zstd_program, client):
    dbgfs.enables(file_and_line(client, zstd_program), zstd_program.debug)


def test_file_with_nothing_to_change_is_not_copied(dbgfs, app):
    assert dbgfs.mount(app.debug).read(app.id_name) == app.debug.read_bytes()
    assert dbgfs.blobs() == []


def scripts_section(kind, text):
    """C code for an entry of .debug_gdb_scripts: kind 1 names a Python file, kind 4 holds Python."""
    return (
        f'__asm__(".pushsection .debug_gdb_scripts, \\"MS\\", @progbits, 1\\n.byte {kind}\\n'
        f'.asciz \\"{text}\\"\\n.popsection");\n'
    )


SCRIPT = "print('script', 'ran')"
EMBEDDED = scripts_section(4, rf"greeting\\n{SCRIPT}")
RAN = "script ran"
LAUNCHES = {"options": [], "namespace": ["sh", "-c", 'exec "$@"', "sh"]}


def gdb_output(dbgfs, program, launch, *arguments):
    question = file_and_line("gdb", program)
    control(question)
    answer = question.ask(*dbgfs.argv("run", *arguments, "--", *LAUNCHES[launch]))
    answer.is_complete()
    return answer.result.output


@pytest.mark.parametrize("launch", LAUNCHES)
@pytest.mark.parametrize("build", [build_program, build_linked_program], ids=["build ID", "debuglink"])
def test_embedded_gdb_script_runs_only_with_trust(dbgfs, build, launch):
    program = build("scripted", extra_code=EMBEDDED)
    assert RAN not in gdb_output(dbgfs, program, launch, program.debug)
    assert RAN in gdb_output(dbgfs, program, launch, "--trust", program.debug)
    assert RAN not in gdb_output(dbgfs, program, launch, program.debug)  # whatever the cache now holds


def test_scripts_are_removed_from_the_links_and_kept_in_the_originals(dbgfs):
    program = build_program("scripted", extra_code=EMBEDDED)
    mount = dbgfs.mount(program.unstripped)
    for suffix, original in [(".debug", "debuginfo"), ("", "executable")]:
        ready = mount / id_name(program.build_id, suffix)
        assert "greeting" not in run("readelf", "-wN", "--string-dump=.debug_gdb_scripts", ready).stdout
        assert mount.read(f"buildid/{program.build_id}/{original}") == program.unstripped.read_bytes()


@pytest.mark.parametrize("launch", LAUNCHES)
@pytest.mark.parametrize("build", [build_program, build_linked_program], ids=["build ID", "debuglink"])
def test_script_files_in_a_package_do_not_run(dbgfs, build, launch):
    program = build("scripted")
    name = program.id_name if program.build_id else program.debuglink_name
    files = {name: program.debug, f"{name}-gdb.py": SCRIPT.encode(), f"{str(program.path)[1:]}-gdb.py": SCRIPT.encode()}
    installed = CURRENT.sandbox(f"mount --bind {tree('installed', files)} {SYSTEM_DEBUG}")
    assert RAN in file_and_line("gdb", program).ask(*installed).result.output
    source = write("app.tar", tar({f"{SYSTEM_DEBUG[1:]}/{name}": file for name, file in files.items()}))
    assert RAN not in gdb_output(dbgfs, program, launch, source)


def test_script_file_named_by_the_program_does_not_run(dbgfs):
    program = build_program("scripted", extra_code=scripts_section(1, f"{SYSTEM_DEBUG}/greet.py"))
    write(program.path, program.unstripped)
    source = write("app.deb", deb({f"{SYSTEM_DEBUG[1:]}/greet.py": SCRIPT.encode()}))
    prefix = dbgfs.argv("run", source, "--", *LAUNCHES["namespace"])
    output = file_and_line("gdb", program).ask(*prefix).result.output
    assert "auto-load" in output  # gdb did look for it
    assert RAN not in output
