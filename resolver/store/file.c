#include "dbgfs/file.h"

#include "base/text.h"

struct dbgfs_file dbgfs_file_copy(const struct dbgfs_file *file)
{
    struct dbgfs_file copy = *file;
    char **const texts[] = {&copy.name, &copy.origin, &copy.link, &copy.root_path};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (*texts[i])
            *texts[i] = text_copy(*texts[i]);
    return copy;
}

void dbgfs_file_clear(struct dbgfs_file *file)
{
    free(file->name);
    free(file->origin);
    free(file->link);
    free(file->root_path);
    *file = (struct dbgfs_file){0};
}

struct digest dbgfs_member_key(const struct digest *container, uint64_t ordinal)
{
    struct hasher hasher = hasher_start();
    hasher_add(&hasher, container, sizeof *container);
    hasher_add_number(&hasher, ordinal);
    struct digest key = hasher_finish(&hasher);
    /* Members of one container sort together, so indexing it changes few pages of the catalog. */
    const uint32_t place = htobe32((uint32_t)ordinal);
    memcpy(key.bytes, container->bytes + sizeof key.bytes - sizeof place, sizeof place);
    memcpy(key.bytes + sizeof place, &place, sizeof place);
    return key;
}

void dbgfs_files_clear(struct dbgfs_files *files)
{
    VECTOR_EACH(file, files)
        dbgfs_file_clear(file);
    free(files->items);
    *files = (struct dbgfs_files){0};
}
