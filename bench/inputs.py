"""Debian packages, and what is built from them, kept between runs."""

import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from commands import Failure, run

DEBUG_PACKAGES = ["libc6-dbg", "librados2-dbg", "binutils-x86-64-linux-gnu-dbg", "libstdc++6-12-dbg"]


@dataclass(frozen=True)
class Inputs:
    directory: Path
    packages: Path | None  # if given, nothing is downloaded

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
        directory = self.packages or self.made(name, lambda into: run("apt-get", "download", name, cwd=into))
        found = sorted(directory.glob(f"{name}_*.deb"))
        if not found:
            raise Failure(f"{directory} has no package {name}")
        return found[-1]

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

    def libc(self) -> Path:
        return self.file("libc6", "libc.so.6")

    def large_library(self) -> Path:
        """Its debug file, in librados2-dbg, has 95 MB, and 278 MB when inflated."""
        return self.file("librados2", "libceph-common.so.2")


def build_id(path: Path) -> str:
    (found,) = re.findall(r"Build ID: (\w+)", run("readelf", "-wN", "--notes", path))
    return str(found)
