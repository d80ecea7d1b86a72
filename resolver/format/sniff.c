#include "format/sniff.h"

#include "format/elf.h"
#include "format/gsym/gsym.h"
#include "format/macho.h"

#include <sys/param.h>

enum {
    TAR_CHECKSUM_AT = 148,
    TAR_CHECKSUM_SIZE = 8,
    TAR_HEADER_SIZE = 512,
};

#define MAGIC(text) text, sizeof text - 1

static const struct {
    const char *bytes;
    size_t size;
    struct sniffed sniffed;
} magics[] = {
    {MAGIC(ELFMAG), {.content = CONTENT_ELF}},
    {MAGIC("!<arch>\n"), {.content = CONTENT_AR}},
    {MAGIC("PK\3\4"), {.content = CONTENT_ZIP}},
    {MAGIC("PK\5\6"), {.content = CONTENT_ZIP}},
    {MAGIC("PK\7\10"), {.content = CONTENT_ZIP}},
    {MAGIC("7z\xbc\xaf\x27\x1c"), {.content = CONTENT_7Z}},
    {MAGIC("\xed\xab\xee\xdb"), {.content = CONTENT_RPM}},
    {MAGIC("070701"), {.content = CONTENT_CPIO}},
    {MAGIC("070702"), {.content = CONTENT_CPIO}},
    {MAGIC("070707"), {.content = CONTENT_CPIO}},
    {MAGIC("\xc7\x71"), {.content = CONTENT_CPIO}},
    {MAGIC("\x71\xc7"), {.content = CONTENT_CPIO}},
    {MAGIC("\x1f\x8b\x08"), {CONTENT_COMPRESSED, CODEC_GZIP}},
    {MAGIC("\xfd"
           "7zXZ\0"),
     {CONTENT_COMPRESSED, CODEC_XZ}},
    {MAGIC("\x28\xb5\x2f\xfd"), {CONTENT_COMPRESSED, CODEC_ZSTD}},
    {MAGIC("\x50\x2a\x4d\x18"), {CONTENT_COMPRESSED, CODEC_ZSTD}}, /* As pzstd starts. */
    {MAGIC("\x04\x22\x4d\x18"), {CONTENT_COMPRESSED, CODEC_LZ4}},
};

/* The oldest tar files have no magic, but all have a checksum. */
static bool is_tar(const uint8_t *head, size_t size)
{
    if (size < TAR_HEADER_SIZE)
        return false;
    char field[TAR_CHECKSUM_SIZE + 1] = "";
    memcpy(field, head + TAR_CHECKSUM_AT, TAR_CHECKSUM_SIZE);
    unsigned long sum = 0;
    for (size_t i = 0; i < TAR_HEADER_SIZE; i++)
        sum += i - TAR_CHECKSUM_AT < TAR_CHECKSUM_SIZE ? ' ' : head[i];
    return sum == strtoul(field, NULL, 8) || memcmp(head + 257, "ustar", 5) == 0;
}

/* It has no magic: the usual properties, a dictionary size, then a size that is small or unknown.
 */
static bool is_lzma(const uint8_t *head, size_t size)
{
    return size > 13 && memcmp(head, "\x5d\0\0", 3) == 0 && (head[3] || head[4]) &&
           (memcmp(head + 10, "\0\0\0\0", 4) == 0 || memcmp(head + 10, "\xff\xff\xff\0", 4) == 0);
}

static bool is_core(const uint8_t *head, size_t size)
{
    struct cursor in = cursor_over(head, size, ORDER_LITTLE);
    const uint8_t *ident = cursor_take(&in, EI_NIDENT);
    in.order = ident && ident[EI_DATA] == ELFDATA2MSB ? ORDER_BIG : ORDER_LITTLE;
    return cursor_u16(&in) == ET_CORE;
}

struct sniffed sniff(const uint8_t *head, size_t size)
{
    for (size_t i = 0; i < COUNT_OF(magics); i++) {
        if (size < magics[i].size || memcmp(head, magics[i].bytes, magics[i].size) != 0)
            continue;
        if (magics[i].sniffed.content == CONTENT_ELF && is_core(head, size))
            return (struct sniffed){.content = CONTENT_CORE};
        return magics[i].sniffed;
    }
    if (size >= 10 && memcmp(head, "BZh", 3) == 0 && memcmp(head + 4, "1AY&SY", 6) == 0)
        return (struct sniffed){CONTENT_COMPRESSED, CODEC_BZIP2};
    if (is_lzma(head, size))
        return (struct sniffed){CONTENT_COMPRESSED, CODEC_LZMA};
    if (macho_has_magic(head, size))
        return (struct sniffed){.content = head[0] == 0xca ? CONTENT_UNIVERSAL : CONTENT_MACHO};
    if (gsym_has_magic(head, size))
        return (struct sniffed){.content = CONTENT_GSYM};
    return (struct sniffed){.content = is_tar(head, size) ? CONTENT_TAR : CONTENT_OTHER};
}

struct dbgfs_error *sniff_extent(struct extent file, struct sniffed *sniffed)
{
    uint8_t head[SNIFF_SIZE];
    const size_t size = MIN(file.size, sizeof head);
    TRY(extent_read(file, 0, head, size));
    *sniffed = sniff(head, size);
    return NULL;
}

static size_t suffix_length(const char *name, size_t length, const char *const *suffixes)
{
    for (; *suffixes; suffixes++) {
        const size_t size = strlen(*suffixes);
        if (length > size && strncasecmp(name + length - size, *suffixes, size) == 0)
            return size;
    }
    return 0;
}

size_t name_length_decompressed(const char *name)
{
    static const char *const suffixes[] = {".gz",  ".xz",  ".zst",  ".zstd",
                                           ".bz2", ".lz4", ".lzma", NULL};
    return strlen(name) - suffix_length(name, strlen(name), suffixes);
}

bool name_promises_archive(const char *name)
{
    static const char *const suffixes[] = {".deb", ".ddeb", ".rpm", ".ipk",  ".apk",  ".zip", ".7z",
                                           ".tar", ".tgz",  ".txz", ".tzst", ".cpio", NULL};
    return suffix_length(name, name_length_decompressed(name), suffixes) > 0;
}
