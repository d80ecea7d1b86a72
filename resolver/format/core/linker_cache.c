#include "format/core/linker_cache.h"

#define OLD_MAGIC "ld.so-1.7.0"
#define MAGIC "glibc-ld.so.cache1.1"

enum {
    OLD_ENTRY_SIZE = 12,
    HEADER_SIZE = 48,
};

static bool take_magic(struct cursor *in, const char *magic, size_t size)
{
    return cursor_left(in) >= size && memcmp(in->data + in->at, magic, size) == 0 &&
           cursor_take(in, size);
}

static const char *string_at(struct cursor cache, uint32_t offset)
{
    cursor_seek(&cache, offset);
    return cursor_string(&cache);
}

static void add_matches(struct cursor cache, const char *name, bool for_any_processor,
                        struct texts *paths)
{
    struct cursor in = cache;
    if (!take_magic(&in, MAGIC, strlen(MAGIC)))
        return;
    uint32_t count = cursor_u32(&in);
    for (cursor_seek(&in, HEADER_SIZE); count > 0 && !in.failed; count--) {
        cursor_take(&in, 4); /* The architecture, which the file itself tells better. */
        const uint32_t key = cursor_u32(&in);
        const uint32_t path = cursor_u32(&in);
        cursor_take(&in, 4);
        const uint64_t capabilities = cursor_u64(&in);
        if ((capabilities == 0) == for_any_processor && text_equal(string_at(cache, key), name))
            texts_add(paths, string_at(cache, path));
    }
}

void linker_cache_find(struct cursor cache, const char *name, struct texts *paths)
{
    /* Before 2.32, ldconfig puts a table in an older format first. */
    if (take_magic(&cache, OLD_MAGIC, sizeof OLD_MAGIC)) {
        const uint64_t count = cursor_u32(&cache);
        cursor_take(&cache, count * OLD_ENTRY_SIZE);
        /* Its table is padded to the alignment of a 64-bit number: 4 or 8. */
        if (cursor_left(&cache) > 0 && cache.data[cache.at] != MAGIC[0])
            cursor_seek(&cache, align_up(cache.at, 8));
        cache = cursor_split(&cache, cursor_left(&cache));
    }
    add_matches(cache, name, true, paths);
    add_matches(cache, name, false, paths);
}
