"""Each program gets its own units, from whatever holds them, and never another's."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support import elf
from support.archives import compress, tar, tree, zip_
from support.clients import unit_contents
from support.commands import run, write
from support.dbgfs import WAYS
from support.packages import deb
from support.split import build_split

DEBUGGERS = ["gdb", "lldb"]


@pytest.fixture(params=["stripped", "unstripped"])
def form(request):
    return (lambda program: program.stripped()) if request.param == "stripped" else (lambda program: program)


def debuggers_print(dbgfs, program, *sources, way="mount"):
    for client in DEBUGGERS:
        dbgfs.enables(unit_contents(client, program), *program.sources(*sources), way=way)


HOLDERS = {
    "moved build tree": lambda program: tree("moved", {unit.dwo_name: unit.dwo for unit in program.units}),
    "zip": lambda program: write("units.zip", zip_(program.dwo_files)),
    "tarball in zip": lambda program: write("ci.zip", zip_({"units.tar.zst": tar(program.dwo_files, "zst")})),
    "dwp in deb": lambda program: write("a.deb", deb({"usr/lib/debug/usr/bin/app.dwp": program.llvm_package()})),
    "compressed dwp": lambda program: write("app.dwp.xz", compress(program.llvm_package(), "xz")),
    "names without suffix": lambda program: tree("blobs", {unit.id: unit.dwo for unit in program.units}),
}


@pytest.mark.parametrize("holder", HOLDERS)
def test_units_are_found_in_any_kind_of_source(dbgfs, split5, holder):
    dbgfs.enables(unit_contents("gdb", split5), HOLDERS[holder](split5))


@pytest.mark.parametrize("dwarf", [4, 5])
def test_units_are_found_in_objects_of_a_static_library(dbgfs, form, dwarf):
    program = build_split("single", dwarf=dwarf, flags=["-gsplit-dwarf=single"])
    run("ar", "rcs", "libunits.a", program.units[1].dwo)
    sdk = write("sdk.tar", tar({"libunits.a": dbgfs.work / "libunits.a"}))
    debuggers_print(dbgfs, form(program), program.units[0].dwo, sdk)


def test_units_are_gathered_from_a_package_and_a_loose_file(dbgfs, split5, form):
    first, second = split5.units
    debuggers_print(dbgfs, form(split5), write("part.dwp", split5.only(first).llvm_package()), second.dwo)


def test_split_dwarf_works_for_every_user(any_user, split5):
    for way in WAYS:
        any_user.enables(unit_contents("gdb", split5), split5.units[0].dwo.parent, way=way)


@pytest.mark.parametrize("comp_dir", [".", "/proc/self/cwd"])
def test_each_util_dwo_of_a_bazel_build_goes_to_its_unit(dbgfs, form, comp_dir):
    objects = [f"bazel-out/{package}/_objs/util.o" for package in ["a", "b", "c"]]
    program = build_split("bazel", objects, flags=[f"-fdebug-compilation-dir={comp_dir}"])
    source = write("units.tar", tar({unit.dwo_name: unit.dwo for unit in program.units}))
    for way in WAYS:
        debuggers_print(dbgfs, form(program), source, way=way)


@pytest.mark.parametrize("dwarf", [4, 5])
def test_units_with_one_name_and_different_build_directories_are_told_apart(dbgfs, form, dwarf):
    program = build_split("make", ["a/util.o", "b/util.o"], dwarf=dwarf, recursive=True)
    debuggers_print(dbgfs, form(program), write("units.tar", tar(program.dwo_files)), way="run")


def test_one_missing_unit_of_a_hundred_costs_only_itself(dbgfs):
    program = build_split("hundred", [f"part{number}.o" for number in range(100)], compiler="gcc", dwarf=4)
    missing = program.units[57]
    rest = program.only(*(unit for unit in program.units if unit != missing))
    source = write("units.tar", tar(rest.dwo_files))
    debuggers_print(dbgfs, rest, source)
    debuggers_print(dbgfs, rest.stripped(), source)
    parts = dbgfs.explain(program.path, source, status=1).parts("dwo")
    assert len(parts) == 100
    assert [(part["id"], part["name"]) for part in parts if not part["found"]] == [(missing.id, "part57.dwo")]
    assert "part57.dwo" in dbgfs("explain", "-s", source, program.path, status=1).stdout


@pytest.mark.parametrize("state", ["empty", "stale", "partial"])
def test_bad_package_does_not_hide_good_units(dbgfs, split, rebuilt, form, state):
    package = {"empty": b"", "stale": split.llvm_package(), "partial": rebuilt.only(rebuilt.units[0]).llvm_package()}
    installed = {f"usr/lib/debug/{name}": package[state] for name in ["app.dwp", f"{str(rebuilt.path)[1:]}.dwp"]}
    debuggers_print(dbgfs, form(rebuilt), write("old.tar", tar(installed)), write("new.tar", tar(rebuilt.dwo_files)))


def test_renamed_program_and_package_are_matched_by_id(dbgfs, split, form):
    renamed = form(split).renamed("server-2.0")
    debuggers_print(dbgfs, renamed, write("0001.bin", split.llvm_package()))


def test_two_skeletons_with_one_id_give_one_package(dbgfs):
    program = build_split("twice", dwarf=4, link_flags=["obj/shapes.o", "-Wl,-z,muldefs"])
    units = program.units[0].dwo.parent
    dbgfs("dwp", "-s", units, "-o", "made.dwp", program.path)
    assert sorted(elf.dwo_ids(dbgfs.work / "made.dwp")) == sorted(unit.id for unit in program.units)
    debuggers_print(dbgfs, program, units)


def test_unit_named_like_a_file_of_the_build_directory_is_served(dbgfs, form):
    program = build_split("clash", ["source/x.o", "section/y.o", "buildid/z.o"])
    debuggers_print(dbgfs, form(program), write("units.tar", tar(program.dwo_files)))


@pytest.mark.parametrize("dwarf", [4, 5])
def test_two_debuggers_on_one_mount_each_get_their_own_units(dbgfs, form, dwarf):
    programs = [form(build_split(release, dwarf=dwarf, release=release)) for release in ["old", "new"]]
    mount = dbgfs.mount(*(source for p in programs for source in p.sources(p.units[0].dwo.parent)))
    questions = [unit_contents(client, program) for client in DEBUGGERS for program in programs]
    with ThreadPoolExecutor(len(questions)) as pool:
        list(pool.map(mount.enables, questions))


@pytest.mark.parametrize("client", DEBUGGERS)
def test_units_of_another_build_are_never_offered(dbgfs, split, rebuilt, client):
    source = tree("source", {"app.dwp": split.llvm_package(), **{unit.dwo_name: unit.dwo for unit in split.units}})
    question = unit_contents(client, rebuilt)
    answer = dbgfs.ask(question, source, way="mount")
    answer.is_empty()
    assert "first_count" not in answer.result.output
    assert dbgfs.mount(source).read_as_debugger_of(rebuilt.path, "main.dwo") is None


def test_ambiguous_name_from_an_unknown_caller_is_absent_and_status_says_why(dbgfs, split, rebuilt):
    mount = dbgfs.mount(tree("source", {"1/main.dwo": split.units[0].dwo, "2/main.dwo": rebuilt.units[0].dwo}))
    assert mount.read("main.dwo") is None
    assert [miss for miss in mount.status()["misses"] if miss["path"].endswith("main.dwo") and miss["reason"]]


def test_unique_name_is_served_to_an_unknown_caller(dbgfs, split):
    unit = split.units[0]
    assert elf.dwo_ids(write("served", dbgfs.mount(write("main.dwo", unit.dwo)).read("main.dwo"))) == [unit.id]


def test_package_by_name_is_not_served_to_a_caller_without_skeletons(dbgfs, split):
    mount = dbgfs.mount(write("app.dwp", split.llvm_package()), split.debug)
    assert mount.read("app.dwp") is None
    assert mount.read_as_debugger_of(split.stripped().path, "app.dwp") is None


@pytest.mark.parametrize("names", [("main.o", "obj/shapes.o"), ("{build}/main.o", "{build}/obj/shapes.o")], ids=str)
def test_every_path_in_udbs_search_order_is_served(dbgfs, names):
    program = build_split("udb", names, dwarf=4)
    mount = dbgfs.mount(write("units.tar", tar(program.dwo_files)))

    def ids_at(name):
        served = mount.read_as_debugger_of(program.path, str(name).lstrip("/"))
        assert served, name
        return sorted(elf.dwo_ids(write("served", served)))

    unit = program.units[1]
    for name in [unit.dwo_name, "shapes.dwo", program.comp_dir / unit.dwo_name]:
        assert ids_at(name) == [unit.id]
    for name in ["app.dwp", f"{program.path}.dwp"]:
        assert ids_at(name) == sorted(unit.id for unit in program.units)


def test_ls_has_a_row_for_each_unit(dbgfs, split, split5):
    source = tree("source", {"app.dwp": split.llvm_package(), "units.tar": tar(split5.dwo_files)})
    assert {(row["kind"], row["id"], row["origin"]) for row in dbgfs.json("ls", source)} == {
        *(("dwo", unit.id, f"{source}/app.dwp") for unit in split.units),
        *(("dwo", unit.id, f"{source}/units.tar!{name}") for name, unit in zip(split5.dwo_files, split5.units)),
    }


def test_explain_tells_found_units_from_stale_ones(dbgfs, split, rebuilt, form):
    source = tree("source", {"main.dwo": rebuilt.units[0].dwo, "obj/shapes.dwo": split.units[1].dwo})
    program = form(rebuilt)
    found, stale = dbgfs.explain(program.path, *program.sources(source), status=1).parts("dwo")
    assert (found["id"], found["found"], found["origin"]) == (rebuilt.units[0].id, True, f"{source}/main.dwo")
    assert (stale["id"], stale["found"]) == (rebuilt.units[1].id, False)
    assert [entry["origin"] for entry in stale["rejected"]] == [f"{source}/obj/shapes.dwo"]


@pytest.mark.parametrize("section", [".debug_cu_index", ".debug_info.dwo"])
def test_corrupt_package_is_named_and_other_units_are_served(dbgfs, split5, section):
    first, second = split5.units
    package = write("source/broken.dwp", split5.only(second).llvm_package())
    elf.overwrite(package, elf.sections(package)[section].offset + 4, b"\xff" * 12)
    source = write("source/main.dwo", first.dwo).parent
    debuggers_print(dbgfs, split5.only(first), source)
    assert dbgfs.explain(split5.path, source, status=1).mentions("broken.dwp")


def test_corrupt_unit_is_named_and_other_units_are_served(dbgfs, split):
    first, second = split.units
    source = tree("source", {"main.dwo": first.dwo, "broken.dwo": second.dwo})
    elf.overwrite(source / "broken.dwo", elf.sections(second.dwo)[".debug_info.dwo"].offset, b"\xf0\xff\xff\x7f")
    debuggers_print(dbgfs, split.only(first), source)
    assert "broken.dwo" in dbgfs("ls", source, status=1).stderr
