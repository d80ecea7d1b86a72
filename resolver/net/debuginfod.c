#include "net/debuginfod.h"

#include "base/path.h"
#include "net/clock.h"
#include "net/remote_request.h"
#include "net/state.h"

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

bool debuginfod_is_replaced(struct remote *server, const char *path, uint64_t size)
{
    struct absences *absences = server->net->absences;
    AUTO_FREE char *replacement = text_format("a replacement for %s", path);
    if (absences_contain(absences, server->identity, path, clock_ms()) ||
        absences_contain(absences, server->identity, replacement, clock_ms()))
        return false;
    /* Not HEAD, which the stock server refuses. */
    const struct http_request request = {.to_store = true, .length = 1};
    struct http_reply reply;
    struct dbgfs_error *error = remote_request(server, path, request, &reply);
    const bool is_replaced = !error && reply.info.size != size && reply.info.size != UINT64_MAX;
    dbgfs_error_catch(&error, DBGFS_ABSENT);
    if (!dbgfs_failed(error) && !is_replaced)
        absences_add(absences, server->identity, replacement, clock_ms());
    return is_replaced;
}
