"""The installed completions, each in its own shell, and the manual page."""

import os
import re

import pytest

from support.commands import run, write
from support.installation import installation
from support.terminal import Terminal

# Tab prints each match as <match>, and then <>.
BASH = r"""
source /usr/share/bash-completion/bash_completion
_completion_loader dbgfs
read -r _ _ completer _ < <(complete -p dbgfs)
show() { "$completer" "$@"; printf '<%s>' "${COMPREPLY[@]}" ''; COMPREPLY=(); }
complete -F show dbgfs
"""
ZSH = r"""
fpath=($XDG_DATA_DIRS/zsh/site-functions $fpath)
autoload compinit && compinit -u -D
compadd() {
  local -a matches
  (( ${@[(I)-[ODA]]} )) || builtin compadd -O matches "$@"
  found+=($matches)
  builtin compadd "$@"
}
show() { local -a found; _main_complete; compstate[insert]= compstate[list]=; printf '<%s>' $found '' >/dev/tty }
zle -C show complete-word show
bindkey '^I' show
"""


def typist(*argv):
    terminal = Terminal(*argv)
    terminal.type("source ./setup; echo $((6 * 7))ready\n")
    terminal.expect("42ready")

    def complete(line):
        terminal.type(f"{line}\t")
        shown = terminal.expect(r"(<[^<>]+>)*<>")[0]
        terminal.type("\x15")
        return set(re.findall(r"<([^<>]+)>", shown))

    return complete


@pytest.fixture(params=["bash", "zsh", "fish"])
def complete(request, shared, work, monkeypatch):
    """Gives what the shell offers at the end of a line."""
    prefix = installation(shared)
    monkeypatch.setenv("HOME", str(work))
    monkeypatch.setenv("XDG_DATA_DIRS", str(prefix / "share"))
    monkeypatch.setenv("PATH", f"{prefix}/bin:/usr/bin")
    if request.param == "fish":
        return lambda line: set(re.findall(r"^[^\t\n]+", run("fish", "-c", "complete -C $argv", line).stdout, re.M))
    write("setup", {"bash": BASH, "zsh": ZSH}[request.param])
    return typist(*{"bash": ["bash", "--norc"], "zsh": ["zsh", "-f"]}[request.param])


def long_options(dbgfs):
    """Of each command, by --usage, which the generator does not read."""
    commands = re.findall(r"^  (\w+)", dbgfs("--help").stdout, re.M)
    assert {"run", "cache"} <= set(commands)
    return {name: set(re.findall(r"\[(--[a-z-]+)", dbgfs(name, "--usage").stdout)) for name in commands}


def test_shell_offers_every_command_and_its_options(complete, dbgfs):
    commands = long_options(dbgfs)
    assert {word for word in complete("dbgfs ") if not word.startswith("-")} == set(commands)
    for name, options in commands.items():
        assert {word.rstrip("=") for word in complete(f"dbgfs {name} --") if word.startswith("--")} == options


def test_shell_offers_values_of_the_right_kind(complete):
    write("my file", "")
    os.mkdir("my place")
    for line, offers in {
        "cache ": {"info", "gc", "verify", "clear"},
        "ls my": {"my file", "my place"},
        "run -s my": {"my file", "my place"},
        "unmount my": {"my place"},
        "pack --root my": {"my place"},
        "ls --cache-size my": set(),
        "mount -o share": {"share_private"},
        "replay --with dbgfs-g": {"dbgfs-gdb"},
        "run . -- dbgfs-g": {"dbgfs-gdb"},
        "run . -- dbgfs expl": {"explain"},
    }.items():
        assert {word.replace("\\", "").rstrip("/") for word in complete(f"dbgfs {line}")} == offers, line


def test_manual_page_has_every_command_with_its_options(dbgfs, shared):
    environment = {**os.environ, "MANPATH": str(installation(shared) / "share/man")}
    page = run("man", "--warnings", "dbgfs-gdb", env=environment)
    assert page.stderr == ""
    common, *parts = re.split(r"^   (\w+)\n", page.stdout, flags=re.M)
    sections = dict(zip(parts[::2], parts[1::2]))
    for name, options in long_options(dbgfs).items():
        assert options <= set(re.findall(r"^ {7}(?:-., )?(--[a-z-]+)", common + sections[name], re.M))
