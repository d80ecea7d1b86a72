#include "sourcecode/ends.h"

#include "dbgfs/sourcecode.h"

/* These rank below any other byte, which keeps the paths with the same last components together. */
enum {
    RANK_START,
    RANK_SLASH,
    RANK_OTHER,
};

/* Of the byte that has `behind` others after it. */
static int rank_at(const char *path, size_t length, size_t behind)
{
    if (behind >= length)
        return RANK_START;
    const uint8_t byte = (uint8_t)path[length - behind - 1];
    return byte == '/' ? RANK_SLASH : RANK_OTHER + byte;
}

/* From the end backwards. With `is_tail`, `a` equals any path that ends with its components. */
static int compare_backwards(const char *a, const char *b, bool is_tail)
{
    const size_t a_length = strlen(a);
    const size_t b_length = strlen(b);
    for (size_t behind = 0;; behind++) {
        const int a_rank = rank_at(a, a_length, behind);
        const int b_rank = rank_at(b, b_length, behind);
        if (a_rank == RANK_START && b_rank <= (is_tail ? RANK_SLASH : RANK_START))
            return 0;
        if (a_rank != b_rank)
            return COMPARE(a_rank, b_rank);
    }
}

static int by_end(const void *a, const void *b)
{
    const struct end *first = a;
    const struct end *second = b;
    return compare_backwards(first->file->place, second->file->place, false)
               ?: strcmp(first->code->debug.origin, second->code->debug.origin);
}

void ends_add(struct ends *ends, const struct dbgfs_sourcecode *code)
{
    VECTOR_EACH(file, &code->files)
        VECTOR_PUSH(ends, (struct end){code, file});
}

void ends_sort(struct ends *ends)
{
    VECTOR_SORT(ends, by_end);
}

/* How many come before `tail`; with `or_equal`, those that end with it too. */
static size_t count_before(const struct ends *ends, const char *tail, bool or_equal)
{
    size_t low = 0;
    for (size_t high = ends->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const int order = compare_backwards(tail, ends->items[middle].file->place, true);
        if (order > 0 || (order == 0 && or_equal))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct ends ends_with(const struct ends *ends, const char *tail)
{
    const size_t first = count_before(ends, tail, false);
    const size_t count = count_before(ends, tail, true) - first;
    return (struct ends){.items = count > 0 ? ends->items + first : NULL, .count = count};
}
