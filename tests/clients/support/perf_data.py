"""A perf profile with one sample. It is written here since most systems let only root record one."""

import struct
from pathlib import Path

RECORD_MMAP, RECORD_SAMPLE, RECORD_HEADER_ATTR = 1, 9, 64
MISC_USER = 2
TYPE_SOFTWARE = 1
SAMPLE_IP_AND_TID = 3
BASE, PID = 0x5555_0000_0000, 1000


def record(kind: int, body: bytes) -> bytes:
    body += bytes(-len(body) % 8)
    return struct.pack("=IHH", kind, MISC_USER, 8 + len(body)) + body


def profile(program: Path, offset: int) -> bytes:
    """perf's pipe format, for a sample at an offset in the program's file."""
    attributes = struct.pack("=IIQQQ", TYPE_SOFTWARE, 64, 0, 1, SAMPLE_IP_AND_TID).ljust(64, b"\0")
    mapping = struct.pack("=IIQQQ", PID, PID, BASE, 1 << 24, 0) + bytes(program) + b"\0"
    return b"".join([
        b"PERFILE2" + struct.pack("=Q", 16),
        record(RECORD_HEADER_ATTR, attributes + struct.pack("=Q", 1)),
        record(RECORD_MMAP, mapping),
        record(RECORD_SAMPLE, struct.pack("=QII", BASE + offset, PID, PID)),
    ])
