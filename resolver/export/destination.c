#include "export/destination.h"

#include "base/path.h"
#include "base/tree.h"
#include "export/disk.h"
#include "format/likeness.h"
#include "net/remote_file.h"
#include "net/s3.h"
#include "net/state.h"
#include "net/url.h"

#include <fcntl.h>
#include <sys/file.h>

struct dbgfs_error *destination_open(struct net *net, const char *place, const atomic_bool *cancel,
                                     struct destination *destination)
{
    destination->cancel = cancel;
    if (remote_is_url(place)) {
        TRY(remote_open(net, place, &destination->bucket));
        if (remote_is_bucket(destination->bucket))
            return NULL;
    } else if (!strstr(place, "://") && !text_after(place, "s3:")) {
        destination->directory = text_copy(place);
        return directory_make(place, 0777);
    }
    AUTO_FREE char *shown = url_redact(place);
    return dbgfs_error_new(DBGFS_CORRUPT, "%s: name a directory or s3://BUCKET/PREFIX", shown);
}

void destination_close(struct destination *destination)
{
    free(destination->directory);
    if (destination->bucket)
        remote_close(destination->bucket);
    *destination = (struct destination){0};
}

void holding_clear(struct holding *holding)
{
    dbgfs_blob_release(TAKE(holding->blob));
}

struct dbgfs_error *holding_equals(const struct holding *holding, struct extent contents,
                                   bool *is_equal)
{
    *is_equal = false;
    if (!holding->blob || holding->blob->extent.size != contents.size)
        return NULL;
    if (!*holding->info.checksum)
        return extents_are_equal(holding->blob->extent, contents, is_equal);
    struct dbgfs_id_text checksum;
    TRY(s3_checksum(contents, &checksum));
    *is_equal = text_equal(checksum.hex, holding->info.checksum);
    return NULL;
}

static struct dbgfs_error *get_object(struct remote *bucket, const char *name,
                                      struct holding *holding)
{
    struct reader *reader = NULL;
    TRY(remote_file_open(bucket, name, NULL, &holding->info, &reader));
    if (!reader)
        return dbgfs_error_new(DBGFS_SYSTEM, "%s: the server has no ranges", remote_name(bucket));
    holding->blob = dbgfs_blob_of_reader(reader, holding->info.size, (struct digest){0});
    /* An empty object has no range to give, and so has not told its version. */
    return holding->info.size == 0 ? remote_stat(bucket, name, NULL, &holding->info) : NULL;
}

static struct dbgfs_error *get_file(const char *directory, const char *name,
                                    struct holding *holding)
{
    AUTO_FREE char *path = NULL;
    TRY(disk_prepare(directory, name, &path));
    return disk_open(path, &holding->blob);
}

struct dbgfs_error *destination_get(const struct destination *destination, const char *name,
                                    struct holding *holding)
{
    TRY(net_check(&(struct net_watch){.cancel = destination->cancel}));
    struct dbgfs_error *error = destination->bucket
                                    ? get_object(destination->bucket, name, holding)
                                    : get_file(destination->directory, name, holding);
    return dbgfs_error_catch(&error, DBGFS_ABSENT) ? NULL : error;
}

/* An upload cannot be taken back, so each piece is checked before it goes. */
struct checked_reader {
    struct reader reader;
    struct dbgfs_blob *blob;
};

static struct dbgfs_error *read_checked(struct reader *reader, uint64_t offset, void *bytes,
                                        size_t size)
{
    struct dbgfs_blob *blob = ((const struct checked_reader *)reader)->blob;
    return blame_change(extent_read(blob->extent, offset, bytes, size), blob);
}

static struct dbgfs_error *put_object(const struct destination *destination, const char *name,
                                      const struct holding *before, struct dbgfs_blob *blob,
                                      struct net_watch *watch)
{
    struct checked_reader checked = {{.read = read_checked}, blob};
    const struct extent content = {.fd = -1, .size = blob->extent.size, .reader = &checked.reader};
    return s3_put(destination->bucket, name, before->blob ? before->info.version : "", content,
                  watch);
}

/* Those who replace a file take turns, so that each judges what the one before has left. */
static struct dbgfs_error *replace(struct output_file *file, const struct dbgfs_blob *before,
                                   bool *is_placed)
{
    AUTO_FREE char *parent = path_parent(file->path);
    AUTO_CLOSE int lock = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat status;
    if (lock < 0 || flock(lock, LOCK_EX) != 0 || lstat(file->path, &status) != 0)
        return dbgfs_error_errno("cannot replace %s", file->path);
    const struct digest version = dbgfs_file_version(&status);
    *is_placed = digest_equal(&version, &before->identity);
    return *is_placed ? output_file_commit(file) : NULL;
}

static struct dbgfs_error *put_file(const char *directory, const char *name,
                                    const struct holding *before, struct dbgfs_blob *blob)
{
    AUTO_FREE char *path = NULL;
    TRY(disk_prepare(directory, name, &path));
    AUTO_OUTPUT_FILE struct output_file file = {0};
    TRY(disk_copy(blob, path, 0666, &file));
    /* The store may be the only copy: after a power cut, a name must not lead to half a file. */
    if (fdatasync(file.fd) != 0)
        return dbgfs_error_errno("cannot write %s", path);
    bool is_placed = false;
    TRY(before->blob ? replace(&file, before->blob, &is_placed)
                     : output_file_commit_new(&file, &is_placed));
    return is_placed ? NULL : dbgfs_error_new(DBGFS_STALE, "%s keeps changing", path);
}

struct dbgfs_error *destination_put(const struct destination *destination, const char *name,
                                    const struct holding *before, struct dbgfs_blob *blob,
                                    struct net_watch *watch)
{
    return destination->bucket ? put_object(destination, name, before, blob, watch)
                               : put_file(destination->directory, name, before, blob);
}
