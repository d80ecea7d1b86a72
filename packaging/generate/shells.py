"""Completions for bash, zsh and fish."""

import re
from shlex import quote
from typing import Iterator

from syntax import Command, Kind, Option, Value

BASH_ACTIONS = {
    Kind.FILE: "_filedir",
    Kind.DIRECTORY: "_filedir -d",
    Kind.PROGRAM: "compopt -o filenames; _dbgfs_offer -c",
    Kind.PROCESS: "_dbgfs_offer -W \"$(cd /proc && echo [0-9]*)\"",
    Kind.WORD: "_dbgfs_offer -W '{}'",
    Kind.NOTHING: ":",
}
ZSH_ACTIONS = {
    Kind.FILE: "_files",
    Kind.DIRECTORY: "_files -/",
    Kind.PROGRAM: "_command_names -e",
    Kind.PROCESS: "_pids",
    Kind.WORD: "_sequence compadd - {}",
    Kind.NOTHING: " ",
}
FISH_ACTIONS = {
    Kind.FILE: "-F",
    Kind.DIRECTORY: "-f -a '(__fish_complete_directories)'",
    Kind.PROGRAM: "-f -a '(__fish_complete_command)'",
    Kind.PROCESS: "-f -a '(__fish_complete_pids)'",
    Kind.WORD: "-f -a '{}'",
    Kind.NOTHING: "-f",
}


def action(actions: dict[Kind, str], value: Value) -> str:
    return actions[value.kind].format(" ".join(value.words))


def bash_command(command: Command) -> Iterator[str]:
    yield f"  {command.name})"
    if command.runs_a_command:
        yield "    _dbgfs_other_command && return"
    yield "    case $prev in"
    for option in command.options:
        if option.value:
            yield f"    {'|'.join(option.names)}) {action(BASH_ACTIONS, option.value)}; return ;;"
    yield "    esac"
    names = " ".join(option.long or option.names[0] for option in command.options)
    yield f"    if [[ $cur == -* ]]; then _dbgfs_offer -W '{names}'"
    yield f"    else {action(BASH_ACTIONS, command.arguments)}; fi ;;"


def bash(commands: list[Command]) -> Iterator[str]:
    yield """\
# Completions of dbgfs for bash-completion, generated from --help.
_dbgfs_offer() { mapfile -t COMPREPLY < <(compgen "$@" -- "$cur"); }

_dbgfs_other_command() {
  local i
  for ((i = 2; i < COMP_CWORD; i++)); do
    [[ ${COMP_WORDS[i]} == -- ]] && { _command_offset $((i + 1)); return 0; }
  done
  return 1
}

_dbgfs() {
  local cur prev words cword split
  _init_completion -s || return
  if ((cword == 1)); then"""
    yield f"    _dbgfs_offer -W '{' '.join(command.name for command in commands)} --help --version'"
    yield "    return\n  fi\n  case ${words[1]} in"
    for command in commands:
        yield from bash_command(command)
    yield "  esac\n}\ncomplete -F _dbgfs dbgfs"


def zsh_option(name: str, option: Option) -> str:
    text = re.sub(r"[\[\]:\\]", r"\\\g<0>", option.help)
    if not option.value:
        return f"{name}[{text}]"
    joint = "=" if name == option.long else "+"
    return f"*{name}{joint}[{text}]:{option.placeholder}:{action(ZSH_ACTIONS, option.value)}"


def zsh(commands: list[Command]) -> Iterator[str]:
    yield "#compdef dbgfs\n# Generated from --help.\nif ((CURRENT == 2)); then\n  local -a names=("
    for command in commands:
        yield f"    {quote(f'{command.name}:{command.summary}')}"
    yield "  )\n  _describe command names\n  return\nfi"
    yield "shift words\n((CURRENT--))\nlocal dashes=${words[(i)--]}\ncase $words[1] in"
    for command in commands:
        yield f"{command.name})"
        if command.runs_a_command:
            yield "  ((dashes < CURRENT)) && { shift dashes words; ((CURRENT -= dashes)); _normal; return }"
        yield "  _arguments -s -S \\"
        for option in command.options:
            for name in option.names:
                yield f"    {quote(zsh_option(name, option))} \\"
        yield f"    {quote(f'*:argument:{action(ZSH_ACTIONS, command.arguments)}')} ;;"
    yield "esac"


def fish(commands: list[Command]) -> Iterator[str]:
    yield """\
# Completions of dbgfs, generated from --help.
function __dbgfs_in
    set -l words (commandline -opc)
    test "$words[2]" = $argv[1]; and not contains -- -- $words
end

function __dbgfs_other_command
    set -l words (commandline -opc)
    set -e words[1..(contains -i -- -- $words)]
    complete -C (string join ' ' -- (string escape -- $words) (commandline -ct))
end
"""
    for command in commands:
        yield f"complete -c dbgfs -n __fish_use_subcommand -f -a {command.name} -d {quote(command.summary)}"
        start = f"complete -c dbgfs -n '__dbgfs_in {command.name}'"
        if command.arguments.kind != Kind.FILE:
            yield f"{start} {action(FISH_ACTIONS, command.arguments)}"
        for option in command.options:
            words = [f"{'-l' if name == option.long else '-s'} {quote(name.lstrip('-'))}" for name in option.names]
            if option.value:
                words += ["-r", action(FISH_ACTIONS, option.value)]
            yield f"{start} {' '.join(words)} -d {quote(option.help)}"
        if command.runs_a_command:
            condition = f"__fish_seen_subcommand_from {command.name}; and contains -- -- (commandline -opc)"
            yield f"complete -c dbgfs -n '{condition}' -f -a '(__dbgfs_other_command)'"
