/* A set of positions in a section, at one bit each. A zeroed set is empty and has no room. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct byte_set {
    uint64_t *words;
    size_t size;     /* Positions are below this, which is at most UINT32_MAX. */
    uint32_t *ranks; /* For each word, how many members come before it. */
};

void byte_set_init(struct byte_set *set, size_t size);
void byte_set_clear(struct byte_set *set);

static inline bool byte_set_has(const struct byte_set *set, size_t position)
{
    return set->words[position / 64] >> position % 64 & 1;
}

static inline void byte_set_add(struct byte_set *set, size_t position)
{
    set->words[position / 64] |= UINT64_C(1) << position % 64;
}

void byte_set_add_range(struct byte_set *set, size_t start, size_t end);

/* The first position from `start` on that is, or is not, a member. The set's size if none is. */
static inline size_t byte_set_find(const struct byte_set *set, size_t start, bool is_member)
{
    for (; start < set->size; start = (start | 63) + 1) {
        const uint64_t word = set->words[start / 64];
        const uint64_t rest = (is_member ? word : ~word) >> start % 64;
        if (rest)
            return start + (size_t)__builtin_ctzll(rest);
    }
    return set->size;
}

/* Prepares for byte_set_rank, once the set is complete. */
void byte_set_count(struct byte_set *set);

/* How many members come before `position`, which is at most the set's size. */
static inline size_t byte_set_rank(const struct byte_set *set, size_t position)
{
    const uint64_t earlier = set->words[position / 64] & ((UINT64_C(1) << position % 64) - 1);
    return set->ranks[position / 64] + (size_t)__builtin_popcountll(earlier);
}
