"""Debian packages, and what is built from them, kept between runs."""

import itertools
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from commands import run

DEBUG_PACKAGES = ["libc6-dbg", "librados2-dbg", "binutils-x86-64-linux-gnu-dbg", "libstdc++6-12-dbg"]
KERNEL = "linux-image-[0-9]*-cloud-amd64-dbg"


@dataclass(frozen=True)
class Inputs:
    directory: Path
    packages: Path | None  # those in here are not downloaded

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        """A directory that `make` fills the first time."""
        directory, done = self.directory / name, self.directory / f"{name}.done"
        if not done.exists():
            print(f"preparing {directory}", file=sys.stderr)
            shutil.rmtree(directory, ignore_errors=True)
            directory.mkdir(parents=True)
            make(directory)
            done.touch()
        return directory

    def package(self, name: str) -> Path:
        pattern = f"{name}_*.deb"
        if self.packages and (found := sorted(self.packages.glob(pattern))):
            return found[-1]
        if name == KERNEL:
            name = re.findall(r"Depends: (\S+)", run("apt-cache", "depends", "linux-image-cloud-amd64-dbg"))[0]
        return next(self.made(name, lambda into: run("apt-get", "download", name, cwd=into)).glob(pattern))

    def debug_packages(self) -> list[Path]:
        return [self.package(name) for name in DEBUG_PACKAGES]

    def unpacked(self, name: str) -> Path:
        package = self.package(name)
        return self.made(package.stem, lambda into: run("dpkg-deb", "-x", package, into))

    def installed_debug(self, name: str) -> Path:
        """What a package would put in /usr/lib/debug."""
        return self.unpacked(name) / "usr/lib/debug"

    def file(self, package: str, name: str) -> Path:
        return next(self.unpacked(package).rglob(name))

    def vmlinux(self) -> Path:
        return next(self.installed_debug(KERNEL).glob("boot/vmlinux-*"))

    def libc(self) -> Path:
        return self.file("libc6", "libc.so.6")

    def tree(self) -> Path:
        """The first 1 GB of the kernel's modules, as `tree.tar.zst`, `tree.tar.gz` and `tree.zip`.

        `members` has the paths, in order, below `installed_debug(KERNEL)`.
        """
        root = self.installed_debug(KERNEL)

        def archive(into: Path) -> None:
            modules = sorted(root.rglob("*.ko"))
            ends = itertools.accumulate(module.stat().st_size for module in modules)
            members = [str(module.relative_to(root)) for module, end in zip(modules, ends) if end <= 10**9]
            (into / "members").write_text("\n".join(members))
            for suffix in ["zst", "gz"]:
                run("tar", "-caf", into / f"tree.tar.{suffix}", *members, cwd=root)
            run("zip", "-q", into / "tree.zip", *members, cwd=root)

        return self.made("tree", archive)

    def large_library(self) -> Path:
        """Its debug file, in librados2-dbg, has 95 MB, and 278 MB when inflated."""
        return self.file("librados2", "libceph-common.so.2")

    def inflated(self) -> Path:
        """A debug directory that holds the large file with nothing compressed."""
        name, installed = debug_name(build_id(self.large_library())), self.installed_debug("librados2-dbg")

        def inflate(directory: Path) -> None:
            (directory / name).parent.mkdir(parents=True)
            run("eu-elfcompress", "--type=none", "-o", directory / name, installed / name)

        return self.made("inflated", inflate)


def build_id(path: Path) -> str:
    (found,) = re.findall(r"Build ID: (\w+)", run("readelf", "-wN", "--notes", path))
    return str(found)


def debug_name(hexadecimal: str) -> str:
    """Where a debug directory has the file with this build ID."""
    return f".build-id/{hexadecimal[:2]}/{hexadecimal[2:]}.debug"
