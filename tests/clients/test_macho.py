"""Mach-O programs and dSYM bundles, thin and universal."""

import os
import shutil
from pathlib import Path

import pytest
from support import archives
from support.commands import llvm, run, write
from support.symbols import (
    ALL_FRAMES, build_macho, frames, gsymutil_frames, has_inlined_frames, in_bundle, join_slices, llvm_gsym
)

ARCHITECTURES = ["arm64", "x86_64"]


@pytest.fixture(scope="module")
def slices(shared):
    return {name: build_macho(shared / f"mac-{name}", name) for name in ARCHITECTURES}


@pytest.fixture(scope="module")
def thin(slices):
    return slices["arm64"]


@pytest.fixture(scope="module")
def universal(shared, slices):
    return join_slices(shared / "mac-universal", list(slices.values()))


def symbolize(dbgfs, build, *arguments):
    return frames(dbgfs("symbolize", *ALL_FRAMES, *arguments, stdin=build.questions).stdout)


def directory_of(build):
    return f"buildid/{build.id.replace('-', '').lower()}"


def lldb_lookup(build, *commands):
    commands = [*commands, f"image lookup --address {build.addresses[0]}"]
    words = [word for command in commands for word in ("-o", command)]
    return run("lldb-19", "--no-lldbinit", "--batch", *words, build.path).stdout


PACKERS = {
    "directory": lambda members: archives.tree("store", members),
    "zip": lambda members: write("store", archives.zip_(members)),
    "tar.zst": lambda members: write("store", archives.tar(members, "zst")),
}


@pytest.mark.parametrize("packer", PACKERS)
@pytest.mark.parametrize("is_universal", [False, True])
def test_clients_use_a_mount(dbgfs, slices, thin, universal, packer, is_universal):
    program, debug = (universal[0], in_bundle(universal[1])) if is_universal else (thin.path, thin.debug)
    mount = dbgfs.mount(PACKERS[packer]({"app": program, str(in_bundle(Path("app.dSYM"))): debug}))
    builds = list(slices.values()) if is_universal else [thin]
    for build in builds:
        bundle, directory = mount / f"dSYM/{build.id}.dSYM", mount / directory_of(build)
        assert (directory / "debuginfo").read_bytes() == build.debug.read_bytes()
        assert (directory / "executable").read_bytes() == build.path.read_bytes()
        expected = build.llvm_frames()
        assert has_inlined_frames(expected)
        assert build.llvm_frames(f"--obj={build.path}", f"--dsym-hint={bundle}") == expected
        assert build.llvm_frames(f"--obj={directory}/debuginfo") == expected
        assert gsymutil_frames(build, directory / "gsym") == gsymutil_frames(build, llvm_gsym(build, "theirs"))
    assert sorted(os.listdir(mount / "dSYM")) == sorted(f"{build.id}.dSYM" for build in builds)
    # On Linux, lldb takes the file in a bundle, not the bundle.
    for symbols in [*in_bundle(bundle).parent.iterdir(), directory / "debuginfo"]:
        assert "main.cc:3" in lldb_lookup(build, f"target symbols add {symbols}")


def test_clients_know_no_lines_without_the_mount(slices):
    for build in slices.values():
        assert "main.cc" not in lldb_lookup(build)
        assert not has_inlined_frames(build.llvm_frames(f"--obj={build.path}"))


def test_only_known_bundles_are_served(dbgfs, thin, slices):
    mount = dbgfs.mount(thin.debug, slices["x86_64"].path)
    assert in_bundle(mount / f"dSYM/{thin.id.lower()}.dSYM").read_bytes() == thin.debug.read_bytes()
    assert not in_bundle(mount / f"dSYM/{slices['x86_64'].id}.dSYM").exists()
    assert not (mount / "dSYM/app.dSYM").exists()


def test_symbolize_takes_a_bundle_a_program_or_a_uuid(dbgfs, thin):
    bundle = thin.debug.parents[3]
    shutil.copytree(bundle, "app.dSYM")
    for arguments in [[bundle], [write("app", thin.path)], ["--source", bundle, thin.path],
                      ["--source", bundle, thin.id]]:
        assert symbolize(dbgfs, thin, *arguments) == thin.llvm_frames()


def test_load_address_is_that_of_the_header(dbgfs, thin):
    moved = hex(int(thin.addresses[0], 16) + 0x4000)
    assert dbgfs("symbolize", "-fps", "-l", "0x100004000", thin.debug, moved).stdout == "main at main.cc:3\n"


def test_stripped_function_is_not_named_after_the_one_before_it(dbgfs):
    write("lib.c", "static int hidden(void);\nint shown(void) { return hidden(); }\nint hidden(void) { return 1; }\n")
    run(llvm("clang"), "--target=arm64-apple-macos13", "-c", "lib.c")
    run(llvm("ld64.lld"), "-dylib", "-arch", "arm64", "-platform_version", "macos", "13", "13", "lib.o", "-o", "lib")
    addresses = run(llvm("llvm-nm"), "--numeric-sort", "--defined-only", "lib").stdout.split()[::3]
    assert dbgfs("symbolize", "-f", "lib", *addresses).stdout.split()[::2] == ["shown", "hidden"]
    run(llvm("llvm-strip"), "-x", "lib")
    assert dbgfs("symbolize", "-f", "lib", *addresses).stdout.split()[::2] == ["shown", "??"]
    run(llvm("llvm-strip"), "--strip-all", "lib")
    assert "is stripped" in dbgfs.refuses("symbolize", "lib", *addresses)


def test_universal_file_needs_an_architecture(dbgfs, slices, universal):
    program, bundle = universal
    message = dbgfs.refuses("symbolize", bundle, "0")
    assert all(word in message for word in [*ARCHITECTURES, "--arch"])
    for name, build in slices.items():
        assert symbolize(dbgfs, build, "--arch", name, bundle) == build.llvm_frames()
        assert symbolize(dbgfs, build, "--arch", name, "--source", bundle, program) == build.llvm_frames()
    assert "holds arm64" in dbgfs.refuses("symbolize", "--arch=x86_64", slices["arm64"].debug, "0")


@pytest.mark.parametrize("damage", [
    lambda data: data[:200], lambda data: data[:len(data) // 2], lambda data: archives.damage(data, 16)
])
def test_corrupt_file_is_named(dbgfs, thin, universal, damage):
    for original in [thin.debug, in_bundle(universal[1])]:
        write("broken", damage(original.read_bytes()))
        assert "broken" in dbgfs("symbolize", "--arch=arm64", "broken", thin.addresses[0], status=1).stderr
