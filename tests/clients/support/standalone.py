"""Programs without libraries, which are quick to pack and export whatever the machine has installed."""

from pathlib import Path
from typing import Any

from .programs import Program, build_program

# They are never run to their end, so what `main` calls may be missing.
STANDALONE = ["-static", "-nostdlib", "-Wl,-emain,--unresolved-symbols=ignore-all"]


def build_standalone(directory: Path | str, **options: Any) -> Program:
    return build_program(directory, flags=STANDALONE, **options)
