#include "net/debuginfod.h"

#include "base/path.h"

static const char *const KINDS[] = {
    [DEBUGINFOD_DEBUGINFO] = "debuginfo",
    [DEBUGINFOD_EXECUTABLE] = "executable",
    [DEBUGINFOD_DWP] = "dwp",
    [DEBUGINFOD_GSYM] = "gsym",
    [DEBUGINFOD_SOURCE] = "source/",
    [DEBUGINFOD_SECTION] = "section/",
};

void debuginfod_parse_urls(const char *value, struct texts *urls)
{
    AUTO_TEXTS struct texts words = {0};
    texts_split(&words, value, " \t\r\n");
    VECTOR_EACH(word, &words) {
        char *url = *word;
        if (text_after(url, "ima:"))
            continue;
        if (!strchr(url, '?')) {
            while (text_ends_with(url, "/") && !text_ends_with(url, ":///"))
                url[strlen(url) - 1] = '\0';
        }
        if (*url && !texts_contain(urls, url))
            texts_add(urls, url);
    }
}

char *debuginfod_path(const struct dbgfs_id *id, enum debuginfod_kind kind, const char *name)
{
    /* debuginfod indexes sources with ".." resolved; at a static store, it could climb out. */
    AUTO_FREE char *source = kind == DEBUGINFOD_SOURCE ? path_confine(name) : NULL;
    const char *rest = kind == DEBUGINFOD_SECTION ? name : source ?: "";
    return text_format("buildid/%s/%s%s", dbgfs_id_format(id).hex, KINDS[kind], rest);
}

bool debuginfod_parse_path(const char *path, struct dbgfs_id *id, enum debuginfod_kind *kind)
{
    const char *rest = text_after(path, "buildid/") ?: "";
    AUTO_FREE char *hex = path_shift(&rest);
    *id = dbgfs_id_parse(hex, strlen(hex));
    for (*kind = 0; *kind < DEBUGINFOD_SOURCE; ++*kind)
        if (text_equal(rest, KINDS[*kind]))
            return id->size > 0;
    return false;
}
