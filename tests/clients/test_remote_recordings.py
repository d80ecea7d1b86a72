"""A recording on a server opens without being downloaded."""

import pytest

from support.commands import run, write
from support.cores import dump_core
from support.servers import server

HOARDER = """\
#include <stdlib.h>
int inspect(volatile long *heap) { return *(volatile int *)0 + heap[0]; }
int main(void) {
    long *heap = malloc(64 << 20);
    for (long i = 0; i < 8 << 20; i++)
        heap[i] = random() << 32 | random();
    return inspect(heap);
}
"""
BACKTRACE = ["--", "-nx", "-batch", "-ex", "backtrace"]


@pytest.fixture
def url(dbgfs, server):
    run("gcc", "-g", "-o", "hoarder", write("hoarder.c", HOARDER))
    dbgfs("pack", "-o", server.root / "crash.tar.zst", dump_core("core", "./hoarder"))
    run("rm", "core", "hoarder", "hoarder.c")
    return f"{server.url}/crash.tar.zst"


def test_a_backtrace_takes_a_small_part_and_then_works_offline(dbgfs, server, url):
    assert "hoarder.c:7" in dbgfs("replay", url, *BACKTRACE).stdout
    assert server.bytes_sent < (server.root / "crash.tar.zst").stat().st_size / 4
    server.requests.clear()
    assert "hoarder.c:7" in dbgfs("replay", "--offline", url, *BACKTRACE).stdout
    assert not server.requests


def test_replay_shows_no_password(dbgfs, server, url):
    result = dbgfs("replay", url.replace("://", "://me:hunter2@"), *BACKTRACE, "-ex", "info files", "-ex", "show environment")
    assert "hoarder.c:7" in result.stdout and "hunter2" not in result.output
    assert "hunter2" not in dbgfs.refuses("replay", f"{server.url}/gone.tar.zst?token=hunter2")


def test_a_recording_is_prefetched_by_its_url(dbgfs, server, url):
    dbgfs("prefetch", url)
    server.requests.clear()
    assert "hoarder.c:7" in dbgfs("replay", "--offline", url, *BACKTRACE).stdout
    assert not server.requests


def test_a_recording_is_exported_by_its_signed_url(dbgfs, work, url):
    dbgfs("export", "--for", f"{url}?token=hunter2", "store")
    assert list(work.glob("store/buildid/*/source/**/hoarder.c"))
