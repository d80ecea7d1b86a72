/* What the areas share in giving their answers. */
#include "area.h"

#include "base/path.h"

#include <limits.h>

void answer_clear(struct answer *answer)
{
    free(answer->target);
    dbgfs_blob_release(answer->blob);
    *answer = (struct answer){0};
}

struct dbgfs_error *answer_link(const struct request *request, struct answer *answer,
                                const char *format, ...)
{
    AUTO_FREE char *path = TEXT_FORMAT_ARGUMENTS(format);
    struct buffer target = {0};
    for (const char *slash = request->path; (slash = strchr(slash, '/')); slash++)
        buffer_append(&target, "../", 3);
    buffer_append(&target, path, strlen(path) + 1);
    answer->shape = SHAPE_LINK;
    answer->target = (char *)target.items;
    return NULL;
}

struct dbgfs_error *answer_identity(const struct request *request, const struct dbgfs_file *file,
                                    struct answer *answer)
{
    const char *name = path_base(request->path);
    return answer_link(request, answer, "%s/%s/%s", files_area.name, digest_format(&file->key).hex,
                       text_equal(name, path_base(file->name)) ? name : READY_DEBUG);
}

void children_add(struct children *children, const char *path, enum shape shape)
{
    char *name = path_shift(&path);
    const struct child *last = children->count ? &children->items[children->count - 1] : NULL;
    if (!*name || strlen(name) > NAME_MAX || (last && text_equal(last->name, name)))
        free(name);
    else
        VECTOR_PUSH(children, (struct child){name, *path ? SHAPE_DIRECTORY : shape});
}

void children_clear(struct children *children)
{
    VECTOR_EACH(child, children)
        free(child->name);
    free(children->items);
    *children = (struct children){0};
}

struct dbgfs_id shift_id(const char **rest)
{
    AUTO_FREE char *hex = path_shift(rest);
    return dbgfs_id_parse(hex, strlen(hex));
}
