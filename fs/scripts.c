#include "scripts.h"

#include "base/path.h"
#include "caller.h"
#include "split.h"

bool is_withheld(const struct request *request, const char *path)
{
    static const char *const scripts[] = {".py", ".pyc", ".scm", ".gdb", "gdbinit", "lldbinit"};
    const char *name = path_base(path);
    bool is_code = text_after(name, "libthread_db.so") && !text_ends_with(name, ".debug");
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        is_code |= text_ends_with(name, scripts[i]);
    return is_code && !request->tree->options->trust;
}

/* gdb runs what is below its own debug directory unasked. */
static bool is_trusting_gdb(const struct request *request)
{
    enum client client = CLIENT_OTHER;
    return caller_sees(request, DBGFS_SYSTEM_DIRECTORY "/" DBGFS_CONTROL_DIRECTORY,
                       &(struct stat){0}) &&
           caller_client(request, &client) && client_is_gdb(client);
}

/* The files that gdb reads most, which are known to have no scripts. */
static bool is_ready_form(const char *path)
{
    const char *rest = path_below(path, builds_area.name);
    return rest ? shift_id(&rest).size > 0 && (text_equal(rest, READY_DEBUG) || is_unit_name(rest))
                : path_below(path, units_area.name) != NULL;
}

static bool any_has_scripts(const struct caller_programs *programs)
{
    VECTOR_EACH(program, programs)
        if (program->known->program.has_scripts)
            return true;
    return false;
}

static bool caller_names_scripts(const struct request *request)
{
    AUTO_VIEW struct view *view = readers_look(request);
    AUTO_CALLER_PROGRAMS struct caller_programs named = {0};
    caller_add_arguments(request, &named);
    return any_has_scripts(&view->programs) || any_has_scripts(&named);
}

/*
 * A program that the user opens may name any file as a script, whatever its suffix, and its
 * debuglink may lead to a file's original bytes.
 */
struct dbgfs_error *scripts_check(const struct request *request, const struct dbgfs_blob *blob)
{
    if (request->tree->options->trust || !request->caller || is_ready_form(request->path) ||
        !is_trusting_gdb(request))
        return NULL;
    AUTO_ELF struct elf elf = {0};
    if (dbgfs_failed(elf_open(blob->extent, &elf)) ? caller_names_scripts(request)
                                                   : dbgfs_elf_has_scripts(&elf))
        return dbgfs_error_new(DBGFS_ABSENT, "gdb might run it as a script, which needs --trust");
    return NULL;
}
