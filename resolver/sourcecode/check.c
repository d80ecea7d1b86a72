#include "sourcecode/check.h"

#include "base/path.h"
#include "source/source.h"

#include <fcntl.h>
#include <nettle/md5.h>

enum {
    MAX_SOURCE_SIZE = 1 << 30,
    /* Nix, Bazel and image builders give all their files some date before this. */
    FIRST_TRUE_DATE = 946771200,
    WRITING_SECONDS = 2,
    CHECKOUT_SECONDS = 600,
};

/* The checksums of a text with each kind of line end. */
struct conversion {
    struct md5_ctx with_lf;
    struct md5_ctx with_crlf;
    bool holds_return; /* The last byte was a CR, which is not hashed yet. */
};

static void convert_plain(struct conversion *conversion, const void *bytes, size_t size)
{
    md5_update(&conversion->with_lf, size, bytes);
    md5_update(&conversion->with_crlf, size, bytes);
}

static struct dbgfs_error *convert_sink(void *context, const void *bytes, size_t size)
{
    struct conversion *conversion = context;
    const uint8_t *const end = (const uint8_t *)bytes + size;
    for (const uint8_t *at = bytes; at < end;) {
        const uint8_t *newline = memchr(at, '\n', (size_t)(end - at));
        const size_t length = (size_t)((newline ?: end) - at);
        if (conversion->holds_return && length > 0)
            convert_plain(conversion, "\r", 1);
        const bool ends_in_return = length > 0 && at[length - 1] == '\r';
        convert_plain(conversion, at, length - ends_in_return);
        conversion->holds_return = ends_in_return && !newline;
        if (!newline)
            break;
        md5_update(&conversion->with_crlf, 1, (const uint8_t *)"\r");
        convert_plain(conversion, "\n", 1);
        at = newline + 1;
    }
    return NULL;
}

static bool sums_to(struct md5_ctx *state, const struct source_file *named)
{
    uint8_t md5[MD5_DIGEST_SIZE];
    md5_digest(state, sizeof md5, md5);
    return memcmp(md5, named->md5, sizeof md5) == 0;
}

struct dbgfs_error *check_checksum(const struct source_file *named, struct dbgfs_source_text *text)
{
    enum source_verdict verdict = SOURCE_UNVERIFIED;
    TRY(source_file_check(named, text->blob->extent, &verdict));
    text->is_verified = verdict != SOURCE_UNVERIFIED;
    if (verdict != SOURCE_DIFFERS)
        return NULL;
    /* A checkout with the other line ends has the same lines. */
    struct conversion conversion = {0};
    md5_init(&conversion.with_lf);
    md5_init(&conversion.with_crlf);
    TRY(extent_pour(text->blob->extent, convert_sink, &conversion));
    if (conversion.holds_return)
        convert_plain(&conversion, "\r", 1);
    if (sums_to(&conversion.with_lf, named) || sums_to(&conversion.with_crlf, named))
        return NULL;
    return dbgfs_error_new(DBGFS_ABSENT, "%s: its checksum is not the one in the DWARF",
                           text->origin);
}

static struct dbgfs_error *check_policy(const struct dbgfs_file *file, enum trust trust,
                                        const struct dbgfs_blob *blob)
{
    if (!dbgfs_file_is_root(file) || !blob->is_source)
        return trust == TRUST_FILED ? NULL : source_member_check(file->name, blob->extent);
    /* A link in a store may lead to any file on this machine. */
    struct stat status;
    if (trust == TRUST_FILED && (lstat(file->root_path, &status) != 0 || !S_ISLNK(status.st_mode)))
        return NULL;
    AUTO_CLOSE int fd = -1;
    return source_file_open(NULL, file->root_path, &fd);
}

static struct dbgfs_error *open_checked(const struct hunt *hunt, const struct dbgfs_file *candidate,
                                        enum trust trust, struct dbgfs_source_text *text)
{
    AUTO_FILE struct dbgfs_file file = dbgfs_file_copy(candidate);
    TRY(dbgfs_follow(hunt->resolver, &file));
    if (!(file.roles & DBGFS_PLAIN))
        return dbgfs_error_new(DBGFS_ABSENT, "%s: not a source file", file.origin);
    if (file.size > MAX_SOURCE_SIZE)
        return dbgfs_error_new(DBGFS_ABSENT, "%s: larger than 1 GiB", file.origin);
    /* A link in an archive is followed into any of the sources. */
    const bool has_left = !digest_equal(&file.root, &candidate->root);
    text->origin = text_copy(file.origin);
    TRY(dbgfs_open(hunt->resolver, &file, DBGFS_ORIGINAL, &text->blob));
    TRY(check_policy(&file, has_left ? TRUST_NONE : trust, text->blob));
    TRY(check_checksum(&hunt->file->named, text));
    return dbgfs_blob_check(text->blob);
}

struct dbgfs_error *check_open(struct hunt *hunt, const struct dbgfs_file *candidate,
                               enum trust trust, struct dbgfs_source_text *text)
{
    struct dbgfs_error *error = open_checked(hunt, candidate, trust, text);
    if (error)
        dbgfs_source_text_clear(text);
    return hunt_excuse(hunt, error);
}

static bool is_later(struct timespec a, struct timespec b)
{
    return (COMPARE(a.tv_sec, b.tv_sec) ?: COMPARE(a.tv_nsec, b.tv_nsec)) > 0;
}

static bool birth_of(int at, const char *path, struct timespec *birth)
{
    struct statx status;
    if (statx(at, path, AT_EMPTY_PATH, STATX_BTIME, &status) != 0 ||
        !(status.stx_mask & STATX_BTIME))
        return false;
    *birth = (struct timespec){status.stx_btime.tv_sec, status.stx_btime.tv_nsec};
    return true;
}

/* A file that came with its directory, and was never written again, bears the date of the copy. */
static bool is_fresh_copy(const struct dbgfs_file *file, const struct dbgfs_blob *blob,
                          struct timespec built)
{
    AUTO_FREE char *parent = path_parent(file->root_path);
    struct timespec born;
    struct timespec parent_born;
    return birth_of(blob->fd, "", &born) && birth_of(AT_FDCWD, parent, &parent_born) &&
           !is_later(built, parent_born) && born.tv_sec - parent_born.tv_sec <= CHECKOUT_SECONDS &&
           !is_later(born, blob->opened.st_mtim) &&
           blob->opened.st_mtime - born.tv_sec <= WRITING_SECONDS;
}

bool check_is_edited(const struct hunt *hunt, const struct dbgfs_file *candidate,
                     const struct dbgfs_blob *blob)
{
    /* The build is no later than the outermost file that holds it. */
    AUTO_BLOB struct dbgfs_blob *build = NULL;
    if (!blob->is_source ||
        dbgfs_failed(source_open_root(hunt->resolver, &hunt->code->debug, &build)))
        return false;
    const struct timespec built = build->opened.st_mtim;
    return build->is_source && built.tv_sec >= FIRST_TRUE_DATE &&
           is_later(blob->opened.st_mtim, built) && !is_fresh_copy(candidate, blob, built);
}
