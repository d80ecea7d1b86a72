"""Usage: seeds.py DIRECTORY TARGET...

Writes the first inputs of each fuzz target to DIRECTORY/TARGET. They are small, so that a mutation
often hits a byte that matters.
"""

import contextlib
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "clients"))

import seeds_binary
import seeds_container
import seeds_text
from support.commands import write

MAKERS = {
    "container": seeds_container.container,
    "convert": seeds_binary.convert,
    "elf": seeds_binary.elf,
    "merge": seeds_binary.merge,
    "source": seeds_container.source,
    "split": seeds_binary.split,
    "symbolize": seeds_text.symbolize,
    "text": seeds_text.text,
}


def joined(parts):
    """One input, from parts that are bytes, text or files."""
    return b"<|>".join(
        part.read_bytes() if isinstance(part, Path) else part.encode() if isinstance(part, str) else part
        for part in parts
    )


def main(directory, *targets):
    directory = Path(directory).absolute()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for target in targets:
            for number, parts in enumerate(MAKERS[target]()):
                write(directory / target / str(number), joined(parts))


main(*sys.argv[1:])
