"""`dbgfs trace`, on logs that the example hook writes."""

import re
import sys
from pathlib import Path

import pytest
from support import archives, elf
from support.commands import llvm, run, write

HOOK = Path(__file__).absolute().parents[2] / "examples/trace_hook.c"

SOURCE = """\
#include <pthread.h>
void leaf(void) {}
void *work(void *unused) {
    leaf();
    return unused;
}
int main(int argc, char **argv) {
    pthread_t thread;
    pthread_create(&thread, 0, work, 0);
    pthread_join(thread, 0);
    work(0);
}
"""

TREE = """\
A Enter main, called from libc
B Enter work, called from libc
B   Enter leaf, called from work (app.c:4)
B   Exit leaf
B Exit work
A   Enter work, called from main (app.c:11)
A     Enter leaf, called from work (app.c:4)
A     Exit leaf
A   Exit work
A Exit main
"""


@pytest.fixture(scope="module")
def traced(shared):
    """The program, with trace.log beside it."""
    directory = write(shared / "traced/app.c", SOURCE).parent
    run("gcc", "-g", "-finstrument-functions", "-pthread", "app.c", HOOK, "-o", "app", cwd=directory)
    run("./app", cwd=directory)
    return directory / "app"


@pytest.fixture
def log(traced):
    return (traced.parent / "trace.log").read_bytes()


def tree(result):
    """The output, with letters for threads, and a word for the addresses that stay as hex."""
    text = re.sub(r"0x\w+", "libc", result.stdout)
    for thread, letter in zip(dict.fromkeys(re.findall(r"\[\w+\]", text)), "AB"):
        text = text.replace(thread, letter)
    return text


def test_calls_are_indented_by_thread(dbgfs, traced, log):
    assert tree(dbgfs("trace", traced, write("log", log))) == TREE


def test_cold_part_of_main_is_not_taken_for_its_start(dbgfs):
    write("app.c", "#include <stdlib.h>\nint main(int argc, char **argv) {\n    if (argc > 3) abort();\n}\n")
    run("gcc", "-g", "-O2", "-finstrument-functions", "app.c", HOOK, "-o", "app")
    run("./app")
    symbols = elf.symbols(Path("app"))
    assert symbols["main.cold"] < symbols["main"]
    run(llvm("llvm-gsymutil"), "--quiet", "--convert=app", "--out-file=llvm.gsym")
    run("objcopy", "--strip-symbol=main.cold", "app", "fewer-symbols")
    for program in ["app", "llvm.gsym", "fewer-symbols"]:
        result = dbgfs("trace", program, "trace.log")
        assert (tree(result), result.stderr) == ("A Enter main, called from libc\nA Exit main\n", "")


@pytest.mark.parametrize("options", [[], ["--counts"], ["--folded"]])
def test_log_of_another_build_is_refused_even_if_main_has_not_moved(dbgfs, options):
    for name, extra in [("old", ""), ("new", "puts(0); puts(0);")]:
        write(f"{name}.c", "#include <stdio.h>\nvoid first(void), second(void);\nint main(void) { second(); }\n"
              f"void first(void) {{ puts(0); {extra} }}\nvoid second(void) {{}}\n")
        run("gcc", "-g", "-finstrument-functions", f"{name}.c", HOOK, "-o", name)
    assert elf.symbols(Path("old"))["main"] == elf.symbols(Path("new"))["main"]
    run("./old")
    assert "second" in dbgfs("trace", *options, "old", "trace.log").stdout
    result = dbgfs("trace", *options, "new", "trace.log", status=1)
    assert re.search(r"trace.log: line 3: 0x\w+ is inside first", result.stderr)
    assert re.fullmatch("" if options else r".* Enter main, .*\n", result.stdout)


def test_counts_and_folded_stacks(dbgfs, traced, log):
    counts = dbgfs("trace", "--counts", traced, "-", stdin=log).stdout
    assert sorted(line.split() for line in counts.splitlines()) == [["1", "main"], ["2", "leaf"], ["2", "work"]]
    stacks = dbgfs("trace", "--folded", traced, "-", stdin=log).stdout
    assert sorted(stacks.splitlines()) == ["main 1", "main;work 1", "main;work;leaf 1", "work 1", "work;leaf 1"]


def test_program_may_be_stripped_or_only_an_id(dbgfs, traced, log):
    run("strip", traced, "-o", "app")
    source = write("symbols.zip", archives.zip_({"app": traced}))
    for subject in ["app", elf.build_id(traced)]:
        assert tree(dbgfs("trace", "-s", source, subject, "-", stdin=log)) == TREE


@pytest.mark.parametrize("suffix", archives.COMPRESSORS)
def test_compressed_file_and_pipe(dbgfs, traced, log, suffix):
    packed = archives.compress(log[:100], suffix) + archives.compress(log[100:], suffix)
    assert tree(dbgfs("trace", traced, write("log", packed))) == TREE
    assert tree(dbgfs("trace", traced, "-", stdin=packed)) == TREE


def test_cut_off_compressed_log_gives_what_it_holds(dbgfs, traced, log):
    write("log.gz", archives.compress(log, "gz")[:-8])
    result = dbgfs("trace", traced, "log.gz", status=1)
    assert tree(result) == TREE and "log.gz: gzip data is truncated" in result.stderr
    counted = dbgfs("trace", "--counts", traced, "log.gz", status=1)
    assert "leaf" in counted.stdout


def test_untidy_log_reads_as_a_clean_one(dbgfs, traced, log):
    result = dbgfs("trace", traced, write("log", b"\xef\xbb\xbf" + log.replace(b"\n", b" \r\n\r\n") + b"e 7f"))
    assert tree(result) == TREE and "cut off" in result.stderr


def test_malformed_line_is_reported_by_number(dbgfs, traced, log):
    result = dbgfs("trace", traced, write("log", log + b"hello\n"), status=1)
    assert tree(result) == TREE and "log: line 12:" in result.stderr
    assert "line 1" in dbgfs.refuses("trace", traced, write("log", "hello\n"))


def test_memory_does_not_grow_with_the_log(dbgfs, traced, log):
    header, events = log.split(b"\n", 1)
    script = ("import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
              "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)")

    def peak_kib(copies):
        packed = archives.compress(header + b"\n", "zst") + archives.compress(events * 1000, "zst") * copies
        return int(run(sys.executable, "-c", script, *dbgfs.argv("trace", traced, "-"), stdin=packed).stdout)

    assert peak_kib(200) < peak_kib(10) + 8192
