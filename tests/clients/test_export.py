"""`export` writes a store that dbgfs and stock debuginfod clients read, and only ever improves it."""

import hashlib
import os
import re
import urllib.parse
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from support import elf
from support.archives import tar
from support.clients import unit_contents
from support.commands import eventually, llvm, run, start, write
from support.dbgfs import source_options
from support.programs import MEASURE_LINE, build_program
from support.publishing import CountingServer, contents
from support.servers import real_server
from support.split import build_split
from support.terminal import CTRL_C, Terminal
from test_supplement import build_release, shared_names

SAME_ID = "0x" + "5a" * 20
SIGNED = ["curl", "-fsS", "--aws-sigv4", "aws:amz:us-east-1:s3", "-u", "writer:writerwriter",
          "-H", "x-amz-content-sha256:UNSIGNED-PAYLOAD"]


@dataclass(frozen=True)
class Directory:
    place: str

    def files(self):
        return contents(self.place)


@dataclass(frozen=True)
class Bucket:
    endpoint: str
    prefix: str

    @property
    def place(self):
        return f"s3://symbols/{self.prefix}"

    def files(self):
        listing = run(*SIGNED, f"{self.endpoint}/symbols?list-type=2&prefix={self.prefix}%2F").stdout
        return {key.removeprefix(f"{self.prefix}/"): run(*SIGNED, f"{self.endpoint}/symbols/{urllib.parse.quote(key)}").data
                for key in re.findall("<Key>(.*?)</Key>", listing)}


def use_endpoint(monkeypatch, url, key="writer"):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_ENDPOINT_URL", url)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", key)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", key * 2)


@pytest.fixture
def bucket(work, monkeypatch):
    (work / "s3").mkdir()
    with real_server.seaweedfs(work / "s3") as url:
        use_endpoint(monkeypatch, url)
        yield Bucket(url, "team")


@pytest.fixture
def store(work):
    return Directory(str(work / "store"))


def export(dbgfs, store, *sources, status=0):
    return dbgfs("export", *source_options(*sources), store.place, status=status)


def source_of(program):
    return program.unstripped.parent / program.source


def source_archive(program):
    return write(f"{program.source}.tar", tar({f"{source_of(program).parent.name}/{program.source}": source_of(program)}))


def units_in(package):
    return set(elf.dwo_ids(write("held.dwp", package)))


def test_store_has_the_original_bytes_in_debuginfods_layout(dbgfs, store):
    app = build_program("packed app", compression="zlib")
    export(dbgfs, store, write("release.tar.gz", tar({"a": app.debug, "b": app.path}, "gz")), source_archive(app))
    files, build = store.files(), f"buildid/{app.build_id}"
    gsym = write("app.gsym", files.pop(f"{build}/gsym"))
    assert files == {f"{build}/debuginfo": app.debug.read_bytes(), f"{build}/executable": app.path.read_bytes(),
                     f"{build}/source{source_of(app)}": source_of(app).read_bytes()}
    assert f"{app.source}:{MEASURE_LINE}" in run(llvm("llvm-gsymutil"), gsym, f"--address={app.address}").stdout
    assert export(dbgfs, store, "release.tar.gz", source_archive(app)).stdout == "0 files written (0 B); 4 already there\n"


def test_store_is_a_source_with_split_units_and_supplements(dbgfs, store, split5, work):
    release = build_release(work / "dwz", "absolute")
    export(dbgfs, store, split5.debug, write("units.tar", tar(split5.dwo_files)), *release.packages())
    assert store.files()[f"buildid/{elf.build_id(release.supplement)}/debuginfo"] == release.supplement.read_bytes()
    for client in ["gdb", "lldb"]:
        dbgfs.enables(unit_contents(client, split5.stripped()), store.place)
        dbgfs.enables(unit_contents(client, split5), store.place)
        dbgfs.enables(shared_names(client, release.program), store.place)


def test_for_takes_one_programs_closure(dbgfs, app, other):
    dbgfs("export", "--no-sources", *source_options(app.debug, other.debug, source_archive(app)), "--for", app.path, "store")
    assert contents(f"store/buildid/{app.build_id}").keys() == {"debuginfo", "executable", "gsym"}
    assert not Path(f"store/buildid/{other.build_id}").exists()
    libc = elf.build_id(Path(run("gcc", "-print-file-name=libc.so.6").stdout.strip()))
    assert Path(f"store/buildid/{libc}/executable").exists()


def test_sources_from_the_environment_are_not_published(dbgfs, app, other, monkeypatch):
    monkeypatch.setenv("DBGFS_SOURCES", str(other.debug))
    dbgfs("export", "-s", app.debug, "store")
    assert os.listdir("store/buildid") == [app.build_id]
    assert "-s" in dbgfs.refuses("export", "store", status=2)


@pytest.mark.parametrize("finder", ["debuginfod-find", llvm("llvm-debuginfod-find")])
@pytest.mark.parametrize("served", ["store", "mount"])
def test_stock_client_reads_from_nginx(dbgfs, app, other, work, monkeypatch, served, finder):
    sources = [app.debug, app.path, source_archive(app)]
    if served == "store":
        dbgfs("export", *source_options(*sources), "store")
    root = work / "store" if served == "store" else dbgfs.mount(*sources).path

    def find(kind, build_id, *path, status=0):
        words = [kind, build_id, *path] if finder == "debuginfod-find" else [build_id, f"--{kind}", *path]
        return Path(run(finder, *words, status=status).stdout.strip())

    (work / "nginx").mkdir()
    with real_server.nginx(root, work / "nginx") as url:
        monkeypatch.setenv("DEBUGINFOD_URLS", url)
        monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(work / "client-cache"))
        assert find("debuginfo", app.build_id).read_bytes() == app.debug.read_bytes()
        assert find("executable", app.build_id).read_bytes() == app.path.read_bytes()
        assert find("source", app.build_id, source_of(app)).read_bytes() == source_of(app).read_bytes()
        find("debuginfo", other.build_id, status=1)


def test_dwarf_replaces_symbols_and_never_the_reverse(dbgfs, store, app):
    run("objcopy", "--strip-debug", app.unstripped, "symbols")
    name = f"buildid/{app.build_id}/debuginfo"
    export(dbgfs, store, "symbols")
    assert store.files().keys() == {name, f"buildid/{app.build_id}/executable"}
    for source in [app.debug, "symbols", app.unstripped]:
        export(dbgfs, store, source)
        assert store.files()[name] == app.debug.read_bytes()


def test_package_only_ever_gains_units_and_gsym_waits_for_all(dbgfs, store):
    program = build_split("three", ("a.o", "b.o", "c.o"))
    a, b, c = program.units
    build = f"buildid/{program.build_id}"
    for given, held in [([a], [a]), ([b], [a, b]), ([a], [a, b]), ([a, b, c], [a, b, c]), ([c], [a, b, c])]:
        export(dbgfs, store, program.debug, *(unit.dwo for unit in given))
        assert units_in(store.files()[f"{build}/dwp"]) == {unit.id for unit in held}
        assert (f"{build}/gsym" in store.files()) == (c in held)


def test_clash_is_reported_and_changes_nothing(dbgfs, store):
    first, second = build_program("one", build_id=SAME_ID), build_program("two", build_id=SAME_ID)
    export(dbgfs, store, first.debug)
    before = store.files()
    message = export(dbgfs, store, second.debug, second.path, source_archive(second), status=1).stderr
    assert "a clash" in message and str(second.debug) in message
    assert store.files() == before


def test_clash_in_the_middle_of_a_large_file_is_reported(dbgfs, store):
    padding = "1:.fill 100000, 1, 0x90"
    for value in [1, 2]:
        write("same.s", f".globl _start\n_start:\n{padding}\n.byte {value}\n{padding}\n")
        run("gcc", "-nostdlib", "-static", f"-Wl,--build-id={SAME_ID}", "-s", "-o", f"variant{value}", "same.s")
    export(dbgfs, store, "variant1")
    assert "1 already there" in export(dbgfs, store, "variant1").stdout
    assert "a clash" in export(dbgfs, store, "variant2", status=1).stderr


def test_split_units_that_are_missing_or_of_no_build_are_named(dbgfs, store):
    program = build_split("pair", ("a.o", "b.o"))
    a, b = program.units
    assert "b.dwo" in export(dbgfs, store, program.debug, a.dwo).stderr
    assert not export(dbgfs, store, program.debug, a.dwo, b.dwo).stderr
    message = export(dbgfs, store, build_program("other").debug, a.dwo, b.dwo).stderr
    assert f"{a.dwo} and 1 more: left out split units" in message


def test_clash_among_the_sources_is_reported(dbgfs, store):
    first, second = build_program("one", build_id=SAME_ID), build_program("two", build_id=SAME_ID)
    assert "a clash" in export(dbgfs, store, first.debug, second.debug, status=1).stderr
    assert contents("store")[f"buildid/{first.build_id}/debuginfo"] == first.debug.read_bytes()


def test_damaged_file_is_replaced_and_a_strangers_file_stays(dbgfs, app):
    held = write(f"store/buildid/{app.build_id}/debuginfo", app.debug.read_bytes()[:500])
    write("store/README", "ours")
    dbgfs("export", "-s", app.debug, "store")
    assert held.read_bytes() == app.debug.read_bytes()
    assert Path("store/README").read_text() == "ours"


def test_what_cannot_be_exported_is_named_and_the_rest_is_written(dbgfs, store, app, linked):
    cut = write("cut.tar.gz", tar({"app.debug": app.debug}, "gz")[:300])
    result = export(dbgfs, store, app.debug, linked.debug, cut, status=1)
    assert f"{linked.debug} has no build ID" in result.stderr and "cut.tar.gz" in result.stderr
    assert os.listdir("store/buildid") == [app.build_id]


def test_source_path_that_climbs_stays_in_its_build(dbgfs):
    app = build_program("climber", flags=[f"-fdebug-prefix-map={Path.cwd()}=../../../../.."])
    dbgfs("export", "-s", app.debug, "-s", source_archive(app), "deep/store")
    assert f"store/buildid/{app.build_id}/source/climber/{app.source}" in contents("deep")


def test_destination_must_be_a_directory_or_a_bucket(dbgfs, app):
    message = dbgfs.refuses("export", "-s", app.debug, "http://user:secret@127.0.0.1:1/store")
    assert "s3://" in message and "secret" not in message


def test_no_request_goes_to_a_mistyped_bucket_or_offline(dbgfs, app, work, monkeypatch):
    with CountingServer(work / "nothing") as server:
        use_endpoint(monkeypatch, server.url)
        assert "s3://BUCKET" in dbgfs.refuses("export", "-s", app.debug, "s3:/symbols")
        assert '".."' in dbgfs.refuses("export", "-s", app.debug, "s3://symbols/../other")
        assert "--offline" in dbgfs("export", "--offline", "-s", app.debug, "s3://symbols", status=2).stderr
    assert not server.requests and not Path("s3:").exists()


def test_concurrent_exports_leave_the_best_of_each(dbgfs, store):
    program = build_split("six", [f"{number}.o" for number in range(6)])
    run("objcopy", "--strip-debug", program.path, "symbols")
    jobs = [sources for unit in program.units for sources in [["symbols"], [program.debug, unit.dwo]]]
    with ThreadPoolExecutor(len(jobs)) as pool:
        list(pool.map(lambda sources: export(dbgfs, store, *sources), jobs))
    files, build = store.files(), f"buildid/{program.build_id}"
    assert files.keys() == {f"{build}/{name}" for name in ["debuginfo", "executable", "dwp"]}
    assert files[f"{build}/debuginfo"] == program.debug.read_bytes()
    assert units_in(files[f"{build}/dwp"]) == {unit.id for unit in program.units}


def test_killed_export_leaves_whole_files_and_the_next_finishes(dbgfs):
    template = build_program("large", build_id=SAME_ID, ballast=1 << 20).debug.read_bytes()
    ids = [f"{number:040x}" for number in range(1, 61)]
    expected = {name: template.replace(bytes.fromhex(SAME_ID[2:]), bytes.fromhex(name)) for name in ids}
    for name, data in expected.items():
        write(f"debug/{name}", data)

    def held():
        return {name.split("/")[1]: data for name, data in contents("store").items() if not name.endswith("/gsym")}

    with start(*dbgfs.argv("export", "-s", "debug", "store")) as job:
        assert eventually(lambda: any(Path("store").glob("buildid/*/debuginfo")))
        job.kill()
    assert held().items() <= expected.items()
    dbgfs("export", "-s", "debug", "store")
    assert held() == expected


@pytest.mark.conda
def test_bucket_behaves_as_a_directory_does(dbgfs, bucket, app, split5, work):
    """The server takes long to start, so these share one."""
    test_store_has_the_original_bytes_in_debuginfods_layout(dbgfs, replace(bucket, prefix="layout"))
    test_store_is_a_source_with_split_units_and_supplements(dbgfs, replace(bucket, prefix="source"), split5, work)
    test_dwarf_replaces_symbols_and_never_the_reverse(dbgfs, replace(bucket, prefix="symbols"), app)
    test_package_only_ever_gains_units_and_gsym_waits_for_all(dbgfs, replace(bucket, prefix="units"))
    test_clash_is_reported_and_changes_nothing(dbgfs, replace(bucket, prefix="clash"))
    test_clash_in_the_middle_of_a_large_file_is_reported(dbgfs, replace(bucket, prefix="middle"))
    test_concurrent_exports_leave_the_best_of_each(dbgfs, replace(bucket, prefix="race"))

    name = f"buildid/{app.build_id}/debuginfo"
    run(*SIGNED, "-T", write("empty", ""), f"{bucket.endpoint}/symbols/team/{name}")
    export(dbgfs, bucket, app.debug)
    assert bucket.files()[name] == app.debug.read_bytes()


@pytest.mark.conda
def test_large_file_goes_in_parts_from_several_jobs_that_may_write(dbgfs, bucket, monkeypatch):
    app = build_program("large", ballast=40 << 20)
    use_endpoint(monkeypatch, bucket.endpoint, "reader")
    assert "AccessDenied" in dbgfs.refuses("export", "-s", app.debug, bucket.place)
    use_endpoint(monkeypatch, bucket.endpoint)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: export(dbgfs, bucket, app.debug), range(3)))
    name = f"buildid/{app.build_id}/debuginfo"
    assert bucket.files()[name] == app.debug.read_bytes()
    headers = run(*SIGNED, "-I", f"{bucket.endpoint}/symbols/team/{name}").stdout
    assert re.search(r'(?i)etag: "\w+-3"', headers)
    assert hashlib.sha256(app.debug.read_bytes()).hexdigest() in headers
    assert "<Upload>" not in run(*SIGNED, f"{bucket.endpoint}/symbols?uploads=").stdout


def test_upload_shows_progress_and_discards_its_parts_at_ctrl_c(dbgfs, work, monkeypatch):
    app = build_program("large", ballast=17 << 20)
    started = "<InitiateMultipartUploadResult><UploadId>7</UploadId></InitiateMultipartUploadResult>"
    with CountingServer(work / "nothing") as server:
        server.set_rules(f"match=^POST status=200 body={started}\nmatch=^PUT hang")
        use_endpoint(monkeypatch, server.url)
        terminal = Terminal("env", "TERM=xterm", *dbgfs.argv("export", "-s", app.debug, "s3://symbols"))
        terminal.expect("exporting, 0 files done")
        assert eventually(lambda: any(request.line.startswith("PUT") for request in server.requests))
        terminal.type(CTRL_C)
        assert terminal.wait() == 1
    assert re.fullmatch(r"DELETE .*uploadId=7", server.requests[-1].line)
