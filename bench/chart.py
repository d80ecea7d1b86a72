"""The README's chart. It has no background, and colours that show on a light or a dark page."""

from html import escape
from typing import Sequence

from commands import Failure
from harness import Row

# A row's work, and the chart's words for it and for its peer. The first row of each work counts.
HEADLINES = [
    ("Empty cache, four packages: gdb's first backtrace through libc",
     "First backtrace, from four packages", "dpkg-deb -x, then gdb"),
    ("Empty cache, kernel package: `xfs.ko`", "One module from a kernel package, never seen", "debuginfod 0.188"),
    ("Empty cache, a 1 GB tree as tar.zst: one file", "One file from a 1 GB tar.zst, never seen", "the best archive mount"),
    ("10,000 small packages, never seen: ready to serve", "Indexing 10,000 packages", "debuginfod 0.188"),
    ("Warm mount, the large file: one address in llvm-symbolizer",
     "One address in llvm-symbolizer, cached", "the package installed"),
    ("Warm mount, the large file: one address in gdb", "One address in gdb, cached", "the package installed"),
]

WIDTH, PITCH, LEFT, LONGEST = 760, 68, 170, 440
OURS, THEIRS, INK = "#2f81f7", "#9198a1", "#757d87"


def bar(top: int, name: str, length: float, colour: str, note: str) -> str:
    return (f'<text x="{LEFT - 8}" y="{top + 11}" text-anchor="end">{escape(name)}</text>'
            f'<rect x="{LEFT}" y="{top}" width="{length:.1f}" height="13" fill="{colour}"/>'
            f'<text x="{LEFT + length + 6:.1f}" y="{top + 11}">{note}</text>')


def pair(top: int, row: Row, title: str, peer: str) -> list[str]:
    """Each pair of bars has its own scale."""
    scale, ratio = LONGEST / max(row.ours, row.theirs), row.theirs / row.ours
    gain = f'<tspan dx="8" fill="{OURS}" font-weight="bold">{ratio:.{int(ratio < 10)}f}× as fast</tspan>'
    return [f'<text x="{LEFT}" y="{top + 14}" font-size="14" font-weight="bold">{escape(title)}</text>',
            bar(top + 22, "dbgfs", row.ours * scale, OURS, row.amount(row.ours) + gain),
            bar(top + 39, peer, row.theirs * scale, THEIRS, row.amount(row.theirs))]


def draw(rows: Sequence[Row]) -> str:
    first = {row.work: row for row in reversed(rows)}
    if missing := [work for work, _, _ in HEADLINES if work not in first]:
        raise Failure(f"the chart needs results for: {'; '.join(missing)}")
    height = PITCH * len(HEADLINES)
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"'
        f' role="img" font-family="sans-serif" font-size="13" fill="{INK}">',
        "<title>The time that dbgfs and its peers take for the same work</title>",
        *(line for number, (work, *words) in enumerate(HEADLINES) for line in pair(number * PITCH, first[work], *words)),
        "</svg>\n",
    ])
