/* One section of an ELF file. */
#include "derive/derive.h"

#include "dbgfs/symbols.h"
#include "format/elf.h"
#include "index/locally.h"
#include "source/stores.h"

enum {
    VERSION = 1
};

struct wanted {
    struct dbgfs_blob *file;
    const struct elf *elf;
    const struct elf_section *section;
};

static struct dbgfs_error *write_section(struct dbgfs_resolver *resolver, void *context, int fd)
{
    (void)resolver;
    const struct wanted *wanted = context;
    TRY(elf_pour(wanted->elf, wanted->section, file_sink, &(struct file_position){fd, 0}));
    return dbgfs_blob_check(wanted->file);
}

static struct dbgfs_error *open_section(struct dbgfs_resolver *resolver,
                                        const struct dbgfs_file *file, const char *name,
                                        struct dbgfs_blob **blob)
{
    if (file->roles & DBGFS_MACHO)
        return dbgfs_error_new(DBGFS_ABSENT, "%s is not an ELF file", file->origin);
    AUTO_BLOB struct dbgfs_blob *whole = NULL;
    TRY(dbgfs_open(resolver, file, DBGFS_ORIGINAL, &whole));
    AUTO_ELF struct elf elf = {0};
    TRY(elf_open(whole->extent, &elf));
    struct wanted wanted = {whole, &elf, elf_find(&elf, name)};
    if (!wanted.section)
        return dbgfs_error_new(DBGFS_ABSENT, "%s has no such section", file->origin);
    struct hasher identity = derivation_start("section", VERSION);
    derivation_add_input(&identity, &file->key);
    hasher_add_text(&identity, name);
    if (elf_section_is_compressed(wanted.section))
        return derive(resolver, &identity, "inflating a section of", file->origin, write_section,
                      &wanted, blob);
    struct extent bytes;
    TRY(extent_slice(whole->extent, wanted.section->offset, wanted.section->size, &bytes));
    *blob = dbgfs_blob_within(whole, bytes, hasher_finish(&identity));
    return NULL;
}

static struct dbgfs_error *open_from_holder(struct dbgfs_resolver *resolver,
                                            const struct dbgfs_id *id, const char *name,
                                            bool is_local, struct dbgfs_blob **blob)
{
    static const enum dbgfs_kind holders[] = {DBGFS_KEY_DEBUGINFO, DBGFS_KEY_EXECUTABLE};
    struct dbgfs_error *error = dbgfs_error_new(DBGFS_ABSENT, "not in any source");
    for (size_t i = 0; i < COUNT_OF(holders) && error && error->code == DBGFS_ABSENT; i++) {
        const struct dbgfs_key key = {.kind = holders[i], .id = *id};
        AUTO_FILE struct dbgfs_file file = {0};
        if (is_local && !find_locally(resolver, &key, 0, &file))
            continue;
        dbgfs_error_free(error);
        error = is_local ? NULL : dbgfs_find(resolver, &key, &file);
        if (!error)
            error = open_section(resolver, &file, name, blob);
    }
    return error;
}

struct dbgfs_error *dbgfs_get_section(struct dbgfs_resolver *resolver, const struct dbgfs_id *id,
                                      const char *name, struct dbgfs_blob **blob)
{
    struct dbgfs_error *error = open_from_holder(resolver, id, name, true, blob);
    if (!dbgfs_error_catch(&error, DBGFS_ABSENT))
        return error;
    /* Older servers know no sections, but have the whole file. */
    return dbgfs_failed(stores_get(resolver, id, DEBUGINFOD_SECTION, name, blob))
               ? open_from_holder(resolver, id, name, false, blob)
               : NULL;
}
