#include "recording/tar.h"

#include "base/path.h"
#include "recording/recording.h"

#include <archive.h>
#include <archive_entry.h>
#include <jansson.h>

enum {
    FIXED_TIME = 946684800, /* 2000-01-01: tar warns about time 0. */
    SIZE_FIELD_OFFSET = 124,
    SIZE_FIELD_SIZE = 12,
};

DEFINE_AUTO(struct archive_entry, archive_entry_free)

static la_ssize_t append_output(struct archive *archive, void *buffer, const void *bytes,
                                size_t size)
{
    (void)archive;
    buffer_append(buffer, bytes, size);
    return (la_ssize_t)size;
}

static struct archive_entry *entry_create(const char *name, bool executable)
{
    struct archive_entry *entry = memory_check(archive_entry_new());
    archive_entry_copy_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | (executable ? 0700 : 0600));
    archive_entry_set_mtime(entry, FIXED_TIME, 0);
    return entry;
}

/* GNU's format takes names of any length and any bytes, and sizes past 8 GiB. */
static struct dbgfs_error *append_entry(struct buffer *bytes, struct archive_entry *entry)
{
    struct archive *archive = memory_check(archive_write_new());
    struct dbgfs_error *error = NULL;
    if (archive_write_set_format_gnutar(archive) != ARCHIVE_OK ||
        archive_write_set_bytes_per_block(archive, 0) != ARCHIVE_OK ||
        archive_write_open(archive, bytes, NULL, append_output, NULL) != ARCHIVE_OK ||
        archive_write_header(archive, entry) != ARCHIVE_OK)
        error = dbgfs_error_new(DBGFS_SYSTEM, "cannot make a tar header: %s",
                                archive_error_string(archive));
    const size_t end = bytes->count;
    archive_write_fail(archive); /* Or closing it would write the contents, as zeros. */
    archive_write_close(archive);
    archive_write_free(archive);
    bytes->count = end; /* Drops the mark that ends an archive. */
    return error;
}

struct dbgfs_error *tar_append_header(struct buffer *bytes, const char *name, uint64_t size,
                                      bool executable)
{
    AUTO(archive_entry_free) struct archive_entry *entry = entry_create(name, executable);
    archive_entry_set_size(entry, (la_int64_t)size);
    return append_entry(bytes, entry);
}

static void append_zeros(struct buffer *bytes, size_t size)
{
    static const uint8_t zeros[2 * TAR_BLOCK_SIZE];
    buffer_append(bytes, zeros, size);
}

void tar_append_padding(struct buffer *bytes, uint64_t size)
{
    append_zeros(bytes, align_up(size, TAR_BLOCK_SIZE) - size);
}

static char *name_under(const char *directory, const char *path)
{
    AUTO_FREE char *confined = path_confine(path);
    return path_join(directory, *confined ? confined : "unnamed");
}

static char *preferred_name(const struct member *member)
{
    if (member->roles & ROLE_CORE)
        return name_under("cores", path_base(member->path));
    if (member->roles & ROLE_RR_TRACE)
        return name_under("rr", member->path);
    if (member->roles & (ROLE_EXECUTABLE | ROLE_THREAD_DB))
        return name_under("sysroot", member->path);
    if (member->roles & ROLE_SOURCE)
        return name_under("source", member->path);
    if (member->roles & ROLE_DWP)
        return name_under("debug", path_base(member->path));
    if (member->roles & ROLE_DWO || member->build_id.size == 0)
        return name_under("debug", member->path);
    const struct dbgfs_id_text id = dbgfs_id_format(&member->build_id);
    return text_format("debug/.build-id/%.2s/%s.debug", id.hex, id.hex + 2);
}

/* Takes a name unless it is in use, or below a file. `in_use` maps a name to whether it is a file.
 */
static bool claim_name(json_t *in_use, const char *name)
{
    for (const char *slash = name; (slash = strchr(slash + 1, '/'));) {
        const size_t length = (size_t)(slash - name);
        if (json_is_true(json_object_getn(in_use, name, length)))
            return false;
        json_object_setn_new_nocheck(in_use, name, length, json_false());
    }
    return !json_object_get(in_use, name) &&
           json_object_set_new_nocheck(in_use, name, json_true()) == 0;
}

static struct dbgfs_error *append_link(json_t *in_use, const char *path,
                                       const struct member *member, struct buffer *bytes)
{
    AUTO_FREE char *name = name_under("sysroot", path);
    if (!*path || !claim_name(in_use, name))
        return NULL;
    AUTO(archive_entry_free) struct archive_entry *entry = entry_create(name, true);
    archive_entry_copy_hardlink(entry, member->name);
    return append_entry(bytes, entry);
}

struct dbgfs_error *tar_name_members(struct manifest *manifest, struct buffer *trailer)
{
    json_auto_t *in_use = json_object();
    for (size_t i = 0; i < manifest->members.count; i++) {
        struct member *member = &manifest->members.items[i];
        AUTO_FREE char *name = preferred_name(member);
        free(member->name);
        member->name = claim_name(in_use, name) ? TAKE(name) : text_format("other/%zu/%s", i, name);
    }
    VECTOR_EACH(target, &manifest->targets) {
        VECTOR_EACH(recorded, &target->modules) {
            if (recorded->member >= manifest->members.count)
                continue;
            const struct member *member = &manifest->members.items[recorded->member];
            TRY(append_link(in_use, recorded->module.path, member, trailer));
            VECTOR_EACH(name, &recorded->module.names)
                TRY(append_link(in_use, *name, member, trailer));
        }
    }
    append_zeros(trailer, 2 * TAR_BLOCK_SIZE);
    return NULL;
}

bool tar_manifest_size(const char header[TAR_BLOCK_SIZE], uint64_t *size)
{
    char digits[SIZE_FIELD_SIZE + 1] = {0};
    memcpy(digits, header + SIZE_FIELD_OFFSET, SIZE_FIELD_SIZE);
    *size = strtoull(digits, NULL, 8);
    return memcmp(header, RECORDING_MANIFEST_NAME, sizeof RECORDING_MANIFEST_NAME) == 0;
}
