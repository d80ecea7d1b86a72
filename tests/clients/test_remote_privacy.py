"""Credentials go to their own host, and nowhere else."""

import base64
import os
from pathlib import Path

import pytest

from support.archives import zip_
from support.commands import run, write
from support.servers import ABSENT_ID, FaultyServer, server, stock

SECRET = "hunter2hunter2"
BASIC = base64.b64encode(f"me:{SECRET}".encode()).decode()
WAYS_TO_SIGN_IN = ["password", "query", "netrc", "headers", "debuginfod headers"]


@pytest.fixture
def sign_in(work, monkeypatch):
    """Arranges for a URL's requests to carry the secret, and gives the URL to name."""
    monkeypatch.setenv("HOME", str(work))

    def arrange(way, url):
        host = url.split("/")[2]
        if way == "netrc":
            write(".netrc", f"machine 127.0.0.1 login me password {SECRET}\n")
        elif way == "headers":
            monkeypatch.setenv("DBGFS_HEADERS_FILE", str(write("headers", f"[{host}]\nX-Token: {SECRET}\n")))
        elif way == "debuginfod headers":
            monkeypatch.setenv("DEBUGINFOD_HEADERS_FILE", str(write("headers", f"X-Token: {SECRET}\n")))
        return {"password": url.replace("://", f"://me:{SECRET}@"), "query": f"{url}?token={SECRET}"}.get(way, url)

    return arrange


def has_secret(data):
    text = data.decode("latin-1") if isinstance(data, bytes) else str(data)
    return SECRET in text or BASIC in text


@pytest.mark.parametrize("way", WAYS_TO_SIGN_IN)
def test_a_secret_is_sent_but_never_shown_or_kept(dbgfs, app, other, server, sign_in, way):
    stock(server.root, app)
    write(server.root / "a.zip", zip_({"other.debug": other.debug}))
    server.set_rules(f"match={ABSENT_ID} status=403 body={SECRET}")
    urls = [sign_in(way, server.url + path) for path in ["/", "/a.zip", "/gone.zip"]]
    sources = [word for url in urls for word in ("-s", url)]
    mount = dbgfs.mount(*urls)
    assert mount.serves(app) and mount.serves(other)
    assert not os.path.exists(mount / f"buildid/{ABSENT_ID}/debuginfo")
    shown = [
        mount.status(),
        Path("/proc/self/mounts").read_text(),
        dbgfs("ls", *urls, status=None).output,
        dbgfs("explain", *sources, app.path).output,
        dbgfs("explain", "--json", *sources, ABSENT_ID, status=1).output,
        dbgfs("explain", urls[2], status=1).output,
        dbgfs("run", *urls, "--", "cat", f"/usr/lib/debug/buildid/{ABSENT_ID}/debuginfo", status=1).output,
        dbgfs("pack", *sources, "-o", "app.tar.zst", app.path, status=None).output,
        run("zstd", "-dc", "app.tar.zst").data,
    ]
    assert has_secret(server.requests)
    assert not list(filter(has_secret, shown))
    assert not [path for path in dbgfs.cache.rglob("*") if path.is_file() and has_secret(path.read_bytes())]


@pytest.mark.parametrize("url", ["http://me:{}@[bad", "ftp://me:{}@127.0.0.1/", "http://me:{}/x@127.0.0.1/", "s3://me:{}@bucket",
                                 "git+https://me:{}@127.0.0.1/"])
def test_a_malformed_url_is_refused_without_its_secret(dbgfs, app, monkeypatch, url):
    assert not has_secret(dbgfs.refuses("explain", "--offline", "-s", url.format(SECRET), app.path))
    monkeypatch.setenv("DEBUGINFOD_URLS", url.format(SECRET))
    result = dbgfs("run", "--offline", "--", "true")
    assert "DEBUGINFOD_URLS" in result.stderr and not has_secret(result.output)


@pytest.mark.parametrize("way", ["password", "headers", "debuginfod headers"])
def test_a_secret_does_not_follow_a_redirect(dbgfs, app, server, sign_in, way):
    with FaultyServer(stock("elsewhere", app)) as elsewhere:
        server.set_rules(f"redirect={elsewhere.url}")
        dbgfs.explain(app.path, sign_in(way, server.url))
        assert has_secret(server.requests) and not has_secret(elsewhere.requests)


def test_a_download_is_not_served_without_its_credentials(dbgfs, app, server, sign_in):
    stock(server.root, app)
    url = sign_in("password", server.url)
    assert dbgfs.mount(url).serves(app)
    assert dbgfs.mount("--offline", url).serves(app)
    assert not dbgfs.mount("--offline", server.url).serves(app)


@pytest.mark.parametrize("way", [*WAYS_TO_SIGN_IN, "none"])
def test_a_shared_mount_leaves_out_what_needs_credentials(dbgfs, app, server, sign_in, way):
    stock(server.root, app)
    point = dbgfs.mount_point()
    url = sign_in(way, f"{server.url}/")
    script = '"$0" mount -o allow_other "$1" "$2" && { cat "$2/$3" | wc -c; "$0" unmount "$2"; }'
    may_share = [] if os.getuid() == 0 else ["unshare", "--map-root-user", "--mount"]
    result = run(*may_share, "sh", "-c", script, dbgfs.program, url, point, f"buildid/{app.build_id}/debuginfo")
    assert int(result.stdout) == (app.debug.stat().st_size if way == "none" else 0)
    assert bool(server.requests) == (way == "none")
