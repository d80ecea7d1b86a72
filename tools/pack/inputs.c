/* The kinds of thing that can be packed. */
#include "pack/packing.h"

#include "base/path.h"
#include "base/tree.h"
#include "format/core/root.h"
#include "format/sniff.h"
#include "recording/rr_trace.h"
#include "recording/snapshot.h"

#include <errno.h>
#include <fcntl.h>

enum {
    PIECE_SIZE = 64 << 10
};

static struct dbgfs_closure closure_start(const struct packing *packing)
{
    return (struct dbgfs_closure){.executable = packing->options.executable,
                                  .root = packing->options.root};
}

/* No module needs these, but a recording that is packed again keeps them. */
static void carry_over_trace(struct packing *packing, const struct dbgfs_core *core)
{
    const struct manifest *manifest = core->recording ? recording_manifest(core->recording) : NULL;
    for (size_t i = 0; manifest && i < manifest->members.count; i++) {
        if (!(manifest->members.items[i].roles & ROLE_RR_TRACE))
            continue;
        AUTO_BLOB struct dbgfs_blob *blob =
            dbgfs_blob_within(core->container, recording_member(core->recording, i),
                              dbgfs_member_key(&core->container_file.key, i));
        packing_add_blob(packing, blob, ROLE_RR_TRACE, manifest->members.items[i].path);
    }
}

static struct dbgfs_error *add_path(struct packing *packing, const char *path,
                                    struct dbgfs_closure *closure)
{
    TRY(dbgfs_closure_add_path(packing->resolver, path, closure));
    VECTOR_EACH(problem, &closure->problems)
        packing_add_gap(packing, ROLE_CORE, "", NULL, *problem);
    if (closure->cores.count == 0)
        return packing_add_target(packing, closure, NULL, 0, closure->modules.count);
    size_t first = 0;
    VECTOR_EACH(core, &closure->cores) {
        const size_t end = first + core->contents.modules.count;
        carry_over_trace(packing, core);
        TRY(packing_add_target(packing, closure, core, first, end));
        first = end;
    }
    return NULL;
}

static struct dbgfs_error *add_spool(struct packing *packing, int fd, const char *name,
                                     struct dbgfs_closure *closure)
{
    AUTO_FREE char *path = descriptor_link(fd, "");
    struct extent file;
    struct sniffed sniffed;
    TRY(extent_of_file(fd, &file));
    TRY(sniff_extent(file, &sniffed));
    if (sniffed.content != CONTENT_CORE && !content_is_container(sniffed.content))
        return dbgfs_error_new(DBGFS_CORRUPT, "%s: %s", name, file.size ? "not a core" : "empty");
    return dbgfs_error_wrap(add_path(packing, path, closure), "%s", name);
}

/* Leaves holes for the zeros. */
static struct dbgfs_error *copy_stream(int from, int to)
{
    AUTO_FREE uint8_t *piece = memory_allocate(PIECE_SIZE);
    uint64_t size = 0;
    for (ssize_t got; (got = read(from, piece, PIECE_SIZE)) != 0;) {
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return dbgfs_error_errno("cannot read");
        if (size + (size_t)got > MAX_FILE_SIZE)
            return dbgfs_error_new(DBGFS_LIMIT, "larger than %d GiB", (int)(MAX_FILE_SIZE >> 30));
        if (!bytes_are_zero(piece, (size_t)got))
            TRY(file_write(to, size, piece, (size_t)got));
        size += (size_t)got;
    }
    return ftruncate(to, (off_t)size) == 0 ? NULL : dbgfs_error_errno("cannot write");
}

static struct dbgfs_error *add_stream(struct packing *packing, int from, const char *name)
{
    if (isatty(from))
        return dbgfs_error_new(DBGFS_CORRUPT, "%s is a terminal; pipe a core into it", name);
    int fd = -1;
    TRY(packing_spool(packing, &fd));
    TRY(dbgfs_error_wrap(copy_stream(from, fd), "%s", name));
    AUTO_CLOSURE struct dbgfs_closure closure = closure_start(packing);
    return add_spool(packing, fd, name, &closure);
}

struct dbgfs_error *packing_add_process(struct packing *packing, pid_t pid)
{
    int fd = -1;
    TRY(packing_spool(packing, &fd));
    TRY(snapshot_write(pid, fd));
    AUTO_FREE char *name = text_format("process %d", pid);
    AUTO_FREE char *root = text_format("/proc/%d/root", pid);
    AUTO_CLOSURE struct dbgfs_closure closure = {.root = root, .process = pid};
    return add_spool(packing, fd, name, &closure);
}

/* Adds one file of a trace, and notes it in `mapped` if it is a program or library. */
static struct dbgfs_error *add_trace_file(struct packing *packing, const char *trace,
                                          const char *name, struct texts *mapped)
{
    AUTO_FREE char *recorded = path_join(path_base(trace), name);
    int fd = -1;
    /* With the trace as the root, no link leads out of it. */
    struct dbgfs_error *error = root_open(trace, name, &fd, NULL);
    if (dbgfs_error_catch(&error, DBGFS_ABSENT)) {
        AUTO_FREE char *reason = text_format("%s is not a file within the trace", recorded);
        packing_add_gap(packing, ROLE_RR_TRACE, recorded, NULL, reason);
        return NULL;
    }
    TRY(error);
    AUTO_BLOB struct dbgfs_blob *blob = NULL;
    TRY(dbgfs_blob_of_source(fd, &blob));
    packing_add_blob(packing, blob, ROLE_RR_TRACE, recorded);
    AUTO_PROGRAM struct dbgfs_program program = {0};
    if (rr_file_is_mapped(name) && !dbgfs_failed(dbgfs_program_read(blob->extent, &program)))
        VECTOR_PUSH(mapped, path_join(trace, name));
    return NULL;
}

static struct dbgfs_error *add_trace(struct packing *packing, const char *input)
{
    AUTO_FREE char *trace = realpath(input, NULL); /* rr's latest-trace is a link. */
    if (!trace)
        return dbgfs_error_errno("%s", input);
    AUTO_TEXTS struct texts names = {0};
    TRY(directory_names(AT_FDCWD, trace, &names));
    if (!texts_contain(&names, "version") || !texts_contain(&names, "events"))
        return dbgfs_error_new(DBGFS_CORRUPT, "%s: a directory, but not a finished rr trace",
                               input);
    AUTO_TEXTS struct texts mapped = {0};
    VECTOR_EACH(name, &names)
        TRY(add_trace_file(packing, trace, *name, &mapped));
    if (!rr_trace_is_packed(&names))
        packing_add_gap(packing, ROLE_RR_TRACE, path_base(trace), NULL,
                        "the trace still needs files of the machine that recorded it; "
                        "run 'rr pack' on it there, and pack it again");
    AUTO_CLOSURE struct dbgfs_closure closure = {0};
    TRY(dbgfs_closure_add_programs(packing->resolver, &mapped, &closure));
    VECTOR_EACH(module, &closure.modules)
        module->kind = strstr(path_base(module->path), ".so") ? MODULE_LIBRARY : MODULE_PROGRAM;
    return packing_add_target(packing, &closure, NULL, 0, closure.modules.count);
}

struct dbgfs_error *packing_add_input(struct packing *packing, const char *input)
{
    if (text_equal(input, "-"))
        return add_stream(packing, STDIN_FILENO, "standard input");
    struct stat status;
    const mode_t mode = stat(input, &status) == 0 ? status.st_mode : 0;
    if (S_ISDIR(mode))
        return add_trace(packing, input);
    if (S_ISFIFO(mode)) {
        AUTO_CLOSE int fd = open(input, O_RDONLY | O_CLOEXEC);
        return fd < 0 ? dbgfs_error_errno("%s", input) : add_stream(packing, fd, input);
    }
    AUTO_CLOSURE struct dbgfs_closure closure = closure_start(packing);
    return add_path(packing, input, &closure);
}
