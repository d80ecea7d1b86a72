"""Debuggers, commands and derived files on a program with 5,000 split units, and on one with a tenth of that."""

import itertools
import re
import tempfile
from functools import partial
from pathlib import Path
from typing import Iterator

from commands import Failure, Sample, Word, as_installed, gdb, lldb, run, timed
from generated import PER_LIBRARY, build_tree_in_place, generated
from growth import at_two_sizes, growth_row
from harness import Bench, Case, Row, Side
from inputs import build_id

UNITS = 5000
FLOOR = "floor: the build tree"
SHAPES = {"dynamic": "500 libraries", "static": "one file"}
FRAME = r"step(\d+) ?\(depth=\d+\) at \S*unit\d+\.c:5"


def counted(sample: Sample, pattern: str, expected: int) -> Sample:
    found = sorted(set(re.findall(pattern, sample.answer)))
    if len(found) != expected:
        raise Failure(f"{len(found)} matches of {pattern}, not {expected}, in:\n{sample.answer[-1000:]}")
    return Sample(sample.seconds, " ".join(found))


def backtraces(bench: Bench, debugger: str, form: str, shape: str, units: int) -> dict[str, Side]:
    top = generated(bench.inputs, units)
    program, core = top / form / shape, top / form / f"{shape}.core"
    command = [*(gdb(program, "backtrace") if debugger == "gdb" else lldb(program, "bt")), "-c", core]
    sources = [top / "tree", top / "debug"] if form == "stripped" else [top / "tree"]
    home = Path(tempfile.mkdtemp(dir=bench.scratch))

    def frames(*words: Word) -> Sample:
        return counted(timed(*words), FRAME, units // PER_LIBRARY)

    def under_run(_: Path) -> Sample:
        return frames(*bench.dbgfs(home, "run", *sources, "--", *command))

    def on_mount(directory: Path) -> Sample:
        with bench.mounted(directory, *sources) as mount:
            return frames(*as_installed(mount), *command)

    def floor(_: Path) -> Sample:
        """Like dbgfs, it also has the system's debug files."""
        options = {"gdb": ["-iex", f"set debug-file-directory {top}/debug:/usr/lib/debug"],
                   "lldb": ["-O", f"settings set target.debug-file-search-paths {top}/debug"]}
        with build_tree_in_place(top):
            return frames(*command, *(options[debugger] if form == "stripped" else []))

    work = f"5,000 units in {SHAPES[shape]}, {form}: backtrace in {debugger}"
    return {FLOOR: floor, f"{work}, `run`, empty cache": under_run, f"{work}, `run`, cached": under_run,
            f"{work}, `mount`, empty cache": on_mount}


def debuggers(debugger: str, bench: Bench) -> Iterator[Row]:
    for form, shape in itertools.product(["stripped", "unstripped"], SHAPES):
        yield from at_two_sizes(bench, UNITS, FLOOR, partial(backtraces, bench, debugger, form, shape))


def in_gdb(bench: Bench) -> Iterator[Row]:
    """a backtrace in gdb with 5,000 split units, in 500 libraries and in one file, stripped and not"""
    return debuggers("gdb", bench)


def in_lldb(bench: Bench) -> Iterator[Row]:
    """the same in lldb"""
    return debuggers("lldb", bench)


def jobs(top: Path, units: int) -> dict[str, tuple[str, str, int]]:
    """For each job a script, a pattern, and the number of different matches that its output must have."""
    libraries, by_id = units // PER_LIBRARY, f"/usr/lib/debug/buildid/{build_id(top / 'stripped/static')}"
    sources, core, static = '-s "$top/tree" -s "$top/debug"', '"$top/stripped/dynamic.core"', '"$top/stripped/static"'
    inside, name = 'dbgfs run "$top/tree" "$top/debug" "$top/stripped" --', r"unit\d{5}"
    return {
        "`ls`": ('dbgfs ls "$top/tree"', rf"{name}\.dwo", units),
        "`explain` of a core": (f"dbgfs explain {sources} {core}", r"libpart\d+", libraries),
        "`explain` of one file": (f"dbgfs explain {sources} {static}", r"static", 1),
        "`prefetch`": (f"dbgfs prefetch {sources} {core} && echo done", "done", 1),
        "`pack`": (f"dbgfs pack {sources} -o crash.tar.zst {core} && tar -tf crash.tar.zst", rf"{name}\.c", units),
        "`replay`": ("dbgfs replay crash.tar.zst -- -nx -batch -ex backtrace", FRAME, libraries),
        "`export`": (f"dbgfs export {sources} store && find store", rf"{name}\.c", units),
        "`export --tree`": (f"dbgfs export {sources} --tree --for {core} plain && find plain", rf"{name}\.c", units),
        "`dwp`": (f"dbgfs dwp {sources} -o out.dwp {static} && strings out.dwp", r"total\d{5}", units),
        "`symbolize`": (f'dbgfs symbolize --source "$top/tree" --source "$top/debug" {static} <addresses',
                        rf"{name}\.c:5", units),
        "`trace`": (f'dbgfs trace --source "$top/tree" --source "$top/debug" {static} trace.log',
                    r"Enter step\d{5}", units),
        "the ready form": (f"{inside} strings {by_id}/ready.debug", r"[0-9a-f]{16}\.dwo", units),
        "the `dwp` file": (f"{inside} strings {by_id}/dwp", r"total\d{5}", units),
        "the `gsym` file": (f"{inside} strings {by_id}/gsym", rf"{name}\.c", units),
        "a section": (f"{inside} strings {by_id}/section/.debug_line_str", rf"{name}\.c", units),
        "all source files": (f"{inside} grep -Rho 'total[0-9]*' {by_id}/source/$top", r"total\d{5}", units),
        "`cache verify`, `gc` and `clear`, after that": (
            "dbgfs cache verify && dbgfs cache gc && dbgfs cache clear && echo done", "done", 1),
    }


def write_questions(top: Path, units: int, directory: Path) -> None:
    symbols = run("nm", top / "unstripped/static")
    addresses = [f"0x{address}" for address in re.findall(r"(?m)^0*(\w+) T step", symbols)[:units]]
    (main,) = re.findall(r"(?m)^0*(\w+) T main$", symbols)
    (directory / "addresses").write_text("".join(f"{address}\n" for address in addresses))
    events = (f"{kind} 1 {address} 0x{main}\n" for address in addresses for kind in "ex")
    (directory / "trace.log").write_text(f"ADDRESS_OF_MAIN 0x{main}\n{''.join(events)}")


def every_command(bench: Bench) -> Iterator[Row]:
    """how each command and derived file grows, up to the same 5,000 units, from an empty cache"""
    def times(units: int) -> Iterator[tuple[str, float]]:
        top, directory = generated(bench.inputs, units), bench.scratch / str(units)
        directory.mkdir()
        write_questions(top, units, directory)
        for work, (script, pattern, expected) in jobs(top, units).items():
            if not work.startswith("`cache"):
                run("rm", "-rf", directory / "cache")
            sample = timed("env", f"--chdir={directory}", f"top={top}", f"DBGFS_CACHE={directory / 'cache'}",
                           "bash", "-c", f'dbgfs() {{ "$0" "$@"; }}; {script}', bench.program)
            yield work, counted(sample, pattern, expected).seconds

    for (work, tenth), (_, whole) in zip(times(UNITS // 10), times(UNITS)):
        yield growth_row(f"5,000 units: {work}", tenth, whole)


CASES: dict[str, Case] = {"wide-gdb": in_gdb, "wide-lldb": in_lldb, "wide-commands": every_command}
