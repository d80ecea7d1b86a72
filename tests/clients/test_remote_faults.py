"""A server that misbehaves costs a bounded wait and one clear message, and nothing bad is cached."""

import errno
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.clients import GDB, backtrace
from support.commands import eventually, run, start
from support.programs import build_program
from support.servers import ABSENT_ID, FaultyServer, closed_port, requests_for, server, stock
from support.terminal import CTRL_C, Terminal


def fails(mount, build_id):
    with pytest.raises(OSError) as failure:
        (mount / f"buildid/{build_id}/debuginfo").read_bytes()
    return failure.value.errno == errno.EIO


def health(mount, url):
    (source,) = (source for source in mount.status()["sources"] if source["name"] == url)
    return source


def test_a_silent_server_delays_no_hit(dbgfs, app, server):
    stock(server.root, app)
    with FaultyServer(server.root) as silent:
        silent.set_rules("hang")
        mount = dbgfs.mount(silent.url, server.url)
        started = time.monotonic()
        assert mount.serves(app)
        assert time.monotonic() - started < 2


def test_misses_wait_for_a_silent_server_once_in_all(dbgfs, server):
    server.set_rules("hang")
    mount = dbgfs.mount(server.url)
    started = time.monotonic()
    assert all(fails(mount, f"{number:040x}") for number in range(30))
    assert time.monotonic() - started < 10
    assert health(mount, server.url)["problems"]


def test_a_dead_server_is_reported_once(dbgfs, app):
    with closed_port() as url:
        answer = dbgfs.ask(backtrace(app), url, app.debug)
    answer.is_complete()
    assert len(re.findall("dbgfs: ", answer.result.stderr)) == 1 and url in answer.result.stderr
    assert "Input/output error" not in answer.result.output


def test_ctrl_c_gives_the_prompt_back_during_a_download(dbgfs, app, server):
    stock(server.root, app)
    server.set_rules("trickle")
    terminal = Terminal("env", "TERM=xterm", *dbgfs.argv("run", server.url, "--", GDB, "-nx", "-q"))
    terminal.expect(r"\(gdb\) ")
    terminal.type(f"file {app.path}\n")
    terminal.expect(r"downloading: \d+ B of ")
    started = time.monotonic()
    terminal.type(CTRL_C)
    terminal.expect(r"\(gdb\) ")
    assert time.monotonic() - started < 3
    terminal.type("quit\n")
    assert terminal.wait() == 0


def test_a_download_shows_in_the_status_and_holds_up_no_other(dbgfs, app, other, server):
    stock(server.root, app, other)
    server.set_rules(f"match={app.build_id} trickle")
    mount = dbgfs.mount(server.url)
    with start("cat", mount / f"buildid/{app.build_id}/debuginfo") as reader:
        line = rf"downloading buildid/{app.build_id}/debuginfo: \d+ of {app.debug.stat().st_size} bytes"
        try:
            assert eventually(lambda: any(re.fullmatch(line, work) for work in mount.status()["work"]))
            assert mount.serves(other)
        finally:
            reader.kill()


def test_downloads_run_in_parallel(dbgfs, server):
    server.set_rules("delay=0.5")
    mount = dbgfs.mount(server.url)
    started = time.monotonic()
    with ThreadPoolExecutor(20) as pool:
        assert not any(pool.map(mount.debuginfo, (f"{number:040x}" for number in range(20))))
    assert time.monotonic() - started < 5


def test_an_absent_id_is_asked_of_each_server_once(dbgfs, server):
    mount = dbgfs.mount(f"{server.url}/one/", f"{server.url}/two/")
    for _ in range(2000):
        assert mount.debuginfo(ABSENT_ID) is None
    time.sleep(1.1)  # until the kernel has forgotten too
    assert mount.debuginfo(ABSENT_ID) is None
    assert len(requests_for(server, ABSENT_ID)) == 2


@pytest.mark.parametrize("rule, cause", [
    ("status=503", "503"),
    ("login", "login page"),
    ("status=200 body=Welcome", "asked for|not the file|something else"),
    ("cut=3 no_ranges", "cut|closed|remaining"),
    ("redirect", "redirects"),
    ("endless", "asked for|not the file|something else"),
    ("status=401", "credentials"),
])
def test_a_failure_is_named_and_forgotten(dbgfs, app, server, rule, cause):
    stock(server.root, app)
    server.set_rules(rule)
    mount = dbgfs.mount(server.url)
    assert fails(mount, app.build_id)
    assert re.search(cause, health(mount, server.url)["problems"][0])
    assert not dbgfs.blobs()
    server.set_rules("")
    assert mount.serves(app)
    assert health(mount, server.url)["state"] == "ok"


@pytest.mark.parametrize("rule", ["status=503 times=1", "cut=1000 times=1"])
def test_a_passing_fault_is_retried(dbgfs, app, server, rule):
    stock(server.root, app)
    server.set_rules(rule)
    assert dbgfs.mount(server.url).serves(app)


def test_retry_after_is_waited_for(dbgfs, app, server):
    stock(server.root, app)
    server.set_rules("status=429 'header=Retry-After: 1' times=1")
    started = time.monotonic()
    dbgfs.explain(app.path, server.url)
    assert time.monotonic() - started >= 1


def test_a_long_retry_after_is_obeyed_without_waiting(dbgfs, app, other, server):
    server.set_rules("status=429 'header=Retry-After: 3600'")
    mount = dbgfs.mount(server.url)
    assert fails(mount, app.build_id) and fails(mount, other.build_id)
    assert len(requests_for(server, "buildid")) == 1


def test_a_trickle_times_out(dbgfs, app, server, monkeypatch):
    stock(server.root, app)
    server.set_rules("trickle")
    monkeypatch.setenv("DEBUGINFOD_TIMEOUT", "1")
    assert dbgfs.explain(app.path, server.url, status=1).mentions("DEBUGINFOD_TIMEOUT")
    assert not dbgfs.blobs()


def test_an_endless_archive_stops_at_the_limit(dbgfs, app, server, monkeypatch):
    server.set_rules("match=HEAD status=200\nendless")
    monkeypatch.setenv("DEBUGINFOD_MAXSIZE", "5000000")
    assert dbgfs.explain(app.path, f"{server.url}/a.tar", status=1).mentions("DEBUGINFOD_MAXSIZE")
    assert not dbgfs.blobs()


@pytest.mark.parametrize("path", ["/", "/buildid/{}/debuginfo"])
def test_a_size_limit_is_not_held_against_the_file(dbgfs, app, server, monkeypatch, path):
    stock(server.root, app)
    url = server.url + path.format(app.build_id)
    monkeypatch.setenv("DEBUGINFOD_MAXSIZE", "1000")
    assert dbgfs.explain(app.path, url, status=1).mentions("DEBUGINFOD_MAXSIZE")
    monkeypatch.delenv("DEBUGINFOD_MAXSIZE")
    dbgfs.explain(app.path, url)


def test_a_full_disk_is_named_and_leaves_nothing(dbgfs, server):
    program = build_program("large", ballast=3 << 20)
    stock(server.root, program)
    dbgfs.cache.mkdir()
    small_disk = dbgfs.user.sandbox(f"mount -t tmpfs -o size=2m small {dbgfs.cache}")
    script = '"$@"; echo "exit $?"; find "$DBGFS_CACHE/blobs" "$DBGFS_CACHE/drafts" -type f ! -name ".*"'
    result = run(*small_disk, "sh", "-c", script, "sh", dbgfs.program, "explain", "-s", server.url, program.path)
    assert "no space left" in result.stdout and result.stdout.endswith("exit 1\n")
