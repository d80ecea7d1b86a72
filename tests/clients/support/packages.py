"""Distribution packages, as bytes, with the metadata that each format carries."""

import hashlib
import re
from pathlib import Path
from typing import Sequence

from .archives import Members, ar, compress, content, staged, tar
from .commands import run, write

CONTROL = """\
Package: app-dbgsym
Version: 1.0
Architecture: amd64
Maintainer: dbgfs tests
Description: debug files
"""

SPEC = """\
Name: app-debuginfo
Version: 1.0
Release: 1
Summary: debug files
License: MIT
AutoReqProv: no
{provides}
%define __os_install_post %{{nil}}
%define _build_id_links none
%define _binary_payload {payload}
%description
Debug files.
%install
cp -a {root}/. %{{buildroot}}
%files
{files}
"""


def named_ids(members: Members) -> list[str]:
    """The build IDs that the members' names claim."""
    matches = (re.search(r"\.build-id/(\w\w)/(\w+)\.debug$", name) for name in members)
    return [match[1] + match[2] for match in matches if match]


def dotted(members: Members) -> Members:
    return {f"./{name}": member for name, member in members.items()}


def deb(
    members: Members, suffix: str = "xz", *options: str,
    build_ids: Sequence[str] | None = None, md5sums: bool = True,
) -> bytes:
    """A deb whose Build-Ids field lists `build_ids`, by default those in the members' names."""
    ids = " ".join(named_ids(members) if build_ids is None else build_ids)
    control = {"./control": (CONTROL + (f"Build-Ids: {ids}\n" if ids else "")).encode()}
    if md5sums:
        control["./md5sums"] = "".join(
            f"{hashlib.md5(content(member)).hexdigest()}  {name}\n"
            for name, member in members.items()
            if isinstance(member, (bytes, Path))
        ).encode()
    return ar({
        "debian-binary": b"2.0\n",
        "control.tar.gz": tar(control, "gz"),
        f"data.tar.{suffix}".rstrip("."): tar(dotted(members), suffix, *options),
    })


def dpkg_deb(members: Members, compression: str) -> bytes:
    """A deb as dpkg-deb writes it, with neither Build-Ids nor md5sums."""
    with staged({**members, "DEBIAN/control": CONTROL.encode()}) as root:
        run("dpkg-deb", "--root-owner-group", f"-Z{compression}", "-z1", "--build", root, root.parent / "out")
        return (root.parent / "out").read_bytes()


def rpm(members: Members, payload: str = "w1.zstdio") -> bytes:
    with staged(members) as root:
        top = root.parent
        spec = write(top / "app.spec", SPEC.format(
            provides="\n".join(f"Provides: debuginfo(build-id) = {id}" for id in named_ids(members)),
            payload=payload, root=root, files="\n".join(f"/{name}" for name in members),
        ))
        run("rpmbuild", "-bb", f"--define=_topdir {top}", f"--define=_tmppath {top}", f"--dbpath={top}", spec)
        (package,) = top.glob("RPMS/*/*.rpm")
        return package.read_bytes()


def ipk(members: Members) -> bytes:
    """OpenWrt's ipk: a deb's three parts in a tar.gz. Yocto's ipk is a deb."""
    return tar({
        "./debian-binary": b"2.0\n",
        "./data.tar.gz": tar(dotted(members), "gz"),
        "./control.tar.gz": tar({"./control": CONTROL.encode()}, "gz"),
    }, "gz")


def arch(members: Members) -> bytes:
    with staged(members) as root:
        mtree = run("bsdtar", "-cf", "-", "--format=mtree", "--options=!all,use-set,type,mode,size,sha256,link",
                    ".", cwd=root).data
    metadata = {".BUILDINFO": b"format = 2\n", ".MTREE": compress(mtree, "gz"), ".PKGINFO": b"pkgname = app-debug\n"}
    return tar({**metadata, **members}, "zst")


def alpine(members: Members) -> bytes:
    """Three gzip streams that form one tar: the signature, the metadata and the files."""
    head = [tar({".SIGN.RSA.test.rsa.pub": b"signature"}), tar({".PKGINFO": b"pkgname = app-dbg\n"})]
    return b"".join(compress(part[:1024], "gz") for part in head) + tar(members, "gz")
