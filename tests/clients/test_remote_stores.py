"""Stores answer by ID: debuginfod servers, and static trees in their layout."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support import elf
from support.clients import LINE_CLIENTS, backtrace, control, file_and_line, gdb, unit_contents
from support.commands import run, write
from support.dbgfs import WAYS
from support.programs import build_program
from support.servers import ABSENT_ID, FaultyServer, isolated_debuginfod, put, real_server, requests_for, server, stock


@pytest.mark.parametrize("client", LINE_CLIENTS)
def test_every_client_reads_from_a_store(dbgfs, app, server, client):
    stock(server.root, app)
    dbgfs.enables(file_and_line(client, app), server.url)


def test_gdb_reads_from_the_stock_server(dbgfs, app):
    question = backtrace(app)
    control(question)
    with isolated_debuginfod(write("indexed/app.debug", app.debug).parent) as (url, inside):
        answer = question.ask(*inside, *dbgfs.argv("run", url, "--"))
    answer.is_complete()
    assert "dbgfs:" not in answer.result.stderr


def test_a_section_that_the_stock_server_sends_compressed_is_inflated(dbgfs, app):
    Path("indexed").mkdir()
    run("objcopy", "--compress-debug-sections", app.debug, "indexed/app.debug")
    name = f"buildid/{app.build_id}/section/.debug_info"
    point = dbgfs.mount_point()
    with isolated_debuginfod(Path("indexed").absolute()) as (url, inside):
        script = 'url=$1 point=$2 name=$3; shift 3; "$@" mount "$url" "$point" && cat "$point/$name"; "$@" unmount "$point"'
        sent = run(*inside, "unshare", "--mount", "sh", "-c", script, "sh", url, point, name, *dbgfs.argv()).data
    assert sent == dbgfs.mount(app.debug).read(name)


def test_what_the_stock_server_lacks_is_a_miss(dbgfs, split):
    with isolated_debuginfod(write("indexed/app.debug", split.debug).parent) as (url, inside):
        result = run(*inside, *dbgfs.argv("explain", "-s", url, split.stripped_path), status=1)
    assert f"{url}/buildid/{split.build_id}/debuginfo" in result.stdout
    assert "MISSING" in result.stdout and "HTTP status" not in result.stdout


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("scheme", ["http", "https"])
def test_nginx_serves_a_store(dbgfs, app, work, monkeypatch, scheme, way):
    stock("www/team/symbols", app)
    monkeypatch.setenv("CURL_CA_BUNDLE", str(work / "ca.pem"))
    with real_server.nginx(work / "www", work, scheme) as url:
        dbgfs.enables(backtrace(app), f"{url}/team/symbols", way=way)


def test_an_unknown_certificate_is_refused(dbgfs, app, work):
    with real_server.nginx(stock("www", app), work, "https") as url:
        assert dbgfs.explain(app.path, url, status=1).mentions("certificate")


def test_a_proxy_is_used(dbgfs, app, server, monkeypatch):
    stock(server.root, app)
    with FaultyServer(Path("nothing")) as origin:
        monkeypatch.setenv("http_proxy", server.url)
        for name in ["no_proxy", "NO_PROXY"]:
            monkeypatch.delenv(name, raising=False)
        dbgfs.explain(app.path, origin.url)
        assert not origin.requests


@pytest.mark.parametrize("form", ["{}", "ima:enforcing {}/  ", "ftp://elsewhere {}", "bare"])
def test_the_environment_names_servers(dbgfs, app, server, monkeypatch, form):
    stock(server.root, app)
    monkeypatch.setenv("DEBUGINFOD_URLS", server.url.removeprefix("http://") if form == "bare" else form.format(server.url))
    assert dbgfs.mount().serves(app)


def test_run_hides_the_servers_from_its_command(dbgfs, server, monkeypatch):
    monkeypatch.setenv("DEBUGINFOD_URLS", server.url)
    assert dbgfs("run", "--", "sh", "-c", "echo ${DEBUGINFOD_URLS-unset}").stdout == "unset\n"


def test_the_stock_cache_is_a_source_while_servers_are_named(dbgfs, app, server, monkeypatch):
    write(f"{os.environ['XDG_CACHE_HOME']}/debuginfod_client/{app.build_id}/debuginfo", app.debug)
    monkeypatch.setenv("HOME", os.getcwd())
    assert not dbgfs.mount().serves(app)
    monkeypatch.setenv("DEBUGINFOD_URLS", server.url)
    assert dbgfs.mount().serves(app)
    assert not server.requests


def test_local_sources_go_first(dbgfs, app, server):
    stock(server.root, app)
    assert dbgfs.mount(server.url, app.debug).serves(app)
    assert not server.requests


def test_mounting_listing_and_status_make_no_request(dbgfs, server):
    mount = dbgfs.mount(server.url, f"{server.url}/store", f"{server.url}/symbols.tar.gz")
    os.listdir(mount / "buildid")
    assert [source["state"] for source in mount.status()["sources"] if server.url in source["name"]] == ["ok"] * 3
    assert not server.requests


def test_any_number_of_waiters_share_a_download(dbgfs, app, server):
    stock(server.root, app)
    server.set_rules("delay=0.3")
    mount = dbgfs.mount(server.url)
    with ThreadPoolExecutor(12) as pool:
        assert all(pool.map(mount.read, [app.id_name, f"buildid/{app.build_id}/debuginfo"] * 6))
    assert len(requests_for(server, app.build_id)) == 1


@pytest.mark.parametrize("options", [[], ["--offline"]])
@pytest.mark.parametrize("catalog", ["kept", "lost"])
def test_a_later_run_makes_no_request(dbgfs, app, server, options, catalog):
    stock(server.root / "store", app)
    with dbgfs.mount(f"{server.url}/store") as mount:
        assert mount.serves(app)
    server.requests.clear()
    if catalog == "lost":
        for path in filter(Path.is_file, dbgfs.cache.iterdir()):
            path.unlink()
    assert dbgfs.mount(*options, f"{server.url}/store").serves(app)
    assert not server.requests


def test_offline_never_asks(dbgfs, app, server):
    stock(server.root, app)
    assert not dbgfs.mount("--offline", server.url, f"{server.url}/store", f"{server.url}/a.zip").serves(app)
    assert not server.requests


def test_a_download_is_served_only_while_its_store_is_named(dbgfs, app, server):
    stock(server.root, app)
    assert dbgfs.mount(server.url).serves(app)
    assert not dbgfs.mount(f"{server.url}/other/").serves(app)


def test_an_evicted_download_is_fetched_again_as_it_is_now(dbgfs, app, server):
    stock(server.root, app)
    assert dbgfs.explain(app.path, server.url).part("debuginfo")
    shutil.rmtree(dbgfs.cache / "blobs")
    put(server.root, app.build_id, "debuginfo", app.unstripped)
    assert dbgfs.mount(server.url).debuginfo(app.build_id) == app.unstripped.read_bytes()


def test_a_mount_outlives_the_eviction_of_a_download(dbgfs, app, server):
    mount = dbgfs.mount(f"{server.url}/")
    stock(server.root, app)
    assert mount.serves(app)
    shutil.rmtree(dbgfs.cache / "blobs")
    assert mount.read(f"buildid/{app.build_id}/section/.debug_info")


def test_another_builds_file_is_refused(dbgfs, app, other, server):
    put(server.root, app.build_id, "debuginfo", other.debug)
    assert dbgfs.explain(app.path, server.url, status=1).mentions("a file of another build")
    assert not dbgfs.blobs()


@pytest.mark.parametrize("name", ["debuginfo", "executable"])
def test_a_file_in_the_wrong_role_is_refused(dbgfs, app, server, name):
    put(server.root, app.build_id, name, app.path if name == "debuginfo" else app.debug)
    assert dbgfs.mount(server.url).read(f"buildid/{app.build_id}/{name}") is None


@pytest.mark.parametrize("fault", ["other build", "symbols only"])
def test_a_slower_store_with_the_right_file_wins(dbgfs, app, other, server, fault):
    run("objcopy", "--strip-debug", app.unstripped, "symbols")
    put(server.root / "quick", app.build_id, "debuginfo", other.debug if fault == "other build" else Path("symbols"))
    stock(server.root / "slow", app)
    server.set_rules("match=slow delay=0.2")
    assert dbgfs.mount(f"{server.url}/quick/", f"{server.url}/slow/").serves(app)


def test_a_symbol_table_gives_way_once_its_store_has_dwarf(dbgfs, app, server):
    run("objcopy", "--strip-debug", app.unstripped, "symbols")
    symbols = put(server.root, app.build_id, "debuginfo", Path("symbols")).read_bytes()
    for rules in ["", "", "status=503"]:
        server.set_rules(rules)
        assert dbgfs.mount(server.url).debuginfo(app.build_id) == symbols
    assert len([request for request in server.requests if "Range" not in request.headers and "GET" in request.line]) == 1
    server.set_rules("")
    stock(server.root, app)
    assert dbgfs.mount("--offline", server.url).debuginfo(app.build_id) == symbols
    assert dbgfs.mount(server.url).debuginfo(app.build_id) == app.debug.read_bytes()


def test_a_debuglink_is_answered_by_the_programs_id(dbgfs, server):
    program = build_program("both", debuglink=True)
    stock(server.root, program)
    assert dbgfs.mount(server.url).read_as_debugger_of(program.path, program.debuglink_name)


def test_a_supplement_is_fetched_by_its_id(dbgfs, server):
    common = '#line 1 "/src/common.h"\nstruct record { int shared_field; long total; } sample = {7, 11};\n'
    programs = [build_program(name, extra_code=common) for name in ["one", "two"]]
    run("dwz", "-m", "common.debug", "-M", "/nowhere/common.debug", *(program.debug for program in programs))
    stock(server.root, programs[0])
    put(server.root, elf.build_id(Path("common.debug")), "debuginfo", Path("common.debug"))
    dbgfs.enables(gdb(["print sample"], programs[0].path, proofs=["shared_field = 7"]), server.url)


@pytest.mark.parametrize("client", ["gdb", "lldb"])
@pytest.mark.parametrize("stripped", [True, False])
def test_split_units_come_from_a_stores_package(dbgfs, split, server, client, stripped):
    put(server.root, split.build_id, "debuginfo", split.debug)
    put(server.root, split.build_id, "dwp", split.llvm_package())
    dbgfs.enables(unit_contents(client, split.stripped() if stripped else split), server.url)
    assert len(requests_for(server, f"{split.build_id}/dwp")) == 1


def test_a_partial_package_gives_way_once_its_store_has_more(dbgfs, split, server):
    put(server.root, split.build_id, "debuginfo", split.debug)
    put(server.root, split.build_id, "dwp", split.only(split.units[0]).llvm_package())
    dbgfs.explain(split.stripped_path, server.url, status=1)
    assert len(requests_for(server, f"{split.build_id}/dwp")) == 2
    put(server.root, split.build_id, "dwp", split.llvm_package())
    dbgfs.enables(unit_contents("gdb", split.stripped()), server.url)


def test_the_packages_of_several_stores_add_up(dbgfs, split, server):
    for unit in split.units:
        put(server.root / unit.name, split.build_id, "debuginfo", split.debug)
        put(server.root / unit.name, split.build_id, "dwp", split.only(unit).llvm_package())
    dbgfs.enables(unit_contents("gdb", split.stripped()), *(f"{server.url}/{unit.name}/" for unit in split.units))


def test_another_builds_package_is_refused(dbgfs, split, rebuilt, server):
    put(server.root, split.build_id, "debuginfo", split.debug)
    put(server.root, split.build_id, "dwp", rebuilt.llvm_package())
    assert dbgfs.explain(split.stripped_path, server.url, status=1).mentions("a file of another build")


def test_a_source_file_is_fetched_once(dbgfs, app, server):
    source = app.unstripped.parent / app.source
    put(stock(server.root, app), app.build_id, f"source{source}", source)
    for options in [[], ["--offline"]]:
        assert dbgfs.mount(*options, server.url).read(f"buildid/{app.build_id}/source{source}") == source.read_bytes()


@pytest.mark.parametrize("first", ["", "gzip cut=100 times=1\n"])
def test_a_store_may_compress_what_it_sends(dbgfs, app, server, first):
    stock(server.root, app)
    server.set_rules(f"{first}gzip")
    assert dbgfs.mount(server.url).debuginfo(app.build_id) == app.debug.read_bytes()
    assert server.bytes_sent < app.debug.stat().st_size


@pytest.mark.parametrize("rules", ["", "cut=1000 times=1", "cut=1000 times=1\nno_ranges"])
def test_a_download_passes_the_caches_verification(dbgfs, app, server, rules):
    stock(server.root, app)
    server.set_rules(rules)
    assert dbgfs.mount(server.url).serves(app)
    blobs = sorted(dbgfs.blobs())
    dbgfs("cache", "verify")
    assert sorted(dbgfs.blobs()) == blobs


@pytest.fixture
def anonymous_s3(server, work, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(work))
    monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
    return server


def test_an_object_that_no_url_can_name_is_reported(dbgfs, app, anonymous_s3):
    listing = "<ListBucketResult><Contents><Key>ci/./app.zip</Key><Size>9</Size></Contents></ListBucketResult>"
    anonymous_s3.set_rules(f"match=list-type status=200 body={listing}")
    assert "left out objects" in dbgfs("prefetch", "-s", "s3://symbols/ci/", app.path, status=1).stderr


def test_a_private_bucket_without_keys_is_not_silently_empty(dbgfs, app, anonymous_s3):
    anonymous_s3.set_rules("status=403 body=<Error><Code>AccessDenied</Code></Error>")
    assert "no AWS keys were found" in dbgfs("prefetch", "-s", "s3://symbols", app.path, status=1).stderr


def test_a_name_without_an_id_is_never_sent(dbgfs, server):
    mount = dbgfs.mount(server.url)
    assert mount.read("home/me/secret-project.debug") is None
    assert mount.debuginfo(ABSENT_ID) is None
    assert requests_for(server, "") == [f"GET /buildid/{ABSENT_ID}/debuginfo"]


def test_a_gsym_is_fetched_and_checked(dbgfs, app, other, server):
    gsym = dbgfs.mount(app.debug).read(f"buildid/{app.build_id}/gsym")
    for program in [app, other]:
        put(server.root, program.build_id, "gsym", gsym)
    mount = dbgfs.mount(server.url)
    assert mount.read(f"buildid/{app.build_id}/gsym") == gsym
    assert not os.path.exists(mount / f"buildid/{other.build_id}/gsym")
