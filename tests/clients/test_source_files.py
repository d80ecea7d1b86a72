"""Source files: where they come from, which one is served, and how debuggers list them."""

import functools
import http.server
import os
import threading
import time
from pathlib import Path

import pytest
from support import archives, elf, packages
from support.commands import eventually, run, write
from support.source_trees import build, function, listing

FILES = {"src/util.c": '#include "../include/util.h"\n' + function("util"),
         "include/util.h": "struct util { int x; } shared;\n"}
SPELLINGS = {
    "absolute": {},
    "dwarf4": {"options": ["-gdwarf-4"]},
    "split": {"options": ["-gsplit-dwarf"]},
    "clang": {"compiler": "clang-19"},
    "dot": {"comp_dir": "."},
    "bazel": {"comp_dir": "/proc/self/cwd"},
    "out-of-tree": {"cwd": "obj", "units": ["../src/util.c"]},
    "climbing": {"cwd": "obj", "units": ["../src/util.c"], "comp_dir": "."},
}


def under(directory, texts):
    return {f"{directory}/{name}": text for name, text in texts.items()}


def reasons(mount):
    return str(mount.status())


def twins(**options):
    """Two libraries, each built from ./src/util.c, and their trees."""
    builds = [build(name, {"src/util.c": function(name), f"src/{name}.c": function(f"only_{name}")},
                    comp_dir=".", **options) for name in ("first", "second")]
    return builds, [archives.tree(f"tree{n}", each.texts) for n, each in enumerate(builds)]


@pytest.mark.parametrize("client", ["gdb", "lldb"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_debugger_lists_a_file_from_a_tarball(dbgfs, client, spelling):
    options = dict(SPELLINGS[spelling])
    made = build("app", FILES, *options.pop("options", []), **options)
    tarball = write("app.tar.gz", archives.tar(under("app-1.0", made.texts), "gz"))
    question = listing(client, made.path, "util")
    dbgfs.mount("symbols").ask(question).is_empty()
    dbgfs.mount("symbols", tarball).enables(question)


@pytest.mark.parametrize("client", ["gdb", "lldb"])
def test_program_without_a_build_id_is_listed(dbgfs, client):
    made = build("app", FILES, "-Wl,--build-id=none")
    run("objcopy", f"--add-gnu-debuglink={made.debug}", made.path)
    dbgfs.mount("symbols", archives.tree("tree", made.texts)).enables(listing(client, made.path, "util"))


def cache_name(path):
    """The name that elfutils 0.192 and later give a source file in their cache."""
    digest = functools.reduce(lambda value, byte: (value * 33 + byte) % 2**32, path.encode(), 5381)
    return f"source-{digest:08x}-{path.replace('/', '#')[-117:]}"


HOLDERS = {
    "tree": lambda made: archives.tree("checkout", made.texts),
    "zip": lambda made: write("app.zip", archives.zip_(under("app-main", made.texts))),
    "store": lambda made: archives.tree("store", under(made.absolute("")[:-1], made.texts)),
    "pernosco": lambda made: write("trace.tar.zst", archives.tar(
        {"files.user/sources.zip": archives.zip_(under(str(made.top)[1:], made.texts))}, "zst")),
    "new client cache": lambda made: archives.tree("cache", {
        f"{made.id}/{cache_name(f'{made.top}/{name}')}": text for name, text in made.texts.items()}),
}


@pytest.mark.parametrize("holder", HOLDERS)
def test_files_are_served_byte_for_byte(dbgfs, holder):
    made = build("app", FILES)
    mount = dbgfs.mount("symbols", HOLDERS[holder](made))
    assert {name: mount.read(made.absolute(name)) for name in FILES} == made.texts


def test_debuginfod_client_reads_the_mount_and_its_cache_is_a_source(dbgfs):
    made = build("app", FILES, cwd="obj", units=["../src/util.c"])
    mount = dbgfs.mount("symbols", HOLDERS["tree"](made))
    environment = {**os.environ, "DEBUGINFOD_URLS": f"file://{mount.path}",
                   "DEBUGINFOD_CACHE_PATH": str(Path("client").absolute())}
    run("debuginfod-find", "source", made.id, f"{made.top}/obj/../src/util.c", env=environment)
    assert mount.read(made.absolute("obj/../src/../include/util.h")) == made.texts["include/util.h"]
    assert dbgfs.mount("symbols", "client").read(made.absolute("src/util.c")) == made.texts["src/util.c"]


def test_recording_serves_each_build_its_own(dbgfs):
    programs = {}
    for name in ["first", "second"]:
        run("gcc", "-g", write("src/main.c", function("main") + function(name)), "-o", name)
        dbgfs("pack", "-o", f"{name}.tar.zst", name)
        programs[name] = f"buildid/{elf.build_id(Path(name))}/source{Path('src/main.c').absolute()}"
    mount = dbgfs.mount("first.tar.zst", "second.tar.zst")
    assert all(name.encode() in mount.read(path) for name, path in programs.items())
    assert dbgfs.mount("first", "second.tar.zst").read(programs["first"]) is None


def test_debugsource_package_serves_only_its_own_version(dbgfs):
    made = build("app", FILES, comp_dir="/usr/src/debug/app-1.0-2.x86_64")
    path = f"{made.sources}/usr/src/debug/app-1.0-2.x86_64/src/util.c"
    old, new = (write(f"{n}.rpm", packages.rpm(under(f"usr/src/debug/app-1.0-{n}.x86_64", texts)))
                for n, texts in [(1, {"src/util.c": b"older\n"}), (2, made.texts)])
    assert dbgfs.mount("symbols", old).read(path) is None
    assert dbgfs.mount("symbols", old, new).read(path) == made.texts["src/util.c"]


def test_server_is_asked_for_named_files_and_never_for_a_listing(dbgfs):
    made = build("app", FILES, compiler="clang-19")
    store = HOLDERS["store"](made)
    write(store / made.absolute("include/util.h"), "a login page\n")
    asked = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    with http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=store)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        mount = dbgfs.mount("symbols", f"http://127.0.0.1:{server.server_port}")
        assert os.listdir(mount / made.absolute("src")) == []
        assert mount.read(made.absolute("src/other.c")) is None
        assert not [path for path in asked if "/source/" in path]
        assert mount.read(made.absolute("src/util.c")) == made.texts["src/util.c"]
        assert mount.read(made.absolute("include/util.h")) is None
        server.shutdown()


def test_copy_holds_the_named_files_that_are_at_hand(dbgfs):
    made = build("app", {**FILES, "src/io.c": "#include <stdio.h>\nFILE file;\n"}, comp_dir=".")
    mount = dbgfs.mount("symbols", archives.tree("tree", {**made.texts, "src/unused.c": b"int x;\n"}))
    run("cp", "-r", mount / made.sources, "copy")
    files = [path for path in Path("copy").rglob("*") if not path.is_dir()]
    assert not any(path.is_symlink() for path in files)
    assert {str(path.relative_to("copy")): path.read_bytes() for path in files} == made.texts
    assert mount.read(f"{made.sources}/src/unused.c") is None


def test_build_directory_in_a_dwz_file_is_read(dbgfs):
    made, twin = (build(name, FILES, "-gdwarf-4", f"-Dshared={name}", comp_dir="/build/both") for name in "ab")
    run("dwz", "-m", "symbols/common.dwz", made.debug, twin.debug)
    assert "alt indirect" in run("readelf", "-wi", made.debug).stdout.split("DW_AT_comp_dir")[-1].splitlines()[0]
    mount = dbgfs.mount("symbols", archives.tree("tree", made.texts))
    assert mount.read(f"{made.sources}/build/both/src/util.c") == made.texts["src/util.c"]


def test_unit_named_like_a_source_file_resolves(dbgfs):
    made = build("app", {"source/x.c": function("x")}, "-gsplit-dwarf", "-dumpdir", "source/", comp_dir=".")
    mount = dbgfs.mount("symbols", archives.tree("tree", made.texts))
    assert elf.dwo_ids(mount / f"{made.sources}/x.dwo") == elf.dwo_ids(Path("symbols/x.dwo"))
    assert mount.read(f"{made.sources}/source/x.c") == made.texts["source/x.c"]


def test_checksum_outranks_the_path(dbgfs):
    made = build("app", FILES, compiler="clang-19")
    edited = archives.tree("edited", {"src/util.c": b"\n" + made.texts["src/util.c"]})
    moved = archives.tree("moved", {"deep/down/util.c": made.texts["src/util.c"]})
    mount = dbgfs.mount("symbols", edited)
    assert mount.read(made.absolute("src/util.c")) is None
    assert "checksum" in reasons(mount)
    assert dbgfs.mount("symbols", edited, moved).read(made.absolute("src/util.c")) == made.texts["src/util.c"]


@pytest.mark.parametrize("built, held", [("\n", "\r\n"), ("\r\n", "\n")])
def test_other_line_ends_pass_the_checksum(dbgfs, built, held):
    text = function("util") + "\n" * 300_001
    made = build("app", {"util.c": text.replace("\n", built)}, compiler="clang-19")
    copy = write("tree/util.c", text.replace("\n", held))
    assert dbgfs.mount("symbols", "tree").read(made.absolute("util.c")) == copy.read_bytes()


def test_longest_path_wins_and_a_tie_is_explained(dbgfs):
    made = build("app", FILES)
    right = made.texts["src/util.c"]
    tree = archives.tree("tree", {"src/util.c": right, "copy/src/util.c": right, "util.c": b"other\n"})
    assert dbgfs.mount("symbols", tree).read(made.absolute("src/util.c")) == right
    write(tree / "fork/src/util.c", "forked\n")
    os.utime(tree / "fork/src/util.c", (0, 0))
    mount = dbgfs.mount("symbols", tree)
    assert mount.read(made.absolute("src/util.c")) is None
    assert "fits as well" in reasons(mount)


@pytest.mark.parametrize("held, named, reason", [
    ("app/tools/util.c", "src/util.c", "only its name fits"),
    ("app-1.1/src/util.c", "src/util.c", "another package or version"),
    ("app/lib/src/util.c", "src/util.c", "may as well be"),
    ("buildid/0123/source/src/util.c", "src/util.c", "another build"),
    ("app/bits/types.h", "/usr/include/bits/types.h", "system's header"),
])
def test_mere_namesake_is_not_served(dbgfs, held, named, reason):
    files = {"src/util.c": function("util"), "main.c": '#line 1 "/usr/include/bits/types.h"\nint x;\n'}
    made = build("app", {**files, "lib/src/util.c": function("lib")} if "lib/" in held else files)
    mount = dbgfs.mount("symbols", write("other.tar", archives.tar({held: b"other\n"})))
    assert mount.read(f"{made.sources}{made.top / named}") is None
    assert reason in reasons(mount)


@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
def test_libraries_built_from_one_relative_path_each_get_their_own_or_none(dbgfs, compiler):
    builds, trees = twins(compiler=compiler)
    own = [each.texts["src/util.c"] for each in builds]
    for sources, expected in [(trees, own), (trees[:1], [own[0], None])]:
        mount = dbgfs.mount("symbols", *sources)
        assert [mount.read(f"{each.sources}/src/util.c") for each in builds] == expected


def test_build_that_is_added_while_mounted_counts_as_a_rival(dbgfs):
    (first, second), trees = twins()
    aside = second.debug.rename("aside")
    mount = dbgfs.mount("symbols", trees[0])
    assert mount.read(f"{first.sources}/src/util.c") == first.texts["src/util.c"]
    aside.rename(second.debug)
    assert eventually(lambda: mount.debuginfo(second.id))
    assert mount.read(f"{second.sources}/src/util.c") is None


@pytest.mark.parametrize("client, start", [("gdb", ["break main", "run"]), ("lldb", [])])
def test_debugger_never_lists_one_library_for_another(dbgfs, client, start):
    builds, trees = twins()
    run("gcc", write("main.c", "int main(void) { return 0; }\n"), "-Wl,--no-as-needed",
        *(each.path for each in builds), "-o", "main")
    mount = dbgfs.mount("symbols", *trees)
    mount.enables(listing(client, Path("main"), "only_first", "only_second", start=start))
    for name, other in [("first", "second"), ("second", "first")]:
        assert f"text of {other}" not in mount.ask(listing(client, Path("main"), name, start=start)).result.output


def test_file_edited_after_the_build_is_withheld(dbgfs):
    tree = archives.tree("tree", {name: text.encode() for name, text in FILES.items()})
    made = build("app", FILES)
    mount = dbgfs.mount("symbols", tree)
    assert mount.read(made.absolute("src/util.c")) == made.texts["src/util.c"]
    time.sleep(0.02)
    write(tree / "src/util.c", "edited\n")
    assert eventually(lambda: mount.read(made.absolute("src/util.c")) is None)
    assert "changed after" in reasons(mount)
    assert mount.read(made.absolute("include/util.h")) == made.texts["include/util.h"]


def naming(*paths):
    """A build whose DWARF names these files."""
    lines = (f'#line 1 "{path}"\nint f{n}(void) {{ return 0; }}\n' for n, path in enumerate(paths))
    return build("app", {"main.c": "".join(lines)})


@pytest.mark.parametrize("packed", [False, True])
def test_secrets_in_a_source_are_not_served(dbgfs, packed):
    key = b"-----BEGIN PRIVATE KEY-----\n"
    members = {"me/.ssh/config": b"secret\n", "me/.env": b"secret\n", "me/key.c": key, "me/fine.c": b"fine\n"}
    made = naming(*(f"/{name}" for name in members))
    mount = dbgfs.mount("symbols", write("home.tar", archives.tar(members)) if packed else archives.tree("home", members))
    assert [name for name in members if mount.read(f"{made.sources}/{name}")] == ["me/fine.c"]


def test_nothing_outside_the_sources_is_served(dbgfs):
    outside = write("outside/util.c", "outside\n")
    made = naming(outside, "/src/link.c")
    link = Path("store", made.sources, "src/link.c")
    link.parent.mkdir(parents=True)
    link.symlink_to(write("outside/.ssh/id_rsa", "secret\n"))
    mount = dbgfs.mount("symbols", "store")
    assert mount.read(f"{made.sources}{outside}") is None
    assert mount.read(f"{made.sources}/src/link.c") is None


@pytest.mark.parametrize("name", ["app-gdb.py", "app-gdb.gdb", "app-gdb.scm"])
def test_script_needs_trust(dbgfs, name):
    made = naming(f"/src/{name}")
    tree = archives.tree("tree", {f"src/{name}": b"print(1)\n"})
    mount = dbgfs.mount("symbols", tree)
    assert mount.debuginfo(made.id)
    assert os.listdir(mount / f"{made.sources}/src") == []
    assert mount.read(f"{made.sources}/src/{name}") is mount.read(f".sources/src/{name}") is None
    assert dbgfs.mount("--trust", "symbols", tree).read(f"{made.sources}/src/{name}") == b"print(1)\n"
