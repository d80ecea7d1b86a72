/* A module's source files: from the sources, or from where the build left them. */
#include "closure/batch.h"

#include "base/parallel.h"
#include "base/path.h"
#include "dbgfs/remote.h"
#include "sourcecode/check.h"

#include <sys/param.h>

enum {
    ROUND_SIZE = 256 /* How many are open at once. */
};

struct round {
    struct dbgfs_resolver *resolver;
    const struct dbgfs_sourcecode *code;
    bool asks_servers;
    bool is_built_here; /* The debug file is a plain file on disk. */
    const char *root;   /* That the debug file is under, or NULL. */
    size_t first;
    struct dbgfs_module_source sources[ROUND_SIZE];
};

static struct dbgfs_error *judge(const struct round *round, const struct source_file *named,
                                 struct dbgfs_source_text *text)
{
    TRY(check_checksum(named, text));
    if (text->is_verified)
        return NULL;
    /* Whoever wrote the DWARF of a package or a server may have named any file of the user's. */
    if (!round->is_built_here)
        return dbgfs_error_new(DBGFS_ABSENT,
                               "%s: only DWARF from elsewhere names it, with no checksum; "
                               "name its tree with -s",
                               named->path);
    AUTO_FREE char *disk_path = text_format("%s%s", round->root ? round->root : "", named->path);
    const struct hunt hunt = {.resolver = round->resolver, .code = round->code};
    return check_is_edited(&hunt, &(struct dbgfs_file){.root_path = disk_path}, text->blob)
               ? dbgfs_error_new(DBGFS_ABSENT, "%s: changed after the build", named->path)
               : NULL;
}

static void take_from_disk(const struct round *round, const struct source_file *named,
                           struct dbgfs_module_source *source)
{
    /* A relative path means something only in a tree that the user names. */
    if (*named->path != '/' || path_below(named->path, "/proc/self/cwd"))
        return;
    int fd = -1;
    struct dbgfs_error *error = source_file_open(round->root, named->path, &fd);
    if (dbgfs_error_catch(&error, DBGFS_ABSENT))
        return;
    AUTO_SOURCE_TEXT struct dbgfs_source_text text = {.origin = text_copy(named->path)};
    error = error ?: dbgfs_blob_of_source(fd, &text.blob);
    error = error ?: judge(round, named, &text);
    dbgfs_error_free(source->error);
    source->error = error;
    source->is_withheld = error != NULL;
    if (!error)
        source->text = TAKE(text);
}

static struct dbgfs_error *seek(void *context, size_t index)
{
    struct round *round = context;
    const struct dbgfs_source_file *file = &round->code->files.items[round->first + index];
    struct dbgfs_module_source *source = &round->sources[index];
    *source = (struct dbgfs_module_source){.path = file->named.path};
    source->error =
        dbgfs_sourcecode_get(round->resolver, round->code, file, DBGFS_AT_HAND, &source->text);
    if (source->error && !file->named.is_ambiguous)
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
    AUTO_BLOB struct dbgfs_blob *blob = NULL;
    if (dbgfs_file_is_root(&debug->file))
        TRY(dbgfs_open(resolver, &debug->file, DBGFS_ORIGINAL, &blob));
    struct round round = {.resolver = resolver,
                          .code = code,
                          .asks_servers = reach == DBGFS_ANYWHERE && dbgfs_has_remote(resolver),
                          .is_built_here = blob && blob->is_source,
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
