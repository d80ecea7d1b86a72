#!/usr/bin/env python3
"""A static HTTP server on loopback that misbehaves on request.

From Python:

    with FaultyServer(root) as server:
        server.set_rules("status=503 times=2")
        ...  # use server.url, then look at server.requests

As a program, `faulty_server.py ROOT RULES LOG` prints its URL, follows the file RULES as it
changes, writes a line to LOG for each request, and exits when its standard input closes.

Rules are lines of shell-quoted words. A request takes the first rule that suits it.

    match=REGEX    only requests whose "METHOD /target" matches
    times=N        only the next N requests
    delay=SECONDS  wait first
    workers=N      share N workers with the other requests of such rules; the rest wait in line
    hang           never answer
    status=N       answer with this status, and with body=TEXT if that is given
    header=TEXT    add this header
    login          answer 200 with a web page
    redirect=URL   redirect to URL followed by the target; with no URL, to itself
    endless        send a body of no length and no end
    trickle        send the file a byte at a time
    cut=N          hang up after N bytes of the file
    no_ranges      ignore Range
    gzip           send the file compressed, to a client that accepts that
"""

import contextlib
import gzip
import io
import re
import shlex
import sys
import threading
import urllib.parse
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import BinaryIO

Rule = dict[str, str]

PIECE = 1 << 20


@dataclass
class Request:
    line: str  # "METHOD /target"
    headers: dict[str, str]
    client_port: int


class Handler(BaseHTTPRequestHandler):
    server: "FaultyServer"
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    rule: Rule

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        pass

    def answer(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(f"{self.command} {self.path}", dict(self.headers), self.client_address[1])
        self.rule = self.server.receive(request)
        with self.server.worker(self.rule):
            self.follow(self.rule)

    def follow(self, rule: Rule) -> None:
        if self.server.closing.wait(None if "hang" in rule else float(rule.get("delay", 0))):
            self.close_connection = True
        elif "status" in rule:
            self.send_text(int(rule["status"]), rule.get("body", ""), {})
        elif "login" in rule:
            self.send_text(200, "<html>Please log in</html>", {"Content-Type": "text/html"})
        elif "redirect" in rule:
            self.send_text(302, "", {"Location": rule["redirect"] + self.path})
        elif "endless" in rule:
            self.start(200, {"Connection": "close"})
            while not self.server.closing.is_set():
                self.wfile.write(bytes(PIECE))
        else:
            self.send_file()

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = answer

    def start(self, status: int, headers: dict[str, str]) -> None:
        self.send_response(status)
        if "header" in self.rule:
            self.send_header(*self.rule["header"].split(": ", 1))
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def send_text(self, status: int, text: str, headers: dict[str, str]) -> None:
        self.start(status, {"Content-Length": str(len(text.encode())), **headers})
        if self.command != "HEAD":
            self.wfile.write(text.encode())

    def send_file(self) -> None:
        name = urllib.parse.unquote(urllib.parse.urlsplit(self.path).path)
        path = self.server.root / name.lstrip("/")
        if ".." in name.split("/") or not path.is_file():
            self.send_text(404, "not found", {})
            return
        size = path.stat().st_size
        headers = {"ETag": f'"{path.stat().st_mtime_ns:x}-{size:x}"'}
        if "gzip" in self.rule and "gzip" in self.headers.get("Accept-Encoding", ""):
            packed = gzip.compress(path.read_bytes())
            self.start(200, {"Content-Length": str(len(packed)), "Content-Encoding": "gzip", **headers})
            self.send_bytes(io.BytesIO(packed), len(packed))
            return
        status, first, end = 200, 0, size
        wanted = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        unchanged = self.headers.get("If-Range", headers["ETag"]) == headers["ETag"]
        if wanted and unchanged and "no_ranges" not in self.rule:
            status, first, end = 206, int(wanted[1]), min(int(wanted[2] or size) + 1, size)
            if first >= size:
                self.send_text(416, "", {"Content-Range": f"bytes */{size}"})
                return
            headers["Content-Range"] = f"bytes {first}-{end - 1}/{size}"
        self.start(status, {"Content-Length": str(end - first), **headers})
        if self.command != "HEAD":
            with path.open("rb") as file:
                file.seek(first)
                self.send_bytes(file, end - first)

    def send_bytes(self, file: BinaryIO, count: int) -> None:
        left = min(count, int(self.rule.get("cut", count)))
        self.close_connection = left < count
        piece, pause = (1, 0.1) if "trickle" in self.rule else (PIECE, 0)
        while left > 0 and not self.server.closing.wait(pause):
            size = min(piece, left)
            self.wfile.write(file.read(size))
            self.server.count_sent(size)
            left -= size


class FaultyServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, root: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.root = root
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[Request] = []
        self.bytes_sent = 0  # Of files.
        self.rules: list[Rule] = []
        self.pools: dict[int, threading.Semaphore] = {}
        self.lock = threading.RLock()
        self.closing = threading.Event()

    def __enter__(self) -> "FaultyServer":
        threading.Thread(target=self.serve_forever, args=(0.02,)).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()

    def set_rules(self, text: str) -> None:
        lines = filter(None, map(shlex.split, text.splitlines()))
        self.rules = [dict(word.partition("=")[::2] for word in line) for line in lines]

    def worker(self, rule: Rule) -> contextlib.AbstractContextManager[object]:
        if "workers" not in rule:
            return contextlib.nullcontext()
        count = int(rule["workers"])
        return self.pools.setdefault(count, threading.Semaphore(count))

    def count_sent(self, size: int) -> None:
        with self.lock:
            self.bytes_sent += size

    def receive(self, request: Request) -> Rule:
        with self.lock:
            self.requests.append(request)
            for rule in self.rules:
                if rule.get("times") != "0" and re.search(rule.get("match", ""), request.line):
                    if "times" in rule:
                        rule["times"] = str(int(rule["times"]) - 1)
                    return rule
            return {}


class FileDrivenServer(FaultyServer):
    def __init__(self, root: Path, rules: Path, log: Path) -> None:
        super().__init__(root)
        self.rules_file = rules
        self.rules_text = ""
        self.log = log

    def receive(self, request: Request) -> Rule:
        with self.lock:
            text = self.rules_file.read_text()
            if text != self.rules_text:
                self.rules_text = text
                self.set_rules(text)
            headers = [f"{name}: {value}" for name, value in request.headers.items()]
            with self.log.open("a") as log:
                print(request.line, f"port {request.client_port}", *headers, sep=" | ", file=log)
            return super().receive(request)


if __name__ == "__main__":
    with FileDrivenServer(*map(Path, sys.argv[1:])) as running:
        print(running.url, flush=True)
        sys.stdin.read()
