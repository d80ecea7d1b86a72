"""Clients on a warm mount, against the same package installed."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Callable, Iterator

from commands import Failure, Sample, Word, as_installed, gdb, lldb, llvm, run, timed
from harness import Bench, Case, Comparison, Row

INSTALLED = "the package installed"


def against_installed(
    bench: Bench, mount: Path, package: str, command: list[Word], answer: Callable[[str], str] = str
) -> Comparison:
    def sample(debug_directory: Path) -> Sample:
        taken = timed(*as_installed(debug_directory), *command)
        return replace(taken, answer=answer(taken.answer))

    installed = bench.inputs.installed_debug(package)
    return bench.compare({"dbgfs": lambda _: sample(mount), INSTALLED: lambda _: sample(installed)})


def first_location(output: str) -> str:
    match = re.search(r'Line \d+ of "[^"]+"|[\w.]+\.(cc|h):\d+', output)
    return match[0] if match else ""


def client_start(bench: Bench) -> Iterator[Row]:
    """each client's first address in the large file"""
    library = bench.inputs.large_library()
    functions = re.findall(r"^0*(\w+) T ", run("nm", "--dynamic", "--numeric-sort", library), re.MULTILINE)
    address = f"0x{functions[len(functions) // 2]}"
    clients: list[tuple[str, list[Word], float]] = [
        ("llvm-symbolizer", [llvm("llvm-symbolizer"), f"--obj={library}", address], 10),
        ("eu-addr2line", ["eu-addr2line", "-e", library, address], 10),
        ("gdb", gdb(library, f"info line *{address}"), 1.3),
        ("lldb", lldb(library, f"image lookup --address {address}"), 1.3),
    ]
    with bench.mounted(bench.scratch, bench.inputs.package("librados2-dbg")) as mount:
        for name, command, target in clients:
            comparison = against_installed(bench, mount, "librados2-dbg", command, first_location)
            yield comparison.row(f"Warm mount, the large file: one address in {name}", INSTALLED, target)


def dwz_package(bench: Bench) -> Iterator[Row]:
    """a package made with dwz: lldb prints a type, and gdb's answers do not change"""
    package = "binutils-x86-64-linux-gnu-dbg"
    objdump = bench.inputs.file("binutils-x86-64-linux-gnu", "x86_64-linux-gnu-objdump")
    questions = ["ptype /o struct bfd", "info line main", "info scope main", "info functions ^dump_", "info variables"]
    with bench.mounted(bench.scratch, bench.inputs.package(package)) as mount:
        if "output_section" not in run(*as_installed(mount), *lldb(objdump, "type lookup bfd_section")):
            raise Failure("lldb does not print struct bfd_section")
        comparison = against_installed(bench, mount, package, gdb(objdump, *questions))
        yield comparison.row("Warm mount, objdump with dwz: types, scopes and symbols in gdb", INSTALLED)


CASES: dict[str, Case] = {"warm": client_start, "dwz": dwz_package}
