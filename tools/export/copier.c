#include "export/copier.h"

#include "area.h"
#include "base/path.h"
#include "base/tree.h"
#include "export/disk.h"
#include "format/likeness.h"

#include <errno.h>

enum {
    MAX_LINKS = 40,
    TWIN_SIZE = 64 << 10,
    USUAL_MTIME = 1, /* As in a mount. */
};

void copier_clear(struct copier *copier)
{
    VECTOR_EACH(twin, &copier->twins)
        free(twin->path);
    free(copier->twins.items);
    tree_destroy(copier->tree);
}

static struct dbgfs_error *in_the_way(const char *path)
{
    return dbgfs_error_new(DBGFS_CORRUPT, "%s is there already, and differs; it stays", path);
}

static bool link_twin(struct copier *copier, const struct answer *answer, const char *path)
{
    LOCK(&copier->lock);
    VECTOR_EACH(twin, &copier->twins)
        if (digest_equal(&twin->identity, &answer->blob->identity) &&
            twin->modified == answer->modified)
            return link(twin->path, path) == 0;
    return false;
}

static struct dbgfs_error *create_file(struct copier *copier, const char *path,
                                       const struct answer *answer, bool *is_placed)
{
    const uint64_t size = answer->blob->extent.size;
    if ((*is_placed = size >= TWIN_SIZE && link_twin(copier, answer, path)))
        return NULL;
    AUTO_OUTPUT_FILE struct output_file file = {0};
    TRY(disk_copy(answer->blob, path, answer->mode ? (answer->mode & 0777) | 0200 : 0666, &file));
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT},
                                     {.tv_sec = answer->modified ?: USUAL_MTIME}};
    futimens(file.fd, times);
    TRY(output_file_commit_new(&file, is_placed));
    if (*is_placed)
        tally_count(copier->tally, size);
    LOCK(&copier->lock);
    if (*is_placed && size >= TWIN_SIZE)
        VECTOR_PUSH(&copier->twins,
                    (struct twin){answer->blob->identity, answer->modified, text_copy(path)});
    return NULL;
}

static struct dbgfs_error *write_file(struct copier *copier, const char *name,
                                      const struct answer *answer)
{
    AUTO_FREE char *path = NULL;
    TRY(disk_prepare(copier->directory, name, &path));
    AUTO_BLOB struct dbgfs_blob *held = NULL;
    struct dbgfs_error *error = disk_open(path, &held);
    if (dbgfs_error_catch(&error, DBGFS_ABSENT)) {
        bool is_placed = false;
        TRY(create_file(copier, path, answer, &is_placed));
        if (is_placed)
            return NULL;
        error = disk_open(path, &held);
    }
    TRY(error);
    bool are_equal = false;
    TRY(extents_are_equal(held->extent, answer->blob->extent, &are_equal));
    return are_equal ? NULL : in_the_way(path);
}

/* The link is spelt anew from two confined paths, so it cannot lead out of the directory. */
static struct dbgfs_error *write_link(const struct copier *copier, const char *name,
                                      const char *target)
{
    AUTO_FREE char *path = NULL;
    TRY(disk_prepare(copier->directory, name, &path));
    AUTO_ANSWER struct answer answer = {0};
    TRY(answer_link(&(struct request){.path = name}, &answer, "%s", *target ? target : "."));
    if (symlink(answer.target, path) == 0)
        return NULL;
    if (errno != EEXIST)
        return disk_failure(path);
    AUTO_FREE char *held = link_read(path);
    return held && text_equal(held, answer.target) ? NULL : in_the_way(path);
}

static struct dbgfs_error *write_directory(const struct copier *copier, const char *name)
{
    AUTO_FREE char *inside = path_join(name, "-");
    AUTO_FREE char *path = NULL;
    return disk_prepare(copier->directory, inside, &path);
}

static struct dbgfs_error *copy_path(struct copier *copier, const char *path, int links);

static struct dbgfs_error *copy_link(struct copier *copier, const char *path, const char *target,
                                     int links)
{
    if (links == MAX_LINKS)
        return dbgfs_error_new(DBGFS_ABSENT, "a loop of links");
    TRY(copy_path(copier, target, links + 1));
    return write_link(copier, path, target);
}

static struct dbgfs_error *copy_path(struct copier *copier, const char *path, int links)
{
    AUTO_ANSWER struct answer answer = {0};
    struct dbgfs_error *error =
        tree_settle(&(struct request){.tree = copier->tree, .path = path}, &answer);
    if (error) {
        tally_note(copier->tally, dbgfs_error_wrap(error, "%s", path));
        return dbgfs_error_new(DBGFS_ABSENT, "not in the tree");
    }
    if (answer.shape == SHAPE_DIRECTORY)
        return write_directory(copier, path);
    /* gdb warns of a program that is newer than its core, and of a debug file older than its
     * source. */
    if (!text_equal(path_base(path), READY_DEBUG))
        answer.modified = 0;
    if (answer.shape == SHAPE_FILE)
        return write_file(copier, path, &answer);
    AUTO_FREE char *parent = path_parent(path);
    AUTO_FREE char *joined = path_join(parent, answer.target);
    AUTO_FREE char *target = path_confine(joined);
    return copy_link(copier, path, target, links);
}

static struct dbgfs_error *go_on(const struct copier *copier, struct dbgfs_error *error)
{
    if (error && error->code == DBGFS_SYSTEM)
        return error;
    tally_note(copier->tally, error);
    return NULL;
}

struct dbgfs_error *copy_name(struct copier *copier, const struct name *name)
{
    return go_on(copier, name->target ? copy_link(copier, name->path, name->target, 0)
                                      : copy_path(copier, name->path, 0));
}

struct dbgfs_error *copy_blob(struct copier *copier, const char *path, struct dbgfs_blob *blob)
{
    return go_on(copier, write_file(copier, path, &(struct answer){.blob = blob}));
}

struct dbgfs_error *copy_directory(struct copier *copier, const char *path)
{
    return go_on(copier, write_directory(copier, path));
}
