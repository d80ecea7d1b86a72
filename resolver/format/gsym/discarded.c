#include "format/gsym/discarded.h"

#include "base/number_map.h"

#include <sys/param.h>

/* The end of the symbol at address 0, or 0. */
static uint64_t symbol_end_at_zero(const struct image *image)
{
    uint64_t end = 0;
    VECTOR_EACH(symbol, &image->symbols)
        if (symbol->address == 0)
            end = MAX(end, symbol->size);
    return end;
}

/* The lowest address above 0 at which a sequence of lines starts. */
static uint64_t next_start(const struct unit_codes *units)
{
    uint64_t start = UINT64_MAX;
    VECTOR_EACH(unit, units)
        VECTOR_EACH(sequence, &unit->lines.sequences)
            if (sequence->start > 0)
                start = MIN(start, sequence->start);
    return start;
}

/*
 * Where the real sequence at address 0 ends, or 0. It ends with the symbol there, or else is the
 * longest that holds the symbol and ends by the start of the next.
 */
static uint64_t real_end_at_zero(const struct image *image, const struct unit_codes *units)
{
    if (!image_code_end(image, 0))
        return 0;
    const uint64_t symbol_end = symbol_end_at_zero(image);
    const uint64_t limit = next_start(units);
    uint64_t longest = 0;
    VECTOR_EACH(unit, units) {
        VECTOR_EACH(sequence, &unit->lines.sequences) {
            if (sequence->start > 0 || sequence->end < symbol_end)
                continue;
            if (sequence->end == symbol_end)
                return symbol_end;
            if (sequence->end <= limit)
                longest = MAX(longest, sequence->end);
        }
    }
    return longest;
}

/* Returns how far the dropped sequences reach. */
static uint64_t drop_sequences(struct unit_code *unit, uint64_t real_end)
{
    uint64_t reach = 0;
    size_t kept = 0;
    VECTOR_EACH(sequence, &unit->lines.sequences) {
        if (sequence->start == 0 && sequence->end != real_end)
            reach = MAX(reach, sequence->end);
        else
            unit->lines.sequences.items[kept++] = *sequence;
    }
    unit->lines.sequences.count = kept;
    return reach;
}

static uint64_t range_key(uint64_t start, uint64_t size)
{
    return start << 32 ^ size;
}

/* Whether a symbol has just this range. `ranges` is filled at the first need, which is rare. */
static bool has_symbol(const struct image *image, struct number_map *ranges,
                       struct address_range range)
{
    if (ranges->count == 0)
        VECTOR_EACH(symbol, &image->symbols)
            number_map_set(ranges, range_key(symbol->address, symbol->size), true);
    return number_map_get(ranges, range_key(range.start, range.end - range.start));
}

void drop_discarded_code(const struct image *image, struct unit_codes *units)
{
    const uint64_t real_end = real_end_at_zero(image, units);
    CLEANUP(number_map_clear) struct number_map ranges = {0};
    VECTOR_EACH(unit, units) {
        const uint64_t reach = drop_sequences(unit, real_end);
        size_t kept = 0;
        /* gold gives each function its offset in the section, and the other linkers give it 0. */
        VECTOR_EACH(part, &unit->parts)
            if (part->range.end > reach ||
                (image->symbols.count > 0 ? has_symbol(image, &ranges, part->range)
                                          : part->range.start > 0 || part->range.end == real_end))
                unit->parts.items[kept++] = *part;
        unit->parts.count = kept;
    }
}
