/* libarchive's tar writer links in all its other writers, and that of xar needs libxml2 and ICU. */
#include <archive.h>
#include <errno.h>

int archive_write_set_format_xar(struct archive *archive)
{
    archive_set_error(archive, ENOTSUP, "this program cannot write xar");
    return ARCHIVE_FATAL;
}
