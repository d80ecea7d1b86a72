#include "inodes.h"

#include "base/clock.h"

#include <xxhash.h>

enum {
    FRESH_MS = 400,
    DIRECTORY_FRESH_MS = 3600 * 1000, /* Their attributes never change. */
    /* Early, since gdb warns of a program that is newer than its core. */
    USUAL_MTIME = 1,
    BLOCK_SIZE = 128 << 10,
};

uint64_t inode_serial(const char *path)
{
    return XXH3_64bits(path, strlen(path)) >> 1 | 2;
}

static struct inode *find(struct inodes *inodes, uint64_t number)
{
    struct inode *inode = NULL;
    HASH_FIND(by_number, inodes->by_number, &number, sizeof number, inode);
    return inode;
}

static void retire(struct inodes *inodes, struct inode *inode)
{
    if (!inode->is_retired)
        HASH_DELETE(by_path, inodes->by_path, inode);
    inode->is_retired = true;
}

static void destroy(struct inodes *inodes, struct inode *inode)
{
    retire(inodes, inode);
    HASH_DELETE(by_number, inodes->by_number, inode);
    free(inode->opens.items);
    free(inode->path);
    free(inode);
}

static struct inode *create(struct inodes *inodes, const char *path, enum shape shape)
{
    static const mode_t modes[] = {[SHAPE_DIRECTORY] = S_IFDIR | 0555,
                                   [SHAPE_FILE] = S_IFREG | 0444,
                                   [SHAPE_LINK] = S_IFLNK | 0777};
    struct inode *inode = NEW(struct inode);
    inode->number = ++inodes->last_number;
    inode->path = text_copy(path);
    inode->shape = shape;
    /* One link, so that find does not count on the number of subdirectories. */
    inode->attributes = (struct stat){.st_ino = inode_serial(path),
                                      .st_mode = modes[shape],
                                      .st_nlink = 1,
                                      .st_uid = getuid(),
                                      .st_gid = getgid(),
                                      .st_blksize = BLOCK_SIZE,
                                      .st_mtim.tv_sec = USUAL_MTIME};
    HASH_ADD(by_number, inodes->by_number, number, sizeof inode->number, inode);
    HASH_ADD_KEYPTR(by_path, inodes->by_path, inode->path, strlen(path), inode);
    return inode;
}

void inodes_start(struct inodes *inodes)
{
    create(inodes, "", SHAPE_DIRECTORY)->lookups = UINT64_MAX / 2;
}

void inodes_clear(struct inodes *inodes)
{
    while (inodes->by_number)
        destroy(inodes, inodes->by_number);
}

static struct description describe(const struct inode *inode)
{
    const int64_t left = inode->shape == SHAPE_DIRECTORY ? DIRECTORY_FRESH_MS
                         : inode->is_bound               ? inode->settled_at + FRESH_MS - clock_ms()
                                                         : 0;
    return (struct description){inode->number, inode->attributes,
                                left > 0 ? (double)left / 1000 : 0};
}

struct description inodes_look_up(struct inodes *inodes, const char *path, enum shape shape)
{
    LOCK(&inodes->lock);
    struct inode *inode = NULL;
    HASH_FIND(by_path, inodes->by_path, path, strlen(path), inode);
    if (inode && inode->shape != shape)
        retire(inodes, TAKE(inode));
    if (!inode)
        inode = create(inodes, path, shape);
    inode->lookups++;
    return describe(inode);
}

void inodes_forget(struct inodes *inodes, uint64_t number, uint64_t count)
{
    LOCK(&inodes->lock);
    struct inode *inode = find(inodes, number);
    if (inode && (inode->lookups -= count) == 0)
        destroy(inodes, inode);
}

char *inodes_path(struct inodes *inodes, uint64_t number, enum shape *shape)
{
    LOCK(&inodes->lock);
    const struct inode *inode = find(inodes, number);
    *shape = inode ? inode->shape : SHAPE_ABSENT;
    return inode ? text_copy(inode->path) : NULL;
}

bool inodes_describe(struct inodes *inodes, uint64_t number, struct description *description)
{
    LOCK(&inodes->lock);
    const struct inode *inode = find(inodes, number);
    if (!inode)
        return false;
    *description = describe(inode);
    /* The kernel does not say whether it asks for fstat, which must go on working. */
    return description->seconds > 0 || inode->opens.count > 0;
}

static void take_attributes(struct stat *attributes, const struct answer *answer)
{
    if (answer->shape == SHAPE_LINK) {
        attributes->st_size = (off_t)strlen(answer->target);
        return;
    }
    attributes->st_size = (off_t)answer->blob->extent.size;
    attributes->st_blocks = (attributes->st_size + 511) / 512;
    if (!answer->is_live)
        attributes->st_ino = inode_serial(digest_format(&answer->blob->identity).hex);
    if (answer->mode)
        attributes->st_mode = S_IFREG | answer->mode;
    if (answer->modified)
        attributes->st_mtime = answer->modified;
}

bool inodes_settle(struct inodes *inodes, uint64_t number, const struct answer *answer,
                   struct description *description)
{
    LOCK(&inodes->lock);
    struct inode *inode = find(inodes, number);
    if (!inode)
        return false;
    if (!answer || answer->shape != inode->shape ||
        (inode->is_bound && !digest_equal(&inode->identity, &answer->blob->identity))) {
        if (answer || inode->is_bound)
            retire(inodes, inode);
        inode->settled_at = 0;
        return false;
    }
    take_attributes(&inode->attributes, answer);
    if (answer->shape == SHAPE_FILE && !answer->is_live) {
        inode->is_bound = true;
        inode->identity = answer->blob->identity;
        inode->settled_at = clock_ms();
    }
    *description = describe(inode);
    return true;
}

void inodes_open(struct inodes *inodes, uint64_t number, struct dbgfs_blob *blob)
{
    LOCK(&inodes->lock);
    struct inode *inode = find(inodes, number);
    if (inode)
        VECTOR_PUSH(&inode->opens, blob);
}

void inodes_close(struct inodes *inodes, uint64_t number, struct dbgfs_blob *blob)
{
    AUTO_BLOB struct dbgfs_blob *held = blob;
    LOCK(&inodes->lock);
    struct inode *inode = find(inodes, number);
    for (size_t i = inode ? inode->opens.count : 0; i-- > 0;) {
        if (inode->opens.items[i] == held) {
            inode->opens.items[i] = inode->opens.items[--inode->opens.count];
            break;
        }
    }
}
