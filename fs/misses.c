#include "misses.h"

#include "base/printable.h"

static void miss_clear(struct miss *miss)
{
    free(TAKE(miss->path));
    free(TAKE(miss->reason));
}

void misses_add(struct misses *misses, const char *path, const char *reason)
{
    LOCK(&misses->lock);
    for (size_t i = 0; i < MISS_COUNT; i++) {
        const struct miss *miss = &misses->latest[i];
        if (miss->path && text_equal(miss->path, path) && text_equal(miss->reason, reason))
            return;
    }
    struct miss *miss = &misses->latest[misses->next++ % MISS_COUNT];
    miss_clear(miss);
    *miss = (struct miss){text_copy(path), text_copy(reason)};
}

json_t *misses_json(struct misses *misses)
{
    json_t *array = json_array();
    LOCK(&misses->lock);
    for (size_t i = 0; i < MISS_COUNT; i++) {
        const struct miss *miss = &misses->latest[(misses->next + i) % MISS_COUNT];
        if (miss->path)
            json_array_append_new(array, json_pack("{soso}", "path", json_of_text(miss->path),
                                                   "reason", json_of_text(miss->reason)));
    }
    return array;
}

void misses_clear(struct misses *misses)
{
    for (size_t i = 0; i < MISS_COUNT; i++)
        miss_clear(&misses->latest[i]);
}
