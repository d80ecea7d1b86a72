/* A module's source files: from the sources, or from where the build left them. */
#include "closure/batch.h"

#include "base/parallel.h"
#include "base/path.h"
#include "dbgfs/remote.h"
#include "sourcecode/disk.h"

#include <sys/param.h>

enum {
    ROUND_SIZE = 256 /* How many are open at once. */
};

struct round {
    struct dbgfs_resolver *resolver;
    const struct dbgfs_sourcecode *code;
    bool asks_servers;
    const char *root; /* That the debug file is under, or NULL. */
    size_t first;
    struct dbgfs_module_source sources[ROUND_SIZE];
};

static void take_from_disk(const struct round *round, const struct source_file *named,
                           struct dbgfs_module_source *source)
{
    struct dbgfs_error *error =
        disk_source_open(round->resolver, round->code, round->root, named, &source->text);
    if (dbgfs_error_catch(&error, DBGFS_ABSENT))
        return;
    dbgfs_error_free(source->error);
    source->error = error;
    source->is_withheld = error != NULL;
}

static struct dbgfs_error *seek(void *context, size_t index)
{
    struct round *round = context;
    const struct dbgfs_source_file *file = &round->code->files.items[round->first + index];
    struct dbgfs_module_source *source = &round->sources[index];
    *source = (struct dbgfs_module_source){.path = file->named.path};
    source->error =
        dbgfs_sourcecode_get(round->resolver, round->code, file, DBGFS_AT_HAND, &source->text);
    if (source->error)
        take_from_disk(round, &file->named, source);
    if (source->error && round->asks_servers &&
        !dbgfs_failed(dbgfs_sourcecode_get(round->resolver, round->code, file, DBGFS_ANYWHERE,
                                           &source->text))) {
        dbgfs_error_free(TAKE(source->error));
        source->is_withheld = false;
    }
    return NULL;
}

/* A container's DWARF names the container's files, never the host's. */
static const char *root_of(const struct dbgfs_closure *closure, const struct dbgfs_file *debug)
{
    if (!closure->root || closure->process)
        return closure->root;
    AUTO_FREE char *root = realpath(closure->root, NULL);
    AUTO_FREE char *real = realpath(debug->root_path, NULL);
    return !root || !real || path_below(real, root) ? closure->root : NULL;
}

struct dbgfs_error *dbgfs_module_sources(struct dbgfs_resolver *resolver,
                                         const struct dbgfs_closure *closure,
                                         const struct dbgfs_module *module, enum dbgfs_reach reach,
                                         dbgfs_source_visitor *visit, void *context)
{
    const struct dbgfs_part *debug = dbgfs_module_part(module, DBGFS_PART_DEBUGINFO);
    if (!debug || !debug->is_found || !(debug->file.roles & DBGFS_DWARF))
        return NULL;
    AUTO_SOURCECODE struct dbgfs_sourcecode *code = NULL;
    TRY(dbgfs_sourcecode_open(resolver, &debug->file, &code));
    struct round round = {.resolver = resolver,
                          .code = code,
                          .asks_servers = reach == DBGFS_ANYWHERE && dbgfs_has_remote(resolver),
                          .root = root_of(closure, &debug->file)};
    struct dbgfs_error *error = NULL;
    for (; round.first < code->files.count && !error; round.first += ROUND_SIZE) {
        const size_t count = MIN(code->files.count - round.first, ROUND_SIZE);
        error = parallel_for_wide(count, round.asks_servers ? BATCH_WIDTH : 1, seek, &round);
        for (size_t i = 0; i < count; i++) {
            error = error ?: visit(context, &round.sources[i]);
            dbgfs_source_text_clear(&round.sources[i].text);
            dbgfs_error_free(round.sources[i].error);
        }
    }
    return error;
}
