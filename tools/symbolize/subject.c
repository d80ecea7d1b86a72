#include "symbolize/subject.h"

#include "dbgfs/symbols.h"

#include <malloc.h>

static struct dbgfs_error *open_gsym(struct dbgfs_resolver *resolver, const struct dbgfs_id *id,
                                     struct subject *subject)
{
    if (subject->program.roles)
        TRY(dbgfs_find_program_symbols(resolver, &subject->program, &subject->symbols));
    else
        TRY(dbgfs_error_wrap(dbgfs_find_symbols(resolver, id, &subject->symbols), "build ID %s",
                             dbgfs_id_format(id).hex));
    AUTO_TEXTS struct texts lacks = {0};
    struct dbgfs_error *error =
        dbgfs_open_gsym(resolver, &subject->symbols, &lacks, &subject->gsym);
    if (subject->program.roles && dbgfs_error_catch(&error, DBGFS_ABSENT))
        return dbgfs_error_new(
            DBGFS_ABSENT, "%s is stripped, and no source has its debug file; see 'dbgfs explain'",
            subject->program.origin);
    TRY(error);
    VECTOR_EACH(lack, &lacks)
        say("%s: %s", subject->symbols.origin, *lack);
    malloc_trim(0); /* A co-process lives long, and need not keep what a conversion took. */
    return NULL;
}

struct dbgfs_error *subject_open(struct dbgfs_resolver *resolver, const char *word,
                                 const char *architecture, struct name_style style,
                                 struct subject *subject)
{
    const struct dbgfs_id id = dbgfs_id_read(word);
    if (id.size == 0 || access(word, F_OK) == 0)
        TRY(dbgfs_identify_program(resolver, word, architecture, &subject->program));
    TRY(open_gsym(resolver, &id, subject));
    return symbolizer_open(subject->gsym->extent, subject->symbols.origin, style,
                           &subject->symbolizer);
}

struct dbgfs_error *subject_find_module(struct dbgfs_resolver *resolver, const struct dbgfs_id *id,
                                        const char *path, struct subject *subject)
{
    if (path && (dbgfs_failed(dbgfs_identify(resolver, path, &subject->program)) ||
                 !dbgfs_id_equal(&subject->program.id, id)))
        dbgfs_file_clear(&subject->program);
    return open_gsym(resolver, id, subject);
}

void subject_clear(struct subject *subject)
{
    symbolizer_close_at(&subject->symbolizer);
    dbgfs_blob_release(subject->gsym);
    dbgfs_blob_release(subject->code);
    dbgfs_file_clear(&subject->symbols);
    dbgfs_file_clear(&subject->program);
}

static void warn(void *name, const char *message)
{
    say("%s%s%s", name ? (const char *)name : "", name ? ": " : "", message);
}

struct warning_sink warnings_about(const char *name)
{
    return (struct warning_sink){warn, (void *)name};
}
