"""What a case works with: scratch space, mounts, side-by-side runs and rows of results."""

import contextlib
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, ClassVar, Iterator, Literal, Mapping

from commands import Failure, Sample, Word, run
from inputs import Inputs

Measure = Literal["seconds", "memory", "size"]
Side = Callable[[Path], Sample]  # is given an empty directory


@dataclass(frozen=True)
class Row:
    HEADER: ClassVar[str] = "| Work | Against | dbgfs | Other | Ratio | Target |\n|---|---|--:|--:|--:|--:|"

    work: str
    against: str
    ours: float
    theirs: float
    measure: Measure = "seconds"
    target: float | None = None

    def __str__(self) -> str:
        ratio = self.theirs / self.ours
        target = "" if self.target is None else f"{self.target:g}x{'' if ratio >= self.target else ', missed'}"
        cells = [self.work, self.against, self.amount(self.ours), self.amount(self.theirs), f"{ratio:.2f}x", target]
        return f"| {' | '.join(cells)} |"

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

    def compare(self, sides: Mapping[str, Side]) -> Comparison:
        """Runs the sides in turn, one of which is "dbgfs". All must give one answer, and not an empty one.

        A first round is not counted: it brings the inputs into memory for every side alike.
        """
        samples: dict[str, list[Sample]] = {name: [] for name in sides}
        for _ in range(1 + self.runs):
            for name, side in sides.items():
                with tempfile.TemporaryDirectory(dir=self.scratch) as directory:
                    samples[name].append(side(Path(directory)))
        expected = samples["dbgfs"][0].answer
        if not expected:
            raise Failure("dbgfs gave no answer")
        for name, taken in samples.items():
            for sample in taken:
                if sample.answer != expected:
                    raise Failure(f"dbgfs answered\n{expected[:1000]}\nbut {name} answered\n{sample.answer[:1000]}")
        return Comparison({name: taken[1:] for name, taken in samples.items()})


Case = Callable[[Bench], Iterator[Row]]
