/* Subjects whose modules a debugger finds by itself: a program on disk, and an rr trace. */
#include "sysroot/sysroot.h"

#include "base/path.h"
#include "base/tree.h"
#include "recording/rr_trace.h"
#include "state.h"
#include "unpack/recording.h"

#include <fcntl.h>

struct dbgfs_error *sysroot_of_program(struct dbgfs_resolver *resolver,
                                       const struct sysroot_subject *subject,
                                       struct sysroot *sysroot)
{
    if (subject->directory || !(subject->file.roles & DBGFS_EXECUTABLE) || sysroot->closure.root)
        return dbgfs_error_new(DBGFS_ABSENT, "not a program");
    return dbgfs_closure_add_path(resolver, subject->file.root_path, &sysroot->closure);
}

static void note_if_unpacked(const struct texts *names, struct sysroot *sysroot)
{
    if (!rr_trace_is_packed(names))
        texts_add(&sysroot->notes, "the trace was not packed with 'rr pack', so it replays only "
                                   "where the recorded files are unchanged at their paths");
}

static void add_mapped(struct dbgfs_resolver *resolver, const struct dbgfs_id *id, const char *name,
                       struct sysroot *sysroot)
{
    if (id->size > 0 && rr_file_is_mapped(name))
        dbgfs_closure_add_id(resolver, id, name, &sysroot->closure);
}

static struct dbgfs_error *add_trace_directory(struct dbgfs_resolver *resolver,
                                               const char *directory, struct sysroot *sysroot)
{
    AUTO_TEXTS struct texts names = {0};
    TRY(directory_names(AT_FDCWD, directory, &names));
    if (!texts_contain(&names, "mmaps"))
        return dbgfs_error_new(DBGFS_ABSENT, "not a trace");
    VECTOR_EACH(name, &names) {
        AUTO_FREE char *path = path_join(directory, *name);
        AUTO_FILE struct dbgfs_file file = {0};
        if (!dbgfs_failed(file_at(resolver, NULL, path, &file)))
            add_mapped(resolver, &file.id, *name, sysroot);
    }
    note_if_unpacked(&names, sysroot);
    nodes_add(&sysroot->top, SYSROOT_TRACE, NODE_DIRECTORY);
    return NULL;
}

/* A recording that also has a core is replayed as that. Of several traces, the first is taken. */
static struct dbgfs_error *add_recorded_trace(struct dbgfs_resolver *resolver,
                                              const struct dbgfs_file *file,
                                              struct sysroot *sysroot)
{
    AUTO_BLOB struct dbgfs_blob *blob = NULL;
    TRY(dbgfs_open(resolver, file, DBGFS_ORIGINAL, &blob));
    struct recording *recording = NULL;
    TRY(dbgfs_error_wrap(recording_of_blob(blob, &recording), "%s", file->origin));
    const struct manifest *manifest = recording_manifest(recording);
    VECTOR_EACH(target, &manifest->targets)
        if (target->core != NO_MEMBER)
            return dbgfs_error_new(DBGFS_ABSENT, "it holds a core");
    AUTO_FREE char *first = NULL;
    AUTO_TEXTS struct texts names = {0};
    VECTOR_EACH(member, &manifest->members) {
        const char *name = member->path;
        AUTO_FREE char *trace = path_shift(&name);
        if (!(member->roles & ROLE_RR_TRACE) || (first && !text_equal(trace, first)))
            continue;
        first = first ? first : TAKE(trace);
        AUTO_FREE char *path = text_format(SYSROOT_TRACE "/%s", path_base(name));
        struct node *node = nodes_add(&sysroot->top, path, NODE_ORIGINAL);
        if (node) {
            node->key = dbgfs_member_key(&file->key, (uint64_t)(member - manifest->members.items));
            node->is_empty = member->size == 0;
        }
        texts_add(&names, name);
        add_mapped(resolver, &member->build_id, name, sysroot);
    }
    if (!first)
        return dbgfs_error_new(DBGFS_ABSENT, "it holds no trace");
    note_if_unpacked(&names, sysroot);
    return index_whole(resolver, file);
}

struct dbgfs_error *sysroot_of_trace(struct dbgfs_resolver *resolver,
                                     const struct sysroot_subject *subject, struct sysroot *sysroot)
{
    return subject->directory ? add_trace_directory(resolver, subject->directory, sysroot)
                              : add_recorded_trace(resolver, &subject->file, sysroot);
}
