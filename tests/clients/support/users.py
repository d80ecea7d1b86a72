"""Running commands as another user, or on a machine that looks different."""

import os
import stat
import tempfile
from dataclasses import dataclass

from .commands import Word, run
from .processes import call_libc

CLONE_NEWNS = 0x20000


@dataclass(frozen=True)
class User:
    uid: int
    gid: int

    @property
    def prefix(self) -> list[Word]:
        """What goes before a command to run it as this user."""
        if self.uid == os.getuid():
            return []
        return ["setpriv", f"--reuid={self.uid}", f"--regid={self.gid}", "--clear-groups",
                "env", "HOME=/nonexistent"]

    def sandbox(self, mounts: str) -> list[Word]:
        """Like `prefix`, in a mount namespace that the shell commands in `mounts` arrange."""
        arrange: list[Word] = ["--mount", "sh", "-ec", f'{mounts}\nexec "$@"', "sandbox"]
        if os.getuid() == 0:
            return ["unshare", *arrange, *self.prefix]
        return ["unshare", "--map-root-user", *arrange,
                "unshare", f"--map-user={self.uid}", f"--map-group={self.gid}"]


CURRENT = User(os.getuid(), os.getgid())
# Only root can be both kinds of user.
USERS = {"root": CURRENT, "user": User(65534, 65534)} if CURRENT.uid == 0 else {"user": CURRENT}


def open_fuse_to_all_users() -> None:
    """Gives root's tests the usual mode of /dev/fuse, 0666, in a mount namespace of their own."""
    call_libc("unshare", CLONE_NEWNS)
    run("mount", "--make-rslave", "/")
    with tempfile.TemporaryDirectory() as directory:
        run("mount", "-t", "tmpfs", "devices", directory)  # /tmp may be mounted nodev
        node = f"{directory}/fuse"
        os.mknod(node, stat.S_IFCHR, os.stat("/dev/fuse").st_rdev)
        os.chmod(node, 0o666)
        run("mount", "--bind", node, "/dev/fuse")
        run("umount", directory)
