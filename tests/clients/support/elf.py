"""Facts about ELF files, as binutils and LLVM report them."""

import re
from dataclasses import dataclass
from pathlib import Path

from .commands import llvm, run


@dataclass(frozen=True)
class Section:
    index: int
    offset: int
    size: int
    flags: str


def sections(path: Path) -> dict[str, Section]:
    row = r"\[ *(\d+)\] (\.\S+) +\S+ +\w+ (\w+) (\w+) \w+ +([A-Za-z]*) +\d+ +\d+ +\d+$"
    table = run("readelf", "-wN", "--wide", "--section-headers", path).stdout
    return {
        name: Section(int(index), int(offset, 16), int(size, 16), flags)
        for index, name, offset, size, flags in re.findall(row, table, re.MULTILINE)
    }


def build_id(path: Path) -> str:
    """The build ID in hex; empty if there is none."""
    match = re.search(r"Build ID: (\w+)", run("readelf", "-wN", "--notes", path).stdout)
    return match[1] if match else ""


def symbols(path: Path) -> dict[str, int]:
    rows = re.findall(r"^(\w+) \w (\S+)$", run("nm", path).stdout, re.MULTILINE)
    return {name: int(address, 16) for address, name in rows}


def dwo_ids(path: Path) -> list[str]:
    """The DWO id of each compilation unit in a .dwo or .dwp file, in 16 hex digits."""
    dump = run(llvm("llvm-dwarfdump"), "--debug-info", "--recurse-depth=0", path).stdout
    return re.findall(r"(?:DWO_id = |DW_AT_GNU_dwo_id\s+\()0x(\w{16})", dump)


def overwrite(path: Path, offset: int, data: bytes) -> None:
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)
