"""Small debug files in any number, which differ only in their build IDs."""

import hashlib
import lzma
from dataclasses import dataclass
from pathlib import Path

from commands import run
from inputs import Inputs, debug_name
from tests.clients.support.archives import ar, tar
from tests.clients.support.packages import CONTROL

BLANK = "5a" * 20


def numbered_id(number: int) -> str:
    return hashlib.sha1(str(number).encode()).hexdigest()


@dataclass(frozen=True)
class Template:
    content: bytes

    @staticmethod
    def kept_in(inputs: Inputs) -> "Template":
        def build(directory: Path) -> None:
            (directory / "small.c").write_text("int small(int number) { return number + 1; }\n")
            run("gcc", "-g", "-shared", "-nostdlib", f"-Wl,--build-id=0x{BLANK},-n", "small.c", cwd=directory)
            run("objcopy", "--only-keep-debug", "a.out", "small.debug", cwd=directory)

        return Template((inputs.made("template", build) / "small.debug").read_bytes())

    def file(self, wanted: str) -> bytes:
        return self.content.replace(bytes.fromhex(BLANK), bytes.fromhex(wanted))

    def files(self, count: int) -> dict[str, bytes]:
        """As a package installs them."""
        return {f"usr/lib/debug/{debug_name(one)}": self.file(one) for one in map(numbered_id, range(count))}

    def package(self, wanted: str) -> bytes:
        """A package as Debian's -dbgsym ones are. It is made without a subprocess, since thousands are needed."""
        name, content = f"usr/lib/debug/{debug_name(wanted)}", self.file(wanted)
        control = {"./control": f"{CONTROL}Build-Ids: {wanted}\n".encode(),
                   "./md5sums": f"{hashlib.md5(content).hexdigest()}  {name}\n".encode()}
        return ar({"debian-binary": b"2.0\n", "control.tar.xz": lzma.compress(tar(control), preset=0),
                   "data.tar.xz": lzma.compress(tar({f"./{name}": content}), preset=0)})
