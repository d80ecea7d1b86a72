"""Seeds that hold other files. Most are not compressed, so that a mutation passes the checksums."""

import json
import struct
import tarfile
import zipfile
from pathlib import Path

from seeds_binary import CLANG, GCC, SPLIT, copied, core, linked, loose, merge
from support import archives, elf, packages
from support.archives import Hardlink, Symlink, compress
from support.commands import run
from support.programs import id_name

RECORDING = Path(__file__).parent.parent / "data/version-1.tar.zst"
FILES = {"usr/lib/debug/app.debug": b"\x7fELF" + bytes(range(60)), "usr/share/doc/app/notes": b"text\n"}
LINKED = {**FILES, f"usr/lib/debug/{id_name('0123456789abcdef')}": Symlink("../../app.debug")}
HARD_LINKED = {**LINKED, "usr/lib/debug/again": Hardlink("usr/lib/debug/app.debug")}


def tar(members, **options):
    """Without the padding to 10 KiB."""
    archive = archives.tar(members, **options)
    return archive[: (len(archive.rstrip(b"\0")) + 511) // 512 * 512 + 1024]


def deb(members):
    control = {
        "./control": f"Package: app\nBuild-Ids: {' '.join(packages.named_ids(members))}\n".encode(),
        "./md5sums": "".join(f"{0:032}  {name}\n" for name in members).encode(),
    }
    return archives.ar({"debian-binary": b"2.0\n", "control.tar": tar(control), "data.tar": tar(members)})


def manifest():
    return run("tar", "-xOf", RECORDING, "dbgfs-recording.json").data


def stored_recording():
    """The first version's recording without its core, in zstd frames of one raw block each."""
    contents = json.loads(manifest())
    first, *rest = contents["members"]
    shift = rest[0]["offset"] - 512
    whole = run("zstd", "-dc", RECORDING).data
    body = whole[512 + (len(manifest()) + 511) // 512 * 512 + shift :]
    first.update({key: rest[-1][key] for key in first if key in rest[-1] and key not in ("name", "offset", "roles")})
    for member in rest:
        member["offset"] -= shift
    text = json.dumps(contents, separators=(",", ":")).encode()
    pieces = [tar({"dbgfs-recording.json": text})[:-1024], body]
    frames = [
        struct.pack("<IBI", 0xFD2FB528, 0xA0, len(piece)) + (len(piece) << 3 | 1).to_bytes(3, "little") + piece
        for piece in pieces
    ]
    table = b"".join(struct.pack("<II", len(frame), len(piece)) for frame, piece in zip(frames, pieces))
    table += struct.pack("<IBI", len(frames), 0, 0x8F92EAB1)
    return b"".join(frames) + struct.pack("<II", 0x184D2A5E, len(table)) + table


def numbered_rpm():
    """With the payload that rpm writes if a file is over 4 GiB: each member has only its number."""
    package = packages.rpm(FILES, "w.ufdio")
    members = [f"07070X{number:08x}\0\0".encode() + data + bytes(-len(data) % 4)
               for number, data in enumerate(FILES.values())]
    return package[: package.index(b"070701")] + b"".join(members) + b"070701" + bytes(8)


def info_zip(*options):
    with archives.staged(LINKED) as root:
        run("zip", "--symlinks", "--recurse-paths", *options, "../out.zip", ".", cwd=root)
        return (root.parent / "out.zip").read_bytes()


def universal():
    thin = struct.pack("<8I", 0xFEEDFACF, 0x100000C, 0, 2, 1, 24, 0, 0) + struct.pack("<II16s", 27, 24, b"identity")
    places = [struct.pack(">5I", 0x100000C, i, 48 + i * len(thin), len(thin), 0) for i in range(2)]
    return struct.pack(">II", 0xCAFEBABE, 2) + b"".join(places) + 2 * thin


def container():
    plain = tar(HARD_LINKED)
    mtree = b"#mtree\n./usr/lib/debug/app.debug type=file\n./usr/lib/debug/.build-id/01/23.debug type=link link=a\n"
    yield from ([archive] for archive in [
        plain,
        tar(LINKED, format=tarfile.PAX_FORMAT),
        tar({".PKGINFO": b"pkgname = app\n", ".MTREE": mtree, **LINKED}),
        *(compress(plain[:1024], suffix) + compress(plain[1024:], suffix) for suffix in archives.COMPRESSORS),
        compress(plain, "xz", "--block-size=1024", "--check=none", "--threads=2"),
        compress(plain, "xz", "--format=lzma"),
        compress(universal(), "zst", "--no-check"),
        archives.zip_(FILES),
        archives.zip_({"inner.tar": plain}, zipfile.ZIP_STORED),
        archives.zip_(FILES, zipfile.ZIP_BZIP2),
        info_zip(),
        info_zip("--force-zip64", "--no-dir-entries"),
        archives.seven_zip(FILES),
        archives.cpio(HARD_LINKED),
        deb(LINKED),
        packages.rpm(HARD_LINKED, "w.ufdio"),
        packages.rpm(LINKED),
        numbered_rpm(),
        universal(),
        RECORDING,
        stored_recording(),
    ])


def source():
    program = linked(CLANG, SPLIT)
    shared, supplement = next(merge())
    for debug, more in [
        (program, {path.name: path for path in loose(CLANG, SPLIT)}),
        (shared, {"usr/lib/debug/.dwz/shared": supplement, "usr/src/debug/src/box.h": b"text\n"}),
    ]:
        id = elf.build_id(debug)
        names = ["debuginfo", "ready.debug", "dwp", "gsym", "section/.debug_info", "source/src/box.h"]
        paths = [id_name(id), ".build-id", ".dwz/shared", "main.dwo", *(f"buildid/{id}/{name}" for name in names)]
        members = {f"usr/lib/debug/{id_name(id)}": debug, **more}
        yield ["\n".join(paths), archives.cpio(members)]
    yield [f"\n.dbgfs/status\napp.debug\n{id_name('0123456789abcdef')}", deb(LINKED)]

    crashed = linked(GCC, link="-pie -e main --dynamic-linker /lib/ld.so")
    paths = "\n".join(f"sysroot/archive/{name}" for name in ["", ".dbgfs/notes", ".dbgfs/core", "bin/app"])
    yield [paths, stored_recording()]
    yield [paths, archives.cpio({"core": core(crashed), "bin/app": copied(crashed, "--strip-all")})]
    needed = linked(GCC, link="-shared -soname a")
    needy = linked(GCC, link=f"-e main --dynamic-linker /ld-musl-x.so -rpath $ORIGIN/image/blobs/s {needed}")
    yield ["", copied(needy, "--strip-sections"), "", "", "", copied(needed, "--strip-sections")]

    paths = "sysroot\nsysroot/image\nsysroot/image/bin\nsysroot/image/bin/app\nsysroot/image@2/lib"
    lower = archives.cpio({"bin/app": b"1", "bin/old": b"2", "lib": Symlink("bin")})
    upper = archives.cpio({"bin/.wh.old": b"", "etc/.wh..wh..opq": b"", "bin/app": b"3"})
    index = {"manifests": [{"digest": "s:x", "platform": {"os": "unknown"}}, {"digest": "s:a"}]}
    image = {"layers": [{"digest": "s:b"}, {"digest": "s:c"}]}
    yield [paths, "", "{}", json.dumps(index), "", json.dumps(image), lower, upper]
    yield [paths, "", "", "", json.dumps([{"Layers": ["blobs/s/b", "blobs/s/c"]}]), "", lower, upper]
