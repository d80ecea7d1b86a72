"""sysroot/<name>/, and the recordings and images of other tools as sources."""

import os
import re
import shutil

import pytest

from support.archives import Hardlink, Symlink, compress, tar, tree, zip_
from support.clients import GDB, Question, file_and_line
from support.commands import eventually, run, write
from support.crashes import batch, build_crash
from support.images import docker_save, oci_layout

IMAGES = {
    "oci directory": lambda layers: tree("image", oci_layout(layers)),
    "oci archive": lambda layers: write("image", tar(oci_layout(layers))),
    "docker archive": lambda layers: write("image", tar(docker_save(layers))),
    "compressed docker archive": lambda layers: write("image", tar(docker_save(layers), "gz")),
}
images = pytest.mark.parametrize("make_image", IMAGES.values(), ids=list(IMAGES))


def contents(directory):
    return {str(path.relative_to(directory)): path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_core_has_its_own_modules_at_their_paths_and_link_map_names(dbgfs, work):
    crash = build_crash(work)
    saved = shutil.copytree(crash.build, "saved")
    crash.replace_build()
    mount = dbgfs.mount(crash.core, saved)
    assert os.listdir(mount / "sysroot") == ["core"]
    for name in ["bin/depot", "lib/libscale.so", "bin/../lib/libscale.so"]:
        assert mount.read(f"sysroot/core{crash.build}/{name}") == (work / "saved" / name).read_bytes()
    assert sorted(os.listdir(mount / f"sysroot/core{crash.build}")) == ["bin", "lib"]
    assert mount.read("sysroot/core/etc/passwd") is None
    assert mount.read("sysroot/core/.dbgfs/core") == crash.core.read_bytes()


def test_core_of_a_recording_is_read_in_place(dbgfs, work):
    crash = build_crash(work)
    dbgfs("pack", "-o", "crashes/crash.tar.zst", crash.core, cwd=tree("crashes", {}).parent)
    mount = dbgfs.mount("crashes")
    assert os.listdir(mount / "sysroot") == ["crash.tar.zst"]
    assert mount.read("sysroot/crash.tar.zst/.dbgfs/core") == crash.core.read_bytes()
    assert mount.status()["unpacked_bytes"] == 0
    assert "libthread_db.so.1" not in os.listdir(mount / "sysroot/crash.tar.zst/.dbgfs/libraries")


def test_module_that_is_added_to_the_sources_later_appears(dbgfs, work):
    crash = build_crash(work)
    library = crash.library.read_bytes()
    crash.replace_build()
    mount = dbgfs.mount(crash.core, tree("later", {}))
    assert mount.read(f"sysroot/core{crash.library}") is None
    assert b"libscale.so" in mount.read("sysroot/core/.dbgfs/notes")
    write("later/any-name", library)
    assert eventually(lambda: mount.read(f"sysroot/core{crash.library}") == library)


def test_name_of_two_files_is_for_neither(dbgfs):
    mount = dbgfs.mount(tree("all", {f"{name}/root.tar": tar({"file": name.encode()}) for name in "ab"}))
    assert mount.read("sysroot/root.tar/file") is None


def test_links_are_resolved_inside_a_root_filesystem(dbgfs):
    mount = dbgfs.mount(write("root.tar.gz", tar({
        "./usr/lib/libx.so.1.2": b"library",
        "./usr/lib/libx.so.1": Symlink("libx.so.1.2"),
        "./usr/lib/same": Hardlink("./usr/lib/libx.so.1.2"),
        "./lib": Symlink("usr/lib"),
        "./lib64/ld.so": Symlink("/lib/libx.so.1"),
        "./absolute": Symlink("/etc/passwd"),
        "./climbing": Symlink("../../../../../../etc/passwd"),
        "./usr/lib/libx.so.1.2-gdb.py": b"print()",
        "./usr/lib/libthread_db.so.1": b"code",
    }, "gz")))
    assert os.listdir(mount / "sysroot") == ["root.tar.gz"]
    for name in ["lib/libx.so.1", "lib64/ld.so", "lib/same"]:
        assert mount.read(f"sysroot/root.tar.gz/{name}") == b"library"
    for name in ["absolute", "climbing", "lib/libx.so.1.2-gdb.py", "lib/libthread_db.so.1"]:
        assert mount.read(f"sysroot/root.tar.gz/{name}") is None


@images
def test_layers_are_laid_in_order_with_their_whiteouts(dbgfs, make_image):
    mount = dbgfs.mount(make_image([
        {"kept": b"1", "changed": b"1", "twin": Hardlink("changed"), "gone": b"1", "gone-too/file": b"1",
         "opaque/old": b"1", "back/old": b"1", "was-directory/file": b"1", "was-file": b"1"},
        {"changed": b"2", ".wh.gone": b"", ".wh.gone-too": b"", "opaque/new": b"2", "opaque/.wh..wh..opq": b"",
         ".wh.back": b"", "was-directory": b"2", "was-file/file": b"2"},
        {"back/new": b"3", "link": Symlink("/changed")},
    ]))
    assert os.listdir(mount / "sysroot") == ["image"]
    assert contents(mount / "sysroot/image") == {
        "kept": b"1", "twin": b"1", "changed": b"2", "opaque/new": b"2", "was-directory": b"2", "was-file/file": b"2",
        "back/new": b"3", "link": b"2"}


def test_image_that_lacks_a_layer_shows_nothing(dbgfs):
    members = docker_save([{"file": b"old"}, {"file": b"new"}])
    del members[next(iter(members))]
    mount = dbgfs.mount(write("image", tar(members)))
    assert mount.read("sysroot/image/file") is None


@images
def test_image_is_a_source_by_id(dbgfs, app, other, make_image):
    mount = dbgfs.mount(make_image([{"bin/app": app.path, **app.packaged}, {"bin/app": other.path}]))
    assert mount.serves(app)
    for program in [app, other]:
        assert mount.read(f"buildid/{program.build_id}/executable") == program.path.read_bytes()


def test_rr_trace_is_a_source_by_id(dbgfs, app, other):
    trace = tree("app-0", {"version": b"85\n", "mmaps": b"maps", "mmap_pack_3_app": app.unstripped,
                           "mmap_hardlink_4_app": other.unstripped})
    for program in [app, other]:
        dbgfs.enables(file_and_line("gdb", program), trace)


def test_pernosco_package_is_a_source(dbgfs, app, work):
    source = app.unstripped.parent / app.source
    members = {"mmap_pack_3_app": app.path, f"debug/{app.id_name}": app.debug,
               "files.user/sources.zip": zip_({str(source).lstrip("/"): source})}
    package = write("trace.tar.zst", compress(tar(members), "zst") + b"trailing signature")
    mount = dbgfs.mount(package)
    mount.enables(file_and_line("gdb", app))
    assert mount.read(f"buildid/{app.build_id}/executable") == app.path.read_bytes()
    assert mount.read(f"buildid/{app.build_id}/source{source}") == source.read_bytes()


def test_pernosco_package_gives_split_units(dbgfs, work):
    crash = build_crash(work, "-gsplit-dwarf")
    units = {f"debug/.dwo/{i:016x}.dwo": path.read_bytes() for i, path in enumerate(crash.build.rglob("*.dwo"))}
    for path in list(crash.build.rglob("*.dwo")):
        path.unlink()
    question = Question((GDB, *batch("gdb", ["info scope weigh"]), crash.library), ("Symbol tare",))
    dbgfs.enables(question, write("trace.tar.zst", tar(units, "zst")))


def test_gdbserver_target_is_debugged_with_the_images_files(dbgfs, work):
    crash = build_crash(work)
    libraries = re.findall(r"(/\S+) \(0x", run("ldd", crash.program).stdout)
    layer = {os.path.normpath(path): work / path for path in [crash.program, *libraries]}
    image = write("image.tar", tar(docker_save([layer])))
    run("strip", crash.program, crash.library)
    mount = dbgfs.mount(image)

    def debug(root):
        commands = [f"set sysroot {root}", f"target remote | gdbserver - {crash.program}", "continue", "backtrace"]
        proofs = (r"weigh \(load=0x0\) at scale.c:3", r"main \(\) at depot.cc:15")
        return Question((GDB, *batch("gdb", commands), f"{root}{crash.program}"), proofs).ask()

    debug("/").is_empty()
    debug(mount / "sysroot/image.tar").is_complete()
