#include "source/roots.h"

int roots_by_path(const void *a, const void *b)
{
    return strcmp(((const struct root *)a)->path, ((const struct root *)b)->path);
}

struct root *roots_find(const struct roots *roots, const char *path)
{
    const struct root sought = {.path = (char *)path};
    return roots->count ? bsearch(&sought, roots->items, roots->count, sizeof sought, roots_by_path)
                        : NULL;
}

void roots_add_all(struct roots *to, const struct roots *from)
{
    VECTOR_EACH(root, from)
        VECTOR_PUSH(to, (struct root){root->key, text_copy(root->path), root->size});
}
