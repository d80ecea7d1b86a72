#include "format/supplement/byte_set.h"

#include "base/memory.h"

static size_t word_count(const struct byte_set *set)
{
    return set->size / 64 + 1;
}

void byte_set_init(struct byte_set *set, size_t size)
{
    *set = (struct byte_set){.size = size};
    set->words = memory_zeroed(word_count(set), sizeof *set->words);
}

void byte_set_clear(struct byte_set *set)
{
    free(set->words);
    free(set->ranks);
    *set = (struct byte_set){0};
}

void byte_set_add_range(struct byte_set *set, size_t start, size_t end)
{
    for (; start < end && start % 64 != 0; start++)
        byte_set_add(set, start);
    for (; end - start >= 64; start += 64)
        set->words[start / 64] = UINT64_MAX;
    for (; start < end; start++)
        byte_set_add(set, start);
}

void byte_set_count(struct byte_set *set)
{
    set->ranks = memory_zeroed(word_count(set), sizeof *set->ranks);
    size_t count = 0;
    for (size_t i = 0; i < word_count(set); i++) {
        set->ranks[i] = (uint32_t)count;
        count += (size_t)__builtin_popcountll(set->words[i]);
    }
}
