"""`replay`, and `run` with a core: the process's own files, and nothing run unasked."""

import functools
import http.server
import os
import re
import shutil
import threading
import time
from pathlib import Path

import pytest

from support import elf
from support.archives import compress, tar, tree
from support.clients import GDB, Question
from support.commands import run, write
from support.crashes import (DEBUGGERS, IMPOSTOR, SCALE, Crash, batch, build_crash, compile_library, dump_core,
                             replay, whole_story)
from support.dbgfs import only_message

both = pytest.mark.parametrize("debugger", DEBUGGERS)


@pytest.fixture(scope="module")
def moved(shared):
    """A crash whose build tree is only in build.tar, beside the core."""
    crash = build_crash(shared / "moved", "-gsplit-dwarf")
    run("tar", "-cf", "build.tar", "build", cwd=crash.core.parent)
    crash.replace_build()
    return crash


@pytest.fixture
def crash(work):
    return build_crash(work)


def build_of(crash):
    return crash.core.parent / "build.tar"


def pack(dbgfs, *inputs):
    dbgfs("pack", "-o", "crash.tar.zst", *inputs)
    return "crash.tar.zst"


def ask(dbgfs, debugger, commands, *arguments):
    return dbgfs(*replay(debugger, *arguments), *batch(debugger, commands), status=None)


def tells_all(dbgfs, debugger, *arguments):
    answer = whole_story(debugger).ask(*dbgfs.argv(*replay(debugger, *arguments)))
    answer.is_complete()
    assert "impostor" not in answer.result.output
    return answer.result


@both
def test_core_from_elsewhere_is_opened_with_modules_found_by_id(any_user, moved, debugger):
    assert not whole_story(debugger).ask(DEBUGGERS[debugger], "-c", moved.core).found
    tells_all(any_user, debugger, "-s", build_of(moved), moved.core)


@both
def test_recording_needs_nothing_else(dbgfs, moved, debugger):
    result = tells_all(dbgfs, debugger, pack(dbgfs, "-s", build_of(moved), moved.core))
    assert not re.search("dbgfs:|newer than|more recent|Can't open|Could not load", result.stderr)


@both
def test_core_on_the_machine_that_built_it(dbgfs, work, debugger):
    assert "more recent" not in tells_all(dbgfs, debugger, build_crash(work, "-gsplit-dwarf").core).output


@pytest.mark.parametrize("form", ["zst", "tar.gz"])
def test_core_may_be_compressed_or_in_an_archive(dbgfs, moved, form):
    data = compress(moved.core, "zst") if form == "zst" else tar({"var/crash/core.1": moved.core}, "gz")
    tells_all(dbgfs, "gdb", "-s", build_of(moved), write(f"saved.{form}", data))


def test_recording_may_be_a_url(dbgfs, moved, work):
    pack(dbgfs, "-s", build_of(moved), moved.core)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=work)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            tells_all(dbgfs, "gdb", f"http://127.0.0.1:{server.server_port}/crash.tar.zst")
        finally:
            server.shutdown()


def test_number_picks_one_of_several_cores(dbgfs, moved, app, work):
    first = dump_core(app.path, work / "first", "set args crash")
    cores = write("cores.tar", tar({"a": first, "b": moved.core}))
    assert "first of 2" in ask(dbgfs, "gdb", [], cores).stderr
    tells_all(dbgfs, "gdb", "-s", build_of(moved), "--number=2", cores)
    assert "it holds 2" in dbgfs.refuses("replay", "--number=3", cores)


@both
@pytest.mark.parametrize("with_program", [True, False])
def test_run_does_the_same_for_a_core(dbgfs, moved, debugger, with_program):
    run("tar", "-xf", build_of(moved), "--strip-components=2", "build/bin/depot")
    files = ["depot", moved.core] if debugger == "gdb" and with_program else ["-c", moved.core, "depot"][: 2 + with_program]
    whole_story(debugger).ask(*dbgfs.argv("run", build_of(moved), "--", DEBUGGERS[debugger], *files)).is_complete()


def test_run_leaves_the_programs_own_arguments_alone(dbgfs, moved, app):
    result = dbgfs("run", "--", GDB, *batch("gdb", ["show args"]), "--args", app.path, moved.core)
    assert f'"{moved.core}"' in result.stdout


@both
def test_run_lists_the_sources_of_a_program_and_its_libraries(dbgfs, crash, debugger):
    run("tar", "--remove-files", "-cf", "sources.tar", "build/bin/depot.cc", "build/lib/scale.c")
    commands = {"gdb": ["start", "list weigh"], "lldb": ["source list -n main -c 20", "b main", "run", "source list -n weigh"]}
    question = Question((DEBUGGERS[debugger], *batch(debugger, ["list depot.cc:15"] * (debugger == "gdb") + commands[debugger]),
                         crash.program), ("line of main", "line of the scale"))
    dbgfs.enables(question, "sources.tar")


@both
@pytest.mark.parametrize("rpath", ["$ORIGIN/../lib", "../lib"])
def test_library_that_is_in_no_source_is_reported_and_not_taken_from_the_host(dbgfs, work, debugger, rpath, monkeypatch):
    crash = build_crash(work, rpath=rpath)
    compile_library(crash.library, "scale.c", IMPOSTOR)
    monkeypatch.chdir(crash.program.parent)
    commands = [{"gdb": "info functions impostor", "lldb": "image lookup -r -n impostor"}[debugger]]
    if debugger == "lldb" or GDB == "gdb":  # gdb 16 and later check the ID
        assert "scale.c" in run(DEBUGGERS[debugger], *batch(debugger, commands), "-c", crash.core, "depot").stdout
    result = ask(dbgfs, debugger, ["bt", *commands], crash.core)
    assert "libscale.so is left out" in result.stderr
    assert "scale.c" not in result.stdout and "#0" in result.stdout


@both
def test_library_that_was_opened_by_a_relative_path_is_found(dbgfs, work, debugger, monkeypatch):
    crash = build_crash(work, rpath="../lib")
    recording = work / pack(dbgfs, crash.core)
    crash.replace_build()
    monkeypatch.chdir(tree(crash.program.parent, {}))
    tells_all(dbgfs, debugger, recording)


@both
def test_modules_without_build_ids(dbgfs, work, debugger):
    crash = build_crash(work, "-Wl,--build-id=none")
    for path in [crash.program, crash.library]:
        run("objcopy", "--only-keep-debug", path, f"{path}.debug")
        run("objcopy", "--preserve-dates", "--strip-debug", f"--add-gnu-debuglink={path}.debug", path)
    recording = pack(dbgfs, dump_core(crash.program, crash.core))
    crash.replace_build()
    tells_all(dbgfs, debugger, recording)


def test_truncated_core_gives_what_it_has(dbgfs, work):
    crash = build_aarch64_crash(work)  # gdb's own cores have their notes last
    os.truncate(crash.core, crash.core.stat().st_size // 2)
    result = ask(dbgfs, "gdb", ["info registers pc"], "--with=gdb-multiarch", crash.core)
    assert "dbgfs:" in result.stderr and "pc  " in result.stdout


@both
def test_source_that_was_edited_after_packing_is_listed_as_recorded(dbgfs, crash, debugger):
    recording = pack(dbgfs, crash.core)
    write(crash.library.parent / "scale.c", "// impostor\n" * 4)
    tells_all(dbgfs, debugger, recording)


@both
@pytest.mark.parametrize("packed", [False, True], ids=["core", "recording"])
def test_source_that_was_edited_after_the_build_is_withheld_even_in_its_directory(dbgfs, crash, debugger, packed, monkeypatch):
    source = write(crash.library.parent / "scale.c", "// impostor\n" * 4)
    os.utime(crash.core, (time.time() + 5,) * 2)
    monkeypatch.chdir(source.parent)
    commands = {"gdb": ["frame 0", "list", "frame 1"], "lldb": ["frame select 0", "frame select 1"]}[debugger]
    assert "impostor" in run(DEBUGGERS[debugger], *batch(debugger, commands), crash.program, "-c", crash.core).output
    output = ask(dbgfs, debugger, commands, pack(dbgfs, crash.core) if packed else crash.core).output
    assert "impostor" not in output and "line of main" in output


@pytest.mark.parametrize("directory", ["absolute", "relative"])
def test_namesake_in_the_working_directory_is_not_listed(dbgfs, work, directory):
    crash = build_crash(work, *["-gdwarf-4", f"-fdebug-prefix-map={work}/build=."] * (directory == "relative"))
    dbgfs("pack", "-o", "whole", "-s", crash.build, crash.core)
    dbgfs("pack", "-o", "bare", "--no-sources", crash.core)
    shutil.rmtree(crash.build)
    for place in ["lib/scale.c", "scale.c"]:
        namesake = write(place, "// impostor\n" * 4)
        assert "line of the scale" in ask(dbgfs, "gdb", ["list"], "whole").output
        assert "impostor" not in ask(dbgfs, "gdb", ["list"], "bare").output
        namesake.unlink()


def test_source_that_was_edited_after_the_crash_is_withheld(dbgfs, crash):
    source = write(crash.library.parent / "scale.c", "// impostor\n" * 4)
    os.utime(source, (time.time() + 5,) * 2)
    os.utime(crash.library, (time.time() + 9,) * 2)
    output = ask(dbgfs, "gdb", ["list", "frame 1"], crash.core).output
    assert "impostor" not in output and "line of main" in output


def test_dwarf_from_an_archive_brings_no_file_of_this_machine_into_an_exported_tree(dbgfs, work):
    letter = write(work / "letter.txt", "for my eyes\n")
    crash = build_crash(work, library=f'#line 1 "{letter}"\n{SCALE}')

    def exports_letter(directory, *sources):
        dbgfs("export", "--tree", *sources, "--for", crash.core, directory, status=None)
        assert Path(directory, "sysroot/core/.dbgfs/notes").exists()
        return run("grep", "-rq", "for my eyes", directory, status=None).status == 0

    assert exports_letter("built-here")
    run("tar", "--remove-files", "-cf", "build.tar", "build")
    assert not exports_letter("from-elsewhere", "-s", "build.tar")


@both
def test_two_libraries_built_from_one_path_never_list_each_others_source(dbgfs, work, debugger, monkeypatch):
    texts = {"outer": "int inner(void);\nint outer(void) { return inner(); } // text of outer\n",
             "inner": "\nint inner(void) { return *(volatile int *)0; } // text of inner\n"}
    for name, text in texts.items():
        compile_library(work / name / f"lib{name}.so", "./src/util.c", text, f"-fdebug-prefix-map={work / name}=.")
    write("main/src/start.c", "int outer(void);\nint main(void) { return outer(); } // text of main\n")
    run("gcc", "-g", f"-fdebug-prefix-map={work}/main=.", "-o", "app", "./src/start.c", "-Wl,--no-as-needed",
        *(work / name / f"lib{name}.so" for name in texts), cwd="main")
    recording = work / pack(dbgfs, "-s", ".", dump_core(work / "main/app", work / "core"))
    monkeypatch.chdir("outer")
    select = {"gdb": "frame {}", "lldb": "frame select {}"}[debugger]
    frames = [ask(dbgfs, debugger, [select.format(i)], recording).stdout.rpartition(f"#{i}")[2] for i in range(3)]
    assert "util.c:2" in frames[0] and "text of outer" not in frames[0]
    assert "util.c:2" in frames[1] and "text of inner" not in frames[1]
    assert "text of main" in frames[2]


def test_vector_prints_with_the_hosts_printers(dbgfs, moved):
    result = ask(dbgfs, "gdb", ["frame 1", "print crates", "python import sys; print(sys.path)"],
                 "-s", build_of(moved), moved.core)
    assert "std::vector of length 3, capacity 3 = {11, 22, 33}" in result.stdout
    assert "dbgfs-run" not in result.stdout.splitlines()[-1]


def test_libthread_db_comes_from_the_recording_only_with_trust(dbgfs, crash):
    recording = pack(dbgfs, crash.core)
    # As on a machine with another glibc, the host's library is of no use.
    host = run("gcc", "-print-file-name=libthread_db.so.1").stdout.strip()
    machine = dbgfs.user.sandbox(f"mount --bind /dev/null {host}")
    question = Question(tuple(batch("gdb", ["frame 1", "print shift"])), ("= 77",))
    untrusted = question.ask(*machine, dbgfs.program, *replay("gdb", recording))
    assert "libthread_db enabled" not in untrusted.result.output and "line of main" in untrusted.result.stdout
    trusted = question.ask(*machine, dbgfs.program, *replay("gdb", "--trust", recording))
    assert "libthread_db enabled" in trusted.result.output
    trusted.is_complete()


SCRIPT = r'''asm(".pushsection .debug_gdb_scripts,\"MS\",@progbits,1\n.byte 4\n"
                 ".asciz \"greeting\\nprint('script', 'ran')\"\n.popsection");
'''
RENAMING = """#include <link.h>
#include <stdlib.h>
__attribute__((constructor)) static void take_name(void) {
    for (struct link_map *map = _r_debug.r_map; map; map = map->l_next)
        if (map->l_ld == _DYNAMIC && getenv("NAME")) map->l_name = getenv("NAME");
}
"""


def test_embedded_script_runs_only_with_trust(dbgfs, work):
    crash = build_crash(work, library=SCALE + SCRIPT)
    recording = pack(dbgfs, crash.core)
    assert "script ran" not in tells_all(dbgfs, "gdb", recording).output
    assert "script ran" in tells_all(dbgfs, "gdb", "--trust", recording).output


@pytest.mark.parametrize("safe_path", ["$debugdir", "/"])
def test_library_name_that_leads_to_the_original_file_runs_no_script(dbgfs, work, safe_path, monkeypatch):
    crash = build_crash(work, library=SCALE + SCRIPT + RENAMING)
    name = f"/../../buildid/{elf.build_id(crash.library)}/executable"
    recording = pack(dbgfs, dump_core(crash.program, crash.core, f"set environment NAME {name}"))
    monkeypatch.setenv("HOME", str(tree("home", {".gdbinit": f"set auto-load safe-path {safe_path}\n".encode()})))
    assert "script ran" in dbgfs(*replay("gdb", "--trust", recording), "-batch").output
    assert "script ran" not in dbgfs(*replay("gdb", recording), "-batch").output


def test_users_own_safe_path_still_holds(dbgfs, crash, work, monkeypatch):
    write(f"{crash.program}-gdb.py", "print('own script')\n")
    for safe_path in [crash.build, "/"]:
        monkeypatch.setenv("HOME", str(write("home/.gdbinit", f"set auto-load safe-path {safe_path}\n").parent))
        assert "own script" in dbgfs("run", "--", GDB, "-batch", crash.program, crash.core).output


@both
def test_program_that_is_in_no_source_is_not_taken_from_the_host(dbgfs, work, debugger):
    crash = build_crash(work, "-Wl,--build-id=none")
    run("gcc", "-g", "-Wl,--build-id=none", "-o", crash.program, write("other.c", IMPOSTOR + "int main(void) {}\n"))
    command = {"gdb": "info functions impostor", "lldb": "image lookup -r -n impostor"}[debugger]
    result = ask(dbgfs, debugger, [command], crash.core)
    assert "depot is left out" in result.stderr and "other.c" not in result.stdout


@both
def test_names_stay_text(dbgfs, work, debugger):
    odd = "a b'c\"d`7*6`$HOME;\necho \\ é"
    crash = build_crash(work)
    program = write(crash.program.parent / odd, crash.program)
    run("gdb", *batch("gdb", ["set startup-with-shell off", "run", f"generate-core-file {crash.core}"]), program)
    core = write(f"{odd}.core", crash.core)
    # gdb writes the line break as "\012", so the program is not at the path that the core gives.
    tells_all(dbgfs, debugger, "-s", program, core)
    recording = Path(pack(dbgfs, "-s", program, core)).rename(odd)
    crash.replace_build()
    tells_all(dbgfs, debugger, recording)


def build_aarch64_crash(directory):
    write(directory / "scale.c", SCALE + "int main(void) { return weigh(0); }\n")
    run("aarch64-linux-gnu-gcc", "-g", "-no-pie", "-Wl,--build-id", "-o", "depot", "scale.c", cwd=directory)
    run("sh", "-c", "ulimit -c unlimited; qemu-aarch64 -s 65536 -L /usr/aarch64-linux-gnu ./depot; true", cwd=directory)
    (core,) = directory.glob("qemu_depot_*.core")
    return Crash(directory, core)


def test_aarch64_core_in_gdb_multiarch(dbgfs, work):
    crash = build_aarch64_crash(work)
    recording = pack(dbgfs, "--exe", "depot", "--root", "/usr/aarch64-linux-gnu", "-s", "scale.c", crash.core)
    for name in ["depot", "scale.c"]:
        os.unlink(name)
    output = ask(dbgfs, "gdb", ["backtrace", "info locals", "info sharedlibrary"], "--with=gdb-multiarch", recording).stdout
    assert "weigh (load=0x0) at scale.c:3" in output and "tare = 4242" in output and "line of the scale" in output
    assert any("Yes" in line and "/sysroot/" in line and "libc.so.6" in line for line in output.splitlines())


def test_recorded_program_opens_without_a_core(dbgfs, crash):
    recording = pack(dbgfs, crash.program)
    crash.replace_build()
    assert "line of main" in ask(dbgfs, "gdb", ["list depot.cc:15"], recording).stdout


@both
def test_version_1_recording_replays(dbgfs, debugger):
    """A stripped program that needs no library, with its core, debug file, split unit and source."""
    recording = Path(__file__).parents[1] / "data/version-1-whole.tar.zst"
    assert dbgfs.explain(recording).report["complete"]
    output = ask(dbgfs, debugger, ["bt", "p *tally", "f"], recording).stdout
    assert "tally.c:18" in output and "count = 25" in output and "return tally->count + carried" in output


@pytest.fixture
def rr(work, monkeypatch):
    """Stands in for rr, which needs hardware counters: prints its arguments, and the trace's events."""
    write("tools/rr", '#!/bin/sh\necho "$1 $2 $3 $5"; cat "$4/events"; test -x "$4"/mmap_*_app\n').chmod(0o755)
    monkeypatch.setenv("PATH", f"{work}/tools:{os.environ['PATH']}")


def trace(app, kind):
    return tree("app-0", {"version": b"85\n", "events": b"the events", "mmaps": b"maps", "tasks": b"tasks", "data": b"",
                          f"mmap_{kind}_3_app": app.unstripped})


@pytest.mark.parametrize("packed", [False, True], ids=["directory", "recording"])
def test_rr_trace_is_replayed_only_with_trust(dbgfs, app, rr, packed):
    subject = pack(dbgfs, trace(app, "pack")) if packed else trace(app, "pack")
    assert "--trust" in dbgfs.refuses("replay", subject)
    assert dbgfs("replay", "--trust", subject).output == "replay -d gdb --\nthe events"


def test_rr_trace_that_was_not_packed_is_reported(dbgfs, app, rr):
    assert "rr pack" in only_message(dbgfs("replay", "--trust", trace(app, "hardlink")))


def test_what_cannot_be_replayed_is_refused(dbgfs, app, symbols, moved):
    assert "absent" in dbgfs.refuses("replay", "absent")
    for path in [write("notes.txt", "text\n"), app.path, symbols, tree("empty", {})]:
        assert "core" in dbgfs.refuses("replay", path)
    assert "--with" in dbgfs.refuses("replay", "--with", "cat", moved.core)
    assert "number" in dbgfs.refuses("replay", "--number=0", moved.core, status=2)


def test_exit_status_is_the_debuggers(dbgfs, moved):
    assert ask(dbgfs, "gdb", ["quit 42"], moved.core).status == 42


def test_command_does_not_ask_the_servers_itself(dbgfs, monkeypatch):
    monkeypatch.setenv("DEBUGINFOD_URLS", "http://127.0.0.1:1")
    assert "DEBUGINFOD_URLS" not in dbgfs("run", "--offline", "--", "env").stdout
