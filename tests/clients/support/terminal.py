"""A command on a terminal of its own."""

import os
import re
import select
import subprocess

from .commands import DEADLINE, Word

CTRL_C, CTRL_Z = "\x03", "\x1a"


class Terminal:
    def __init__(self, *argv: Word) -> None:
        keyboard, device = os.openpty()
        self.keyboard = open(keyboard, "r+b", buffering=0)
        self.unread = ""
        self.process = subprocess.Popen(
            ["setsid", "--ctty", "env", "--default-signal", "TERM=dumb", *map(str, argv)],
            stdin=device, stdout=device, stderr=device,
        )
        os.close(device)

    def type(self, text: str) -> None:
        self.keyboard.write(text.encode())

    def expect(self, pattern: str) -> re.Match[str]:
        """Reads the screen up to the end of a pattern."""
        while not (match := re.search(pattern, self.unread)):
            try:
                if not select.select([self.keyboard], [], [], DEADLINE)[0]:
                    raise TimeoutError
                self.unread += os.read(self.keyboard.fileno(), 4096).decode(errors="replace")
            except OSError as error:
                raise AssertionError(f"no {pattern!r} on the screen:\n{self.unread}") from error
        self.unread = self.unread[match.end() :]
        return match

    def wait(self) -> int:
        return self.process.wait(DEADLINE)
