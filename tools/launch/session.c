/* No name from a core, and none that the user chose, is ever put into a debugger's command. */
#include "launch/session.h"

#include "base/path.h"
#include "base/tree.h"
#include "command.h"
#include "launch/auto_load.h"
#include "launch/debugger.h"
#include "launch/place.h"
#include "sysroot/layout.h"

enum {
    MAX_NOTES = 10
};

bool session_has(const struct session *session, const char *name)
{
    AUTO_FREE char *path = path_join(session->sysroot, name);
    return access(path, F_OK) == 0;
}

static struct dbgfs_error *read_lines(const struct session *session, const char *name,
                                      struct texts *lines)
{
    AUTO_FREE char *path = path_join(session->sysroot, name);
    AUTO_BUFFER struct buffer text = {0};
    TRY(file_load(path, &text));
    texts_split(lines, (const char *)text.items, "\n");
    return NULL;
}

struct dbgfs_error *session_check(const struct session *session)
{
    AUTO_TEXTS struct texts lines = {0};
    if (dbgfs_failed(read_lines(session, SYSROOT_NOTES, &lines))) {
        dbgfs_error_free(read_lines(session, SYSROOT_FAILURE, &lines));
        return dbgfs_error_new(DBGFS_CORRUPT, "%s",
                               lines.count ? lines.items[0] : "cannot open the core or recording");
    }
    for (size_t i = 0; i < lines.count && i < MAX_NOTES; i++)
        say_text(lines.items[i]);
    if (lines.count > MAX_NOTES)
        say("and %zu more; see 'dbgfs explain'", lines.count - MAX_NOTES);
    return NULL;
}

void session_show_sources(const struct session *session, struct texts *options)
{
    const enum client client = session->client;
    /* A live process may load any library, and the mount's own view follows that. */
    const bool is_live = session->is_mounted && !session->subjects->core;
    AUTO_FREE char *exact =
        is_live ? text_format("%s/.sources/.up/.up/.up/.up", session->tree)
                : text_format("%s/" SYSROOT_SOURCE "/" ROOM_TO_CLIMB, session->sysroot);
    AUTO_FREE char *searched =
        is_live ? text_copy(exact)
                : text_format("%s/" SYSROOT_SEARCH "/" ROOM_TO_CLIMB, session->sysroot);
    if (client == CLIENT_LLDB) {
        debugger_add_setting(client, options, "settings append target.source-map / %s/ . %s", exact,
                             exact);
    } else if (session->subjects->core) {
        debugger_add_setting(client, options, "directory %s", searched);
    } else {
        /* The user's own files go first, and so cost no search. */
        debugger_add_setting(client, options, "set $_dbgfs = $_gdb_setting_str(\"directories\")");
        debugger_add_setting(client, options, "eval \"set directories %%s:%s\", $_dbgfs", searched);
    }
}

static void set_up_gdb(const struct session *session, struct texts *options,
                       const struct texts *arguments)
{
    const enum client client = session->client;
    const char *root = session->sysroot;
    debugger_add_setting(client, options, "set sysroot %s", root);
    debugger_add_setting(client, options, "set solib-search-path %s/" SYSROOT_LIBRARIES, root);
    if (session->trust)
        debugger_add_setting(client, options,
                             "set libthread-db-search-path %s/" SYSROOT_LIBRARIES ":$sdir", root);
    else
        auto_load_distrust(session->tree, options);
    /* What this machine has at a path may be another file. Of two rules, gdb takes the first. */
    bool has_own_rule = false;
    VECTOR_EACH(word, arguments)
        has_own_rule |= strstr(*word, "substitute-path") != NULL;
    if (!has_own_rule)
        debugger_add_setting(client, options,
                             "set substitute-path / %s/" SYSROOT_SOURCE "/" ROOM_TO_CLIMB, root);
    auto_load_host_printers(session->tree, options);
}

/* gdb opens a library's relative path from the working directory, sysroot or not. */
static void load_elsewhere(const struct session *session, struct texts *options,
                           struct texts *arguments)
{
    debugger_add_setting(session->client, options, "cd %s/" SYSROOT_RELATIVE, session->sysroot);
    AUTO_FREE char *here = getcwd(NULL, 0);
    texts_add(options, "-ex");
    VECTOR_PUSH(options, here && needs_no_quoting(here) ? text_format("cd %s", here)
                                                        : text_format("cd /proc/%d/cwd", getpid()));
    VECTOR_EACH(word, arguments) {
        if (session->subjects->program && text_equal(*word, session->subjects->program)) {
            free(*word);
            *word = path_absolute(session->subjects->program);
        }
    }
}

/* By its own name if possible, which lldb shows in every frame. */
static char *program_path(const struct session *session)
{
    AUTO_FREE char *link = path_join(session->sysroot, SYSROOT_PROGRAM);
    char *real = realpath(link, NULL);
    if (!real || needs_no_quoting(real))
        return real;
    free(real);
    return TAKE(link);
}

/*
 * The sysroot's own, if it has one: gdb warns of a program whose date is later than the core's, and
 * lldb evaluates what is between backticks in a name.
 */
static char *core_path(const struct session *session)
{
    const struct subjects *subjects = session->subjects;
    const bool is_as_given =
        subjects->is_plain && subjects->program && needs_no_quoting(subjects->core);
    if (!is_as_given && session_has(session, SYSROOT_CORE))
        return path_join(session->sysroot, SYSROOT_CORE);
    return subjects->is_plain ? path_absolute(subjects->core) : NULL;
}

void session_open_core(const struct session *session, struct texts *options,
                       struct texts *arguments)
{
    const struct subjects *subjects = session->subjects;
    if (session->client == CLIENT_LLDB)
        debugger_add_setting(CLIENT_LLDB, options,
                             "platform select remote-linux --sysroot %s/" SYSROOT_FOR_LLDB,
                             session->sysroot);
    else
        set_up_gdb(session, options, arguments);
    if (session->client != CLIENT_LLDB && session_has(session, SYSROOT_RELATIVE))
        load_elsewhere(session, options, arguments);

    AUTO_FREE char *program = subjects->program ? NULL : program_path(session);
    if (program) {
        texts_add(options, session->client == CLIENT_LLDB ? "--file" : "--se");
        texts_add(options, program);
    }
    AUTO_FREE char *core = core_path(session);
    if (core) {
        texts_add(options, "--core");
        texts_add(options, core);
    }
}
