"""explain finds a core's modules, and takes a file for one only if that is proven."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from support import elf
from support.archives import compress, damage, tar, tree
from support.commands import run, write
from support.cores import AARCH64_ROOT, build_crasher, dump_aarch64_core, dump_core, manifest

VERSION_1 = Path(__file__).parents[1] / "data/version-1.tar.zst"
NO_ID = ["-Wl,--build-id=none"]


@pytest.fixture(scope="module")
def core(shared, app):
    """Of `app`, which is stripped."""
    return dump_core(shared / "meter.core", app.path, "crash")


def explain(dbgfs, *arguments):
    return dbgfs.json("explain", *arguments, status=None)


def module(report, name):
    (found,) = [module for module in report["modules"] if Path(module["path"]).name == name]
    return found


def own_file(report, name):
    return module(report, name)["parts"][0]


def test_modules_agree_with_eu_unstrip(dbgfs):
    core = build_crasher("build").crash()
    rows = re.findall(r"^(0x\w+)\+\w+ (\w+)@", run("eu-unstrip", "-n", f"--core={core}").stdout, re.MULTILINE)
    assert len(rows) >= 6
    assert [(module["address"], module["build_id"]) for module in explain(dbgfs, core)["modules"]] == sorted(rows)


def test_vdso_is_listed_and_not_missing(dbgfs, core, app):
    report = explain(dbgfs, "-s", app.debug, core)
    assert (module(report, "[vdso]")["kind"], module(report, "[vdso]")["parts"]) == ("vdso", [])
    assert not any("vdso" in note for note in report["notes"])
    assert [part["found"] for part in module(report, "app")["parts"]] == [True, True]


@pytest.mark.parametrize("form", ["zst", "lz4", "xz", "tar"])
def test_compressed_or_archived_core_is_read(dbgfs, core, app, form):
    stored = write("stored", tar({"crash/core": core}, "gz") if form == "tar" else compress(core, form))
    assert module(explain(dbgfs, stored), "app")["build_id"] == app.build_id


def test_archive_without_a_core_is_refused(dbgfs, symbols):
    assert "holds no core" in dbgfs.refuses("explain", symbols)


def test_library_upgraded_after_the_crash_is_passed_over(dbgfs):
    crasher = build_crasher("build")
    core, old = crasher.crash(), write("kept/old", crasher.library)
    build_crasher("build", tare=42)
    part = own_file(explain(dbgfs, core), "libweigh.so")
    assert not part["found"] and elf.build_id(crasher.library) in part["rejected"][0]["reason"]
    assert own_file(explain(dbgfs, "-s", "kept", core), "libweigh.so")["origin"] == str(old)


def test_core_from_a_container_is_matched_by_id(dbgfs):
    crasher = build_crasher("build")
    core = crasher.crash()
    image = write("image.tar", tar({"opt/a": crasher.path, "opt/b": crasher.library}))
    root = tree("root", {str(crasher.path).lstrip("/"): crasher.path})
    shutil.rmtree("build")
    assert not own_file(explain(dbgfs, core), "scales")["found"]
    report = explain(dbgfs, "-s", image, core)
    assert own_file(report, "libweigh.so")["origin"] == f"{image}!opt/b"
    assert module(report, "libweigh.so")["match"] == "build-id"
    assert own_file(explain(dbgfs, "--root", root, core), "scales")["origin"] == f"{root}{crasher.path}"


def test_truncated_core_is_reported_with_what_it_still_shows(dbgfs):
    core, _ = dump_aarch64_core("core", "build")  # gdb puts the notes last; qemu and the kernel, first
    os.truncate(core, 20000)
    report = explain(dbgfs, core)
    assert not report["complete"] and any("truncated" in note for note in report["notes"])
    assert [module["kind"] for module in report["modules"]].count("program") == 1
    assert all(module["match"] == "none" for module in report["modules"])


def test_core_without_header_pages_is_not_guessed_at(dbgfs, app):
    core = dump_core("core", app.path, "crash", dumped=0x3)
    report = explain(dbgfs, core)
    assert (module(report, "libc.so.6")["build_id"], module(report, "libc.so.6")["match"]) == (None, "none")
    assert "nothing to compare" in own_file(report, "libc.so.6")["rejected"][0]["reason"]
    assert any("lacks the page" in note for note in report["notes"])
    assert module(explain(dbgfs, "--root", "/", core), "libc.so.6")["match"] == "path"


def test_program_without_build_id_is_matched_by_its_pages(dbgfs):
    crasher = build_crasher("build", flags=NO_ID)
    core = crasher.crash()
    assert module(explain(dbgfs, core), "scales")["match"] == "pages"
    assert "matched by the pages" in dbgfs("explain", core, status=None).stdout
    moved = Path("build").rename("moved")
    assert module(explain(dbgfs, core), "scales")["match"] == "none"
    assert module(explain(dbgfs, "-s", moved, core), "scales")["match"] == "pages"
    assert module(explain(dbgfs, "--exe", moved / "scales", core), "scales")["match"] == "named"


def test_rebuilt_library_without_build_id_is_passed_over(dbgfs):
    core = build_crasher("build", flags=NO_ID).crash()
    os.utime(core, (1e9, 1e9))
    build_crasher("build", flags=NO_ID, tare=42)  # the first page stays the same
    assert not own_file(explain(dbgfs, core), "libweigh.so")["found"]


def test_wrong_exe_is_refused(dbgfs, core, other):
    assert other.build_id in dbgfs.refuses("explain", "--exe", other.path, core)


def test_aarch64_core_from_qemu_is_packed_with_its_root(dbgfs):
    core, program = dump_aarch64_core("core", "build")
    assert not any(module["parts"][0]["found"] for module in explain(dbgfs, core)["modules"])
    dbgfs("pack", "-o", "crash", "--exe", program, "--root", AARCH64_ROOT, core)
    report = explain(dbgfs, "crash")
    for path in [program, AARCH64_ROOT / "lib/libc.so.6", AARCH64_ROOT / "lib/ld-linux-aarch64.so.1"]:
        assert module(report, path.name)["build_id"] == elf.build_id(path)


@pytest.fixture
def recording(dbgfs, core, app):
    dbgfs("pack", "-o", "crash.tar.zst", "--no-sources", "-s", app.debug, core)
    return Path("crash.tar.zst").absolute()


def test_recording_is_explained_from_its_own_members(dbgfs, recording):
    parts = module(explain(dbgfs, recording), "app")["parts"]
    assert [part["origin"].partition("!")[0] for part in parts] == [str(recording)] * 2


def test_recording_inside_an_archive_is_explained(dbgfs, recording):
    report = explain(dbgfs, write("ticket.tar", tar({"attachment": recording})))
    assert "ticket.tar!attachment!" in module(report, "app")["parts"][1]["origin"]


def test_truncated_recording_is_read_in_part(dbgfs, recording, app):
    os.truncate(recording, recording.stat().st_size * 3 // 4)
    report = explain(dbgfs, recording)
    assert not report["complete"] and any(re.search("truncated from member .", note) for note in report["notes"])
    assert module(report, "app")["build_id"] == app.build_id


def test_altered_recording_yields_no_wrong_bytes(dbgfs, recording):
    intact = recording.read_bytes()
    dbgfs("pack", "-o", "copy", "--no-sources", recording)
    result = dbgfs("pack", "-o", "again", "--no-sources", write("altered", damage(intact, len(intact) // 2)), status=None)
    assert re.search(r"member \S+", result.stderr)
    if result.status == 0:  # the machine's own copy took its place
        sound = [member["checksums"] for member in manifest("copy")["members"]]
        assert all(member["checksums"] in sound for member in manifest("again")["members"])


def test_altered_manifest_is_refused(dbgfs, recording):
    assert "altered" in dbgfs.refuses("explain", write("altered", damage(recording.read_bytes(), 200)))


def test_newer_format_version_is_named(dbgfs):
    archive = write("newer.tar", tar({"dbgfs-recording.json": json.dumps({"version": 7}).encode()}))
    message = dbgfs.refuses("explain", write("newer", run("zstd", "-c", archive).data))
    assert "version 7" in message


def test_version_1_recording_opens_whole(dbgfs):
    recorded = manifest(VERSION_1)
    report = explain(dbgfs, VERSION_1)
    assert [module["path"] for module in report["modules"]] == [
        module["path"] for target in recorded["targets"] for module in target["modules"]
    ]
    assert not any("truncated" in note or "damaged" in note for note in report["notes"])
    dbgfs("pack", "-o", "again", VERSION_1)
    name = recorded["members"][recorded["targets"][0]["core"]]["name"]
    assert run("tar", "-xOf", "again", name).data == run("tar", "-xOf", VERSION_1, name).data
