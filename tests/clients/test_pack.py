"""pack gathers what a core, program, process or trace needs, and nothing that it should not."""

import os
import shutil
import time
from pathlib import Path

import pytest
from support import elf
from support.archives import compress, tar, tree
from support.commands import llvm, run, start, write
from support.containers import runc
from support.cores import FAULT_TEXT, build_crasher, dump_core, manifest, started
from support.crashes import batch, replay
from support.processes import descendants
from support.programs import build_program
from support.terminal import Terminal


@pytest.fixture(scope="module")
def crasher(shared):
    return build_crasher(shared / "packed", flags=["-gsplit-dwarf"])


@pytest.fixture(scope="module")
def core(crasher):
    return crasher.crash(crasher.directory / "core")


def pack(dbgfs, *arguments, **options):
    """Packs, unpacks with GNU tar, and gives the result and the members' bytes by role."""
    result = dbgfs("pack", "-o", "crash.tar.zst", *arguments, **options)
    shutil.rmtree("unpacked", ignore_errors=True)
    os.mkdir("unpacked")
    run("tar", "-xf", "crash.tar.zst", "-C", "unpacked")
    members = {}
    for member in manifest("crash.tar.zst")["members"]:
        for role in member["roles"]:
            members.setdefault(role, []).append(Path("unpacked", member["name"]).read_bytes())
    return result, members


def holds(members, role, *files):
    return all(Path(file).read_bytes() in members.get(role, []) for file in files)


def test_core_is_packed_with_all_that_it_needs(dbgfs, crasher, core):
    result, members = pack(dbgfs, core)
    assert holds(members, "core", core)
    assert holds(members, "executable", crasher.path, crasher.library, "/lib/x86_64-linux-gnu/libc.so.6")
    assert holds(members, "dwo", *crasher.directory.glob("*.dwo"))
    assert holds(members, "source", crasher.library_source)
    assert holds(members, "libthread_db", "/lib/x86_64-linux-gnu/libthread_db.so.1")
    assert "packed 1 core" in result.stdout and "packed 2 split units" in result.stdout
    assert "vdso" not in result.stderr


def test_unpacked_recording_serves_plain_gdb(dbgfs):
    crasher = build_crasher("build")
    pack(dbgfs, crasher.crash())
    shutil.rmtree("build")
    gdb = ["gdb", "-nx", "-batch", "-ex", "print tare", f"unpacked/sysroot{crasher.path}", "unpacked/cores/core"]
    assert "= 41" not in run(*gdb, status=None).stdout
    output = run(*gdb, "-iex", "set sysroot unpacked/sysroot", "-iex", "directory unpacked/source").stdout
    assert "= 41" in output and FAULT_TEXT in output


def test_same_input_gives_the_same_bytes_however_it_comes_and_goes(dbgfs, core):
    dbgfs("pack", "-o", "first", core)
    expected = Path("first").read_bytes()
    assert dbgfs("pack", "-o", "-", core).data == expected
    shutil.rmtree(dbgfs.cache)
    assert dbgfs("pack", "-o", "-", "-", stdin=core.read_bytes()).data == expected


def test_compressed_core_on_standard_input_is_stored_plain(dbgfs, core):
    assert holds(pack(dbgfs, "--no-sources", "-", stdin=compress(core, "zst"))[1], "core", core)


def test_standard_input_that_is_no_core_is_refused(dbgfs):
    assert "standard input: empty" in dbgfs.refuses("pack", "-o", "out", "-")
    assert "not a core" in dbgfs("pack", "-o", "out", "-", stdin=b"text\n", status=1).stderr
    assert os.listdir() == []


def test_recording_is_private_and_replaces_the_old_file_only_when_whole(dbgfs, app):
    output = write("out", "earlier")
    dbgfs("pack", "-o", output, app.path, "absent", status=1)
    assert output.read_text() == "earlier"
    dbgfs("pack", "-o", output, app.path)
    assert output.stat().st_mode & 0o777 == 0o600 and os.listdir() == ["out"]
    assert "replace an input" in dbgfs.refuses("pack", "-o", output, output)


def test_what_is_missing_is_named_and_fails_strict(dbgfs):
    program = build_program("bare", flags=["-static"])
    assert f"missing debug file: {program.path}" in pack(dbgfs, program.path)[0].stderr
    assert [gap["id"] for gap in manifest("crash.tar.zst")["missing"]] == [program.build_id]
    dbgfs("pack", "--strict", "-o", "strict", program.path, status=1)
    assert not Path("strict").exists()
    dbgfs("pack", "--strict", "-o", "strict", "-s", program.debug, "-s", "bare/bare.c", program.path)


def test_program_is_packed_with_its_libraries(dbgfs, crasher):
    _, members = pack(dbgfs, "--no-sources", crasher.path)
    assert holds(members, "executable", crasher.path, crasher.library)
    assert "core" not in members and "source" not in members


def test_debug_files_keep_their_bytes(dbgfs, linked, symbols):
    program = build_program("small", compression="zlib")
    _, members = pack(dbgfs, "--no-sources", "-s", symbols, "-s", program.debug, program.path, linked.path)
    assert holds(members, "debuginfo", program.debug, linked.debug)
    report = dbgfs.json("explain", "crash.tar.zst", status=None)
    origins = [module["parts"][1]["origin"] for module in report["modules"] if module["kind"] == "program"]
    assert len(origins) == 2 and all("crash.tar.zst!" in origin for origin in origins)


@pytest.mark.parametrize("options", [[], ["--dwarf-5"]], ids=["debugaltlink", "debug_sup"])
def test_supplementary_file_is_packed_and_replayed(dbgfs, options):
    first, second = build_program("first"), build_program("second")
    run("dwz", *options, "-m", "common.debug", "-M", Path("common.debug").absolute(), first.debug, second.debug)
    members = pack(dbgfs, "-s", first.debug, first.path)[1]
    assert holds(members, "supplement", "common.debug") and holds(members, "source", "first/first.c")
    assert b"sensor" not in first.debug.read_bytes()
    os.remove("common.debug")
    shutil.rmtree("first")
    assert "sensor = " in dbgfs(*replay("gdb", "crash.tar.zst"), *batch("gdb", ["print latest"])).stdout


def test_dwarf_package_is_packed_as_stored(dbgfs):
    crasher = build_crasher("build", flags=["-gsplit-dwarf", "-gdwarf-4"])
    run(llvm("llvm-dwp"), "-o", "build/scales.dwp", "build/main.dwo")
    os.remove("build/main.dwo")
    assert holds(pack(dbgfs, "--no-sources", crasher.path)[1], "dwp", "build/scales.dwp")


def test_library_upgraded_after_the_crash_is_not_packed(dbgfs):
    crasher = build_crasher("build")
    core = crasher.crash()
    build_crasher("build", tare=42)
    result, members = pack(dbgfs, "--no-sources", core)
    assert not holds(members, "executable", crasher.library) and "another build" in result.stderr


def test_sparse_core_stays_small(dbgfs):
    write("hole.c", "#include <stdlib.h>\nint main(void) { char *p = calloc(64, 1 << 20); *p = 1; abort(); }\n")
    run("gcc", "-static", "-o", "hole", "hole.c")
    core = dump_core("core", "./hole")
    dbgfs("pack", "-o", "out", core)
    assert core.stat().st_size > 64 << 20 and Path("out").stat().st_size < 1 << 20


def test_progress_shows_on_a_terminal_only(dbgfs, app):
    terminal = Terminal("TERM=xterm", *dbgfs.argv("pack", "-o", "out", app.path))
    terminal.expect("packing")
    terminal.expect("packed")
    assert terminal.wait() == 0
    assert "packing" not in dbgfs("pack", "-o", "out", app.path).stderr


def still_echoes(process):
    process.stdin.write("alive\n")
    process.stdin.flush()
    return process.stdout.readline() == "alive\n"


def test_process_runs_on_and_its_replaced_program_is_taken_as_mapped(dbgfs):
    crasher = build_crasher("build")
    original = write("original", crasher.path)
    process = crasher.start()
    crasher.path.unlink()
    write(crasher.path, Path("/bin/true"))
    _, members = pack(dbgfs, "--pid", process.pid)
    assert still_echoes(process)
    assert holds(members, "executable", original, crasher.library) and not holds(members, "executable", "/bin/true")
    assert holds(members, "source", crasher.library_source, "build/src/main.cc")


def test_replaced_library_without_an_id_is_never_taken_from_its_path(any_user, work):
    flags = ["-Wl,--build-id=none"]
    crasher = build_crasher("build", flags=flags)
    process = crasher.start(*any_user.user.prefix)
    mapped = write("mapped", crasher.library)
    crasher.library.unlink()
    build_crasher("build", tare=42, flags=flags)
    assert crasher.library.read_bytes()[:4096] == mapped.read_bytes()[:4096]
    result, members = pack(any_user, "--no-sources", "--pid", process.pid)
    assert not holds(members, "executable", crasher.library)
    assert holds(members, "executable", mapped) if any_user.user.uid == 0 else "was replaced" in result.stderr
    # As the kernel's handler is run.
    _, members = pack(any_user, "--no-sources", "--root", "/", write("core", members["core"][0]))
    assert not holds(members, "executable", crasher.library)


@pytest.mark.root
def test_process_in_a_runc_container_is_replayed_from_the_containers_files(dbgfs):
    crasher = build_crasher("inside", flags=["-gsplit-dwarf"])
    hidden = Path("inside").rename("hidden").absolute()
    build_crasher("inside", tare=42)
    process = crasher.start(*runc({crasher.directory: hidden}))
    (pid,) = [pid for pid, name in descendants().items() if name == crasher.path.name]
    _, members = pack(dbgfs, "--pid", pid)
    assert still_echoes(process)
    assert holds(members, "executable", hidden / "libweigh.so") and not holds(members, "executable", crasher.library)
    shutil.rmtree(hidden)
    commands = ["thread apply all backtrace", "frame function main", "print loads", "list weigh"]
    output = dbgfs(*replay("gdb", "crash.tar.zst"), *batch("gdb", commands)).output
    for text in ["idle ()", "libthread_db enabled", "{3, 14, 15}", FAULT_TEXT]:
        assert text in output


def test_options_for_a_core_are_refused_with_a_process_alone(dbgfs):
    assert "--pid" in dbgfs.refuses("pack", "-o", "out", "--pid", start("cat").pid, "--root", "/", status=2)


def test_process_in_a_container_gives_the_container_files(dbgfs):
    crasher = build_crasher("inside", flags=["-gsplit-dwarf"])
    hidden = Path("inside").rename("hidden").absolute()
    build_crasher("inside", tare=42)
    write(crasher.library_source, "the host's\n")
    process = started("unshare", "--map-root-user", "--mount", "sh", "-ec", 'mount --bind "$0" "$1"; exec "$2" echo',
                      hidden, crasher.directory, crasher.path)
    _, members = pack(dbgfs, "--pid", process.pid)
    assert still_echoes(process)
    assert holds(members, "executable", hidden / "libweigh.so") and holds(members, "dwo", hidden / "weigh.dwo")
    assert holds(members, "source", hidden / "src/weigh.cc") and not holds(members, "source", crasher.library_source)


@pytest.mark.parametrize("kind", ["pack", "hardlink"])
def test_rr_trace_is_packed_with_debug_files_and_reported_unless_rr_packed(dbgfs, app, kind):
    trace = tree("app-0", {"version": b"85\n", "events": b"events", f"mmap_{kind}_3_app": app.path})
    (trace / "data").symlink_to(write("outside", "not the trace's"))
    Path("latest-trace").symlink_to(trace)
    result, members = pack(dbgfs, "-s", app.debug, "latest-trace")
    assert holds(members, "rr", trace / "events", app.path) and holds(members, "debuginfo", app.debug)
    assert not holds(members, "rr", "outside") and Path("unpacked/rr/app-0/version").exists()
    assert ("rr pack" in result.stderr) == (kind != "pack")


def test_other_directory_is_refused(dbgfs):
    assert "rr trace" in dbgfs.refuses("pack", "-o", "out", tree("notes", {"a": b"a"}))


def sources_of(dbgfs, subject, name):
    report = dbgfs.json("explain", subject, status=None)
    (module,) = [module for module in report["modules"] if module["path"].endswith(name)]
    return module["sources"]


def test_source_edited_after_the_build_is_withheld_for_its_date(dbgfs):
    crasher = build_crasher("build")
    assert str(crasher.library_source) in sources_of(dbgfs, crasher.library, "libweigh.so")["unverified"]
    os.utime(write(crasher.library_source, "edited\n"), (time.time() + 5,) * 2)
    result, members = pack(dbgfs, crasher.path)
    assert not holds(members, "source", crasher.library_source) and holds(members, "source", "build/src/main.cc")
    assert f"{crasher.library_source}: changed after the build" in result.stderr


def test_source_edited_after_the_build_is_withheld_for_its_checksum(dbgfs):
    kept, edited = write("kept.c", "int main(void) { return 0; }\n"), write("edited.c", "int edited;\n")
    run(llvm("clang"), "-gdwarf-5", "-o", "summed", kept, edited)
    os.utime(write(edited, "int changed;\n"), (1e9, 1e9))
    result, members = pack(dbgfs, "summed")
    assert holds(members, "source", kept) and not holds(members, "source", edited)
    assert f"{edited}: its checksum" in result.stderr
    sources = sources_of(dbgfs, "crash.tar.zst", "summed")
    assert (sources["verified"], sources["unverified"]) == (1, [])


def test_libraries_built_from_one_relative_path_never_get_each_others_source(dbgfs):
    for name in ["left", "right"]:
        write(f"{name}/src/util.c", f"int {name}(void) {{ return 0; }}\n")
        run("gcc", "-g", "-shared", f"-ffile-prefix-map={Path(name).absolute()}=.", "-o", f"lib{name}.so", "src/util.c",
            cwd=name)
    pack(dbgfs, "-s", "left", "-s", "right", "left/libleft.so", "right/libright.so")
    recorded = manifest("crash.tar.zst")
    for name in ["left", "right"]:
        (build,) = [build for build in recorded["builds"] if build["build_id"] == elf.build_id(f"{name}/lib{name}.so")]
        texts = [Path("unpacked", recorded["members"][source["member"]]["name"]).read_text() for source in build["sources"]]
        assert texts == [Path(name, "src/util.c").read_text()]


def program_that_names(path):
    return build_program("naming", extra_code=f'#line 1 "{path}"\nint named(void) {{ return 1; }}\n')


def test_dwarf_does_not_pull_in_a_key(dbgfs):
    key = write("home/.ssh/id_ed25519", "stands for a key\n")
    result, members = pack(dbgfs, program_that_names(key).unstripped)
    assert holds(members, "source", "naming/naming.c") and not holds(members, "source", key)
    assert "directory of keys" in result.stderr


def test_link_named_libthread_db_does_not_pull_in_another_file(dbgfs):
    libc = write("lib/libc.so.6", Path("/lib/x86_64-linux-gnu/libc.so.6"))
    libc.with_name("libthread_db.so.1").symlink_to(write("letter", "for my eyes\n"))
    program = build_program("beside", flags=[f"-Wl,-rpath,{libc.parent}"])
    _, members = pack(dbgfs, "--no-sources", program.path)
    assert Path(f"unpacked/sysroot{libc}").exists() and "libthread_db" not in members


def test_dwarf_from_an_archive_does_not_pull_in_files_from_disk(dbgfs):
    private = write("home/private.c", "int private;\n")
    program = program_that_names(private)
    _, members = pack(dbgfs, "-s", write("vendor.tar", tar({"app.debug": program.debug})), program.path)
    assert holds(members, "debuginfo", program.debug) and not holds(members, "source", private)
    assert holds(pack(dbgfs, program.unstripped)[1], "source", private)
