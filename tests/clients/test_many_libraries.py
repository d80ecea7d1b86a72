"""A caller with hundreds of libraries is looked at cheaply, and never as it was a moment ago."""

import contextlib
import ctypes
import mmap
import os
import struct

import pytest

from support.archives import tar
from support.commands import write
from support.programs import build_linked_program

LIBRARIES = 200
IN_OPEN = 0x20

libc = ctypes.CDLL(None, use_errno=True)
libc.mmap.restype = ctypes.c_void_p


@contextlib.contextmanager
def mapped(path):
    """As a debugger maps it: Python's own mmap would keep a descriptor too."""
    size = ctypes.c_size_t(path.stat().st_size)
    with path.open("rb") as file:
        address = libc.mmap(None, size, mmap.PROT_READ, mmap.MAP_PRIVATE, file.fileno(), ctypes.c_long(0))
    yield
    assert libc.munmap(ctypes.c_void_p(address), size) == 0


@pytest.fixture
def libraries(app):
    paths = [write(f"libraries/lib{number}.so", app.path) for number in range(LIBRARIES)]
    with contextlib.ExitStack() as stack:
        for path in paths:
            stack.enter_context(mapped(path))
        yield paths


def count_events(watcher):
    events, count = os.read(watcher, 1 << 22), 0
    while events:
        events, count = events[16 + struct.unpack_from("I", events, 12)[0] :], count + 1
    return count


def test_libraries_are_not_all_opened_again_for_each_name(dbgfs, app, libraries):
    mount = dbgfs.mount(app.debug)
    with open(libc.inotify_init1(os.O_NONBLOCK), "rb") as watcher:
        libc.inotify_add_watch(watcher.fileno(), bytes(libraries[0].parent), IN_OPEN)
        for path in libraries:
            assert mount.read(f"{path.name}.dwp") is None
        assert LIBRARIES <= count_events(watcher.fileno()) < LIBRARIES**2 / 4


@pytest.mark.usefixtures("libraries")
@pytest.mark.parametrize("earlier", ["stays", "is unmapped"])
def test_program_mapped_right_after_its_namesake_gets_its_own_debug_file(dbgfs, earlier):
    programs = [build_linked_program(f"release{number}") for number in range(2)]
    mount = dbgfs.mount(write("all.tar", tar({f"{n}/app.debug": program.debug for n, program in enumerate(programs)})))
    for _ in range(10):
        with contextlib.ExitStack() as stack:
            for program in programs:
                stack.enter_context(mapped(program.path))
                assert mount.read(program.debuglink_name) == program.debug.read_bytes()
                if earlier == "is unmapped":
                    assert mount.read("app.debug") == program.debug.read_bytes()
                    stack.close()
