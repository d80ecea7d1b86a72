"""Seeds for the parsers of text, and for look-up in a GSYM."""

import struct

from seeds_binary import GCC, gsym_of, linked
from seeds_container import manifest
from support import elf
from support.archives import compress

ID = "0123456789abcdef0123456789abcdef01234567"

NETRC = """\
# A comment
macdef init
quit

machine example.test login reader password "a \\"word\\"" account none
default login anyone
"""
HEADERS = "[example.test]\nAuthorization: Bearer 1\n[https://example.test:8443]\nX-Team: a\n"
AWS = """\
[default]
aws_access_key_id = A
aws_secret_access_key = B
aws_session_token = C
s3 =
  region = nested
region: north
[profile other]
role_arn = D
"""
PAGE = """\
<?xml version="1.0"?><ListBucketResult><IsTruncated>{}</IsTruncated>
<NextContinuationToken>2</NextContinuationToken><CommonPrefixes><Prefix>store/a/</Prefix></CommonPrefixes>
<Contents><Key>store/b&amp;c</Key><Size>12</Size><ETag>"1"</ETag></Contents></ListBucketResult>
"""
PATHS = [
    f".build-id/01/{ID[2:]}.debug.dwp", f"buildid/{ID}/section/.text", f"buildid/{ID}/source/a/../b.c",
    f"usr/lib/debug/buildid/{ID}/ready.debug-gdb.py", f".units/{ID[:16]}.dwo", f".files/{ID[:32]}/app",
    f".programs/{ID[:32]}/app.dwp", ".dbgfs/status", ".sources/a.c", "sysroot/core@2/.dbgfs/core",
    "dSYM/01234567-89AB-CDEF-0123-456789ABCDEF.dSYM/Contents/Resources/DWARF/app", "boot/vmlinux-6.1",
]


def text():
    for settings in [NETRC, HEADERS, "X-Team: a\r\n", AWS]:
        yield ["s", settings, "https://reader@example.test:8443/a?b"]
    yield ["l", PAGE.format("true"), PAGE.format("false")]
    yield ["l", "<Error><Code>AccessDenied</Code></Error>"]
    yield ["m", manifest()]
    cache = struct.pack("<20sI24x4IQ", b"glibc-ld.so.cache1.1", 1, 0, 77, 72, 0, 0) + b"/lib/libbox.so\0"
    yield ["c", cache]
    yield ["c", struct.pack("<12sI16x", b"ld.so-1.7.0", 1) + cache]
    yield from (["p", path] for path in PATHS)


def symbolize():
    program = linked(GCC)
    gsym = gsym_of(program)
    known, id = elf.symbols(program), elf.build_id(program)
    main, measure = known["main"], known["_ZN6shapes7measureEi"]
    addresses = "".join(f"{address:#x}\n" for address in range(min(main, measure), max(main, measure) + 64, 5))
    log = f"  #0 0x55 (app+{main:#x}) (BuildId: {id})\n  #01 pc {measure:016x}  /a.so (f+4) (BuildId: {id})\r\n"
    trace = f"ADDRESS_OF_MAIN {main:#x}\ne 1 {main:x} (nil)\n"
    trace += "".join(f"{event} {measure:x} {main + 9:x}\n" for event in ["e 1", "e 2", "e 1", "x 1", "x 2"])
    for choice, contents in [
        (0x14, addresses), (0x38, addresses), (0xC7, addresses), (0x05, log),
        (0x06, trace), (0x12, trace), (0x22, trace), (0x02, compress(trace.encode(), "zst", "--no-check")),
    ]:
        yield [bytes([choice]), gsym, contents]
