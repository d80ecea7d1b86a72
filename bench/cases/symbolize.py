"""GSYM conversion, `symbolize` and `trace`, against llvm-gsymutil and llvm-symbolizer."""

import random
import re
import shlex
from collections import Counter
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import Callable, Iterator

from commands import Failure, Sample, Word, llvm, run, timed
from harness import Bench, Case, Comparison, Row
from inputs import build_id

LOOKUPS = 200_000
COMPARED = 100_000
CHECKED = 200  # answers that the sides of a timing must share
TRACE_SIZE = 10**9
TRACE_SLIDE = 0x7F0000000000
TRACE_CALLS = 20_000  # different ones
PEER_PARTS = (10**6, 4 * 10**6)  # of the trace; llvm-symbolizer needs many minutes for the whole

Frames = list[tuple[str, str]]


class Share(Row):
    """A row whose `ours` and `target` are parts of a whole."""

    def __str__(self) -> str:
        missed = ", missed" if self.ours < (self.target or 0) else ""
        return f"| {self.work} | {self.against} | {self.ours:.3%} | | | {self.target:.1%}{missed} |"


def debug_file(bench: Bench, package: str, library: Path) -> Path:
    hexadecimal = build_id(library)
    return bench.inputs.installed_debug(package) / f".build-id/{hexadecimal[:2]}/{hexadecimal[2:]}.debug"


def timed_files(bench: Bench) -> dict[str, Path]:
    return {"libc": debug_file(bench, "libc6-dbg", bench.inputs.libc()),
            "the large file": debug_file(bench, "librados2-dbg", bench.inputs.large_library())}


def code_addresses(path: Path, count: int) -> list[int]:
    """Random bytes of the executable sections, padding too, but not of the PLT. LLVM calls every stub `_init`."""
    table = re.findall(r"\] (\S+) +\w+ +(\w+) \w+ (\w+) \w+ +AX ", run("readelf", "-wN", "-SW", path))
    code = [range(int(start, 16), int(start, 16) + int(size, 16)) for name, start, size in table if ".plt" not in name]
    chance = random.Random(1)
    return [chance.choice(section) for section in chance.choices(code, [len(one) for one in code], k=count)]


def write_lines(path: Path, addresses: list[int], suffix: str = "") -> Path:
    path.write_text("".join(f"{address:#x}{suffix}\n" for address in addresses))
    return path


def measure(directory: Path, command: list[Word], stdin: Word = "/dev/null", stdout: Word = "/dev/null") -> Sample:
    usage = directory / "usage"
    script = f'exec "$@" <{shlex.quote(str(stdin))} >{shlex.quote(str(stdout))}'
    seconds = timed("/usr/bin/time", "--format=%M", f"--output={usage}", "sh", "-c", script, "sh", *command).seconds
    return Sample(seconds, "", memory=int(usage.read_text()) * 1024)


def first_places(output: Path) -> str:
    """The innermost file and line of the first answers, from any of the tools."""
    with output.open() as file:
        answers = re.split(r"(?m)^0x", file.read(CHECKED * 10_000))[1:CHECKED + 1]
    places = [re.search(r"([\w.+-]+:[1-9]\d*)", answer[answer.find("/"):]) for answer in answers]
    return "\n".join(place[1] if place else "?" for place in places)


def look_up(directory: Path, command: list[Word], questions: Path) -> Sample:
    sample = measure(directory, command, questions, directory / "answers")
    return replace(sample, answer=first_places(directory / "answers"))


def llvm_symbolizer(path: Path, *options: str) -> list[Word]:
    return [llvm("llvm-symbolizer"), "--no-debuginfod", "--output-style=GNU", "-a", *options, f"--obj={path}"]


def llvm_convert(path: Path, gsym: Path) -> list[Word]:
    """It takes a thread for each core, as dbgfs does."""
    return [llvm("llvm-gsymutil"), "--quiet", f"--convert={path}", f"--out-file={gsym}"]


def function_ranges(path: Path) -> list[range]:
    table = set(re.findall(r"(?m)^(\w+) (\w+) [TtW] ", run("nm", "--print-size", path)))
    return [range(int(start, 16), int(start, 16) + int(size, 16)) for start, size in sorted(table)]


def function_addresses(path: Path, count: int) -> list[int]:
    """As many in a short function as in a long one. That suits llvm-gsymutil, which reads each from its start."""
    chance = random.Random(1)
    return [chance.choice(function) for function in chance.choices(function_ranges(path), k=count)]


def llvm_gsym(bench: Bench, path: Path) -> Path:
    return bench.inputs.made(f"gsym-{path.stem}", lambda into: run(*llvm_convert(path, into / "gsym"))) / "gsym"


def known_addresses(bench: Bench, path: Path, draw: Callable[[Path, int], list[int]] = code_addresses) -> list[int]:
    """LOOKUPS random addresses that have a line in llvm-gsymutil's own GSYM."""

    def make(into: Path) -> None:
        questions = write_lines(bench.scratch / "all", draw(path, LOOKUPS * 5 // 4), f" {llvm_gsym(bench, path)}")
        measure(bench.scratch, [llvm("llvm-gsymutil"), "--addresses-from-stdin"], questions, bench.scratch / "known")
        with (bench.scratch / "known").open() as answers:
            known = (re.match(r"(0x\w+): .* @ .*:[1-9]", line) for line in answers)
            write_lines(into / "addresses", [int(match[1], 16) for match in known if match][:LOOKUPS])

    listing = bench.inputs.made(f"{draw.__name__}-{path.stem}", make) / "addresses"
    return [int(word, 16) for word in listing.read_text().split()]


def conversion(bench: Bench) -> Iterator[Row]:
    """a debug file to a GSYM: time, memory and size"""
    for name, path in timed_files(bench).items():
        addresses = known_addresses(bench, path)[:CHECKED]

        def read_back(directory: Path, gsym: Path, sample: Sample) -> Sample:
            questions = write_lines(directory / "questions", addresses, f" {gsym}")
            answer = look_up(directory, [llvm("llvm-gsymutil"), "--addresses-from-stdin"], questions).answer
            return replace(sample, answer=answer, size=gsym.stat().st_size)

        def ours(directory: Path) -> Sample:
            sample = measure(directory, bench.dbgfs(directory, "symbolize", path, "0"))
            with bench.mounted(directory, path) as mount:
                return read_back(directory, mount / f"buildid/{build_id(path)}/gsym", sample)

        def theirs(directory: Path) -> Sample:
            return read_back(directory, directory / "gsym", measure(directory, llvm_convert(path, directory / "gsym")))

        comparison = bench.compare({"dbgfs": ours, "llvm-gsymutil": theirs})
        yield comparison.row(f"GSYM of {name}: time", "llvm-gsymutil", 2)
        yield comparison.row(f"GSYM of {name}: peak memory", "llvm-gsymutil", 2, "memory")
        yield comparison.row(f"GSYM of {name}: size", "llvm-gsymutil", 1, "size")


def cached_lookups(bench: Bench, path: Path, addresses: list[int]) -> Comparison:
    """Without -C, since llvm-gsymutil does not demangle."""
    questions = write_lines(bench.scratch / "questions", addresses)
    pairs = write_lines(bench.scratch / "pairs", addresses, f" {llvm_gsym(bench, path)}")
    return bench.compare({
        "dbgfs": lambda into: look_up(into, bench.dbgfs(bench.scratch, "symbolize", "-afip", path), questions),
        "llvm-gsymutil": lambda into: look_up(into, [llvm("llvm-gsymutil"), "--addresses-from-stdin"], pairs),
    })


def lookups(bench: Bench) -> Iterator[Row]:
    """200,000 addresses with their inlined frames, from an empty cache and from a GSYM"""
    for name, path in timed_files(bench).items():
        addresses = known_addresses(bench, path)
        questions = write_lines(bench.scratch / "questions", addresses)
        cold = bench.compare({
            "dbgfs": lambda into: look_up(into, bench.dbgfs(into, "symbolize", "-afiC", path), questions),
            "llvm-symbolizer": lambda into: look_up(into, llvm_symbolizer(path), questions),
        })
        yield cold.row(f"{len(addresses):,} addresses in {name}, empty cache", "llvm-symbolizer", 2)
        for spread, drawn in [("bytes", addresses), ("functions", known_addresses(bench, path, function_addresses))]:
            work = f"{len(drawn):,} addresses in {name}, cached, spread evenly over {spread}"
            yield cached_lookups(bench, path, drawn).row(work, "llvm-gsymutil", 2)


def write_trace(path: Path, main: int, functions: list[int], callers: list[int]) -> int:
    """Calls three deep on four threads, drawn evenly from one for each caller. Returns the number of events."""
    slide, chance = TRACE_SLIDE, random.Random(1)
    chance.shuffle(functions)
    calls = [f"{function + slide:#x} {caller + slide + 1:#x}\n" for function, caller in zip(cycle(functions), callers)]
    events: list[str] = []
    for _ in range(100_000):
        nest = [f" {0x7F1000000000 + (thread << 23):x} {call}"
                for thread in [chance.randrange(4)] for call in chance.choices(calls, k=3)]
        events += [*(f"e{call}" for call in nest), *(f"x{call}" for call in reversed(nest))]
    block = "".join(events)
    repeats = -(-TRACE_SIZE // len(block))
    with path.open("w") as file:
        file.write(f"ADDRESS_OF_MAIN {main + slide:#x}\n")
        for _ in range(repeats):
            file.write(block)
    return repeats * len(events)


def count_output(directory: Path, pipeline: str, command: list[Word], stdin: Word = "/dev/null") -> tuple[Sample, int]:
    """Runs a pipeline, in which "$@" is the command, and counts the lines that it prints."""
    script = f"set -o pipefail; {pipeline} | wc -l"
    sample = measure(directory, ["bash", "-c", script, "bash", *command], stdin, directory / "count")
    return sample, int((directory / "count").read_text())


def peer_trace_seconds(directory: Path, program: Path, log: Path, size: int) -> float:
    """llvm-symbolizer on the start of a log. It is asked only what the tree shows: no caller for an exit."""
    with log.open() as file:
        events = file.readlines(size)[1:]
    (directory / "part").write_text("".join(events))
    command = llvm_symbolizer(program, "--no-inlines", "--basenames", f"--adjust-vma={TRACE_SLIDE:#x}")
    sample, lines = count_output(directory, """awk '{ print $3; if ($1 == "e") print $4 }' | "$@" """, command,
                                 directory / "part")
    if lines != 3 * sum(2 if event.startswith("e") else 1 for event in events):
        raise Failure(f"llvm-symbolizer printed {lines} lines for {len(events)} events")
    return sample.seconds


def trace(bench: Bench) -> Iterator[Row]:
    """a 1 GB trace, once the GSYM is cached; llvm-symbolizer's time is extrapolated from the start of the trace"""
    for name, path in timed_files(bench).items():
        callers = known_addresses(bench, path)[:TRACE_CALLS]
        # A trace starts from `main`, which a library lacks.
        program, log = bench.scratch / "program", bench.scratch / "trace.log"
        run("objcopy", "--add-symbol=main=.text:0,global,function", path, program)
        (main,) = re.findall(r"(?m)^(\w+) \w main$", run("nm", program))
        functions = [function.start for function in function_ranges(program)]
        events = write_trace(log, int(main, 16), functions, callers)
        run(*bench.dbgfs(bench.scratch, "symbolize", program, "0"))

        ours, lines = count_output(bench.scratch, '"$@"', bench.dbgfs(bench.scratch, "trace", program, log))
        if lines != events:
            raise Failure(f"dbgfs printed {lines} lines for {events} events")
        # Two parts give the time per byte without the time to start, which then counts once.
        short, long = PEER_PARTS
        first, second = (peer_trace_seconds(bench.scratch, program, log, size) for size in PEER_PARTS)
        theirs = second + (second - first) / (long - short) * (log.stat().st_size - long)
        against = f"llvm-symbolizer, extrapolated by time per byte from the first {short / 1e6:g} and {long / 1e6:g} MB"
        yield Row(f"1 GB trace of {name}, one run", against, ours.seconds, theirs, target=10)
        yield Row(f"1 GB trace of {name}: peak memory", "100 MB", ours.memory, 100e6, "memory", 1)


def read_frames(path: Path) -> list[Frames]:
    text = re.sub(r" \(discriminator \d+\)", "", path.read_text().replace(":?\n", ":0\n"))
    answers = [answer.splitlines()[1:] for answer in re.split(r"(?m)^0x", text)[1:]]
    return [list(zip(lines[::2], lines[1::2])) for lines in answers]


def difference(ours: Frames, theirs: Frames) -> str:
    if ours == theirs:
        return "the same frames"
    if ours == [("??", "??:0")]:
        return "an answer from LLVM alone"
    if theirs == [("??", "??:0")] and [name for name, _ in ours] == ["??"]:
        return "a line for padding, where LLVM has none"
    if len(ours) != len(theirs):
        return "more inlined frames" if len(ours) > len(theirs) else "fewer inlined frames"
    if ours[0][1] == "??:0" and theirs[0][1].endswith(":0"):
        return "no line, where LLVM gives the symbol table's file"
    if [place for _, place in ours] == [place for _, place in theirs]:
        return "another function name"
    return "another file or line"


def agreement(bench: Bench) -> Iterator[Row]:
    """how many of 100,000 random code addresses, outside the PLT, have llvm-symbolizer's frames"""
    files = {**timed_files(bench), "libstdc++": bench.inputs.file("libstdc++6-12-dbg", "libstdc++.so.6.0.*[0-9]")}
    for name, path in files.items():
        questions = write_lines(bench.scratch / "questions", code_addresses(path, COMPARED))
        ours, theirs = bench.scratch / "ours", bench.scratch / "theirs"
        measure(bench.scratch, bench.dbgfs(bench.scratch, "symbolize", "-afi", path), questions, ours)
        measure(bench.scratch, llvm_symbolizer(path, "--no-demangle"), questions, theirs)
        kinds = Counter(difference(*pair) for pair in zip(read_frames(ours), read_frames(theirs), strict=True))
        share = kinds.pop("the same frames") / COMPARED
        others = "; ".join(f"{count} with {kind}" for kind, count in kinds.most_common()) or "no difference"
        yield Share(f"Same frames in {name} ({others})", "llvm-symbolizer", share, 1, target=0.999)


CASES: dict[str, Case] = {"gsym": conversion, "symbolize": lookups, "trace": trace, "agreement": agreement}
