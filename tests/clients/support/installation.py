"""What `meson install` puts in /usr/local, and a machine that has it there."""

import contextlib
import functools
import os
from pathlib import Path
from typing import Iterator

from .commands import run, write

BUILD = Path(os.environ.get("DBGFS", Path(__file__).parents[3] / "build/tools/dbgfs")).absolute().parents[1]


@functools.cache
def installation(shared: Path) -> Path:
    """The prefix of an installation below `shared`."""
    run("meson", "install", "--no-rebuild", "-C", BUILD, "--destdir", shared / "installation")
    return shared / "installation/usr/local"


@contextlib.contextmanager
def machine(shared: Path, work: Path) -> Iterator[None]:
    """Installs dbgfs in the mount namespace of root's tests.

    /run is then empty, and fstab and the homes are those in `work`.
    """
    assert os.readlink("/proc/thread-self/ns/mnt") != os.readlink(f"/proc/{os.getppid()}/ns/mnt")
    users = {"root": 0, "nobody": 65534}
    for name, number in users.items():
        (work / name).mkdir()
        os.chown(work / name, number, number)
    passwd = "".join(f"{name}:x:{number}:{number}::{work / name}:/bin/sh\n" for name, number in users.items())
    (work / "run").mkdir()
    binds = {"/usr/local": installation(shared), "/run": work / "run",
             "/etc/fstab": write(work / "fstab", ""), "/etc/passwd": write(work / "passwd", passwd)}
    with contextlib.ExitStack() as stack:
        for inside, outside in binds.items():
            run("mount", "--no-mtab", "--bind", outside, inside)
            stack.callback(run, "umount", "--no-mtab", "--lazy", inside)
        yield


def bare_environment(**variables: str) -> dict[str, str]:
    """As at boot: no HOME and no PATH."""
    return {**{name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}, **variables}
