#include "source/unit_owners.h"

#include "format/cursor.h"

struct unit_owner {
    struct dbgfs_id build;
    VECTOR(uint64_t) units; /* Sorted. */
};

static int by_number(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static bool owns(const struct unit_owner *owner, uint64_t unit)
{
    return bsearch(&unit, owner->units.items, owner->units.count, sizeof unit, by_number) != NULL;
}

static bool knows(const struct unit_owners *owners, const struct dbgfs_id *build)
{
    VECTOR_EACH(known, &owners->builds)
        if (dbgfs_id_equal(&(*known)->build, build))
            return true;
    return false;
}

bool unit_owners_know(struct unit_owners *owners, const struct dbgfs_id *build)
{
    LOCK(&owners->lock);
    return knows(owners, build);
}

void unit_owners_add(struct unit_owners *owners, const struct dbgfs_program *program)
{
    if (program->id.size == 0 || program->skeletons.count == 0)
        return;
    LOCK(&owners->lock);
    if (knows(owners, &program->id))
        return;
    struct unit_owner *owner = NEW(struct unit_owner);
    owner->build = program->id;
    VECTOR_EACH(skeleton, &program->skeletons)
        VECTOR_PUSH(&owner->units, skeleton->id);
    VECTOR_SORT(&owner->units, by_number);
    VECTOR_PUSH(&owners->builds, owner);
}

void unit_owners_clear(struct unit_owners *owners)
{
    VECTOR_EACH(owner, &owners->builds) {
        free((*owner)->units.items);
        free(*owner);
    }
    free(owners->builds.items);
}

bool unit_owners_next(struct unit_owners *owners, const struct dbgfs_id *unit, size_t *position,
                      struct dbgfs_id *build)
{
    struct cursor bytes = cursor_over(unit->bytes, unit->size, ORDER_BIG);
    const uint64_t number = cursor_u64(&bytes);
    LOCK(&owners->lock);
    while (*position < owners->builds.count) {
        const struct unit_owner *owner = owners->builds.items[(*position)++];
        if (owns(owner, number)) {
            *build = owner->build;
            return true;
        }
    }
    return false;
}
