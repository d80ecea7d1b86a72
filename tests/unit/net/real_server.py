#!/usr/bin/env python3
"""Runs a real server on loopback: `real_server.py http|https|s3|debuginfod ROOT STATE`.

Prints its URL once it answers, and stops it when standard input closes. nginx serves ROOT, and for
https writes its certificate to STATE/ca.pem. seaweedfs has the bucket "symbols", where the key
"writer" may do anything and "reader" may read but not list; each key's secret is its name twice.
debuginfod serves the programs in ROOT. It listens on every address, so it runs only in a network
namespace that has nothing but loopback.
"""

import contextlib
import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path

LOOPBACK = "127.0.0.1"


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        ports = [listener.getsockname()[1] for listener in held]
    return ports


@contextlib.contextmanager
def running(command: list[str], port: int, state: Path) -> Iterator[None]:
    log = state / "server.log"
    with log.open("w") as output:
        server = subprocess.Popen(command, cwd=state, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 120
        while True:
            with socket.socket() as probe:
                if probe.connect_ex((LOOPBACK, port)) == 0:
                    break
            if server.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"{command[0]} did not start:\n{log.read_text()}")
            time.sleep(0.02)
        yield
    finally:
        server.kill()
        server.wait()


@contextlib.contextmanager
def nginx(root: Path, state: Path, scheme: str = "http") -> Iterator[str]:
    [port] = free_ports(1)
    listen = f"listen {LOOPBACK}:{port};"
    if scheme == "https":
        request = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
            f" -addext subjectAltName=IP:{LOOPBACK} -keyout key.pem -out ca.pem"
        )
        subprocess.run(request.split(), cwd=state, check=True, capture_output=True)
        listen = f"{listen[:-1]} ssl http2; ssl_certificate ca.pem; ssl_certificate_key key.pem;"
    temporary = ("client_body", "fastcgi", "proxy", "scgi", "uwsgi")
    (state / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
            {"".join(f"{name}_temp_path .;" for name in temporary)}
            access_log access.log;
            server {{
                {listen}
                root "{root}";
                location = /downgrade {{ return 302 http://{LOOPBACK}:{port}/; }}
            }}
        }}""")
    os.environ["PATH"] += ":/usr/sbin"
    with running(["nginx", "-p", str(state), "-c", "nginx.conf", "-e", "stderr"], port, state):
        yield f"{scheme}://{LOOPBACK}:{port}"


@contextlib.contextmanager
def seaweedfs(state: Path) -> Iterator[str]:
    rights = {"writer": ["Admin", "Read", "List", "Write"], "reader": ["Read"]}
    identities = [
        {"name": key, "credentials": [{"accessKey": key, "secretKey": key * 2}], "actions": actions}
        for key, actions in rights.items()
    ]
    (state / "s3.json").write_text(json.dumps({"identities": identities}))
    parts = ("master", "volume", "filer", "s3")
    names = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names))))
    command = (
        f"weed server -dir=. -ip={LOOPBACK} -ip.bind={LOOPBACK} -master.telemetry=false"
        " -master.peers=none -master.volumeSizeLimitMB=256 -volume.max=30 -volume.minFreeSpace=0"
        f" -filer.localSocket=filer.sock -s3 -s3.ip.bind={LOOPBACK} -s3.config=s3.json"
        " -s3.localSocket=s3.sock -s3.port.iceberg=0"
    ).split() + [f"-{name}={port}" for name, port in ports.items()]
    with running(command, ports["s3.port"], state):
        url = f"http://{LOOPBACK}:{ports['s3.port']}"
        create = (
            "curl -fsS -X PUT --aws-sigv4 aws:amz:us-east-1:s3 -u writer:writerwriter"
            f" -H x-amz-content-sha256:UNSIGNED-PAYLOAD --retry 5 {url}/symbols"
        )
        subprocess.run(create.split(), check=True, stdout=subprocess.DEVNULL)
        yield url


@contextlib.contextmanager
def debuginfod(root: Path, state: Path) -> Iterator[str]:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("debuginfod needs a network namespace of its own")
    [port] = free_ports(1)
    url = f"http://{LOOPBACK}:{port}"
    with running(["debuginfod", "-F", "-p", str(port), "-d", "index", str(root)], port, state):
        deadline = time.monotonic() + 60
        scanned = b'thread_work_total{role="scan"}'
        while scanned not in urllib.request.urlopen(f"{url}/metrics").read():
            if time.monotonic() > deadline:
                sys.exit("debuginfod indexed nothing")
            time.sleep(0.05)
        yield url


def main(kind: str, root: str, state: str) -> None:
    directory = Path(state).resolve()
    directory.mkdir()
    if kind == "s3":
        server = seaweedfs(directory)
    elif kind == "debuginfod":
        server = debuginfod(Path(root).resolve(), directory)
    else:
        server = nginx(Path(root).resolve(), directory, kind)
    with server as url:
        print(url, flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    main(*sys.argv[1:])
