"""Usage: generate.py bash|zsh|fish|manual PROGRAM

Prints a shell's completions, or the manual page on standard input with its commands filled in.
"""

import os
import sys

import manual
import shells
import syntax

WRITERS = {"bash": shells.bash, "zsh": shells.zsh, "fish": shells.fish, "manual": manual.page}

_, form, program = sys.argv
for line in WRITERS[form](syntax.read_commands(os.path.abspath(program))):
    print(line)
