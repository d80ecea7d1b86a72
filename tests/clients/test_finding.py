"""The right file is found, or none, in the situations that mislead other tools."""

import errno
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import elf
from support.archives import Symlink, compress, tar, tree
from support.clients import backtrace, control, file_and_line
from support.commands import eventually, run, write
from support.dbgfs import WAYS
from support.packages import deb, rpm
from support.programs import build_linked_program, build_program, id_name

NOTICE_SECONDS = 2  # how soon a change in a source directory is promised to show


@pytest.mark.parametrize("packed", [False, True], ids=["files", "archive"])
@pytest.mark.parametrize("order", [1, -1], ids=["program first", "debug file first"])
def test_debug_file_wins_over_the_stripped_program(dbgfs, app, order, packed):
    files = [app.path, app.debug][::order]
    sources = [write("both.tar", tar({file.name: file for file in files}))] if packed else files
    mount = dbgfs.mount(*sources)
    assert mount.serves(app)
    mount.enables(file_and_line("llvm-symbolizer", app))


@pytest.mark.parametrize("order", [1, -1])
def test_source_order_decides_between_programs_with_one_id(dbgfs, order):
    first, second = [build_program(name, build_id="0x" + "c0" * 20) for name in ["north", "south"]][::order]
    sources = [write("first.tar.gz", tar({"app.debug": first.debug}, "gz")), second.debug]
    assert dbgfs.mount(*sources).serves(first)
    part = dbgfs.explain(first.path, *sources).part("debuginfo")
    assert "first.tar.gz" in part["origin"]
    assert [rejected for rejected in part["rejected"] if rejected["origin"] == str(second.debug)]


@pytest.mark.parametrize("size", [4, 8, 16, 20, 32, 64])
def test_id_of_any_length_resolves(dbgfs, size):
    program = build_program("sized", build_id="0x" + bytes(range(0xA0, 0xA0 + size)).hex())
    mount = dbgfs.mount(write("app.deb", deb(program.packaged)))
    assert mount.serves(program)
    mount.enables(file_and_line("llvm-symbolizer", program))


def test_id_in_capitals_resolves(dbgfs, app):
    mount = dbgfs.mount(app.debug)
    assert mount.debuginfo(app.build_id.upper()) == app.debug.read_bytes()
    assert mount.read(id_name(app.build_id.upper())) == app.debug.read_bytes()
    assert dbgfs.explain(app.build_id.upper(), app.debug, app.path).part("debuginfo")["found"]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("client", ["gdb", "lldb", "eu-addr2line"])
def test_debuglink_is_found_after_the_program_has_moved(dbgfs, linked, client, way):
    source = write("app.deb", deb({"usr/lib/debug/usr/bin/app.debug": linked.debug}))
    dbgfs.enables(file_and_line(client, linked.moved_to("some/where/else/renamed")), source, way=way)


@pytest.fixture(scope="module")
def releases(shared):
    """Two programs whose debuglinks both say app.debug, and an archive of both debug files."""
    old, new = (build_linked_program(shared / name) for name in ["release1", "release2"])
    return old, new, write(shared / "releases.tar", tar({"1/app.debug": old.debug, "2/app.debug": new.debug}))


@pytest.mark.parametrize("client", ["gdb", "lldb", "readelf", "llvm-symbolizer", "eu-addr2line"])
def test_each_release_gets_its_own_debuglink_file(dbgfs, releases, client):
    *programs, source = releases
    mount = dbgfs.mount(source)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda program: mount.enables(file_and_line(client, program)), programs))


def test_program_replaced_at_the_same_path_gets_its_own_debuglink_file(dbgfs, releases):
    *programs, source = releases
    mount = dbgfs.mount(source)
    for program in programs:
        os.replace(program.moved_to("bin/new").path, "bin/app")
        mount.enables(file_and_line("gdb", program.moved_to("bin/app")))


def test_ambiguous_debuglink_name_is_not_guessed(dbgfs, releases, work):
    assert dbgfs.mount(releases[-1]).read(f"{work}/app.debug".lstrip("/")) is None


def test_debuglink_file_with_another_crc_is_not_served(dbgfs, releases):
    old, new, _ = releases
    answer = dbgfs.ask(file_and_line("gdb", old), new.debug)
    answer.is_empty()
    assert "CRC" not in answer.result.output


@pytest.mark.parametrize("directory", ["bin", "build.debug"])
@pytest.mark.parametrize("name", ["app.debug", "app.dbg", "app"])
def test_debuglink_of_any_name_is_found_and_its_absence_is_quiet(dbgfs, other, name, directory):
    program = build_linked_program("odd", debug_name=name).moved_to(f"{directory}/app")
    question = file_and_line("gdb", program)
    dbgfs.enables(question, write("symbols.tar", tar({f"symbols/{name}": program.debug})))
    assert dbgfs.ask(question, other.debug).result.output == question.ask().result.output


def test_links_to_files_are_followed_in_a_linked_source(dbgfs, app):
    tree("execroot", {"bin/app/app.debug": Symlink(str(app.debug))})
    os.symlink("execroot/bin", "bazel-bin")
    assert dbgfs.mount("bazel-bin").serves(app)


def test_explain_mentions_a_link_that_was_not_followed(dbgfs, app):
    source = tree("bazel-bin", {"app.runfiles": Symlink(str(app.debug.parent)), "stale.debug": Symlink("/gone")})
    explanation = dbgfs.explain(app.path, source, status=1)
    assert explanation.mentions("app.runfiles")
    assert explanation.mentions("stale.debug")


def test_compressed_kernel_module_is_served_as_elf(dbgfs, work):
    write("module.c", "int init_module(void) { return 0; }\n")
    run("gcc", "-g", "-r", "-Wl,--build-id", "-o", "module.ko", "module.c")
    module = work / "module.ko"
    source = tree("modules", {"kernel/module.ko.xz": compress(module, "xz")})
    assert dbgfs.mount(source).debuginfo(elf.build_id(module)) == module.read_bytes()


@pytest.mark.parametrize("pack", [deb, rpm, tar], ids=lambda pack: pack.__name__)
def test_id_that_only_the_metadata_claims_is_not_served(dbgfs, app, other, pack):
    mount = dbgfs.mount(write("lying", pack({f"usr/lib/debug/{app.id_name}": other.debug})))
    assert not mount.serves(app)
    assert mount.read(app.id_name) is None


def test_file_filed_under_another_id_is_not_served(dbgfs, app, other):
    assert dbgfs.mount(tree("store", {app.id_name: other.debug})).read(app.id_name) is None


def test_false_claim_does_not_hide_the_true_file(dbgfs, app, other):
    lying = write("lying.deb", deb({f"usr/lib/debug/{app.id_name}": other.debug}))
    assert dbgfs.mount(lying, write("true.deb", deb(app.packaged))).serves(app)


def test_first_backtrace_is_complete_the_moment_the_mount_appears(dbgfs, app):
    source = write("slow.tar.bz2", tar({"filler": os.urandom(6 << 20), "app.debug": app.debug}, "bz2"))
    control(backtrace(app))
    dbgfs.mount(source).ask(backtrace(app)).is_complete()


@pytest.mark.parametrize("name", ["app.deb", "new/directory/app.deb"])
def test_package_dropped_into_a_source_directory_is_served(dbgfs, app, name):
    mount = dbgfs.mount(tree("source", {}))
    assert mount.read(app.id_name) is None
    write(f"source/{name}", deb(app.packaged))
    assert eventually(lambda: mount.read(app.id_name) == app.debug.read_bytes(), NOTICE_SECONDS)


@pytest.mark.parametrize("named", ["source", "source/app.debug"])
@pytest.mark.parametrize("pack", [lambda file: file, lambda file: tar({"a": file})], ids=["file", "archive"])
def test_file_rebuilt_in_place_is_served_under_its_new_id_only(dbgfs, app, other, pack, named):
    write("source/app.debug", pack(app.debug))
    mount = dbgfs.mount(named)
    assert mount.serves(app)
    assert not mount.serves(other)
    write("source/app.debug", pack(other.debug))
    assert read_or_stale((mount / app.id_name).read_bytes) in (None, app.debug.read_bytes())
    assert eventually(lambda: mount.serves(other), NOTICE_SECONDS)
    assert read_or_stale((mount / app.id_name).read_bytes) in (None, app.debug.read_bytes())


def test_open_file_never_shows_the_bytes_that_replaced_it(dbgfs, app, other):
    source = write("source/app.debug", app.debug)
    mount = dbgfs.mount(source.parent)
    with (mount / app.id_name).open("rb") as file:
        write(source, other.debug)
        assert read_or_stale(file.read) in (None, app.debug.read_bytes())


def read_or_stale(read):
    try:
        return read()
    except OSError as error:
        assert error.errno in (errno.ENOENT, errno.ESTALE)
        return None
