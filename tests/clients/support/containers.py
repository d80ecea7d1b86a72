"""Containers that have this machine's programs, and of its other files only those that are bound."""

import json
import os
import tempfile
from pathlib import Path
from typing import Mapping

from .commands import Word, write

LINKS = {name: os.readlink(f"/{name}") for name in ["bin", "sbin", "lib", "lib64"] if os.path.islink(f"/{name}")}
ENVIRONMENT = ["PATH=/usr/bin:/usr/sbin", "HOME=/tmp", "LC_ALL=C"]

Binds = Mapping[Word, Word]  # from a path inside to one outside
SYSTEM: Binds = {"/usr": "/usr", "/etc": "/etc"}


def bubblewrap(binds: Binds) -> list[Word]:
    """What goes before a command. It has no /dev/fuse."""
    words: list[Word] = ["env", "-i", *ENVIRONMENT, "bwrap", "--unshare-pid", "--unshare-net", "--die-with-parent",
                         "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--chdir", "/tmp"]
    for name, target in LINKS.items():
        words += ["--symlink", target, f"/{name}"]
    for inside, outside in {**SYSTEM, **binds}.items():
        words += ["--ro-bind", outside, inside]
    return words


def runc(binds: Binds, *, fuse: bool = False) -> list[Word]:
    """What goes before a command. Unless it is given FUSE, it has no capabilities at all."""
    bundle = Path(tempfile.mkdtemp(prefix="bundle-", dir=".")).absolute()
    (bundle / "root").mkdir()
    for name, target in LINKS.items():
        (bundle / "root" / name).symlink_to(target)
    device = {"type": "c", "major": 10, "minor": 229}
    mounts: list[object] = [{"destination": path, "type": kind, "source": kind}
              for path, kind in [("/proc", "proc"), ("/dev", "tmpfs"), ("/dev/pts", "devpts"), ("/tmp", "tmpfs")]]
    mounts += [{"destination": str(inside), "type": "bind", "source": str(outside), "options": ["bind", "ro"]}
               for inside, outside in {**SYSTEM, **binds}.items()]
    capabilities = ["CAP_SYS_ADMIN"] if fuse else []
    write(bundle / "plan.json", json.dumps({
        "ociVersion": "1.0.2",
        "root": {"path": "root"},
        "mounts": mounts,
        "process": {"cwd": "/tmp", "env": ENVIRONMENT, "user": {"uid": 0, "gid": 0},
                    "capabilities": {kind: capabilities for kind in ["bounding", "effective", "permitted"]}},
        "linux": {"namespaces": [{"type": kind} for kind in ["mount", "pid", "network", "ipc", "uts"]],
                  "devices": [{**device, "path": "/dev/fuse", "fileMode": 0o666}] if fuse else [],
                  "resources": {"devices": [{**device, "allow": fuse, "access": "rw"}]}},
    }))
    # runc takes its command from a file.
    script = """if True:
        import json, os, sys
        bundle = sys.argv[1]
        plan = json.load(open(f"{bundle}/plan.json"))
        plan["process"]["args"] = sys.argv[2:]
        with open(f"{bundle}/config.json", "w") as file:
            json.dump(plan, file)
        os.execvp("runc", ["runc", f"--root={bundle}/state", "run", f"--bundle={bundle}", os.path.basename(bundle)])
    """
    return ["/usr/bin/python3", "-c", script, bundle]
