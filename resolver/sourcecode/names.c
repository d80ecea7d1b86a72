/* In the cache, each file is a byte of flags, its checksum, and its path with a NUL. */
#include "sourcecode/names.h"

#include "derive/derive.h"

enum {
    VERSION = 1,
    HAS_MD5 = 1 << 0,
    IS_AMBIGUOUS = 1 << 1,
};

struct inputs {
    const struct dbgfs_file *debug;
    const struct dbgfs_file *supplement;
};

static struct dbgfs_error *read_dwarf(struct dbgfs_resolver *resolver, const struct inputs *inputs,
                                      struct source_files *names)
{
    AUTO_BLOB struct dbgfs_blob *blob = NULL;
    AUTO_BLOB struct dbgfs_blob *shared_blob = NULL;
    AUTO_ELF struct elf elf = {0};
    AUTO_ELF struct elf shared = {0};
    if (inputs->supplement) {
        TRY(dbgfs_open(resolver, inputs->supplement, DBGFS_ORIGINAL, &shared_blob));
        TRY(dbgfs_error_wrap(elf_open(shared_blob->extent, &shared), "%s",
                             inputs->supplement->origin));
    }
    TRY(dbgfs_open(resolver, inputs->debug, DBGFS_ORIGINAL, &blob));
    struct dbgfs_error *error = elf_open(blob->extent, &elf);
    if (!error)
        error = source_files_read(&elf, shared_blob ? &shared : NULL, names);
    if (!error && shared_blob)
        error = dbgfs_blob_check(shared_blob);
    return dbgfs_error_wrap(error ?: dbgfs_blob_check(blob), "%s", inputs->debug->origin);
}

static struct dbgfs_error *write_names(struct dbgfs_resolver *resolver, void *inputs, int fd)
{
    AUTO_SOURCE_FILES struct source_files names = {0};
    TRY(read_dwarf(resolver, inputs, &names));
    AUTO_BUFFER struct buffer bytes = {0};
    VECTOR_EACH(name, &names) {
        const uint8_t flags =
            (name->has_md5 ? HAS_MD5 : 0) | (name->is_ambiguous ? IS_AMBIGUOUS : 0);
        buffer_append(&bytes, &flags, sizeof flags);
        buffer_append(&bytes, name->md5, sizeof name->md5);
        buffer_append(&bytes, name->path, strlen(name->path) + 1);
    }
    return file_write(fd, 0, bytes.items, bytes.count);
}

struct dbgfs_error *names_read(struct dbgfs_resolver *resolver, const struct dbgfs_file *debug,
                               const struct dbgfs_file *supplement, struct source_files *names)
{
    struct hasher identity = derivation_start("source files", VERSION);
    derivation_add_input(&identity, &debug->key);
    if (supplement)
        derivation_add_input(&identity, &supplement->key);
    AUTO_BLOB struct dbgfs_blob *blob = NULL;
    TRY(derive(resolver, &identity, "listing the source files of", debug->origin, write_names,
               &(struct inputs){debug, supplement}, &blob));
    AUTO_BUFFER struct buffer bytes = {0};
    TRY(extent_load(blob->extent, 0, blob->extent.size, &bytes));
    for (struct cursor in = cursor_over(bytes.items, bytes.count, ORDER_LITTLE);
         in.at < bytes.count;) {
        const uint8_t flags = cursor_u8(&in);
        const uint8_t *md5 = cursor_take(&in, LINE_MD5_SIZE);
        const char *path = cursor_string(&in);
        if (in.failed)
            return dbgfs_error_new(DBGFS_SYSTEM, "the cache is damaged; run dbgfs cache verify");
        struct source_file name = {.path = text_copy(path),
                                   .has_md5 = flags & HAS_MD5,
                                   .is_ambiguous = flags & IS_AMBIGUOUS};
        memcpy(name.md5, md5, sizeof name.md5);
        VECTOR_PUSH(names, name);
    }
    return NULL;
}
