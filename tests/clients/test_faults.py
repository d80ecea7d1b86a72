"""After any fault no wrong byte is served, nothing is left behind, and nothing needs repair."""

import errno
import os
import random
import shutil
import signal
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support import elf
from support.archives import tar, zip_
from support.commands import eventually, run, write
from support.corpus import build_corpus, check_all, checksum, read_afresh
from support.dbgfs import only_message
from support.programs import build_program
from support.servers import FaultyServer
from support.standalone import build_standalone

KILLS = int(os.environ.get("DBGFS_TEST_KILLS", 12))
MIB = 1 << 20


@pytest.fixture(scope="module")
def corpus(shared, installed_dbgfs):
    return build_corpus(installed_dbgfs, shared / "corpus", files_per_place=3, size=256 << 10)


@pytest.fixture(scope="module")
def bulky(shared):
    return build_standalone(shared / "heavy", ballast=8 * MIB)


def files_in(directory):
    return {path.relative_to(directory): checksum(path.read_bytes())
            for path in Path(directory).rglob("*") if path.is_file()}


def failures(mount, samples):
    """Reads every name. Each gives the right bytes or fails, and these are the failures."""
    codes = set()
    for sample in samples:
        for name in sample.checksums:
            try:
                sample.check(mount.path, name)
            except OSError as error:
                codes.add(errno.errorcode[error.errno])
    return codes


def assert_cache_is_tidy(dbgfs, app):
    """The next process that writes to the cache removes what others left."""
    with dbgfs.mount(write("fresh.zip", zip_(app.packaged))) as mount:
        assert mount.serves(app)
    left = [path.name for path in dbgfs.cache.rglob("*") if path.is_file() and path.parent.name != "blobs"]
    assert all(name.startswith("catalog") for name in left), left
    assert not os.listdir(os.environ["TMPDIR"])
    dbgfs("cache", "verify")


class Command:
    """A job that is one command, which writes to standard output or into `out`."""

    def __init__(self, dbgfs, *arguments):
        self.dbgfs, self.arguments = dbgfs, arguments

    def work(self, seconds=None):
        """Kills the job after that long. Gives how long it ran, or None if it was killed."""
        os.makedirs("out", exist_ok=True)
        began = time.monotonic()
        with subprocess.Popen(self.dbgfs.argv(*self.arguments), stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE) as process:
            try:
                self.output, messages = process.communicate(timeout=seconds)
            except subprocess.TimeoutExpired:
                process.kill()
        assert process.returncode in (0, -signal.SIGKILL), messages
        return None if process.returncode else time.monotonic() - began

    def result(self):
        return {"listing": sorted(self.output.splitlines()) if self.arguments[0] == "ls" else [], **files_in("out")}


class Reading:
    """A job that is a daemon and three readers. Each run mounts over what the last one left."""

    def __init__(self, dbgfs, source, samples):
        self.dbgfs, self.source, self.samples, self.point = dbgfs, source, samples, dbgfs.mount_point()

    def work(self, seconds=None):
        mount = self.dbgfs.mount(self.source, at=self.point)
        assert len(run("grep", "-F", self.point, "/proc/self/mounts").stdout.splitlines()) == 1
        daemon = mount.status()["pid"]
        began = time.monotonic()
        with ThreadPoolExecutor(3) as pool:
            readers = [pool.submit(failures, mount, self.samples[first::3]) for first in range(3)]
            if seconds is not None:
                time.sleep(seconds)
                os.kill(daemon, signal.SIGKILL)
            codes = set().union(*(reader.result() for reader in readers))
        elapsed = time.monotonic() - began
        if seconds is None:
            mount.unmount()
        else:
            os.waitpid(daemon, 0)
        assert codes <= ({"ENOTCONN", "ECONNABORTED"} if seconds is not None else set())
        return None if codes else elapsed

    def result(self):
        return {}


JOBS = {
    "indexing": lambda dbgfs, corpus, bulky, url: Command(dbgfs, "ls", corpus.directory),
    "extracting": lambda dbgfs, corpus, bulky, url: Reading(dbgfs, corpus.directory, corpus.local),
    "downloading": lambda dbgfs, corpus, bulky, url: Reading(dbgfs, url, corpus.remote),
    "packing": lambda dbgfs, corpus, bulky, url: Command(
        dbgfs, "pack", "-s", write("bulky.zip", zip_(bulky.packaged, 0)), "-o", "out/app.tar.zst", bulky.path),
    "exporting": lambda dbgfs, corpus, bulky, url: Command(dbgfs, "export", "-s", corpus.directory, "out"),
}


def start_afresh(dbgfs):
    for directory in [dbgfs.cache, "out"]:
        shutil.rmtree(directory, ignore_errors=True)


def batches():
    """Shares the kills among the jobs. A test has ten at most, so that it ends before it is taken for hung."""
    for first, name in enumerate(JOBS):
        share = range(first, KILLS, len(JOBS))
        for start in range(0, len(share), 10):
            yield pytest.param(name, share[start : start + 10], id=f"{name}-{start}")


@pytest.fixture(scope="module")
def survived():
    tally = Counter()
    yield tally
    print(f"\nkills: {tally.total()} survived:", ", ".join(f"{count} while {name}" for name, count in tally.items()))


@pytest.mark.parametrize("name, seeds", batches())
def test_kill_at_any_moment_loses_only_time(dbgfs, corpus, bulky, app, survived, name, seeds):
    with FaultyServer(corpus.store) as server:
        job = JOBS[name](dbgfs, corpus, bulky, server.url)
        duration = job.work()
        expected = job.result()
        for seed in seeds:
            moment = random.Random(seed).uniform(0, duration)
            start_afresh(dbgfs)
            while job.work(moment) is not None:  # it was over by then
                moment /= 2
                start_afresh(dbgfs)
            assert files_in("out").items() <= expected.items()
            job.work()
            assert job.result() == expected
            if name == "indexing":
                with dbgfs.mount(corpus.directory) as mount:
                    check_all(mount.path, corpus.local)
            assert_cache_is_tidy(dbgfs, app)
            survived[name] += 1


class Disk:
    """A small filesystem."""

    def __init__(self, path):
        self.path = path
        path.mkdir()
        run("mount", "-t", "tmpfs", "-o", "size=64m", "disk", path)

    def fill(self, leaving):
        status = os.statvfs(self.path)
        run("fallocate", "--length", str(status.f_bavail * status.f_frsize - leaving), self.path / "filler")

    def free(self):
        (self.path / "filler").unlink()


@pytest.fixture
def disk(work):
    yield Disk(work / "disk")
    run("umount", "--lazy", work / "disk")


@pytest.fixture
def cache_disk(disk, monkeypatch):
    monkeypatch.setenv("DBGFS_CACHE", str(disk.path / "cache"))
    return disk


@pytest.mark.root
@pytest.mark.parametrize("room", [0, 40 << 10, 600 << 10])
def test_full_disk_is_a_failure_and_no_miss_and_passes(dbgfs, corpus, cache_disk, app, room):
    with dbgfs.mount(corpus.directory) as mount:
        cache_disk.fill(leaving=room)
        assert failures(mount, corpus.local[::7]) <= {"EIO"}
        cache_disk.free()
        check_all(mount.path, corpus.local)
        assert eventually(lambda: mount.status()["sources"][0]["state"] == "ok")
    assert_cache_is_tidy(dbgfs, app)


@pytest.mark.root
def test_disk_that_fills_while_a_member_is_served_fails_the_read_and_passes(dbgfs, cache_disk):
    program = build_program("spread", ballast=MIB)
    source = write("blocks.tar.xz", tar(program.packaged, "xz", "-0", "--block-size=100000"))
    dbgfs("ls", source)
    mount = dbgfs.mount(source)
    cache_disk.fill(leaving=300 << 10)
    with pytest.raises(OSError) as failure:
        mount.serves(program)
    assert failure.value.errno == errno.EIO
    cache_disk.free()
    assert eventually(lambda: not mount.status()["work"])
    assert mount.serves(program)


@pytest.mark.root
def test_cache_gives_way_when_it_has_filled_the_disk_itself(dbgfs, corpus, cache_disk):
    cache_disk.fill(leaving=4 * MIB)
    check_all(dbgfs.mount(corpus.directory).path, corpus.local)


@pytest.mark.root
@pytest.mark.parametrize("command", ["pack -o", "export", "export --tree"])
def test_output_on_a_full_disk_is_whole_or_absent(dbgfs, bulky, disk, command):
    def write_to(directory, status):
        subject = ["--for", bulky.path] if "export" in command else [bulky.path]
        os.makedirs(directory, exist_ok=True)
        return dbgfs(*command.split(), f"{directory}/out", "-s", bulky.debug, *subject, status=status)

    write_to("roomy", 0)
    disk.fill(leaving=MIB)
    assert "No space left" in write_to("disk/tight", 1).stderr
    assert files_in("disk/tight").items() < files_in("roomy").items()
    disk.free()
    write_to("disk/tight", 0)
    assert files_in("disk/tight") == files_in("roomy")


@pytest.mark.root
def test_read_only_cache_is_named(dbgfs, corpus, cache_disk):
    dbgfs("ls", corpus.directory)
    run("mount", "-o", "remount,ro", cache_disk.path)
    message = only_message(dbgfs("ls", corpus.directory, status=1))
    assert str(dbgfs.cache) in message and "Read-only" in message


@pytest.mark.root
def test_mount_outlives_a_spell_in_which_its_cache_is_read_only(dbgfs, corpus, cache_disk):
    mount = dbgfs.mount(corpus.directory)
    check_all(mount.path, corpus.local[::5])
    run("mount", "--bind", "-o", "ro", dbgfs.cache, dbgfs.cache)
    assert failures(mount, corpus.local[1::7]) == {"EIO"}
    run("umount", "--lazy", dbgfs.cache)
    check_all(mount.path, corpus.local)


@pytest.mark.parametrize("part", ["", "blobs", "drafts"])
def test_cache_may_be_deleted_at_any_moment_under_a_mount(dbgfs, corpus, app, part):
    generator = random.Random(part)
    with FaultyServer(corpus.store) as server, dbgfs.mount(corpus.directory, server.url) as mount:
        with ThreadPoolExecutor(2) as pool:
            readers = [pool.submit(check_all, mount.path, corpus.samples[::step]) for step in (1, -1)]
            for _ in range(10):
                time.sleep(generator.uniform(0, 0.05))
                shutil.rmtree(dbgfs.cache / part, ignore_errors=True)
            for reader in readers:
                reader.result()
        check_all(mount.path, corpus.samples)
    assert_cache_is_tidy(dbgfs, app)


def cut_short(path, generator):
    os.truncate(path, generator.randrange(path.stat().st_size))


def overwrite_pages(path, generator):
    for page in generator.sample(range(0, path.stat().st_size, 4096), 1 + path.stat().st_size // 32768):
        elf.overwrite(path, page, generator.choice([bytes(4096), generator.randbytes(4096)]))


def flip_bits(path, generator):
    data = bytearray(path.read_bytes())
    used = [offset for offset, byte in enumerate(data[:MIB]) if byte]
    for offset in generator.sample(used, min(len(used), 8)):
        data[offset] ^= 1 << generator.randrange(8)
    elf.overwrite(path, 0, data)


DAMAGE = [cut_short, overwrite_pages, flip_bits]


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_catalog_is_rebuilt(dbgfs, corpus, damage):
    for seed in range(max(2, KILLS // 10)):
        dbgfs("ls", corpus.directory)
        if seed % 2:
            dbgfs("cache", "gc")  # moves the log into the database
        for path in sorted(dbgfs.cache.glob("catalog*")):
            if path.stat().st_size:
                damage(path, random.Random(seed))
        with dbgfs.mount(corpus.directory) as mount:
            check_all(mount.path, corpus.local)


def test_catalog_with_one_wrong_digit_gives_no_wrong_file(dbgfs):
    first, second = (build_program(f"build{digit}", build_id=f"0x{'ab' * 19}0{digit}") for digit in (2, 3))
    source = write("first.tar", tar({"app.debug": first.debug}))
    dbgfs("ls", source)
    dbgfs("cache", "gc")
    (catalog,) = [path for path in dbgfs.cache.glob("catalog*") if first.build_id.encode() in path.read_bytes()]
    write(catalog, catalog.read_bytes().replace(first.build_id.encode(), second.build_id.encode()))
    mount = dbgfs.mount(source)
    assert not mount.serves(second)
    assert mount.serves(first)


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_cache_files_are_made_again(dbgfs, corpus, damage):
    with FaultyServer(corpus.store) as server, dbgfs.mount(corpus.directory, server.url) as mount:
        check_all(mount.path, corpus.samples)
        generator = random.Random(1)
        for path in sorted((dbgfs.cache / "blobs").iterdir()):
            damage(path, generator)
        check_all(mount.path, corpus.samples)


def test_cache_file_under_the_name_of_another_is_not_served(dbgfs, corpus):
    with dbgfs.mount(corpus.directory) as mount:
        check_all(mount.path, corpus.local)
    first, *others = sorted(dbgfs.blobs())
    for path in others:
        shutil.copy2(first, path)
    check_all(dbgfs.mount(corpus.directory).path, corpus.local)


CHANGES = {
    "removed": lambda path, data: path.unlink(),
    "renamed over": lambda path, data: write("new", data).rename(path),
    "overwritten": lambda path, data: elf.overwrite(path, 0, data),
    "truncated": lambda path, data: os.truncate(path, len(data) // 2),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("suffix", ["", "zst"], ids=["in place", "packed"])
def test_source_that_changes_in_mid_read_never_gives_a_mixture(dbgfs, bulky, suffix, change):
    old = bulky.debug.read_bytes()
    ballast = elf.sections(bulky.debug)[".ballast"]
    new = old[: ballast.offset] + old[ballast.offset :][: ballast.size][::-1] + old[ballast.offset + ballast.size :]
    before, after = (tar({"app.debug": data}, suffix) for data in (old, new))
    source = write("source/symbols", before)
    mount = dbgfs.mount(source.parent)
    served = mount / f"buildid/{bulky.build_id}/debuginfo"

    def read():
        try:
            return checksum(read_afresh(served))
        except OSError as error:
            return errno.errorcode[error.errno]

    with ThreadPoolExecutor(1) as pool:
        for moment in [0.002, 0.01, 0.03]:
            reader = pool.submit(read)
            time.sleep(moment)
            CHANGES[change](source, after)
            assert reader.result() in (checksum(old), checksum(new), "ENOENT", "ESTALE")
            write("new", before).rename(source)
            assert eventually(lambda: read() == checksum(old))
            write("new", before).rename(source)  # another file, so that the next read starts cold
