#include "store/labels.h"

#include "base/path.h"
#include "format/sniff.h"

void labels_add(struct texts *labels, const char *kind, const char *value)
{
    VECTOR_PUSH(labels, text_format("%s%s", kind, value));
}

void labels_add_id(struct texts *labels, const char *kind, const struct dbgfs_id *id)
{
    if (id->size > 0)
        labels_add(labels, kind, dbgfs_id_format(id).hex);
}

void labels_add_unit(struct texts *labels, uint64_t unit)
{
    const struct dbgfs_id id = dbgfs_id_from_number(unit, sizeof unit);
    labels_add_id(labels, LABEL_UNIT, &id);
}

void labels_add_crc(struct texts *labels, uint32_t crc)
{
    const struct dbgfs_id id = dbgfs_id_from_number(crc, sizeof crc);
    labels_add_id(labels, LABEL_CRC, &id);
}

/* The ID in `first` followed by `second` up to its suffix. */
static struct dbgfs_id join_id(const char *first, const char *second)
{
    AUTO_FREE char *hex = text_format("%s%.*s", first, (int)strcspn(second, "."), second);
    return dbgfs_id_parse(hex, strlen(hex));
}

struct dbgfs_id id_in_path(const char *path)
{
    AUTO_TEXTS struct texts parts = {0};
    texts_split(&parts, path, "/");
    const size_t count = parts.count;
    const char *base = count > 0 ? parts.items[count - 1] : "";
    const char *parent = count > 1 ? parts.items[count - 2] : "";
    const char *above = count > 2 ? parts.items[count - 3] : "";

    const char *ssqp = strstr(parent, "elf-buildid-");
    if (ssqp)
        return join_id("", strrchr(ssqp, '-') + 1);
    if (text_equal(base, "debuginfo") || text_equal(base, "executable")) {
        /* Sentry splits the ID as .build-id does; debuginfod does not. */
        const struct dbgfs_id split = join_id(strlen(above) == 2 ? above : "", parent);
        return split.size > 0 ? split : join_id("", parent);
    }
    return strlen(parent) == 2 ? join_id(parent, base) : (struct dbgfs_id){0};
}

/* Where `directory` starts as whole components of `path`, or NULL. */
static const char *find_directory(const char *path, const char *directory)
{
    for (const char *at = path; (at = strstr(at, directory)); at++)
        if (at == path || at[-1] == '/')
            return at;
    return NULL;
}

const char *install_path(const char *path)
{
    const char *debug = find_directory(path, "lib/debug/");
    return debug ? debug + strlen("lib/debug/") : find_directory(path, ".dwz/");
}

static void add_names(const char *path, struct texts *labels)
{
    labels_add(labels, LABEL_NAME, path_base(path));
    const char *installed = install_path(path);
    if (installed && !text_after(installed, ".build-id/"))
        labels_add(labels, LABEL_PATH, installed);
}

void labels_of_name(const char *path, struct texts *labels)
{
    add_names(path, labels);
    AUTO_FREE char *plain = memory_check(strndup(path, name_length_decompressed(path)));
    if (!text_equal(plain, path))
        add_names(plain, labels);
    const struct dbgfs_id id = id_in_path(plain);
    labels_add_id(labels, LABEL_ID, &id);
    if (find_directory(path, ".dwz/"))
        texts_add(labels, LABEL_DWZ);
}
