#include "symbolize/symbolizer.h"

#include "base/fast_search.h"
#include "base/number_map.h"
#include "base/path.h"
#include "format/gsym/plt.h"
#include "format/gsym/reader.h"
#include "symbolize/names.h"

enum {
    DEFAULT_CACHE_LIMIT = 384 << 20,
    CACHE_ENTRY_SIZE = 48, /* What keeping a text costs beyond its characters. */
    MAX_ANSWER_SIZE = 64 << 20,
    PREFETCH_SIZE = 192,
    UNKNOWN_TEXT = 1, /* In `cached`. */
};

enum text_kind {
    TEXT_NAME,
    TEXT_PATH,
    TEXT_KIND_COUNT,
};

struct symbolizer {
    struct gsym_reader *reader;
    char *name;
    struct name_style style;
    struct extent unread_program; /* Read when an address is first unknown. */
    struct plt plt;

    struct buffer cache;
    struct number_map cached[TEXT_KIND_COUNT]; /* By number, where the text is in `cache`. */
    size_t cache_size, cache_limit;

    struct gsym_frames found;
    VECTOR(struct source_frame) frames;
    struct buffer raw, demangled;
};

struct dbgfs_error *symbolizer_open(struct extent gsym, const char *name, struct name_style style,
                                    struct symbolizer **result)
{
    struct gsym_reader *reader = NULL;
    TRY(dbgfs_error_wrap(gsym_reader_open(gsym, &reader), "%s", name));
    *result = NEW(struct symbolizer);
    **result = (struct symbolizer){.reader = reader, .name = text_copy(name), .style = style};
    symbolizer_set_cache_limit(*result, DEFAULT_CACHE_LIMIT);
    return NULL;
}

void symbolizer_set_cache_limit(struct symbolizer *symbolizer, size_t size)
{
    symbolizer->cache_limit = size / 3;
    gsym_reader_set_cache_limit(symbolizer->reader, size - symbolizer->cache_limit);
}

void symbolizer_set_program(struct symbolizer *symbolizer, struct extent program)
{
    symbolizer->unread_program = program;
}

static void empty_cache(struct symbolizer *symbolizer)
{
    buffer_clear(&symbolizer->cache);
    for (size_t i = 0; i < TEXT_KIND_COUNT; i++)
        number_map_clear(&symbolizer->cached[i]);
    symbolizer->cache_size = 0;
}

void symbolizer_close(struct symbolizer *symbolizer)
{
    empty_cache(symbolizer);
    gsym_reader_close(symbolizer->reader);
    plt_clear(&symbolizer->plt);
    free(symbolizer->name);
    free(symbolizer->found.items);
    free(symbolizer->frames.items);
    buffer_clear(&symbolizer->raw);
    buffer_clear(&symbolizer->demangled);
    free(symbolizer);
}

uint64_t symbolizer_base_address(const struct symbolizer *symbolizer)
{
    return gsym_reader_header(symbolizer->reader)->base_address;
}

/* Good until the next call. */
static const char *styled_name(struct symbolizer *symbolizer, const char *name)
{
    if (!symbolizer->style.demangle)
        return name;
    symbolizer->demangled.count = 0;
    append_demangled(&symbolizer->demangled, name);
    VECTOR_PUSH(&symbolizer->demangled, 0);
    return (const char *)symbolizer->demangled.items;
}

static struct dbgfs_error *cache_text(struct symbolizer *symbolizer, enum text_kind kind,
                                      uint32_t number, uint32_t *place)
{
    TRY((kind == TEXT_NAME ? gsym_read_name : gsym_read_path)(symbolizer->reader, number,
                                                              &symbolizer->raw));
    const char *text = (const char *)symbolizer->raw.items;
    if (kind == TEXT_PATH && symbolizer->style.base_names)
        text = path_base(text);
    if (kind == TEXT_NAME)
        text = styled_name(symbolizer, text);
    struct buffer *cache = &symbolizer->cache;
    if (cache->count == 0)
        buffer_append(cache, "\0", UNKNOWN_TEXT + 1);
    const size_t start = cache->count;
    append_printable(cache, (const uint8_t *)text, strlen(text));
    VECTOR_PUSH(cache, 0);
    *place = *text ? (uint32_t)start : UNKNOWN_TEXT;
    number_map_set(&symbolizer->cached[kind], number, *place);
    symbolizer->cache_size += cache->count - start + CACHE_ENTRY_SIZE;
    if (symbolizer->cache_size > symbolizer->cache_limit + MAX_ANSWER_SIZE)
        return dbgfs_error_new(DBGFS_LIMIT, "the names for one address pass 64 MiB");
    return NULL;
}

/* Replaces the GSYM's number for a text by its place in the cache. */
static inline struct dbgfs_error *find_text(struct symbolizer *symbolizer, enum text_kind kind,
                                            uint32_t *number)
{
    const uint32_t key = *number;
    *number = key ? (uint32_t)number_map_get(&symbolizer->cached[kind], key) : UNKNOWN_TEXT;
    return *number ? NULL : cache_text(symbolizer, kind, key, number);
}

static const char *text_at(const struct symbolizer *symbolizer, uint32_t place)
{
    return place == UNKNOWN_TEXT ? NULL : (const char *)symbolizer->cache.items + place;
}

typedef struct dbgfs_error *finder(struct gsym_reader *reader, uint64_t address,
                                   struct gsym_frames *frames);

static struct dbgfs_error *find_with(finder *find, struct symbolizer *symbolizer, uint64_t address,
                                     struct source_frames *frames)
{
    if (symbolizer->cache_size > symbolizer->cache_limit)
        empty_cache(symbolizer);
    TRY(find(symbolizer->reader, address, &symbolizer->found));
    /* In separate passes, the waits for memory of all the frames overlap. */
    VECTOR_EACH(found, &symbolizer->found)
        number_map_prefetch(&symbolizer->cached[TEXT_NAME], found->name);
    VECTOR_EACH(found, &symbolizer->found) {
        TRY(find_text(symbolizer, TEXT_PATH, &found->file));
        TRY(find_text(symbolizer, TEXT_NAME, &found->name));
    }
    symbolizer->frames.count = 0;
    VECTOR_EACH(found, &symbolizer->found) {
        const char *function = text_at(symbolizer, found->name);
        if (function)
            prefetch_bytes(function, PREFETCH_SIZE);
        VECTOR_PUSH(&symbolizer->frames,
                    (struct source_frame){function, text_at(symbolizer, found->file), found->line});
    }
    *frames = (struct source_frames){symbolizer->frames.items, symbolizer->frames.count,
                                     symbolizer->found.offset};
    return NULL;
}

static void find_stub(struct symbolizer *symbolizer, uint64_t address, struct source_frames *frames)
{
    /* A PLT that cannot be read leaves its stubs unknown. */
    if (symbolizer->unread_program.size > 0 &&
        dbgfs_failed(plt_read(TAKE(symbolizer->unread_program), &symbolizer->plt)))
        plt_clear(&symbolizer->plt);
    const char *name = plt_find(&symbolizer->plt, address);
    if (!name)
        return;
    name = styled_name(symbolizer, name);
    struct buffer *text = &symbolizer->raw;
    text->count = 0;
    append_printable(text, (const uint8_t *)name, strlen(name));
    buffer_append(text, "@plt", sizeof "@plt");
    VECTOR_PUSH(&symbolizer->frames, (struct source_frame){.function = (const char *)text->items});
    *frames = (struct source_frames){.items = symbolizer->frames.items, .count = 1};
}

struct dbgfs_error *symbolizer_find(struct symbolizer *symbolizer, uint64_t address,
                                    struct source_frames *frames)
{
    TRY(dbgfs_error_wrap(find_with(gsym_find, symbolizer, address, frames), "%s",
                         symbolizer->name));
    if (frames->count == 0)
        find_stub(symbolizer, address, frames);
    return NULL;
}

struct dbgfs_error *symbolizer_find_aliases(struct symbolizer *symbolizer, uint64_t address,
                                            struct source_frames *names)
{
    return dbgfs_error_wrap(find_with(gsym_find_aliases, symbolizer, address, names), "%s",
                            symbolizer->name);
}

struct dbgfs_error *symbolizer_find_function(struct symbolizer *symbolizer, const char *name,
                                             uint64_t lowest, uint64_t *address)
{
    return dbgfs_error_wrap(gsym_find_function(symbolizer->reader, name, lowest, address), "%s",
                            symbolizer->name);
}
