#include "derive/unit_list.h"

#include "derive/derive.h"

enum {
    VERSION = 1
};

static struct dbgfs_error *write_list(struct dbgfs_resolver *resolver, void *file, int fd)
{
    AUTO_PROGRAM struct dbgfs_program program = {0};
    TRY(dbgfs_program_of(resolver, file, &program));
    AUTO_BUFFER struct buffer list = {0};
    VECTOR_EACH(skeleton, &program.skeletons) {
        buffer_append_number(&list, skeleton->id, sizeof skeleton->id, ORDER_LITTLE);
        buffer_append(&list, skeleton->name, strlen(skeleton->name) + 1);
        buffer_append(&list, skeleton->directory, strlen(skeleton->directory) + 1);
    }
    return file_write(fd, 0, list.items, list.count);
}

struct dbgfs_error *unit_list_get(struct dbgfs_resolver *resolver, const struct dbgfs_file *file,
                                  struct skeletons *skeletons)
{
    if (!(file->roles & DBGFS_HAS_SKELETONS))
        return NULL;
    struct hasher identity = derivation_start("unit list", VERSION);
    derivation_add_input(&identity, &file->key);
    AUTO_BLOB struct dbgfs_blob *blob = NULL;
    TRY(derive(resolver, &identity, "listing the units of", file->origin, write_list, (void *)file,
               &blob));
    AUTO_BUFFER struct buffer list = {0};
    TRY(extent_load(blob->extent, 0, blob->extent.size, &list));
    for (struct cursor in = cursor_over_buffer(&list, ORDER_LITTLE); cursor_left(&in) > 0;) {
        struct skeleton skeleton = {.id = cursor_u64(&in)};
        skeleton.name = text_copy(cursor_string(&in));
        skeleton.directory = text_copy(cursor_string(&in));
        VECTOR_PUSH(skeletons, skeleton);
    }
    return NULL;
}
