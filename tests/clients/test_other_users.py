"""A mount is its owner's alone. One that is shared gives others nothing that they could not read themselves."""

import os

import pytest

from support.archives import Symlink, tree, zip_
from support.commands import eventually, run, write
from support.dbgfs import only_message
from support.programs import build_program, id_name
from support.split import build_split
from support.users import User

pytestmark = pytest.mark.root

STRANGER = User(65533, 65533)


def as_stranger(*argv):
    return run(*STRANGER.prefix, *argv, status=None)


def gets(mount, name):
    return as_stranger("cat", mount / name).data


def private(path, mode=0o700):
    path.chmod(mode)
    return path


def names_of(program):
    derived = ["debuginfo", "ready.debug", "gsym", "section/.debug_info"]
    return [program.id_name, *(f"buildid/{program.build_id}/{name}" for name in derived)]


def test_mount_is_closed_to_others(any_user, app, symbols):
    mount = any_user.mount(symbols)
    any_user("status", mount.path)
    run(*any_user.user.prefix, "cmp", mount / app.id_name, app.debug)  # the kernel now has it cached
    for argv in [("cat", mount / app.id_name), ("cat", mount / ".dbgfs/status"), ("ls", mount.path)]:
        result = as_stranger(*argv)
        assert not result.data and "Permission denied" in result.stderr
    assert "Permission denied" in any_user.as_user(STRANGER).refuses("status", mount.path)


def test_tree_of_a_run_is_closed_to_others(dbgfs, app, symbols):
    name = f"/usr/lib/debug/{app.id_name}"
    script = 'cmp "$0" "$1" && shift && exec "$@" cat "$0"'
    result = dbgfs("run", symbols, "--", "sh", "-c", script, name, app.debug, *STRANGER.prefix, status=1)
    assert not result.data and "Permission denied" in result.stderr


@pytest.mark.parametrize("options", ["allow_other", "allow_other,share_private"])
def test_status_is_the_owners_alone(dbgfs, app, symbols, options):
    mount = dbgfs.mount("-o", options, symbols)
    assert gets(mount, app.id_name)
    with (mount / ".dbgfs/status").open() as held:
        assert symbols.name in held.read()
        assert not gets(mount, ".dbgfs/status")
        result = dbgfs.as_user(STRANGER)("status", mount.path, status=1)
    assert "of yours" in only_message(result) and not result.stdout


# Each gives a source from which the stranger could not read the file.
HIDING_PLACES = {
    "private archive": lambda file: private(write("a.zip", zip_({"app.debug": file})), 0o600),
    "file for a group": lambda file: private(write("source/app.debug", file), 0o640).parent,
    "private directory": lambda file: private(tree("source", {"app.debug": file})),
    "private subdirectory": lambda file: private(tree("source/inner", {"app.debug": file})).parent,
    "private parent": lambda file: private(tree("home", {"source/app.debug": file})) / "source",
    "link into a private directory": lambda file: tree(
        "source", {"link": Symlink(str(private(tree("home", {"app.debug": file})) / "app.debug"))}),
    "private directory by a link": lambda file: tree(
        "links", {"link": Symlink(str(private(tree("home", {"in/app.debug": file})) / "in"))}) / "link",
}


@pytest.mark.parametrize("place", HIDING_PLACES)
def test_private_source_is_not_shared_whatever_the_cache_holds(dbgfs, app, other, place):
    source = HIDING_PLACES[place](other.debug)
    own = dbgfs.mount(source)
    assert all(own.read(name) for name in names_of(other))
    by_identity = os.path.relpath(os.path.realpath(own / "app.debug"), own.path)
    mount = dbgfs.mount("-o", "allow_other", source, write("public", app.debug))
    assert all(gets(mount, name) for name in names_of(app))
    for name in [*names_of(other), by_identity, "app.debug"]:
        assert not gets(mount, name), name
    assert other.build_id[2:] not in as_stranger("find", mount.path).stdout


@pytest.mark.parametrize("closed", ["home", "home/source", "home/source/a.zip"])
def test_source_that_is_made_private_is_withdrawn(dbgfs, work, app, closed):
    mount = dbgfs.mount("-o", "allow_other", write("home/source/a.zip", zip_(app.packaged)).parent)
    assert all(gets(mount, name) for name in names_of(app))
    private(work / closed)
    assert eventually(lambda: not any(gets(mount, name) for name in names_of(app)), 5)


def test_public_debug_file_brings_no_private_source_file(dbgfs, work):
    program = build_program("build")
    source_file = private(work / "build" / program.source, 0o600)
    names = [f"buildid/{program.build_id}/source{source_file}", f".sources{source_file}"]
    sources = [program.debug, source_file]
    for options, is_shared in [("allow_other,share_private", True), ("allow_other", False)]:
        mount = dbgfs.mount("-o", options, *sources)
        assert gets(mount, program.id_name)
        assert [bool(gets(mount, name)) for name in names] == [is_shared] * 2


def test_public_program_brings_no_private_units_from_its_build_directory(dbgfs):
    program = build_split("split", dwarf=4)
    for unit in program.units:
        private(write(program.comp_dir / unit.dwo_name, unit.dwo), 0o600)
    names = [id_name(program.build_id, ".debug.dwp"), f"buildid/{program.build_id}/dwp"]
    for options, is_shared in [("allow_other,share_private", True), ("allow_other", False)]:
        mount = dbgfs.mount("-o", options, program.path, program.comp_dir)
        assert [bool(gets(mount, name)) for name in names] == [is_shared] * 2
        assert bool(as_stranger("sh", "-c", 'exec cat "$1" 3<"$0"', program.path,
                                mount / f"{program.path.name}.dwp").data) == is_shared


def test_covered_directory_keeps_its_secrets(dbgfs, app, other):
    point = tree("point", {"open/notes": b"for all", "closed/secret-name": b"text", "closed/link": Symlink("secret-target"),
                           "closed/app.debug": other.debug, "mine": b"text"})
    private(point / "closed"), private(point / "mine")
    mount = dbgfs.mount("-o", "allow_other", app.debug, point / "closed", at=point)
    assert gets(mount, "open/notes") == b"for all"
    for name in ["closed/secret-name", "mine", ".dbgfs/covered/mine", other.id_name]:
        assert not gets(mount, name), name
    assert "secret" not in as_stranger("find", point, "-printf", "%p %l\n").stdout


def test_source_below_a_private_covered_directory_is_not_shared(dbgfs, app):
    point = tree("point", {"closed/inner/app.debug": app.debug})
    private(point / "closed")
    assert not gets(dbgfs.mount("-o", "allow_other", point / "closed/inner", at=point), app.id_name)


def test_link_in_a_covered_source_leads_to_no_private_file(dbgfs, app):
    home = private(tree("home", {"app.debug": app.debug}))
    point = tree("point", {"source/link": Symlink(str(home / "app.debug"))})
    assert not gets(dbgfs.mount("-o", "allow_other", point / "source", at=point), app.id_name)


def test_mirrored_paths_do_not_tell_what_a_private_directory_holds(dbgfs, app):
    home = private(tree("home", {"merger/plan": b"text"}))
    mount = dbgfs.mount("-o", "allow_other", app.debug)
    assert as_stranger("test", "-d", f"{mount.path}{home}").status == 0
    assert as_stranger("test", "-d", f"{mount.path}{home}/merger").status == 1
