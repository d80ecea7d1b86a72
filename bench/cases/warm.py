"""Clients on a warm mount, against the same package installed."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Callable, Iterator

from commands import Failure, Sample, Word, as_installed, gdb, lldb, llvm, run, timed
from harness import Bench, Case, Comparison, Row
from inputs import build_id, debug_name

INSTALLED = "the package installed"
PLAIN = "floor: a plain directory"


def against_directories(
    bench: Bench, mount: Path, directories: dict[str, Path], command: list[Word], answer: Callable[[str], str] = str
) -> Comparison:
    def sample(debug_directory: Path, _: Path) -> Sample:
        taken = timed(*as_installed(debug_directory), *command)
        return replace(taken, answer=answer(taken.answer))

    return bench.compare({name: partial(sample, path) for name, path in {"dbgfs": mount, **directories}.items()})


def middle_function(library: Path) -> str:
    functions = re.findall(r"^0*(\w+) T ", run("nm", "--dynamic", "--numeric-sort", library), re.MULTILINE)
    return f"0x{functions[len(functions) // 2]}"


def first_location(output: str) -> str:
    match = re.search(r'Line \d+ of "[^"]+"|[\w.]+\.(cc|h):\d+', output)
    return match[0] if match else ""


def client_start(bench: Bench) -> Iterator[Row]:
    """each client's first address in the large file"""
    library = bench.inputs.large_library()
    address = middle_function(library)
    directories = {INSTALLED: bench.inputs.installed_debug("librados2-dbg"), PLAIN: bench.inputs.inflated()}
    clients: list[tuple[str, list[Word], float]] = [
        ("llvm-symbolizer", [llvm("llvm-symbolizer"), f"--obj={library}", address], 10),
        ("eu-addr2line", ["eu-addr2line", "-e", library, address], 10),
        ("gdb", gdb(library, f"info line *{address}"), 1.3),
        ("lldb", lldb(library, f"image lookup --address {address}"), 1.3),
    ]
    with bench.mounted(bench.scratch, bench.inputs.package("librados2-dbg")) as mount:
        for name, command, target in clients:
            comparison = against_directories(bench, mount, directories, command, first_location)
            yield comparison.row(f"Warm mount, the large file: one address in {name}", INSTALLED, target)
            yield comparison.row(f"Warm mount, the large file: one address in {name}", PLAIN)


def nothing_to_inflate(bench: Bench) -> Iterator[Row]:
    """gdb on the large file, inflated beforehand, and served from a directory"""
    library, plain = bench.inputs.large_library(), bench.inputs.inflated()
    command = gdb(library, f"info line *{middle_function(library)}")
    with bench.mounted(bench.scratch, plain) as mount:
        comparison = against_directories(bench, mount, {PLAIN: plain}, command, first_location)
    yield comparison.row("Warm mount, a file with nothing to inflate: one address in gdb", PLAIN, 1 / 1.1)


def start_up(bench: Bench) -> Iterator[Row]:
    """what `dbgfs run` adds to a command, once four packages are indexed"""
    packages, against = bench.inputs.debug_packages(), "starting gdb"
    name = debug_name(build_id(bench.inputs.libc()))
    run(*bench.dbgfs(bench.scratch, "ls", *packages))
    run(*bench.dbgfs(bench.scratch, "run", *packages, "--", "test", "-s", f"/usr/lib/debug/{name}"))

    def ended(*command: Word) -> Sample:
        return replace(timed(*command), answer="ended well")

    comparison = bench.compare({
        "dbgfs": lambda _: ended(*bench.dbgfs(bench.scratch, "run", *packages, "--", "true")),
        against: lambda _: ended("gdb", "-nx", "-batch"),
    })
    yield comparison.row("`dbgfs run SOURCE -- true`, source indexed", against, 2)


def dwz_package(bench: Bench) -> Iterator[Row]:
    """a package made with dwz: lldb prints a type, and gdb's answers do not change"""
    package = "binutils-x86-64-linux-gnu-dbg"
    objdump = bench.inputs.file("binutils-x86-64-linux-gnu", "x86_64-linux-gnu-objdump")
    questions = ["ptype /o struct bfd", "info line main", "info scope main", "info functions ^dump_", "info variables"]
    with bench.mounted(bench.scratch, bench.inputs.package(package)) as mount:
        if "output_section" not in run(*as_installed(mount), *lldb(objdump, "type lookup bfd_section")):
            raise Failure("lldb does not print struct bfd_section")
        directories = {INSTALLED: bench.inputs.installed_debug(package)}
        comparison = against_directories(bench, mount, directories, gdb(objdump, *questions))
        yield comparison.row("Warm mount, objdump with dwz: types, scopes and symbols in gdb", INSTALLED)


CASES: dict[str, Case] = {"warm": client_start, "warm-plain": nothing_to_inflate, "dwz": dwz_package, "start": start_up}
