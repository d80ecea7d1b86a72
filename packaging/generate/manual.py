"""The manual page's section on commands, in scdoc's markup."""

import re
import sys
from typing import Iterator

from syntax import Command, Option


def escaped(text: str) -> str:
    """scdoc gives a meaning to these characters anywhere, and to others at the start of a line."""
    return re.sub(r"[\\*_]|^[-.#\[|:\]]", r"\\\g<0>", text)


def entry(option: Option) -> list[str]:
    head = ", ".join(f"*{name}*" for name in option.names)
    if option.placeholder:
        value = f"_{escaped(option.placeholder)}_"
        head += f"[={value}]" if option.is_optional else f" {value}"
    return [head, f"\t{escaped(option.help)}.", ""]


def section(command: Command, shared: list[Option]) -> Iterator[str]:
    yield from [f"## {command.name}", ""]
    for usage in command.usages:
        yield from [f"*dbgfs {command.name}* [OPTION]... {escaped(usage)}", ""]
    yield from [f"{escaped(command.summary)}.", ""]
    for text in command.paragraphs:
        yield from ["```", text.replace("\\", "\\\\"), "```", ""] if "\n" in text else [escaped(text), ""]
    for option in command.options:
        if option not in shared:
            yield from entry(option)


def page(commands: list[Command]) -> Iterator[str]:
    shared = [option for option in commands[0].options if all(option in other.options for other in commands)]
    before, after = sys.stdin.read().split("@COMMANDS@\n")
    yield before.rstrip() + "\n"
    for option in shared:
        yield from entry(option)
    for command in commands:
        yield from section(command, shared)
    yield after.strip()
