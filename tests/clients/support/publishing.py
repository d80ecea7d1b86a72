"""What a store holds, a server that counts, and a program with many libraries to fetch."""

import contextlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from .commands import run, write
from .cores import dump_core
from .programs import MAIN, MEASURE
from .servers import FaultyServer, put


def contents(directory: Path | str) -> dict[str, bytes]:
    """Every file below a directory."""
    files = (path for path in Path(directory).rglob("*") if path.is_file())
    return {str(path.relative_to(directory)): path.read_bytes() for path in files}


class CountingServer(FaultyServer):
    """Knows how many requests for each kind of file it has had in hand at once."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self.busy: Counter[str] = Counter()
        self.most_at_once: Counter[str] = Counter()

    def receive(self, request):
        return {**super().receive(request), "kind": request.line.rpartition("/")[2]}

    @contextlib.contextmanager
    def worker(self, rule) -> Iterator[None]:
        with self.lock:
            self.busy[rule["kind"]] += 1
            self.most_at_once |= self.busy
        try:
            yield
        finally:
            with self.lock:
                self.busy[rule["kind"]] -= 1

    def asked_for(self, kind: str) -> list[str]:
        """The build IDs of the requests for one kind of file, in order."""
        paths = (request.line.split("/") for request in list(self.requests))
        return [parts[2] for parts in paths if parts[3:4] == [kind]]


@dataclass(frozen=True)
class Crowd:
    """A stripped program that faults in a library. `store` has every file of it."""

    program: Path
    core: Path
    store: Path
    ids: list[str]  # of the libraries


def build_crowd(directory: Path, count: int) -> Crowd:
    """The libraries are copies of one, each with a build ID of its own."""
    store, blank = directory / "store", "c0ffee" * 5
    write(directory / "measure.c", MEASURE)
    write(directory / "main.c", "extern struct { int sensor; } latest; long measure(void *);\n" + MAIN)
    run("gcc", "-g", "-shared", "-fPIC", f"-Wl,--build-id=0x{blank}{0:010x}", "-o", "whole.so", "measure.c", cwd=directory)
    run("objcopy", "--only-keep-debug", "whole.so", "debuginfo", cwd=directory)
    run("strip", "-o", "executable", "whole.so", cwd=directory)
    ids = [f"{blank}{number:010x}" for number in range(count)]
    for number, build_id in enumerate(ids):
        for kind in ["debuginfo", "executable"]:
            data = (directory / kind).read_bytes().replace(bytes.fromhex(ids[0]), bytes.fromhex(build_id))
            put(store, build_id, kind, data)
        write(directory / f"lib/lib{number}.so", data)
        put(store, build_id, f"source{directory}/measure.c", MEASURE)

    own_id = "ab" * 20
    run("gcc", "-g", "-fPIC", "-o", "whole", "main.c", f"-Wl,--build-id=0x{own_id},--no-as-needed,-rpath,$ORIGIN/lib",
        "-Llib", *(f"-l{number}" for number in range(count)), cwd=directory)
    run("strip", "-o", "app", "whole", cwd=directory)
    put(store, own_id, "debuginfo", directory / "whole")
    put(store, own_id, "executable", directory / "app")
    for name in ["measure.c", "whole", "whole.so"]:
        (directory / name).unlink()
    return Crowd(directory / "app", dump_core(directory / "core", directory / "app", "crash"), store, ids)
