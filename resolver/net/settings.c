#include "net/settings.h"

#include "base/file.h"
#include "base/path.h"

#include <ctype.h>

const char *settings_variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

char *settings_find(const char *variable, const char *name)
{
    const char *named = settings_variable(variable);
    const char *home = settings_variable("HOME");
    AUTO_FREE char *path = named ? text_copy(named) : home ? path_join(home, name) : NULL;
    return path && access(path, F_OK) == 0 ? TAKE(path) : NULL;
}

struct dbgfs_error *settings_load(const char *path, char **text)
{
    AUTO_BUFFER struct buffer content = {0};
    TRY(file_load(path, &content));
    const char *start = (const char *)content.items;
    if (strlen(start) != content.count)
        return dbgfs_error_new(DBGFS_CORRUPT, "%s: not UTF-8 text", path);
    *text = text_copy(text_after(start, "\xef\xbb\xbf") ?: start);
    return NULL;
}

char *settings_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (size_t end = strlen(text); end > 0 && isspace((unsigned char)text[end - 1]); end--)
        text[end - 1] = '\0';
    return text;
}

struct dbgfs_error *settings_read(const char *path, settings_visitor *visit, void *context)
{
    AUTO_FREE char *content = NULL;
    TRY(settings_load(path, &content));
    struct settings_line line = {0};
    size_t number = 1;
    for (char *rest = content; rest; number++) {
        char *raw = strsep(&rest, "\n");
        line.text = settings_trim(raw);
        line.indented = line.text != raw;
        char *close = line.text[0] == '[' ? strrchr(line.text, ']') : NULL;
        if (close) {
            *close = '\0';
            line.section = settings_trim(line.text + 1);
        } else if (line.text[0] && !strchr("#;", line.text[0])) {
            TRY(dbgfs_error_wrap(visit(context, &line), "%s: line %zu", path, number));
        }
    }
    return NULL;
}
