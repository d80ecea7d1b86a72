/* .dbgfs/: the mount's own status, and covered files that have lost their names to links. */
#include "area.h"

#include "base/printable.h"
#include "covered.h"

#include <sys/mman.h>

static enum shape shape(const char *rest)
{
    if (!*rest || text_equal(rest, COVERED_DIRECTORY))
        return SHAPE_DIRECTORY;
    return text_equal(rest, "status") || text_after(rest, COVERED_DIRECTORY "/") ? SHAPE_FILE
                                                                                 : SHAPE_ABSENT;
}

static json_t *source_json(const struct dbgfs_source_status *source)
{
    const char *fault = strstr(source->name, "://") ? "failing" : "damaged";
    const char *state = source->is_missing ? "missing" : source->problems.count ? fault : "ok";
    return json_pack("{sosssoso}", "name", json_of_text(source->name), "state", state, "problems",
                     json_of_texts(&source->problems), "notes", json_of_texts(&source->notes));
}

static struct dbgfs_error *write_status(struct tree *tree, int fd)
{
    AUTO_STATUS struct dbgfs_status status = {0};
    TRY(dbgfs_status(tree->resolver, &status));
    json_t *sources = json_array();
    VECTOR_EACH(source, &status.sources)
        json_array_append_new(sources, source_json(source));
    json_auto_t *json =
        json_pack("{sosisosososI}", "mountpoint", json_of_text(tree->options->mountpoint), "pid",
                  getpid(), "sources", sources, "work", json_of_texts(&status.work), "misses",
                  misses_json(&tree->misses), "unpacked_bytes", (json_int_t)status.unpacked_bytes);
    AUTO_FREE char *text = memory_check(json_dumps(json, 0));
    return file_write(fd, 0, text, strlen(text));
}

static struct dbgfs_error *settle(const struct request *request, const char *rest,
                                  struct answer *answer)
{
    const char *covered = text_after(rest, COVERED_DIRECTORY "/");
    if (covered)
        return covered_settle(&request->tree->covered, covered, answer);
    if (request->user != getuid() && request->user != 0)
        return dbgfs_error_new(DBGFS_ABSENT, "the status is for the mount's owner alone");
    AUTO_CLOSE int fd = memfd_create("status", MFD_CLOEXEC);
    if (fd < 0)
        return dbgfs_error_errno("cannot make the status");
    TRY(write_status(request->tree, fd));
    answer->is_live = true;
    answer->mode = S_IRUSR;
    return dbgfs_blob_of_source(file_take(&fd), &answer->blob);
}

const struct area control_area = {DBGFS_CONTROL_DIRECTORY, false, shape, settle, NULL};
