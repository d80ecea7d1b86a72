#include "format/likeness.h"

#include "base/digest.h"
#include "format/elf.h"

#include <sys/param.h>

enum {
    PIECE_SIZE = 256 << 10
};

struct dbgfs_error *extents_are_equal(struct extent a, struct extent b, bool *are_equal)
{
    *are_equal = a.size == b.size;
    AUTO_BUFFER struct buffer both = {0};
    for (uint64_t offset = 0; offset < a.size && *are_equal; offset += PIECE_SIZE) {
        const uint64_t size = MIN(a.size - offset, PIECE_SIZE);
        both.count = 0;
        TRY(extent_load(a, offset, size, &both));
        TRY(extent_load(b, offset, size, &both));
        *are_equal = memcmp(both.items, both.items + size, size) == 0;
    }
    return NULL;
}

static struct dbgfs_error *compare_section(const struct elf elves[2], const char *name,
                                           bool *differ)
{
    const struct elf_section *sections[] = {elf_find(&elves[0], name), elf_find(&elves[1], name)};
    if (!sections[0] || !sections[1])
        return NULL;
    struct digest digests[2];
    for (size_t i = 0; i < COUNT_OF(digests); i++) {
        struct hasher hasher = hasher_start();
        TRY(elf_pour(&elves[i], sections[i], hasher_sink, &hasher));
        digests[i] = hasher_finish(&hasher);
    }
    *differ = !digest_equal(&digests[0], &digests[1]);
    return NULL;
}

static bool has_supplement(const struct elf *elf)
{
    return elf_find(elf, ".gnu_debugaltlink") || elf_find(elf, ".debug_sup");
}

/* Copies of one build may be stripped or compressed differently, but only dwz changes these. */
static struct dbgfs_error *compare_builds(const struct elf elves[2], bool *differ)
{
    static const char *const sections[] = {".text", ".debug_line_str", ".debug_line", ".debug_str",
                                           ".debug_info"};
    const bool is_comparable = has_supplement(&elves[0]) == has_supplement(&elves[1]);
    for (size_t i = 0; i < (is_comparable ? COUNT_OF(sections) : 1) && !*differ; i++)
        TRY(compare_section(elves, sections[i], differ));
    return NULL;
}

struct dbgfs_error *builds_differ(struct extent a, struct extent b, bool *differ)
{
    *differ = false;
    struct elf elves[2] = {0};
    struct dbgfs_error *error = elf_open(a, &elves[0]) ?: elf_open(b, &elves[1]);
    if (!error)
        error = compare_builds(elves, differ);
    elf_close(&elves[0]);
    elf_close(&elves[1]);
    return forgive_damage(error);
}

struct dbgfs_error *forgive_damage(struct dbgfs_error *error)
{
    if (!dbgfs_error_is_damage(error))
        return error;
    dbgfs_error_free(error);
    return NULL;
}
