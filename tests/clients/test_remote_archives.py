"""A URL may name an archive, which is read by ranges or downloaded once."""

import errno
import random
import zipfile

import pytest

from support.archives import tar, zip_
from support.clients import backtrace
from support.commands import eventually, write
from support.packages import deb, rpm
from support.servers import closed_port, real_server, requests_for, server

FILLER = random.Random(1).randbytes(12 << 20)


def large_zip(*programs):
    members = {program.id_name: program.debug for program in programs}
    return zip_({"before": FILLER, **members, "after": FILLER[: 1 << 20]}, zipfile.ZIP_STORED)


@pytest.mark.parametrize("name, pack", [
    ("app.deb", deb), ("app.rpm", rpm), ("app.zip", zip_), ("app.tar.zst", lambda members: tar(members, "zst")),
    ("latest", zip_),
])
def test_gdb_reads_an_archive_on_nginx(dbgfs, app, work, name, pack):
    write(f"www/{name}", pack({**app.packaged, "usr/share/filler": FILLER[: 1 << 20]}))
    with real_server.nginx(work / "www", work) as url:
        dbgfs.enables(backtrace(app), f"{url}/{name}")


def test_a_zip_is_read_in_part_and_then_from_the_cache(dbgfs, app, server):
    archive = write(server.root / "a.zip", large_zip(app))
    url = f"{server.url}/a.zip"
    assert dbgfs.mount(url).serves(app)
    assert server.bytes_sent < archive.stat().st_size / 5
    server.requests.clear()
    assert dbgfs.mount(url).serves(app)
    assert dbgfs.mount("--offline", url).serves(app)
    assert requests_for(server, "") == ["HEAD /a.zip"]


@pytest.mark.parametrize("name, rules", [("a.zip", "no_ranges"), ("a.tar.gz", ""), ("a.zip", "match=HEAD status=405")])
def test_an_archive_is_fetched_once_at_most(dbgfs, app, other, server, name, rules):
    members = {"filler": FILLER, "one": app.debug, "two": other.debug}
    write(server.root / name, zip_(members, zipfile.ZIP_STORED) if name == "a.zip" else tar(members, "gz"))
    server.set_rules(rules)
    mount = dbgfs.mount(f"{server.url}/{name}")
    assert mount.serves(app) and mount.serves(other)
    assert len([request for request in server.requests if request.line[0] == "G" and "Range" not in request.headers]) <= 1
    sent = server.bytes_sent
    assert dbgfs.mount(f"{server.url}/{name}").serves(other)
    assert server.bytes_sent <= sent + 1


def test_an_archive_of_no_version_is_downloaded_anew_by_each_run(dbgfs, app, other, server):
    server.set_rules("'header=ETag:  '")
    for program in [app, other]:
        write(server.root / "a.tar", tar({"app.debug": program.debug, "filler": FILLER[: 1 << 20]}))
        assert dbgfs.mount(f"{server.url}/a.tar").serves(program)
    assert dbgfs.mount("--offline", f"{server.url}/a.tar").serves(other)


def test_a_replaced_archive_is_noticed(dbgfs, app, other, server):
    write(server.root / "a.zip", large_zip(app))
    mount = dbgfs.mount(f"{server.url}/a.zip")
    assert mount.serves(app)
    write(server.root / "a.zip", large_zip(other))
    assert eventually(lambda: mount.serves(other))
    assert eventually(lambda: not mount.serves(app))


def test_an_open_file_never_mixes_two_versions(dbgfs, app, server):
    url = f"{server.url}/a.tar"
    name = "usr/lib/debug/filler"
    write(server.root / "a.tar", tar({name: FILLER}))
    with (dbgfs.mount(url) / "filler").open("rb", buffering=0) as file:
        assert file.read(100) == FILLER[:100]
        write(server.root / "a.tar", tar({name: FILLER[::-1]}))
        file.seek(8 << 20)
        with pytest.raises(OSError) as failure:
            file.read(100)
    assert failure.value.errno == errno.ESTALE


@pytest.mark.parametrize("rules", ["status=503", "login"])
def test_what_is_cached_is_served_while_the_server_fails(dbgfs, app, server, rules):
    write(server.root / "a.zip", large_zip(app))
    assert dbgfs.mount(f"{server.url}/a.zip").serves(app)
    server.set_rules(rules)
    assert dbgfs.mount(f"{server.url}/a.zip").serves(app)


@pytest.mark.parametrize("rules", ["status=503", "match=GET status=503", "match=GET times=2\nmatch=GET status=503",
                                   "login", "match=GET login", "match=GET times=2\nmatch=GET login"])
def test_a_failure_is_neither_a_miss_nor_damage(dbgfs, app, server, rules):
    write(server.root / "a.zip", large_zip(app))
    server.set_rules(rules)
    mount = dbgfs.mount(f"{server.url}/a.zip")
    with pytest.raises(OSError, match="Input/output error"):
        mount.serves(app)
    server.set_rules("")
    assert mount.serves(app)


@pytest.mark.parametrize("rules", ["login", "status=401"])
def test_a_file_that_was_refused_is_not_taken_for_a_store_for_good(dbgfs, app, server, rules):
    write(server.root / "latest", zip_(app.packaged))
    server.set_rules(rules)
    mount = dbgfs.mount(f"{server.url}/latest")
    with pytest.raises(OSError, match="Input/output error"):
        mount.serves(app)
    server.set_rules("")
    assert mount.serves(app)


def test_an_archive_that_was_gone_for_a_moment_is_read_again(dbgfs, server):
    write(server.root / "a.tar", tar({"usr/lib/debug/filler": FILLER}))
    with (dbgfs.mount(f"{server.url}/a.tar") / "filler").open("rb", buffering=0) as file:
        file.seek(8 << 20)
        server.set_rules("match=GET status=404")
        with pytest.raises(OSError):
            file.read(100)
        server.set_rules("")
        assert file.read(100) == FILLER[8 << 20 :][:100]


def test_a_url_that_gives_no_archive_is_explained(dbgfs, app, server):
    assert dbgfs.explain(app.path, f"{server.url}/a.zip", status=1).mentions("a.zip: not found")
    write(server.root / "a.zip", "<html>Please log in</html>")
    assert dbgfs.explain(app.path, f"{server.url}/a.zip", status=1).mentions("a.zip: not a")
    with closed_port() as url:
        assert dbgfs.explain(app.path, f"{url}/a.zip", status=1).mentions("connect")
