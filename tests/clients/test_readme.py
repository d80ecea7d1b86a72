"""The README's examples do what it shows. CI itself runs the two scripts."""

import os
import re
from pathlib import Path

import pytest

from support import elf
from support.archives import tar
from support.commands import run, write
from support.packages import deb

TOP = Path(__file__).parents[2]


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", (TOP / "README.md").read_text(), re.MULTILINE | re.DOTALL)


def without_addresses(text):
    return re.sub(r"0x[0-9a-f]{4,}", "ADDRESS", text)


@pytest.fixture(autouse=True)
def orders(dbgfs, monkeypatch):
    """The demo's stripped program, a core of it, and its debug file in an archive and a package."""
    monkeypatch.setenv("PATH", f"{dbgfs.program.parent}:{os.environ['PATH']}")
    write("orders.c", TOP / "scripts/demo.c")
    run("gcc", "-g", "-Wl,--build-id", "-o", "orders", "orders.c")
    run("objcopy", "--only-keep-debug", "orders", "orders.debug")
    run("strip", "orders")
    run("gdb", "-batch", "-ex", "run", "-ex", "generate-core-file core", "./orders")
    debug, build_id = Path("orders.debug").absolute(), elf.build_id(Path("orders"))
    write("symbols.tar.gz", tar({"orders.debug": debug}, "gz"))
    package = deb({f"usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug": debug})
    write("packages/orders-dbgsym.deb", write("orders-dbgsym.deb", package))
    debug.unlink()


def test_backtraces_before_and_after_are_as_shown():
    sessions = re.findall(r"^\$ (.*)\n((?:[^$].*\n)+)", blocks("console")[0], re.MULTILINE)
    assert len(sessions) == 2
    for command, shown in sessions:
        assert without_addresses(shown) in without_addresses(run("bash", "-c", command).stdout)


def test_every_everyday_command_works():
    (block,) = [block for block in blocks("sh") if "dbgfs mount" in block]
    telling = {"backtrace": "in order_total (", "info line": '"orders.c"', "symbolize": "orders.c:"}
    for command in filter(None, block.splitlines()):
        output = run("bash", "-c", command).stdout
        assert all(proof in output for word, proof in telling.items() if word in command), command


def test_links_in_the_manual_lead_somewhere():
    for page in [TOP / "README.md", *TOP.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name}: {target}"
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings], anchor
