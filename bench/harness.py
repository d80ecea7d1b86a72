"""What a case works with: scratch space, mounts, side-by-side runs and rows of results."""

import contextlib
import json
import re
import statistics
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable, ClassVar, Iterator, Literal, Mapping

from commands import Failure, Sample, Word, copy_out, run
from inputs import Inputs

Measure = Literal["seconds", "memory", "size"]
Side = Callable[[Path], Sample]  # is given an empty directory

SLOW = 5  # seconds; a peer that takes longer runs once
ENOUGH = 15  # seconds; a side that has used them runs no more

HEAP_WHEN_IDLE = 64e6
HEAP_AT_WORK = 256e6


@dataclass(frozen=True)
class Row:
    HEADER: ClassVar[str] = "| Work | Against | dbgfs | Other | Ratio | Target |\n|---|---|--:|--:|--:|--:|"

    work: str
    against: str
    ours: float
    theirs: float
    measure: Measure = "seconds"
    target: float | None = None  # the least ratio that will do

    def __str__(self) -> str:
        ratio = self.theirs / self.ours
        target = "" if self.target is None else self.wording(self.target) + ("" if ratio >= self.target else ", missed")
        cells = [self.work, self.against, self.amount(self.ours), self.amount(self.theirs), f"{ratio:.2f}x", target]
        return f"| {' | '.join(cells)} |"

    def wording(self, target: float) -> str:
        if target > 1:
            return f"{target:g}x"
        if target == 1:
            return "no slower" if self.measure == "seconds" else "no more"
        return f"within {1 / target - 1:.0%}" if target > 0.5 else f"within {1 / target:g}x"

    def amount(self, value: float) -> str:
        if self.measure != "seconds":
            return f"{value / 1e6:.2f} MB"
        return f"{value:.2f} s" if value >= 1 else f"{value * 1e3:.3g} ms"


@dataclass(frozen=True)
class Comparison:
    samples: Mapping[str, list[Sample]]

    def median(self, side: str, measure: Measure = "seconds") -> float:
        return statistics.median(float(getattr(sample, measure)) for sample in self.samples[side])

    def row(self, work: str, against: str, target: float | None = None, measure: Measure = "seconds") -> Row:
        return Row(work, against, self.median("dbgfs", measure), self.median(against, measure), measure, target)


@dataclass(frozen=True)
class Bench:
    program: Path
    inputs: Inputs
    scratch: Path
    runs: int

    def dbgfs(self, directory: Path, *arguments: Word) -> list[Word]:
        """A dbgfs command line whose cache is in a directory."""
        return ["env", f"DBGFS_CACHE={directory / 'cache'}", self.program, *arguments]

    @contextlib.contextmanager
    def mounted(self, directory: Path, *sources: Word) -> Iterator[Path]:
        """Mounts the sources, with the mount point and the cache in a directory."""
        point = directory / "mount"
        point.mkdir(exist_ok=True)
        run(*self.dbgfs(directory, "mount", *sources, point))
        try:
            yield point
        finally:
            run("fusermount3", "-u", "-z", point)

    def fetch(self, directory: Path, path: str, *sources: Word) -> Sample:
        """Mounts the sources and copies one file out."""
        start = time.perf_counter()
        with self.mounted(directory, *sources) as mount:
            mounting = time.perf_counter() - start
            sample = copy_out(mount / path, directory)
        return replace(sample, seconds=mounting + sample.seconds)

    def memory(self, mount: Path, field: Literal["RssAnon", "VmHWM"]) -> int:
        """The daemon's heap and stacks now, or the peak of all its resident memory."""
        pid = json.loads(run(self.program, "status", "--json", mount))["pid"]
        return int(re.findall(rf"{field}:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text())[0]) * 1024

    def compare(self, sides: Mapping[str, Side]) -> Comparison:
        """Runs the sides in turn. All must give one answer, and not an empty one.

        A first round is not counted: it brings the inputs into memory for every side alike. Slow sides run less often.
        """
        samples: dict[str, list[Sample]] = {name: [] for name in sides}
        spent = dict.fromkeys(sides, 0.0)
        for number in range(1 + self.runs):
            for name, side in sides.items():
                if number == 1 and name != "dbgfs" and spent[name] > SLOW:
                    spent[name] += ENOUGH
                if spent[name] < ENOUGH or (number == 1 and name == "dbgfs"):
                    with tempfile.TemporaryDirectory(dir=self.scratch) as directory:
                        start = time.perf_counter()
                        samples[name].append(side(Path(directory)))
                        spent[name] += time.perf_counter() - start
        first = "dbgfs" if "dbgfs" in samples else next(iter(samples))
        expected = samples[first][0].answer
        if not expected:
            raise Failure(f"{first} gave no answer")
        for name, taken in samples.items():
            for sample in taken:
                if sample.answer != expected:
                    raise Failure(f"{first} answered\n{expected[:1000]}\nbut {name} answered\n{sample.answer[:1000]}")
        return Comparison({name: taken[1:] or taken for name, taken in samples.items()})


Case = Callable[[Bench], Iterator[Row]]
