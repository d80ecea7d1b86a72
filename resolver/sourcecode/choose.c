/* Which build's source file a client means, when it gives only a path. */
#include "sourcecode/builds.h"

#include "base/path.h"
#include "sourcecode/hunt.h"
#include "store/labels.h"

static void add_unstripped(void *debug_files, const char *hex, const struct dbgfs_file *file)
{
    (void)hex;
    if (file->roles & DBGFS_DWARF && file->roles & DBGFS_EXECUTABLE && !install_path(file->name))
        VECTOR_PUSH((struct dbgfs_files *)debug_files, dbgfs_file_copy(file));
}

/* gdb also asks for a file by the end of its path, down to its base name. */
static struct dbgfs_error *check_agreement(struct dbgfs_resolver *resolver,
                                           const struct dbgfs_sourcecode *code,
                                           const struct dbgfs_source_file *chosen,
                                           const struct dbgfs_source_text *text)
{
    const struct ends namesakes = ends_with(&code->ends, chosen->place);
    VECTOR_EACH(namesake, &namesakes) {
        const struct dbgfs_source_file *file = namesake->file;
        if (file == chosen)
            continue;
        AUTO_SOURCE_TEXT struct dbgfs_source_text other = {0};
        bool agrees = false;
        struct dbgfs_error *error =
            dbgfs_sourcecode_get(resolver, code, file, DBGFS_ANYWHERE, &other);
        if (!error)
            error = source_texts_equal(text, &other, &agrees);
        dbgfs_error_catch(&error, DBGFS_ABSENT);
        TRY(error);
        if (!agrees)
            return dbgfs_error_new(DBGFS_ABSENT, "it may mean %s, or else %s of %s", text->origin,
                                   file->named.path, code->debug.origin);
    }
    return NULL;
}

struct dbgfs_error *dbgfs_sourcecode_choose(struct dbgfs_resolver *resolver,
                                            const struct dbgfs_files *served, const char *place,
                                            struct dbgfs_file *debug, bool *is_directory)
{
    AUTO_FILES struct dbgfs_files debug_files = {0};
    VECTOR_EACH(file, served)
        VECTOR_PUSH(&debug_files, dbgfs_file_copy(file));
    TRY(dbgfs_index(resolver, DBGFS_GLANCE));
    TRY(dbgfs_list(resolver, DBGFS_BY_ID, "", add_unstripped, &debug_files));
    AUTO_BUILDS struct builds *builds = NULL;
    TRY(builds_open(resolver, &debug_files, &builds));

    const struct dbgfs_sourcecode *owner = NULL;
    const struct dbgfs_source_file *chosen = NULL;
    *is_directory = false;
    VECTOR_EACH(code, builds) {
        *is_directory |= dbgfs_sourcecode_has_directory(*code, place);
        if (!chosen && (chosen = dbgfs_sourcecode_at(*code, place)))
            owner = *code;
    }
    if (*is_directory)
        return NULL;
    if (!chosen)
        return dbgfs_error_new(DBGFS_ABSENT, "no build in use names it");
    AUTO_SOURCE_TEXT struct dbgfs_source_text text = {0};
    TRY(dbgfs_sourcecode_get(resolver, owner, chosen, DBGFS_ANYWHERE, &text));
    VECTOR_EACH(code, builds)
        if (*code == owner || owner->debug.id.size == 0 ||
            !dbgfs_id_equal(&owner->debug.id, &(*code)->debug.id))
            TRY(check_agreement(resolver, *code, chosen, &text));
    *debug = dbgfs_file_copy(&owner->debug);
    return NULL;
}
