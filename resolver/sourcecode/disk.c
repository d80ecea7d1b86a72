#include "sourcecode/disk.h"

#include "base/path.h"
#include "sourcecode/check.h"

static struct dbgfs_error *judge(const struct hunt *hunt, const char *root,
                                 const struct source_file *named, struct dbgfs_source_text *text)
{
    TRY(check_checksum(named, text));
    if (text->is_verified)
        return NULL;
    AUTO_BLOB struct dbgfs_blob *debug = NULL;
    if (dbgfs_file_is_root(&hunt->code->debug))
        TRY(dbgfs_open(hunt->resolver, &hunt->code->debug, DBGFS_ORIGINAL, &debug));
    /* Whoever wrote the DWARF of a package or a server may have named any file of the user's. */
    if (!debug || !debug->is_source)
        return dbgfs_error_new(DBGFS_ABSENT,
                               "%s: only DWARF from elsewhere names it, with no checksum; "
                               "name its tree with -s",
                               named->path);
    AUTO_FREE char *disk_path = text_format("%s%s", root ? root : "", named->path);
    return check_is_edited(hunt, &(struct dbgfs_file){.root_path = disk_path}, text->blob)
               ? dbgfs_error_new(DBGFS_ABSENT, "%s: changed after the build", named->path)
               : NULL;
}

struct dbgfs_error *disk_source_open(struct dbgfs_resolver *resolver,
                                     const struct dbgfs_sourcecode *code, const char *root,
                                     const struct source_file *named,
                                     struct dbgfs_source_text *text)
{
    /* A relative path means something only in a tree that the user names. */
    if (named->is_ambiguous || *named->path != '/' || path_below(named->path, "/proc/self/cwd"))
        return dbgfs_error_new(DBGFS_ABSENT, "%s: names no one file on disk", named->path);
    int fd = -1;
    TRY(source_file_open(root, named->path, &fd));
    AUTO_SOURCE_TEXT struct dbgfs_source_text found = {.origin = text_copy(named->path)};
    TRY(dbgfs_blob_of_source(fd, &found.blob));
    struct dbgfs_error *error =
        judge(&(struct hunt){.resolver = resolver, .code = code}, root, named, &found);
    if (!error)
        *text = TAKE(found);
    else if (error->code == DBGFS_ABSENT)
        error->code = DBGFS_CORRUPT;
    return error;
}
