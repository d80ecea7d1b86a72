"""A prefix in a bucket is a store, or a directory of archives. The server is seaweedfs."""

import json

import pytest

from support.archives import tar, zip_
from support.clients import backtrace, unit_contents
from support.commands import write
from support.packages import deb
from support.servers import ABSENT_ID, put, real_server, stock, upload

pytestmark = pytest.mark.conda


@pytest.fixture
def endpoint(work, monkeypatch):
    (work / "s3").mkdir()
    with real_server.seaweedfs(work / "s3") as url:
        monkeypatch.setenv("HOME", str(work))
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        sign_in(monkeypatch, "writer")
        yield url


def sign_in(monkeypatch, key, secret=None):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", key)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", secret or key * 2)


def test_a_store_in_a_bucket_is_read_with_any_right_to_read(dbgfs, app, split, endpoint, monkeypatch):
    store = stock("store", app)
    put(store, split.build_id, "debuginfo", split.debug)
    put(store, split.build_id, "dwp", split.llvm_package())
    upload(endpoint, store, "team")
    url = "s3://symbols/team"
    dbgfs.enables(unit_contents("gdb", split.stripped()), url)
    for key in ["writer", "reader"]:
        sign_in(monkeypatch, key)
        dbgfs.enables(backtrace(app), url)
        assert dbgfs.mount(url).debuginfo(ABSENT_ID) is None
        assert dbgfs.mount("--offline", url).serves(app)

    sign_in(monkeypatch, "writer", "mistaken-secret")
    explanation = dbgfs.explain(app.path, url, status=1)
    assert explanation.mentions("SignatureDoesNotMatch") and not explanation.mentions("mistaken-secret")

    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    keys = write("keys", json.dumps({"Version": 1, "AccessKeyId": "writer", "SecretAccessKey": "writerwriter"}))
    write(".aws/config", f"[default]\ncredential_process = cat {keys}\n")
    assert dbgfs.mount(url).serves(app)
    assert not [path for path in dbgfs.cache.rglob("*") if path.is_file() and b"writerwriter" in path.read_bytes()]


def test_a_prefix_of_archives_is_read_like_a_directory(dbgfs, app, other, linked, endpoint, work):
    write("ci/41/app.deb", deb(app.packaged))
    write("ci/42/logs/symbols.zip", zip_({"other": other.debug, "filler": bytes(1 << 20)}, 0))
    write("ci/dial.tar.gz", tar({"app.debug": linked.debug}, "gz"))
    upload(endpoint, work / "ci", "ci")
    for options in [[], ["--offline"]]:
        mount = dbgfs.mount(*options, "s3://symbols/ci")
        assert mount.serves(app) and mount.serves(other)
        mount.enables(backtrace(linked))
    assert "s3://symbols/ci/41/app.deb" in dbgfs("ls", "s3://symbols/ci/").stdout
    assert dbgfs.mount("s3://symbols/ci/41/app.deb").serves(app)
    assert dbgfs.explain(app.path, "s3://symbols/typo", status=1).mentions("nothing is there")
