"""Every kind of source gives its debug files, byte for byte."""

import tarfile
import zipfile
from pathlib import Path

import pytest

from support.archives import COMPRESSORS, Hardlink, Symlink, compress, cpio, seven_zip, tar, tree, zip_
from support.clients import file_and_line
from support.commands import run, write
from support.packages import alpine, arch, deb, dpkg_deb, ipk, rpm
from support.programs import build_program

FORMATS = {
    "a.tar": tar,
    "pax.tar": lambda members: tar(members, format=tarfile.PAX_FORMAT),
    "ustar.tar": lambda members: tar(members, format=tarfile.USTAR_FORMAT),
    **{f"a.tar.{suffix}": lambda members, suffix=suffix: tar(members, suffix) for suffix in COMPRESSORS},
    "blocks.tar.xz": lambda members: tar(members, "xz", "--block-size=4096"),
    "deflated.zip": zip_,
    "stored.zip": lambda members: zip_(members, zipfile.ZIP_STORED),
    "a.7z": seven_zip,
    "newc.cpio": cpio,
    "odc.cpio": lambda members: cpio(members, "odc"),
    "a.cpio.gz": lambda members: compress(cpio(members), "gz"),
    "build-ids.deb": lambda members: deb(members, md5sums=False),
    "md5sums.deb": lambda members: deb(members, build_ids=[]),
    "a.ddeb": lambda members: deb(members, "zst"),
    **{f"{name}.deb": lambda members, name=name: dpkg_deb(members, name) for name in ["none", "gzip", "xz", "zstd"]},
    **{f"{name}.rpm": lambda members, name=name: rpm(members, f"w1.{name}") for name in ["gzdio", "xzdio", "zstdio"]},
    "openwrt.ipk": ipk,
    "yocto.ipk": lambda members: deb(members, "gz", build_ids=[], md5sums=False),
    "a.pkg.tar.zst": arch,
    "a.apk": alpine,
}

NESTINGS = {
    "tarball in zip": lambda members: zip_({"out/symbols.tar.gz": tar(members, "gz")}),
    "zip in tarball": lambda members: tar({"symbols.zip": zip_(members)}, "zst"),
    "7z in tarball": lambda members: tar({"symbols.7z": seven_zip(members)}, "gz"),
    "rpm in zip": lambda members: zip_({"app.rpm": rpm(members)}),
    "deb in tarball in zip": lambda members: zip_({"a.tar.xz": tar({"app.deb": deb(members)}, "xz")}),
    "compressed files in tar": lambda members: tar({f"{name}.zst": compress(file, "zst") for name, file in members.items()}),
}

TARGETS = {
    "32-bit little-endian": "i386-linux-gnu",
    "32-bit big-endian": "powerpc-linux-gnu",
    "64-bit little-endian": "aarch64-linux-gnu",
    "64-bit big-endian": "aarch64_be-linux-gnu",
}


@pytest.mark.parametrize("name", FORMATS)
def test_archive_or_package_is_served(dbgfs, app, other, name):
    mount = dbgfs.mount(write(name, FORMATS[name]({**app.packaged, **other.packaged})))
    assert mount.serves(other)
    assert mount.serves(app)
    mount.enables(file_and_line("llvm-symbolizer", app))
    assert [source["state"] for source in mount.status()["sources"] if name in source["name"]] == ["ok"]


@pytest.mark.parametrize("pack", [deb, rpm, arch, ipk, alpine], ids=lambda pack: pack.__name__)
def test_package_member_not_named_by_its_id_is_served(dbgfs, app, pack):
    assert dbgfs.mount(write("package", pack({"usr/lib/debug/usr/bin/app.debug": app.debug}))).serves(app)


@pytest.mark.parametrize("nesting", NESTINGS)
def test_archive_inside_an_archive_is_served(dbgfs, app, nesting):
    assert dbgfs.mount(write("artifact", NESTINGS[nesting](app.packaged))).serves(app)


@pytest.mark.parametrize("form", ["gnu", "pax"])
def test_sparse_member_keeps_the_hole_at_its_end(dbgfs, app, form):
    padded = write("app.debug", app.debug.read_bytes())
    run("truncate", "--size=1M", padded)
    run("tar", "--sparse", f"--format={form}", "-cf", "sparse.tar", padded.name)
    assert dbgfs.mount("sparse.tar").debuginfo(app.build_id) == padded.read_bytes()


def test_directory_of_any_layout_is_served_with_the_archives_in_it(dbgfs, app, other):
    source = tree("source", {
        "README": b"not a debug file\n",
        "empty": b"",
        "a/.hidden/deep/er/data.bin": app.debug,
        "b/pool/other.deb": deb(other.packaged),
    })
    mount = dbgfs.mount(source)
    assert mount.serves(app)
    assert mount.serves(other)


@pytest.mark.parametrize("suffix", ["", *COMPRESSORS])
def test_single_file_is_served(dbgfs, app, suffix):
    assert dbgfs.mount(write(f"app.debug.{suffix}".rstrip("."), compress(app.debug, suffix))).serves(app)


@pytest.mark.parametrize("name", ["symbols", "symbols.tar.gz", "symbols.debug", "SYMBOLS.ZIP"])
def test_content_decides_what_a_source_is(dbgfs, app, name):
    assert dbgfs.mount(write(name, zip_(app.packaged))).serves(app)


def test_relative_source_is_still_found_by_the_daemon(dbgfs, app):
    write("symbols.tar", tar(app.packaged))
    assert dbgfs.mount("./symbols.tar").serves(app)


def test_names_with_spaces_commas_and_quotes_stay_text(dbgfs, app, work):
    name = "it's a, \"b\" $(c) %s; é"
    source = write(f"{name}/{name}.tar", tar({f"{name}/{name}": app.debug}))
    assert dbgfs.mount(source, at=tree(work / f"at {name}", {})).serves(app)
    dbgfs.enables(file_and_line("gdb", app), source)


def test_sources_come_from_options_and_the_environment(dbgfs, app, other, monkeypatch):
    monkeypatch.setenv("DBGFS_SOURCES", str(other.debug))
    mount = dbgfs.mount("-s", app.debug)
    assert mount.serves(app)
    assert mount.serves(other)


@pytest.mark.parametrize("kind", TARGETS)
def test_elf_of_each_class_and_byte_order_is_served(dbgfs, kind):
    program = build_program("foreign", target=TARGETS[kind], compression="zlib")
    mount = dbgfs.mount(write("symbols.tar.gz", tar({"app.debug": program.debug}, "gz")))
    assert mount.serves(program)
    mount.enables(file_and_line("llvm-symbolizer", program))
    mount.enables(file_and_line("readelf", program))


@pytest.mark.parametrize("kind", TARGETS)
def test_debuglink_of_each_class_and_byte_order_is_served(dbgfs, kind):
    program = build_program("foreign", target=TARGETS[kind], compression="zlib", build_id="none", debuglink=True)
    dbgfs.enables(file_and_line("llvm-symbolizer", program), program.debug)


@pytest.mark.parametrize("pack", [tar, rpm], ids=lambda pack: pack.__name__)
def test_build_id_link_inside_an_archive_leads_to_its_file(dbgfs, app, pack):
    members = {
        f"usr/lib/debug/{app.id_name}": Symlink("../../../../../usr/lib/debug/usr/bin/app-1.0.debug"),
        "usr/lib/debug/usr/bin/app-1.0.debug": app.debug,
    }
    assert dbgfs.mount(write("package", pack(members))).serves(app)


def test_link_into_another_package_leads_to_its_file(dbgfs, app):
    executable = app.id_name.removesuffix(".debug")
    debuginfo = rpm({**app.packaged, f"usr/lib/debug/{executable}": Symlink("../../../../bin/app")})
    mount = dbgfs.mount(write("debuginfo.rpm", debuginfo), write("app.rpm", rpm({"usr/bin/app": app.path})))
    assert mount.read(executable) == app.path.read_bytes()


@pytest.mark.parametrize("link", [Symlink("../store/0001"), Symlink("/store/0001"), Hardlink("store/0001")], ids=repr)
def test_link_inside_an_archive_gives_a_file_its_debuglink_name(dbgfs, linked, link):
    source = write("symbols.tar", tar({"store/0001": linked.debug, "names/app.debug": link}))
    dbgfs.enables(file_and_line("eu-addr2line", linked), source)


def test_hard_links_in_cpio_share_their_content(dbgfs, app):
    assert dbgfs.mount(write("a.cpio", cpio({"first": app.debug, "second": Hardlink("first")}))).serves(app)


@pytest.mark.parametrize("climb", ["", "../" * 16], ids=["absolute", "relative"])
def test_link_inside_an_archive_never_reaches_the_host(dbgfs, app, climb):
    outside = Symlink(climb + str(app.debug))
    source = write("links.tar", tar({f"usr/lib/debug/{app.id_name}": outside, "usr/lib/debug/boot/vmlinux": outside}))
    mount = dbgfs.mount(source)
    assert not mount.serves(app)
    assert mount.read(app.id_name) is None
    assert mount.read("boot/vmlinux") is None


def test_member_names_never_lead_to_a_write_outside_the_cache(dbgfs, app, work):
    source = write("names.tar.gz", tar({f"{'../' * 16}{work}/climbed": app.debug, f"{work}/rooted": app.debug}, "gz"))
    dbgfs("run", source, "--", "cat", f"/usr/lib/debug/{app.id_name}", status=None)
    assert sorted(work.iterdir()) == [source]


def test_link_loops_and_pipes_in_a_directory_are_passed_over(dbgfs, app):
    source = tree("source", {"loop": Symlink("."), "self": Symlink("self"), "dangling": Symlink("gone"), "z": app.debug})
    run("mkfifo", source / "pipe")
    mount = dbgfs.mount(source)
    assert mount.debuginfo("00" * 20) is None
    assert mount.serves(app)


def test_sources_are_never_written_to(dbgfs, app, other):
    source = tree("source", {"app.debug": app.debug, "other.tar.xz": tar(other.packaged, "xz")})

    def snapshot():
        return {path: path.stat().st_ctime_ns for path in [source, *Path(source).rglob("*")]}

    before = snapshot()
    with dbgfs.mount(source) as mount:
        assert mount.serves(app) and mount.serves(other)
    assert snapshot() == before
