#include "format/supplement/link.h"

#include "base/text.h"

enum {
    MAX_LINK_SIZE = 1 << 16,
    SUP_VERSION = 5,
};

/* What either section says. The name points into `bytes`. */
struct record {
    struct buffer bytes;
    const char *name;
    struct dbgfs_id id;
    bool is_supplementary;
};

static void record_clear(struct record *record)
{
    buffer_clear(&record->bytes);
}

/* Leaves the name NULL if `section` is. */
static struct dbgfs_error *record_read(const struct elf *elf, const struct elf_section *section,
                                       struct record *record)
{
    if (!section)
        return NULL;
    struct elf_contents contents;
    TRY(elf_contents(elf, section, &contents));
    if (contents.size > MAX_LINK_SIZE)
        return dbgfs_error_new(DBGFS_CORRUPT, "section %s: larger than 64 KiB", section->name);
    TRY(elf_load(elf, section, &record->bytes));

    struct cursor in = cursor_over_buffer(&record->bytes, elf->order);
    const bool is_standard = text_equal(section->name, ".debug_sup");
    if (is_standard) {
        const unsigned version = cursor_u16(&in);
        if (version != SUP_VERSION)
            return dbgfs_error_new(DBGFS_CORRUPT, "section .debug_sup: unknown version %u",
                                   version);
        record->is_supplementary = cursor_u8(&in) != 0;
    }
    record->name = cursor_string(&in);
    const struct cursor id = cursor_split(&in, is_standard ? cursor_uleb(&in) : cursor_left(&in));
    if (in.failed)
        return dbgfs_error_new(DBGFS_CORRUPT, "section %s: truncated", section->name);
    record->id = dbgfs_id_from_bytes(id.data, id.size);
    if (record->id.size != id.size)
        return dbgfs_error_new(DBGFS_CORRUPT, "section %s: an ID of %zu bytes", section->name,
                               id.size);
    return NULL;
}

struct dbgfs_error *supplement_link_read(const struct elf *debug, struct supplement_link *link)
{
    const struct elf_section *section = elf_find(debug, ".gnu_debugaltlink");
    CLEANUP(record_clear) struct record record = {0};
    TRY(record_read(debug, section ? section : elf_find(debug, ".debug_sup"), &record));
    if (record.name && !record.is_supplementary)
        *link = (struct supplement_link){.name = text_copy(record.name), .id = record.id};
    return NULL;
}

void supplement_link_clear(struct supplement_link *link)
{
    free(link->name);
    *link = (struct supplement_link){0};
}

struct dbgfs_error *supplement_checksum(const struct elf *elf, struct dbgfs_id *id)
{
    CLEANUP(record_clear) struct record record = {0};
    TRY(record_read(elf, elf_find(elf, ".debug_sup"), &record));
    *id = record.is_supplementary ? record.id : (struct dbgfs_id){0};
    return NULL;
}
