"""A stranger's source gains nothing by its names, links, modes or IDs."""

import os
import re
import stat
import tarfile
from pathlib import Path

import pytest

from support import elf
from support.archives import Hardlink, Symlink, tar, tree, zip_
from support.bombs import header, member
from support.clients import SYSTEM_DEBUG
from support.commands import run, write
from support.crashes import dump_core
from support.servers import FaultyServer, stock
from support.standalone import STANDALONE, build_standalone

DEBUG = SYSTEM_DEBUG[1:]


@pytest.fixture(scope="module")
def app(shared):
    return build_standalone(shared / "lone")


def walk(top):
    """All below a directory, but for a tree's lists of IDs, which hold the machine's own debug files too."""
    paths = [path for path in Path(top).iterdir() if not (os.path.ismount(top) and path.name in ("buildid", ".build-id"))]
    return paths + [below for path in paths if stat.S_ISDIR(path.lstat().st_mode) for below in walk(path)]


@pytest.mark.parametrize("pack", [tar, zip_])
def test_names_that_climb_stay_in_the_tree(dbgfs, work, app, pack):
    names = [f"{DEBUG}/../../../../climbed", f"{DEBUG}/a/../../b", f"{DEBUG}/./dot/.", f"{DEBUG}//twice//c", f"{DEBUG}/..",
             f"/{DEBUG}/rooted", f"../../{DEBUG}/above", f"{DEBUG}/..\\..\\back", "..", f"{DEBUG}/.dbgfs/status"]
    source = write("names", pack(dict.fromkeys(names, app.debug)))
    dbgfs("ls", source)
    mount = dbgfs.mount(source)
    assert mount.read("rooted") == mount.read("above") == app.debug.read_bytes()
    assert all(Path(os.path.realpath(path)).is_relative_to(mount.path) for path in walk(mount.path))
    assert mount.status()["pid"]
    assert sorted(work.iterdir()) == [mount.path, source]


def test_links_lead_neither_outside_nor_round_for_ever(dbgfs, app, other):
    outside = write(f"host/{DEBUG}/file", other.debug)
    links = {
        "self": Symlink("self"), "ping": Symlink("pong"), "pong": Symlink(f"/{DEBUG}/ping"), "there": Symlink("back"),
        "hard": Hardlink(f"{DEBUG}/hard"), "deeper": Symlink("deeper/deeper"), "empty": Symlink(""),
        "file": Symlink(str(outside)), "hard-file": Hardlink(str(outside)), "directory": Symlink(str(outside.parent)),
        "above": Symlink(f"/{DEBUG}/{'../' * 16}{outside}"), "slashes": Symlink(f"/{DEBUG}/{outside}"),
        "root": Symlink("/"), "zero": Symlink("/dev/zero"), "back-out": Symlink(f"/{DEBUG}/.."),
    }
    sources = [write("links.tar", tar({**app.packaged, **{f"{DEBUG}/{name}": link for name, link in links.items()}})),
               write("more.tar", tar({f"{DEBUG}/back": Symlink("there")}))]
    dbgfs("ls", *sources)
    mount = dbgfs.mount(*sources)
    for top in [mount.path, mount / f"sysroot/links.tar/{DEBUG}"]:
        for name in [*links, "directory/file", f"root{outside}"]:
            assert not run("head", "--bytes=1", top / name, status=None).data, name
            assert Path(os.path.realpath(top / name)).is_relative_to(mount.path), name
    assert mount.serves(app)


def test_devices_and_setuid_bits_are_never_shown_or_written(dbgfs, app):
    kinds = {"character": tarfile.CHRTYPE, "block": tarfile.BLKTYPE, "pipe": tarfile.FIFOTYPE}
    source = write("root.tar", b"".join([
        *(header(f"{DEBUG}/{name}", type=kind, devmajor=1, devminor=5, mode=0o666) for name, kind in kinds.items()),
        header(f"{DEBUG}/open", type=tarfile.DIRTYPE, mode=0o3777),
        member(f"{DEBUG}/open/app.debug", app.debug.read_bytes(), mode=0o6777),
        member("usr/bin/app", app.path.read_bytes(), mode=0o6777),
    ]))
    mount = dbgfs.mount("-o", "suid,dev", source)
    assert os.statvfs(mount.path).f_flag & os.ST_NOSUID and os.statvfs(mount.path).f_flag & os.ST_NODEV
    assert mount.read("sysroot/root.tar/usr/bin/app") == app.path.read_bytes()
    write("app", app.path).chmod(0o6755)
    dbgfs("export", "-s", source, "out/store")
    dbgfs("export", "-s", source, "--tree", "--for", "app", "out/tree")
    dbgfs("pack", "-s", source, "-o", "app.tar.zst", "app")
    run("tar", "-xpf", "app.tar.zst", "-C", tree("out/unpacked", {}))
    for path in walk(mount.path) + walk("out") + walk(dbgfs.cache):
        mode = path.lstat().st_mode
        assert stat.S_ISLNK(mode) or (stat.S_IFMT(mode) in (stat.S_IFREG, stat.S_IFDIR) and not mode & 0o7002), path
        assert path.name not in kinds


# It clears the screen, sets the title, does both with 8-bit controls, and starts a line of its own.
NOISE = "x\x1b[2J\x1b]0;t\x07\u009b2J\r\nFORGED"


@pytest.fixture(scope="module")
def noisy(shared):
    """A directory in which a program, its function, source file, debuglink, unit and archives all have that name."""
    top = shared / "noisy"
    placeholder = "Q" * len(NOISE.encode())
    build = top / placeholder
    write(build / f"{placeholder}.c", f"int {placeholder}(int *p) {{ return *p; }}\nint main(void) {{ return {placeholder}(0); }}\n")
    run("gcc", "-g", "-Wl,--build-id", *STANDALONE, "-o", "../whole", f"{placeholder}.c", cwd=build)
    run("gcc", "-g", "-gsplit-dwarf", "-Wl,--build-id", *STANDALONE, "-o", "../split", f"{placeholder}.c", cwd=build)
    address = elf.symbols(top / "whole")[placeholder]
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={placeholder}/{placeholder}.c", "whole", "stripped", cwd=top)
    whole, split, stripped = ((top / name).read_bytes().replace(placeholder.encode(), NOISE.encode())
                              for name in ["whole", "split", "stripped"])
    tree(top / "sources", {f"{NOISE}.tar": tar({NOISE: whole, f"{NOISE}.zip": b"no zip", f"{NOISE}.cut": whole[:2000]}),
                           f"{NOISE}.link": Symlink(NOISE), f"{NOISE}.c": b"int other;"})
    for name, data in {"whole": whole, "split": split, "stripped": stripped}.items():
        write(top / f"{NOISE}.{name}", data).chmod(0o755)
    dump_core(top / f"{NOISE}.whole", top / "core", "set startup-with-shell off")
    write(top / "log", f"    #0 {address:#x}  (app+{address:#x}) (BuildId: {elf.build_id(top / 'whole')})\n")
    main = elf.symbols(top / "whole")["main"]
    write(top / "calls", f"ADDRESS_OF_MAIN {main:#x}\ne 1 {address:#x} {main + 1:#x}\n{NOISE}\n")
    return top, address


def assert_is_harmless(result):
    output = result.output
    assert not re.search(r"[\x00-\x08\x0b-\x1f\x80-\x9f\ufffd]|^FORGED", output, re.MULTILINE), ascii(output)
    assert "FORGED" in output


@pytest.mark.parametrize("command", [
    "ls {sources}", "ls --json {sources}", "ls {name}.absent",
    "explain -s {sources} {name}.stripped", "explain --json -s {sources} {name}.stripped", "explain {name}.stripped",
    "explain {name}.split", "explain {core}", "dwp -o out {name}.split",
    "pack -s {sources} -o out {name}.split {name}.stripped", "pack -o out {core}",
    "export -s {sources} out", "export --tree --for {name}.split --for {name}.stripped out", "prefetch {name}.split {name}.stripped",
    "symbolize -f -i -e {name}.whole {address}", "symbolize --json {name}.whole {address}",
    "symbolize --source {sources} --log {log}", "replay {name}.absent", "run {sources} -- cat /usr/lib/debug/absent",
    "trace {name}.whole {calls}", "trace --folded {name}.whole {calls}", "trace --counts {name}.whole {calls}",
    "run -- {name}.absent", "mount {name}.absent", "unmount {name}.absent",
])
def test_names_do_not_reach_the_terminal_as_they_are(dbgfs, noisy, command):
    top, address = noisy
    words = {"name": top / NOISE, "address": hex(address), **{name: top / name for name in ["sources", "core", "log", "calls"]}}
    assert_is_harmless(dbgfs(*(word.format(**words) for word in command.split()), status=None))


@pytest.mark.parametrize("options", [[], ["--json"]], ids=str)
def test_status_escapes_names(dbgfs, noisy, options):
    mount = dbgfs.mount(noisy[0] / "sources", at=tree(NOISE.replace("\r", ""), {}))
    assert mount.read(f"{NOISE}.debug") is None
    assert_is_harmless(dbgfs("status", *options, mount.path, status=None))


@pytest.mark.parametrize("place", ["archive", "server"])
def test_false_claim_to_an_id_affects_only_the_runs_that_name_its_source(dbgfs, app, place):
    impostor = build_standalone("impostor", build_id=f"0x{app.build_id}", compression="zlib")
    honest = write("honest.tar.gz", tar({**app.packaged, "app": app.path}, "gz"))
    forms = ["debuginfo", "executable", "ready.debug", "gsym", "section/.debug_info"]

    def answers(*sources):
        with dbgfs.mount(*sources) as mount:
            files = [mount.read(f"buildid/{app.build_id}/{form}") for form in forms]
        options = [f"--source={source}" for source in sources]
        return [*files, dbgfs("symbolize", *options, app.path, hex(app.address), status=None).stdout]

    nothing, truth = answers(), answers(honest)
    dbgfs("cache", "clear")
    with FaultyServer(stock("store", impostor)) as server:
        source = server.url if place == "server" else write("false.zip", zip_({**impostor.packaged, "app": impostor.path}))
        assert dbgfs.mount(source).debuginfo(app.build_id) == impostor.debug.read_bytes()  # and it stays mounted
        assert impostor.source in answers(source)[-1]
        assert answers() == nothing
        assert answers(honest) == truth
    assert all(truth) and app.source in truth[-1]
