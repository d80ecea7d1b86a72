"""`dbgfs symbolize`, and the GSYM files and sections of a mount."""

import json
import re
import select
from pathlib import Path

import pytest
from support import archives, elf
from support.commands import DEADLINE, llvm, run, start, write
from support.servers import put, requests_for, server
from support.symbols import ALL_FRAMES, build_elf, frames, gsymutil_frames, has_inlined_frames, llvm_gsym, strip

CLANG = llvm("clang++")


@pytest.fixture(scope="module")
def whole(shared):
    return build_elf(shared / "boxes", CLANG)


@pytest.fixture(scope="module")
def stripped(whole):
    return strip(whole)


def symbolize(dbgfs, build, *arguments):
    result = dbgfs("symbolize", *ALL_FRAMES, *arguments, stdin=build.questions)
    assert result.stderr == ""
    return frames(result.stdout)


@pytest.mark.parametrize("compiler", ["g++", CLANG])
@pytest.mark.parametrize("flags", ["-g", "-gdwarf-4 -no-pie", "-g -gsplit-dwarf", "-gdwarf-4 -gsplit-dwarf"])
def test_frames_are_those_of_llvm_symbolizer(dbgfs, compiler, flags):
    build = build_elf("build", compiler, flags.split())
    # LLVM cannot follow the range lists of gcc's split DWARF 5. The code is the same without splitting.
    oracle = build_elf("build/plain", compiler, flags.replace("-gsplit-dwarf", "").split())
    expected = [line.replace("/plain/", "/") for line in oracle.llvm_frames()]
    assert has_inlined_frames(expected)
    assert symbolize(dbgfs, build, build.path) == expected


def test_line_tables_alone_give_lines_and_inlined_frames(dbgfs):
    build = build_elf("build", CLANG, ["-gline-tables-only"])
    assert has_inlined_frames(build.llvm_frames())
    assert symbolize(dbgfs, build, build.path) == build.llvm_frames()


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_discarded_code_does_not_cover_firmware_at_address_0(dbgfs, linker):
    write("firmware.c", "\n".join([
        "volatile int sink;",
        "void short_unused(void) {}",
        f"void long_unused(void) {{ {'sink++; ' * 40}}}",
        "void tick(void) { sink = 1; }",
        "void reset(void) { tick(); }",
    ]))
    write("flash.ld", "SECTIONS { .text 0 : { *(.text*) } .bss 0x20000 : { *(.bss*) } }")
    run(llvm("clang"), "-g", "-ffunction-sections", "-fno-asynchronous-unwind-tables", "-nostdlib", "-static",
        f"-fuse-ld={linker}", "-Wl,--gc-sections,-ereset,-Tflash.ld,--build-id=none", "firmware.c", "-o", "firmware")
    symbols = elf.symbols(Path("firmware"))
    assert symbols["tick"] == 0 and "long_unused" not in symbols
    answers = dbgfs("symbolize", "-fps", "firmware", "1", hex(symbols["reset"] + 1)).stdout
    assert answers == "tick at firmware.c:4\nreset at firmware.c:5\n"
    assert "aliases" not in dbgfs.json("symbolize", "firmware", "1")


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_discarded_section_does_not_cover_the_code_at_its_offsets(dbgfs, linker):
    body = "{ " + "sink++; " * 20 + "}\n"
    write("dead.c", "extern volatile int sink;\n" + "".join(f"void dead{i}(void) {body}" for i in range(30)))
    write("live.c", f"volatile int sink;\nint main(void) {body}")
    run("gcc", "-g", "-B" + llvm(""), f"-fuse-ld={linker}", "-Wl,--gc-sections", "dead.c", "live.c", "-o", "app")
    main = elf.symbols(Path("app"))["main"]
    answers = dbgfs("symbolize", "--json", "-s", "app", *map(hex, range(main, main + 300))).stdout
    assert set(re.findall(r'"frames":(.*)}', answers)) == {'[{"function":"main","file":"live.c","line":2}]'}


def test_dwz_file_is_found_beside_the_program_or_named_as_missing(dbgfs):
    build = build_elf("build")
    expected = build.llvm_frames()
    run("dwz", "-m", "common.debug", "app", write("build/twin", build.path), cwd="build")
    assert symbolize(dbgfs, build, build.path) == expected
    Path("build/common.debug").unlink()
    assert "common.debug" in dbgfs("symbolize", build.path, build.addresses[0]).stderr


@pytest.mark.parametrize("flags", ["-afiC", "-Cfips", "--functions --demangle=auto --pretty-print", "-s"])
def test_it_stands_in_for_addr2line(dbgfs, app, flags):
    words = [*flags.split(), "-e", app.unstripped, hex(app.address), f"{app.address:X}", "0"]
    assert dbgfs("symbolize", *words).stdout == run("addr2line", *words).stdout


def test_32_bit_addresses_have_eight_digits(dbgfs):
    build = build_elf("build", flags=["-g", "-m32", "-nostdlib", "-Wl,-emain"])
    assert re.match(r"0x\w{8}\n", dbgfs("symbolize", "-a", build.path, build.addresses[0]).stdout)


def test_rust_names_are_demangled(dbgfs):
    write("tool.rs", "mod gauge { #[inline(never)] pub fn read() {} }\nfn main() { gauge::read() }\n")
    run("rustc", "-g", "tool.rs")
    (address,) = [address for name, address in elf.symbols(Path("tool")).items() if "5gauge4read" in name]
    assert dbgfs("symbolize", "-Cfps", "tool", hex(address)).stdout == "tool::gauge::read at tool.rs:1\n"


def test_json_at_a_load_address(dbgfs, app):
    address = hex(0x7F0000000000 + app.address)
    answer = dbgfs.json("symbolize", "-s", "--load-address=7f0000000000", app.unstripped, address)
    assert answer == {"address": address, "frames": [{"function": "measure", "file": app.source, "line": 3}]}


@pytest.mark.parametrize("compiler", [
    ["gcc"], ["gcc", "-fcf-protection", "-Wl,-z,ibtplt"], [llvm("clang"), "--target=aarch64-linux-gnu", "-fuse-ld=lld"]
])
def test_plt_stubs_are_named(dbgfs, compiler):
    write("lib.c", "int first(void), second(void);\nint both(void) { return first() + second(); }\n")
    run(*compiler, "-g", "-shared", "-fPIC", "-nostdlib", "lib.c", "-o", "lib.so")
    calls = re.findall(r"(?:callq|bl)\s+(0x\w+)", run(llvm("llvm-objdump"), "-d", "lib.so").stdout)
    assert dbgfs("symbolize", "-f", "lib.so", *calls).stdout.split()[::2] == ["first@plt", "second@plt"]


def test_co_process_answers_each_line_as_it_comes(dbgfs, app):
    with start(*dbgfs.argv("symbolize", "-fps", "-e", app.unstripped)) as process:
        for question, answer in [(",", "?? ??:0\n"), (hex(app.address), f"measure at {app.source}:3\n")] * 2:
            print(question, file=process.stdin, flush=True)
            assert select.select([process.stdout], [], [], DEADLINE)[0]
            assert process.stdout.readline() == answer


def test_stripped_program_and_bare_id_are_found_in_an_archive(dbgfs, stripped):
    source = write("symbols.tar.xz", archives.tar({"a/b": stripped.debug}, "xz"))
    for subject in [stripped.path, stripped.id, stripped.id.upper()]:
        assert symbolize(dbgfs, stripped, "--source", source, subject) == stripped.llvm_frames()
    assert "is stripped" in dbgfs.refuses("symbolize", stripped.path, "0")
    assert stripped.id in dbgfs.refuses("symbolize", stripped.id, "0")


def test_debuglink_and_compressed_program(dbgfs, linked):
    program = write("app", linked.path)
    write(".debug/app.debug", linked.debug)
    for subject in [program, write("app.xz", archives.compress(linked.unstripped, "xz"))]:
        assert dbgfs("symbolize", "-s", subject, hex(linked.address)).stdout == f"{linked.source}:3\n"


def test_symbols_serve_without_dwarf(dbgfs, app):
    run("objcopy", "--strip-debug", app.unstripped, "app")
    result = dbgfs("symbolize", "-f", "app", hex(app.address))
    assert result.stdout.startswith("measure\n") and "only its symbols" in result.stderr


def test_split_units_count_only_while_their_source_is_named(dbgfs, split5):
    unit = split5.units[1]
    words = ["symbolize", "-fi", split5.path, hex(unit.address)]
    assert unit.inlined in dbgfs(*words, "--source", write("units.tar", archives.tar(split5.dwo_files))).stdout
    without = dbgfs(*words)
    assert unit.inlined not in without.stdout and "2 of its 2 split units" in without.stderr


@pytest.mark.parametrize("flags", [["-g"], ["-g", "-gsplit-dwarf"]])
def test_cached_gsym_needs_nothing_unpacked(dbgfs, flags):
    build = strip(build_elf("build", CLANG, flags))
    members = {path.name: path for path in [build.debug, *Path("build").glob("*.dwo")]}
    source = write("symbols.tar.xz", archives.tar(members, "xz"))
    expected = symbolize(dbgfs, build, "--source", source, build.id)
    assert has_inlined_frames(expected)
    for blob in dbgfs.blobs():
        if blob.read_bytes().startswith(b"\x7fELF"):
            blob.unlink()
    kept = set(dbgfs.blobs())
    assert symbolize(dbgfs, build, "--source", source, build.id) == expected
    assert set(dbgfs.blobs()) == kept


def test_gsym_alone_serves(dbgfs, stripped):
    gsym = llvm_gsym(stripped, "store/any-name")
    expected = stripped.llvm_frames()
    assert symbolize(dbgfs, stripped, gsym) == expected
    source = write("store.zip", archives.zip_({"any-name": gsym}))
    assert symbolize(dbgfs, stripped, "--source", source, stripped.path) == expected


def test_stored_gsym_is_served_before_a_made_one(dbgfs, stripped):
    gsym = llvm_gsym(stripped, "store/app.gsym")
    write(f"store/{stripped.id}/debuginfo", stripped.debug)
    assert dbgfs.mount("store").read(f"buildid/{stripped.id}/gsym") == gsym.read_bytes()


@pytest.mark.parametrize("held", ["gsym", "debuginfo"])
def test_a_store_serves_its_gsym_or_else_its_debug_file(dbgfs, stripped, server, held):
    put(server.root, stripped.id, "debuginfo", stripped.debug)
    if held == "gsym":
        put(server.root, stripped.id, "gsym", llvm_gsym(stripped, "made.gsym"))
    for subject in [stripped.path, stripped.id]:
        assert symbolize(dbgfs, stripped, "--source", server.url, subject) == stripped.llvm_frames()
    assert len(requests_for(server, "/debuginfo")) == (held == "debuginfo")


def test_a_stores_gsym_of_another_build_is_passed_over(dbgfs, stripped, other, server):
    put(server.root, stripped.id, "gsym", dbgfs.mount(other.debug).read(f"buildid/{other.build_id}/gsym"))
    put(server.root, stripped.id, "debuginfo", stripped.debug)
    result = dbgfs("symbolize", *ALL_FRAMES, "--source", server.url, stripped.id, stdin=stripped.questions)
    assert frames(result.stdout) == stripped.llvm_frames()


def test_exported_gsym_serves_alone(dbgfs, stripped):
    dbgfs("export", "-s", stripped.debug, "store")
    gsym = Path(f"store/buildid/{stripped.id}/gsym")
    assert gsymutil_frames(stripped, gsym) == gsymutil_frames(stripped, llvm_gsym(stripped, "theirs.gsym"))
    gsym.with_name("debuginfo").unlink()
    assert symbolize(dbgfs, stripped, "--source", "store", stripped.id) == stripped.llvm_frames()


def test_llvm_gsymutil_reads_the_gsym_of_a_mount(dbgfs, stripped):
    mount = dbgfs.mount(write("symbols.zip", archives.zip_({"app.debug": stripped.debug})))
    answers = gsymutil_frames(stripped, mount / f"buildid/{stripped.id}/gsym")
    assert "box.h:6 [inlined]" in answers
    assert answers == gsymutil_frames(stripped, llvm_gsym(stripped, "theirs.gsym"))
    assert mount.read(f"buildid/{'12' * 20}/gsym") is None


def test_sections_come_inflated_from_the_debug_file_or_the_program(dbgfs, whole, stripped):
    mount = dbgfs.mount(stripped.debug, stripped.path)
    for name in [".debug_info", ".text"]:
        section = elf.sections(whole.path)[name]
        expected = whole.path.read_bytes()[section.offset:][:section.size]
        assert mount.read(f"buildid/{whole.id}/section/{name}") == expected
    assert mount.read(f"buildid/{whole.id}/section/.absent") is None


def test_a_section_comes_from_a_store_alone_or_out_of_the_whole_file(dbgfs, whole, stripped, server):
    def content(name):
        section = elf.sections(whole.path)[name]
        return whole.path.read_bytes()[section.offset:][:section.size]

    put(server.root, whole.id, "section/.debug_line", content(".debug_line"))
    put(server.root, whole.id, "debuginfo", stripped.debug)
    put(server.root, whole.id, "executable", stripped.path)
    mount = dbgfs.mount(server.url)
    assert mount.read(f"buildid/{whole.id}/section/.debug_line") == content(".debug_line")
    assert not requests_for(server, "/debuginfo")
    for name in [".debug_info", ".text"]:
        assert mount.read(f"buildid/{whole.id}/section/{name}") == content(name)
    assert mount.read(f"buildid/{whole.id}/section/.absent") is None


def test_sanitizer_report_is_annotated_across_modules(dbgfs):
    write("peek.c", "int peek(int *p) {\n    return p[1];\n}\n")
    write("main.c", "#include <stdlib.h>\nint peek(int *);\nint main(void) { return peek(malloc(4)); }\n")
    compile_ = [llvm("clang"), "-g", "-fsanitize=address", "-Wl,--build-id"]
    run(*compile_, "-shared", "-fPIC", "peek.c", "-o", "peek.so")
    run(*compile_, "main.c", "./peek.so", "-o", "app")
    report = run("./app", env={"ASAN_OPTIONS": "symbolize=0"}, status=1).stderr
    assert "peek.c" not in report

    def added(*arguments):
        lines = dbgfs("symbolize", "--log", "-s", *arguments, stdin=report.encode()).stdout.splitlines()
        assert [line for line in lines if not re.match(r"\s+(in|inlined by) ", line)] == report.splitlines()
        return {line.strip() for line in lines} & {"in peek peek.c:2", "in main main.c:3"}

    assert "in main main.c:3" in added()  # at the path that the report gives
    write("symbols.tar", archives.tar({"a": Path("app"), "b": Path("peek.so")}))
    run("rm", "app", "peek.so")
    assert not added()
    assert len(added("--source=symbols.tar")) == 2


def test_tombstone_is_annotated_and_a_missing_module_is_named(dbgfs, app, other):
    lines = [
        "backtrace:",
        f"      #00 pc {app.address:016x}  /data/app/libmeter.so (BuildId: {app.build_id})",
        f"      #01 pc {other.address:016x}  {app.unstripped} (measure+4) (BuildId: {other.build_id})",
    ]
    log = write("tombstone_00.gz", archives.compress("\r\n".join([*lines, ""]).encode(), "gz"))
    result = dbgfs("symbolize", "--log", "-s", "--source", app.debug, log)
    assert result.stdout.splitlines() == [*lines[:2], f"          in measure {app.source}:3", lines[2]]
    assert other.build_id in result.stderr


def test_corrupt_dwarf_is_named_and_the_mount_lives_on(dbgfs, whole, app):
    broken = write("broken", whole.path)
    elf.overwrite(broken, elf.sections(broken)[".debug_line"].offset, b"\xf5\xff\xff\x7f")
    assert "broken" in dbgfs.refuses("symbolize", broken, whole.addresses[0])
    mount = dbgfs.mount(broken, app.debug)
    assert run("cat", mount / f"buildid/{whole.id}/gsym", status=1).data == b""
    assert "broken" in json.dumps(mount.status()) and mount.serves(app)


@pytest.mark.parametrize("kept", [20, 60, -40])
def test_cut_off_gsym_is_named(dbgfs, whole, kept):
    write("cut.gsym", llvm_gsym(whole, "good.gsym").read_bytes()[:kept])
    assert "cut.gsym" in dbgfs.refuses("symbolize", "cut.gsym", *whole.addresses)


def test_mistakes_are_explained(dbgfs, app):
    assert "--source" in dbgfs.refuses("symbolize", "-s", app.debug, app.path, "0x10", status=2)
    assert "hex" in dbgfs.refuses("symbolize", "-l", "here", app.path, status=2)
    assert "notes is not" in dbgfs.refuses("symbolize", write("notes", "text"), "0")
    assert "No such file" in dbgfs.refuses("symbolize", "nothing", "0")
    assert "CR alone" in dbgfs("symbolize", app.unstripped, stdin=b"0x10\r0x20\r", status=1).stderr
    assert "UTF-8" in dbgfs("symbolize", app.unstripped, stdin="0x10\n".encode("utf-16"), status=1).stderr
