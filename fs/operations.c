#include "operations.h"

#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/param.h>

#define ENTRY_SECONDS 0.4
#define FIXED_SECONDS 3600
#define MAX_BACKGROUND 1024

static int errno_of(const struct dbgfs_error *error)
{
    return error->code == DBGFS_STALE ? ESTALE : EIO;
}

static void *pointer_in(const struct fuse_file_info *file)
{
    return (void *)(uintptr_t)file->fh; // NOLINT(performance-no-int-to-ptr): libfuse's way.
}

static void on_init(void *context, struct fuse_conn_info *connection)
{
    (void)context;
    connection->want |= connection->capable & FUSE_CAP_SPLICE_WRITE;
    /* Read-ahead may wait on a server, and the kernel's usual 12 would then stall all files. */
    connection->max_background = MAX_BACKGROUND;
    /* An inode's bytes never change, so there is no need to ask before each read. */
    connection->want &= ~(unsigned)FUSE_CAP_AUTO_INVAL_DATA;
}

static void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    struct filesystem *fs = fuse_req_userdata(request);
    enum shape shape = SHAPE_ABSENT;
    AUTO_FREE char *directory = inodes_path(&fs->inodes, parent, &shape);
    AUTO_FREE char *path = directory ? path_join(directory, name) : NULL;
    if (!path || strlen(path) >= PATH_MAX || (shape = tree_shape(fs->tree, path)) == SHAPE_ABSENT) {
        fuse_reply_entry(request, &(struct fuse_entry_param){.entry_timeout = ENTRY_SECONDS});
        return;
    }
    const struct description found = inodes_look_up(&fs->inodes, path, shape);
    const struct fuse_entry_param entry = {
        .ino = found.number,
        .attr = found.attributes,
        .attr_timeout = found.seconds,
        .entry_timeout = tree_is_fixed(path)   ? FIXED_SECONDS
                         : shape == SHAPE_LINK ? 0
                                               : ENTRY_SECONDS,
    };
    if (fuse_reply_entry(request, &entry) != 0)
        inodes_forget(&fs->inodes, found.number, 1);
}

static void on_forget(fuse_req_t request, fuse_ino_t number, uint64_t count)
{
    struct filesystem *fs = fuse_req_userdata(request);
    inodes_forget(&fs->inodes, number, count);
    fuse_reply_none(request);
}

/*
 * Settles the inode's path. False if the request has been answered, with an error. `description` is
 * NULL for a caller that wants only the answer.
 */
static bool settle(fuse_req_t request, fuse_ino_t number, struct answer *answer,
                   struct description *description)
{
    struct filesystem *fs = fuse_req_userdata(request);
    const struct fuse_ctx caller = *fuse_req_ctx(request);
    enum shape shape = SHAPE_ABSENT;
    AUTO_FREE char *path = inodes_path(&fs->inodes, number, &shape);
    struct wait wait;
    if (!path) {
        fuse_reply_err(request, ESTALE);
        return false;
    }
    if (!wait_begin(&fs->waits, &wait, request))
        return false;
    struct dbgfs_error *error =
        tree_settle(&(struct request){fs->tree, path, caller.pid, caller.uid, caller.gid}, answer);
    const bool is_absent = error && (error->code == DBGFS_ABSENT || dbgfs_error_is_damage(error));
    const int failure = is_absent ? ENOENT : error ? errno_of(error) : 0;
    if (error && error->code == DBGFS_SYSTEM && !error->is_reported)
        fs->report(error->message);
    dbgfs_error_free(error);
    const bool is_same = inodes_settle(&fs->inodes, number, failure ? NULL : answer,
                                       description ? description : &(struct description){0});
    if (!wait_end(&fs->waits, &wait))
        return false;
    if (is_same)
        return true;
    /* A link to itself has the kernel look the name up again, and find the directory. */
    if (!failure && shape == SHAPE_LINK && answer->shape == SHAPE_DIRECTORY && !description) {
        answer->target = text_copy(path_base(path));
        return true;
    }
    fuse_reply_err(request, failure ? failure : ESTALE);
    return false;
}

static void on_getattr(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *file)
{
    (void)file;
    struct filesystem *fs = fuse_req_userdata(request);
    struct description description = {0};
    AUTO_ANSWER struct answer answer = {0};
    if (inodes_describe(&fs->inodes, number, &description) ||
        settle(request, number, &answer, &description))
        fuse_reply_attr(request, &description.attributes, description.seconds);
}

static void on_readlink(fuse_req_t request, fuse_ino_t number)
{
    AUTO_ANSWER struct answer answer = {0};
    if (settle(request, number, &answer, NULL))
        fuse_reply_readlink(request, answer.target);
}

static void on_open(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *file)
{
    struct filesystem *fs = fuse_req_userdata(request);
    AUTO_ANSWER struct answer answer = {0};
    if (!settle(request, number, &answer, NULL))
        return;
    file->fh = (uintptr_t)answer.blob;
    file->direct_io = answer.is_live;
    file->keep_cache = !answer.is_live;
    file->noflush = true;
    inodes_open(&fs->inodes, number, TAKE(answer.blob));
    if (fuse_reply_open(request, file) != 0)
        inodes_close(&fs->inodes, number, pointer_in(file));
}

static void on_read(fuse_req_t request, fuse_ino_t number, size_t size, off_t offset,
                    struct fuse_file_info *file)
{
    (void)number;
    struct filesystem *fs = fuse_req_userdata(request);
    AUTO_BLOB struct dbgfs_blob *blob = dbgfs_blob_hold(pointer_in(file));
    const uint64_t start = MIN((uint64_t)offset, blob->extent.size);
    size = MIN(size, blob->extent.size - start);
    if (dbgfs_blob_is_cached(blob)) {
        struct fuse_bufvec data = FUSE_BUFVEC_INIT(size);
        data.buf[0].flags = FUSE_BUF_IS_FD | FUSE_BUF_FD_SEEK;
        data.buf[0].fd = blob->extent.fd;
        data.buf[0].pos = (off_t)(blob->extent.offset + start);
        fuse_reply_data(request, &data, 0);
        return;
    }
    /* A source may change at any moment, so the bytes are copied before it is checked. */
    AUTO_FREE void *bytes = memory_allocate(size);
    struct dbgfs_error *error = extent_read(blob->extent, start, bytes, size);
    if (!error)
        error = dbgfs_blob_check(blob);
    if (error && error->code != DBGFS_STALE && !error->is_reported)
        fs->report(error->message);
    if (error)
        fuse_reply_err(request, errno_of(error));
    else
        fuse_reply_buf(request, bytes, size);
    dbgfs_error_free(error);
}

static void on_release(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *file)
{
    struct filesystem *fs = fuse_req_userdata(request);
    inodes_close(&fs->inodes, number, pointer_in(file));
    fuse_reply_err(request, 0);
}

static void destroy_listing(struct children *children)
{
    children_clear(children);
    free(children);
}

/* The listing is made here, because a READDIR that waits blocks every lookup in its directory. */
static void on_opendir(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *file)
{
    struct filesystem *fs = fuse_req_userdata(request);
    AUTO_FREE char *path = inodes_path(&fs->inodes, number, &(enum shape){0});
    struct wait wait;
    if (!wait_begin(&fs->waits, &wait, request))
        return;
    struct children *children = NEW(struct children);
    const bool failed = !path || dbgfs_failed(tree_list(fs->tree, path, children));
    const bool is_waiting = wait_end(&fs->waits, &wait);
    children_add(children, ".", SHAPE_DIRECTORY);
    children_add(children, "..", SHAPE_DIRECTORY);
    file->fh = (uintptr_t)children;
    if (is_waiting && failed)
        fuse_reply_err(request, EIO);
    if (!is_waiting || failed || fuse_reply_open(request, file) != 0)
        destroy_listing(children);
}

static void on_readdir(fuse_req_t request, fuse_ino_t number, size_t size, off_t offset,
                       struct fuse_file_info *file)
{
    static const mode_t types[] = {
        [SHAPE_DIRECTORY] = S_IFDIR, [SHAPE_FILE] = S_IFREG, [SHAPE_LINK] = S_IFLNK};
    (void)number;
    const struct children *children = pointer_in(file);
    AUTO_FREE char *entries = memory_allocate(size);
    size_t used = 0;
    for (size_t i = (size_t)offset; i < children->count; i++) {
        const struct child *child = &children->items[i];
        const struct stat status = {.st_ino = inode_serial(child->name),
                                    .st_mode = types[child->shape]};
        const size_t needed = fuse_add_direntry(request, entries + used, size - used, child->name,
                                                &status, (off_t)i + 1);
        if (needed > size - used)
            break;
        used += needed;
    }
    fuse_reply_buf(request, entries, used);
}

static void on_releasedir(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *file)
{
    (void)number;
    destroy_listing(pointer_in(file));
    fuse_reply_err(request, 0);
}

const struct fuse_lowlevel_ops operations = {
    .init = on_init,
    .lookup = on_lookup,
    .forget = on_forget,
    .getattr = on_getattr,
    .readlink = on_readlink,
    .open = on_open,
    .read = on_read,
    .release = on_release,
    .opendir = on_opendir,
    .readdir = on_readdir,
    .releasedir = on_releasedir,
};
