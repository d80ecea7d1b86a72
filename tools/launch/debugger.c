#include "launch/debugger.h"

#include "base/path.h"
#include "format/core/root.h"

static char *find_on_path(const char *word)
{
    AUTO_TEXTS struct texts directories = {0};
    if (!strchr(word, '/') && getenv("PATH"))
        texts_split(&directories, getenv("PATH"), ":");
    VECTOR_EACH(directory, &directories) {
        AUTO_FREE char *path = path_join(*directory, word);
        if (access(path, X_OK) == 0)
            return TAKE(path);
    }
    return text_copy(word);
}

enum client debugger_identify(const char *word)
{
    AUTO_FREE char *path = find_on_path(word);
    AUTO_FREE char *real = NULL;
    AUTO_CLOSE int fd = -1;
    struct extent program = {.fd = -1};
    if (dbgfs_failed(root_open(NULL, path, &fd, &real)) ||
        dbgfs_failed(extent_of_file(fd, &program)))
        return CLIENT_OTHER;
    const enum client client = client_identify(word, program);
    return client == CLIENT_OTHER && strstr(path_base(real), "lldb")
               ? client_identify(real, program)
               : client;
}

bool debugger_attaches(char *const *words)
{
    static const char *const starts[] = {"-p", "--pid", "--attach", "attach ", "process attach"};
    for (; *words && !text_equal(*words, "--") && !text_equal(*words, "--args"); words++) {
        if (**words && strspn(*words, "0123456789") == strlen(*words))
            return true;
        for (size_t i = 0; i < COUNT_OF(starts); i++)
            if (text_after(*words, starts[i]))
                return true;
    }
    return false;
}

void debugger_add_setting(enum client client, struct texts *options, const char *format, ...)
{
    texts_add(options, client == CLIENT_LLDB ? "-O" : "-iex");
    VECTOR_PUSH(options, TEXT_FORMAT_ARGUMENTS(format));
}

void debugger_point(enum client client, const char *tree, bool trust, struct texts *options)
{
    if (client == CLIENT_LLDB) {
        debugger_add_setting(client, options, "settings append target.debug-file-search-paths %s",
                             tree);
        return;
    }
    /* A gdb from an SDK has a directory of its own, and the user's .gdbinit may name more. */
    debugger_add_setting(client, options,
                         "set $_dbgfs = $_gdb_setting_str(\"debug-file-directory\")");
    /* A gdb before 9 cannot read its settings, and is left with this. */
    debugger_add_setting(client, options, "set debug-file-directory %s", tree);
    debugger_add_setting(client, options, "eval \"set debug-file-directory %s:%%s\", $_dbgfs",
                         tree);
    if (trust) {
        debugger_add_setting(client, options, "add-auto-load-safe-path %s", tree);
        debugger_add_setting(client, options, "add-auto-load-scripts-directory %s", tree);
    }
}
