"""Debug files that dwz has split work in every client."""

import functools
import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import elf
from support.archives import tar, tree
from support.clients import SYSTEM_DEBUG, eu_addr2line, gdb, lldb, llvm_symbolizer, readelf
from support.commands import run, write
from support.dbgfs import WAYS
from support.packages import deb
from support.programs import MEASURE_LINE, Program, build_program, id_name

NAME = ".dwz/x86_64-linux-gnu/app.debug"
DWZ_OPTIONS = {
    "absolute": ["-M", f"{SYSTEM_DEBUG}/{NAME}"],
    "relative": ["-M", f"../../{NAME}"],
    "debug_sup": ["-5", "-M", f"{SYSTEM_DEBUG}/{NAME}"],
}
CLIENTS = ["gdb", "lldb", "llvm-symbolizer", "eu-addr2line", "readelf"]
# dwz moves a type only if it comes from one file, so the programs name the same one.
COMMON = '#line 1 "/src/common.h"\nstruct shared_record { int shared_field; long total; } shared_sample = {7, 11};\n'


@dataclass(frozen=True)
class Release:
    program: Program
    supplement: Path

    def packages(self):
        """The debug file in one package, the supplementary file in another."""
        return [write("app.deb", deb(self.program.packaged)),
                write("common.deb", deb({f"{SYSTEM_DEBUG[1:]}/{NAME}": self.supplement}))]


def build_release(directory, link, common=COMMON):
    programs = [build_program(directory / name, extra_code=common) for name in ["client", "server"]]
    supplement = directory / "common.debug"
    run("dwz", "-m", supplement, *DWZ_OPTIONS[link], *(program.debug for program in programs))
    assert b"shared_field" not in programs[0].debug.read_bytes()
    return Release(programs[0], supplement)


@pytest.fixture(scope="module")
def release(shared):
    return functools.cache(lambda link: build_release(shared / f"dwz-{link}", link))


def shared_names(client, program):
    """What needs both the debug file and its supplement?"""
    path, addresses = program.path, [program.address]
    frame = [rf"(?m)^measure\n.*{re.escape(program.source)}:{MEASURE_LINE}\b"]
    return {
        "gdb": gdb(["print shared_sample"], path, proofs=["shared_field = 7"]),
        "lldb": lldb(["target variable shared_sample"], path, proofs=["shared_field = 7"]),
        "llvm-symbolizer": llvm_symbolizer(path, addresses, frame),
        "eu-addr2line": eu_addr2line(path, addresses, frame),
        "readelf": readelf("info", path, ["shared_field"]),
    }[client]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("link", DWZ_OPTIONS)
def test_client_reads_names_from_a_supplement_in_another_package(dbgfs, release, link, client, way):
    dbgfs.enables(shared_names(client, release(link).program), *release(link).packages(), way=way)


def test_lldb_cannot_do_that_with_the_packages_installed(release):
    program, supplement = release("relative").program, release("relative").supplement
    installed = tree("installed", {program.id_name: program.debug, NAME: supplement})
    shared_names("gdb", program).ask_with(installed).is_complete()
    shared_names("lldb", program).ask_with(installed).is_empty()


@pytest.mark.parametrize("link", DWZ_OPTIONS)
def test_renamed_supplement_is_found_by_its_identity(dbgfs, release, link):
    source = write("loose.tar", tar({"1": release(link).program.debug, "2": release(link).supplement}))
    dbgfs.enables(shared_names("lldb", release(link).program), source)


def test_supplement_is_served_by_name_and_by_id(dbgfs, release):
    program, supplement = release("absolute").program, release("absolute").supplement
    mount = dbgfs.mount(*release("absolute").packages())
    assert mount.read(NAME) == supplement.read_bytes()
    assert mount.serves(program)
    assert mount.debuginfo(elf.build_id(supplement)) == supplement.read_bytes()
    assert mount.read(id_name(elf.build_id(supplement))) is not None


@pytest.mark.parametrize("link", ["absolute", "debug_sup"])
def test_supplement_of_another_release_is_not_merged(dbgfs, release, work, link):
    later = build_release(work / "later", link, COMMON.replace("long total", "long later_total"))
    program = release(link).program
    sources = Release(program, later.supplement).packages()
    assert b"later_total" not in dbgfs.mount(*sources).read(program.id_name)
    part = dbgfs.explain(program.path, *sources, status=1).part("supplement")
    assert not part["found"]
    assert [entry for entry in part["rejected"] if "common.deb" in entry["origin"]]


def test_ready_form_made_without_the_supplement_is_not_reused_once_it_is_there(dbgfs, release):
    debug_package, common_package = release("absolute").packages()
    question = shared_names("lldb", release("absolute").program)
    dbgfs.ask(question, debug_package).is_empty()
    dbgfs.enables(question, debug_package, common_package)
    dbgfs.ask(question, debug_package).is_empty()


@pytest.mark.parametrize("link", DWZ_OPTIONS)
def test_ls_and_explain_cover_the_supplement(dbgfs, release, link):
    packages = release(link).packages()
    assert [row["kind"] for row in dbgfs.json("ls", packages[1])] == ["supplement"]
    assert "common.deb!" in dbgfs.explain(release(link).program.path, *packages).part("supplement")["origin"]


def test_lldb_reads_a_file_that_dwz_compacted_alone(dbgfs):
    write("second.c", COMMON.replace("shared_sample", "second_sample"))
    program = build_program("alone", extra_code=COMMON, flags=[str(dbgfs.work / "second.c")])
    run("dwz", program.debug)
    assert "DW_TAG_partial_unit" in run("readelf", "--debug-dump=info", program.debug).stdout
    dbgfs.enables(shared_names("lldb", program), program.debug)
