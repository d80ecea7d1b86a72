"""The syntax of each command, as the program's --help gives it."""

import enum
import os
import re
import subprocess
from dataclasses import dataclass

OPTION = re.compile(
    r" +(?:(?P<short>-[^-])(?:, )?)?(?P<long>--[a-z-]+)?"
    r"(?:\[=(?P<optional>[A-Z]+)\]|[= ](?P<value>[A-Z_]+(?:,\.\.\.)?))? +(?P<help>\S.*)"
)


class Kind(enum.Enum):
    """What a shell can offer for a value."""

    FILE = enum.auto()
    DIRECTORY = enum.auto()
    PROGRAM = enum.auto()
    PROCESS = enum.auto()
    WORD = enum.auto()
    NOTHING = enum.auto()


# Any other placeholder stands for a file.
KINDS = {
    "DIRECTORY": Kind.DIRECTORY,
    "MOUNTPOINT": Kind.DIRECTORY,
    "DEBUGGER": Kind.PROGRAM,
    "PID": Kind.PROCESS,
    **dict.fromkeys(["ADDRESS", "N", "NAME", "SIZE", "STYLE"], Kind.NOTHING),
}


@dataclass(frozen=True)
class Value:
    kind: Kind
    words: tuple[str, ...] = ()


@dataclass(frozen=True)
class Option:
    short: str | None
    long: str | None
    placeholder: str | None
    is_optional: bool  # whether the value may be left out
    help: str

    @property
    def names(self) -> list[str]:
        return [name for name in (self.short, self.long) if name]

    @property
    def value(self) -> Value | None:
        """What must follow the option."""
        if not self.placeholder or self.is_optional:
            return None
        if self.placeholder == "OPTION,...":
            return Value(Kind.WORD, tuple(re.findall(r"[:,] ([a-z_]+)(?=,|=)", self.help)))
        return Value(KINDS.get(self.placeholder, Kind.FILE))


@dataclass(frozen=True)
class Command:
    name: str
    summary: str
    usages: list[str]  # each without "dbgfs NAME [OPTION...]"
    options: list[Option]
    paragraphs: list[str]

    @property
    def arguments(self) -> Value:
        usage = self.usages[0]
        if re.fullmatch(r"[a-z|]+", usage):
            return Value(Kind.WORD, tuple(usage.split("|")))
        return Value(KINDS.get(usage, Kind.FILE))

    @property
    def runs_a_command(self) -> bool:
        return "-- COMMAND" in self.usages[0]


def help_of(*words: str) -> str:
    environment = {**os.environ, "ARGP_HELP_FMT": "rmargin=10000", "LC_ALL": "C"}
    return subprocess.check_output([*words, "--help"], env=environment, text=True)


def parse_option(line: str) -> Option:
    match = OPTION.fullmatch(line)
    if not match:
        raise ValueError(f"not an option: {line!r}")
    placeholder = match["value"] or match["optional"]
    return Option(match["short"], match["long"], placeholder, bool(match["optional"]), match["help"])


def read_command(program: str, name: str) -> Command:
    head, options, *paragraphs = help_of(program, name).strip().split("\n\n")
    *usages, summary = head.splitlines()
    return Command(
        name,
        summary,
        [usage.partition("[OPTION...]")[2].strip() for usage in usages],
        [parse_option(line) for line in options.splitlines()],
        [text for text in paragraphs if not text.startswith("Mandatory or optional arguments")],
    )


def read_commands(program: str) -> list[Command]:
    return [read_command(program, name) for name in re.findall(r"^  (\S+)", help_of(program), re.M)]
