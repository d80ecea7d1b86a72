#include "symbolize/symbolizer.h"

#include "base/path.h"
#include "format/gsym/number_map.h"
#include "format/gsym/reader.h"
#include "symbolize/names.h"

enum {
    DEFAULT_CACHE_LIMIT = 384 << 20,
    CACHE_ENTRY_SIZE = 96, /* What keeping a text costs beyond its characters. */
    MAX_ANSWER_SIZE = 64 << 20,
};

enum text_kind {
    TEXT_NAME,
    TEXT_PATH,
};

struct symbolizer {
    struct gsym_reader *reader;
    char *name;
    struct name_style style;

    struct texts cache;
    struct number_map cached; /* By number and kind, the place in `cache` plus one. */
    size_t cache_size, cache_limit;

    struct gsym_frames found;
    VECTOR(struct source_frame) frames;
    struct buffer raw, demangled, printable;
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

static void empty_cache(struct symbolizer *symbolizer)
{
    texts_clear(&symbolizer->cache);
    number_map_clear(&symbolizer->cached);
    symbolizer->cache_size = 0;
}

void symbolizer_close(struct symbolizer *symbolizer)
{
    empty_cache(symbolizer);
    gsym_reader_close(symbolizer->reader);
    free(symbolizer->name);
    free(symbolizer->found.items);
    free(symbolizer->frames.items);
    buffer_clear(&symbolizer->raw);
    buffer_clear(&symbolizer->demangled);
    buffer_clear(&symbolizer->printable);
    free(symbolizer);
}

uint64_t symbolizer_base_address(const struct symbolizer *symbolizer)
{
    return gsym_reader_header(symbolizer->reader)->base_address;
}

static struct dbgfs_error *cache_text(struct symbolizer *symbolizer, enum text_kind kind,
                                      uint32_t number)
{
    TRY((kind == TEXT_NAME ? gsym_read_name : gsym_read_path)(symbolizer->reader, number,
                                                              &symbolizer->raw));
    const char *text = (const char *)symbolizer->raw.items;
    if (kind == TEXT_PATH && symbolizer->style.base_names)
        text = path_base(text);
    if (kind == TEXT_NAME && symbolizer->style.demangle) {
        symbolizer->demangled.count = 0;
        append_demangled(&symbolizer->demangled, text);
        VECTOR_PUSH(&symbolizer->demangled, 0);
        text = (const char *)symbolizer->demangled.items;
    }
    struct buffer *printable = &symbolizer->printable;
    printable->count = 0;
    append_printable(printable, (const uint8_t *)text, strlen(text));
    VECTOR_PUSH(printable, 0);
    texts_add(&symbolizer->cache, (const char *)printable->items);
    symbolizer->cache_size += printable->count + CACHE_ENTRY_SIZE;
    if (symbolizer->cache_size > symbolizer->cache_limit + MAX_ANSWER_SIZE)
        return dbgfs_error_new(DBGFS_LIMIT, "the names for one address pass 64 MiB");
    return NULL;
}

/* Leaves `*result` alone if the text is unknown. */
static struct dbgfs_error *get_text(struct symbolizer *symbolizer, enum text_kind kind,
                                    uint32_t number, const char **result)
{
    if (number == 0)
        return NULL;
    const uint64_t key = (uint64_t)number << 1 | kind;
    uint64_t place = number_map_get(&symbolizer->cached, key);
    if (!place) {
        TRY(cache_text(symbolizer, kind, number));
        place = symbolizer->cache.count;
        number_map_set(&symbolizer->cached, key, place);
    }
    if (*symbolizer->cache.items[place - 1])
        *result = symbolizer->cache.items[place - 1];
    return NULL;
}

typedef struct dbgfs_error *finder(struct gsym_reader *reader, uint64_t address,
                                   struct gsym_frames *frames);

static struct dbgfs_error *find_with(finder *find, struct symbolizer *symbolizer, uint64_t address,
                                     struct source_frames *frames)
{
    if (symbolizer->cache_size > symbolizer->cache_limit)
        empty_cache(symbolizer);
    TRY(find(symbolizer->reader, address, &symbolizer->found));
    symbolizer->frames.count = 0;
    VECTOR_EACH(found, &symbolizer->found) {
        struct source_frame frame = {.line = found->line};
        TRY(get_text(symbolizer, TEXT_NAME, found->name, &frame.function));
        TRY(get_text(symbolizer, TEXT_PATH, found->file, &frame.file));
        VECTOR_PUSH(&symbolizer->frames, frame);
    }
    *frames = (struct source_frames){symbolizer->frames.items, symbolizer->frames.count};
    return NULL;
}

struct dbgfs_error *symbolizer_find(struct symbolizer *symbolizer, uint64_t address,
                                    struct source_frames *frames)
{
    return dbgfs_error_wrap(find_with(gsym_find, symbolizer, address, frames), "%s",
                            symbolizer->name);
}

struct dbgfs_error *symbolizer_find_aliases(struct symbolizer *symbolizer, uint64_t address,
                                            struct source_frames *names)
{
    return dbgfs_error_wrap(find_with(gsym_find_aliases, symbolizer, address, names), "%s",
                            symbolizer->name);
}

struct dbgfs_error *symbolizer_find_function(struct symbolizer *symbolizer, const char *name,
                                             uint64_t *address)
{
    return dbgfs_error_wrap(gsym_find_function(symbolizer->reader, name, address), "%s",
                            symbolizer->name);
}
