"""The files of many libraries are fetched together, on request and ahead of a debugger."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.archives import tar
from support.clients import gdb, lldb, unit_contents
from support.commands import eventually, start, write
from support.dbgfs import WAYS
from support.programs import MEASURE_LINE, build_program
from support.publishing import CountingServer, build_crowd

LIBRARIES = 100
FRAME = rf"measure ?\(reading=0x0+\) at .*measure\.c:{MEASURE_LINE}\b"


@pytest.fixture(scope="module")
def crowd(shared):
    return build_crowd(shared / "crowd", LIBRARIES)


@pytest.fixture
def server(crowd):
    with CountingServer(crowd.store) as running:
        running.set_rules("delay=0.1")
        yield running


def backtrace(crowd, client="gdb"):
    if client == "lldb":
        return lldb(["bt"], crowd.program, "--core", crowd.core, proofs=[FRAME])
    return gdb(["backtrace"], crowd.program, crowd.core, proofs=[FRAME])


def fetched(server, crowd, kind="debuginfo"):
    return sorted(build_id for build_id in server.asked_for(kind) if build_id in crowd.ids)


@pytest.mark.parametrize("subject", ["program", "core"])
def test_prefetch_fetches_in_parallel_and_then_offline_works(dbgfs, crowd, server, subject):
    dbgfs.ask(backtrace(crowd), "--offline", server.url).is_empty()
    dbgfs("prefetch", "-s", server.url, getattr(crowd, subject), "--no-sources")
    assert fetched(server, crowd) == crowd.ids
    assert server.most_at_once["debuginfo"] >= 8
    assert not server.asked_for("source")

    server.requests.clear()
    dbgfs.enables(backtrace(crowd), "--offline", server.url)
    assert not server.requests


def test_prefetch_brings_source_files(dbgfs, crowd, server):
    server.set_rules("")
    dbgfs("prefetch", "-s", server.url, crowd.program)
    mount = dbgfs.mount("--offline", server.url)
    assert b"long measure" in mount.read(f"buildid/{crowd.ids[-1]}/source/{crowd.program.parent}/measure.c")


def test_prefetch_brings_split_units_from_a_store(dbgfs, split5, work):
    dbgfs("export", "-s", split5.debug, "-s", split5.units[0].dwo.parent, "store")
    with CountingServer(work / "store") as server:
        dbgfs("prefetch", "--no-sources", "-s", server.url, split5.stripped_path)
    dbgfs.enables(unit_contents("gdb", split5.stripped()), "--offline", server.url)


def test_prefetch_reads_the_members_of_a_remote_archive(dbgfs, app, work):
    write("www/symbols.tar", tar({"app.debug": app.debug}))
    with CountingServer(work / "www") as server:
        dbgfs("prefetch", "-s", f"{server.url}/symbols.tar", app.path)
    assert dbgfs.mount("--offline", f"{server.url}/symbols.tar").serves(app)


def test_prefetch_fails_for_a_program_without_its_debug_file(dbgfs, app):
    assert f"{app.path}: the sources do not hold its debug file" in dbgfs("prefetch", app.path, status=1).stderr


def test_prefetch_fails_when_a_server_does(dbgfs, crowd, server):
    server.set_rules(f"match={crowd.ids[7]} status=500")
    result = dbgfs("prefetch", "--no-sources", "-s", server.url, crowd.program, status=1)
    assert "lib7.so" in result.stderr and "500" in result.stderr


def test_prefetch_says_when_the_cache_is_too_small(dbgfs, crowd, server):
    server.set_rules("")
    result = dbgfs("prefetch", "--no-sources", "--cache-size=100K", "-s", server.url, crowd.program, status=1)
    assert "--cache-size" in result.stderr


def test_prefetch_says_when_the_parts_of_an_archive_outgrow_the_cache(dbgfs, work):
    app = build_program("large", ballast=12 << 20)
    write("www/symbols.tar", tar({"app.debug": app.debug}))
    with CountingServer(work / "www") as server:
        result = dbgfs("prefetch", "--no-sources", "--cache-size=8M", "-s", f"{server.url}/symbols.tar", app.path, status=1)
    assert "--cache-size" in result.stderr


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("client", ["gdb", "lldb"])
def test_libraries_of_a_core_are_fetched_ahead_of_the_debugger_and_once(dbgfs, crowd, server, client, way):
    dbgfs.enables(backtrace(crowd, client), server.url, way=way)
    assert server.most_at_once["debuginfo"] >= 8
    assert len(fetched(server, crowd)) == len(set(fetched(server, crowd)))
    assert not fetched(server, crowd, "executable")


def test_run_fetches_while_the_debugger_starts(dbgfs, crowd, server):
    waiting = ["gdb", "-nx", "-batch", "-iex", "shell until [ -e go ]; do sleep 0.1; done", "-iex", "quit"]
    with start(*dbgfs.argv("run", server.url, "--", *waiting, crowd.program, crowd.core)):
        is_fetched = eventually(lambda: len(fetched(server, crowd)) == LIBRARIES)
        write("go", "")
    assert is_fetched


def test_replay_fetches_libraries_that_are_gone_in_parallel(dbgfs, work):
    crowd = build_crowd(work / "gone", 40)
    shutil.rmtree(work / "gone/lib")
    with CountingServer(crowd.store) as server:
        server.set_rules("delay=0.1")
        result = dbgfs("replay", "-s", server.url, crowd.core, "--", "-nx", "-batch", "-ex", "backtrace")
    assert f"measure.c:{MEASURE_LINE}" in result.stdout
    assert fetched(server, crowd, "executable") == crowd.ids
    assert min(server.most_at_once["executable"], server.most_at_once["debuginfo"]) >= 8


def test_program_that_gdb_opens_later_brings_its_libraries_but_not_those_of_gdb(dbgfs, crowd, server):
    server.set_rules("")
    mount = dbgfs.mount(server.url)
    wait = "shell until [ -e done ]; do sleep 0.05; done"
    question = gdb([f"file {crowd.program}", wait, "info line main"], proofs=["main.c"])
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(mount.ask, question)
        is_fetched = eventually(lambda: fetched(server, crowd) == crowd.ids)
        write("done", "")
    answer.result().is_complete()
    assert is_fetched
    assert len(set(server.asked_for("debuginfo")) - set(crowd.ids)) <= 3  # the program, libc and ld.so


def test_request_does_not_wait_for_what_is_fetched_ahead_nor_does_unmounting(dbgfs, crowd, server):
    server.set_rules("match=c0ffee hang")
    mount = dbgfs.mount(server.url)
    mount.enables(gdb(["info line main"], crowd.program, proofs=["main.c"]))
    assert eventually(lambda: server.busy["debuginfo"] >= 8)
    mount.unmount()
