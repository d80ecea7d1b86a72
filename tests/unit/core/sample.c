#include "sample.h"

void sample_build(const char *name, const char *hex, const char *flags)
{
    shell("echo 'struct %s_s { int field; } value; int main(void) { return value.field; }' >%s.c"
          " && gcc -g %s -Wl,--build-id=0x%s %s.c -o %s"
          " && objcopy --only-keep-debug %s %s.debug && strip %s",
          name, name, flags, hex, name, name, name, name, name);
}

void sample_noise(const char *path, size_t size, uint64_t seed)
{
    AUTO_FREE uint8_t *bytes = memory_allocate(size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)('a' + seeded_random(&seed) % 16);
    fixture_write(path, bytes, size);
}

void sample_resolver_open(const char *sources, struct sample_resolver *sample)
{
    *sample = (struct sample_resolver){
        .options = {.named_only = true, .cache_directory = "cache", .cache_limit = 1 << 30}};
    texts_split(&sample->options.sources, sources, " ");
    assert_ok(dbgfs_resolver_open(&sample->options, &sample->resolver));
}

void sample_resolver_close(struct sample_resolver *sample)
{
    dbgfs_resolver_close(sample->resolver);
    texts_clear(&sample->options.sources);
}

struct dbgfs_key sample_key(enum dbgfs_kind kind, const char *hex)
{
    return (struct dbgfs_key){.kind = kind, .id = dbgfs_id_read(hex)};
}

void assert_same_bytes(struct extent actual, const char *path)
{
    AUTO_BUFFER struct buffer expected = {0};
    AUTO_BUFFER struct buffer bytes = {0};
    assert_ok(file_load(path, &expected));
    assert_ok(extent_load(actual, 0, actual.size, &bytes));
    assert_int_equal(bytes.count, expected.count);
    assert_true(memcmp(bytes.items, expected.items, bytes.count) == 0);
}
