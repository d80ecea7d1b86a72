"""For the wide cases: work is done once at each of two sizes, beside its floor."""

from dataclasses import replace
from typing import Callable, Iterator, Mapping

from harness import Bench, Row, Side

SLACK = 1.5  # for noise, in single runs


def growth_row(work: str, tenth: float, whole: float) -> Row:
    return Row(work, "ten times its time for a tenth", whole, 10 * tenth, target=1 / SLACK)


def at_two_sizes(bench: Bench, size: int, floor: str, sides: Callable[[int], Mapping[str, Side]]) -> Iterator[Row]:
    """Each side but the floor is named for its work. They run in order, and must all give one answer."""
    tenth, whole = (replace(bench, runs=0).compare(sides(count)) for count in [size // 10, size])
    for work in whole.samples:
        if work != floor:
            yield Row(work, floor, whole.median(work), whole.median(floor))
            yield growth_row(work, tenth.median(work), whole.median(work))
