#include "base/path.h"

const char *path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_parent(const char *path)
{
    const size_t length = (size_t)(path_base(path) - path);
    return memory_check(strndup(path, length > 1 ? length - 1 : length));
}

char *path_join(const char *directory, const char *name)
{
    if (*name == '/' || !*directory)
        return text_copy(name);
    return text_format("%s%s%s", directory, text_ends_with(directory, "/") ? "" : "/", name);
}

char *path_confine(const char *path)
{
    char *clean = memory_allocate(strlen(path) + 1);
    size_t end = 0;
    for (size_t length = 0; *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        if (length == 2 && path[0] == '.' && path[1] == '.') {
            const char *slash = memrchr(clean, '/', end);
            end = slash ? (size_t)(slash - clean) : 0;
        } else if (length != 1 || path[0] != '.') {
            if (end > 0)
                clean[end++] = '/';
            memcpy(clean + end, path, length);
            end += length;
        }
    }
    clean[end] = '\0';
    return clean;
}

const char *path_below(const char *path, const char *directory)
{
    const char *rest = text_after(path, directory);
    if (!rest || !*rest || !*directory || text_ends_with(directory, "/"))
        return rest;
    return *rest == '/' ? rest + 1 : NULL;
}

char *path_shift(const char **path)
{
    const size_t length = strcspn(*path, "/");
    char *component = memory_check(strndup(*path, length));
    *path += length + strspn(*path + length, "/");
    return component;
}
