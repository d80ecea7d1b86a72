#include "export/verdict.h"

#include "format/likeness.h"
#include "format/split/dwp.h"
#include "format/split/units.h"
#include "index/identify.h"

enum worth {
    WORTH_NOTHING,
    WORTH_SYMBOLS,
    WORTH_ALL,
};

static struct dbgfs_error *appraise(enum debuginfod_kind kind, const struct dbgfs_id *id,
                                    struct extent contents, enum worth *worth)
{
    static const unsigned needs[] = {[DEBUGINFOD_DEBUGINFO] = DBGFS_DWARF | DBGFS_SUPPLEMENT,
                                     [DEBUGINFOD_EXECUTABLE] = DBGFS_EXECUTABLE,
                                     [DEBUGINFOD_GSYM] = DBGFS_GSYM};
    *worth = WORTH_NOTHING;
    struct sniffed sniffed;
    TRY(sniff_extent(contents, &sniffed));
    AUTO_CHANGES struct changes changes = {0};
    VECTOR_PUSH(&changes, (struct change){.kind = CHANGE_ADD});
    AUTO_TEXTS struct texts problems = {0};
    TRY(identify(sniffed.content, contents, changes.items, &problems));
    const struct dbgfs_file *file = &changes.items->file;
    if (dbgfs_id_equal(&file->id, id) && file->roles & needs[kind])
        *worth = WORTH_ALL;
    else if (dbgfs_id_equal(&file->id, id) && file->roles & DBGFS_SYMBOLS)
        *worth = WORTH_SYMBOLS;
    return NULL;
}

static struct dbgfs_error *judge_build(enum debuginfod_kind kind, const struct dbgfs_id *id,
                                       struct extent held, struct extent offered,
                                       enum verdict *verdict)
{
    enum worth old = WORTH_NOTHING;
    enum worth new = WORTH_NOTHING;
    TRY(forgive_damage(appraise(kind, id, held, &old)));
    TRY(appraise(kind, id, offered, &new));
    bool is_other = false;
    if (old != WORTH_NOTHING)
        TRY(builds_differ(held, offered, &is_other));
    *verdict = is_other ? VERDICT_CLASH : new > old ? VERDICT_REPLACE : VERDICT_KEEP;
    return NULL;
}

struct unit_list {
    VECTOR_FIELDS(struct dwp_unit);
};

static struct dbgfs_error *list_units(struct extent package, size_t input, struct unit_list *list)
{
    AUTO_ELF struct elf elf = {0};
    TRY(elf_open(package, &elf));
    AUTO_SPLIT_UNITS struct split_units units = {0};
    TRY(split_units_read(&elf, &units));
    VECTOR_EACH(unit, &units)
        VECTOR_PUSH(list, (struct dwp_unit){unit->id, input});
    return NULL;
}

static int by_id(const void *a, const void *b)
{
    return COMPARE(((const struct dwp_unit *)a)->id, ((const struct dwp_unit *)b)->id);
}

static struct dbgfs_error *judge_package(struct extent held, struct extent offered,
                                         enum verdict *verdict)
{
    AUTO_VECTOR struct unit_list units = {0};
    TRY(forgive_damage(list_units(held, 0, &units)));
    const size_t held_count = units.count;
    TRY(list_units(offered, 1, &units));
    VECTOR_SORT(&units, by_id);
    size_t distinct = 0;
    for (size_t i = 0; i < units.count; i++)
        distinct += i == 0 || units.items[i - 1].id != units.items[i].id;
    if (distinct == held_count)
        *verdict = VERDICT_KEEP;
    else
        *verdict = distinct == units.count - held_count ? VERDICT_REPLACE : VERDICT_MERGE;
    return NULL;
}

struct dbgfs_error *verdict_reach(enum debuginfod_kind kind, const struct dbgfs_id *id,
                                  struct extent held, struct extent offered, enum verdict *verdict)
{
    *verdict = VERDICT_CLASH;
    if (kind == DEBUGINFOD_SOURCE)
        return NULL;
    return kind == DEBUGINFOD_DWP ? judge_package(held, offered, verdict)
                                  : judge_build(kind, id, held, offered, verdict);
}

static struct dbgfs_error *open_package(void *packages, size_t input, struct extent *file)
{
    *file = ((const struct extent *)packages)[input];
    return NULL;
}

static void close_package(void *packages, size_t input, struct extent file)
{
    (void)packages, (void)input, (void)file;
}

struct dbgfs_error *packages_merge(struct extent held, struct extent offered, int fd)
{
    struct extent packages[] = {held, offered};
    AUTO_VECTOR struct unit_list units = {0};
    for (size_t i = 0; i < COUNT_OF(packages); i++)
        TRY(list_units(packages[i], i, &units));
    const struct dwp_request request = {.units = units.items,
                                        .count = units.count,
                                        .open = open_package,
                                        .close = close_package,
                                        .context = packages};
    AUTO_DWP_REPORT struct dwp_report report = {0};
    return dwp_write(&request, fd, &report);
}
