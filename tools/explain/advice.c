#include "explain/report.h"

#include "base/path.h"
#include "base/tree.h"
#include "format/core/root.h"
#include "format/elf_note.h"
#include "launch/namespace.h"
#include "launch/place.h"

#include <fcntl.h>
#include <jansson.h>

#define DPKG_LISTS "/var/lib/dpkg/info"
#define NOTE_PACKAGE UINT32_C(0xcafe1a7e)

static void note(struct report *report, const char *format, ...) DBGFS_PRINTF(2);
static void note(struct report *report, const char *format, ...)
{
    AUTO_FREE char *text = TEXT_FORMAT_ARGUMENTS(format);
    if (!texts_contain(&report->notes, text))
        texts_add(&report->notes, text);
}

/* From the note that Fedora, Ubuntu and newer Debian put in each file. */
static char *package_by_note(const char *path)
{
    AUTO_CLOSE int fd = -1;
    struct extent file;
    AUTO_ELF struct elf elf = {0};
    AUTO_BUFFER struct buffer bytes = {0};
    if (dbgfs_failed(root_open(NULL, path, &fd, NULL)) || dbgfs_failed(extent_of_file(fd, &file)) ||
        dbgfs_failed(elf_open(file, &elf)) ||
        dbgfs_failed(elf_load(&elf, elf_find(&elf, ".note.package"), &bytes)))
        return NULL;
    struct cursor notes = cursor_over_buffer(&bytes, elf.order);
    struct elf_note found;
    if (!elf_note_next(&notes, 4, &found) || found.type != NOTE_PACKAGE)
        return NULL;
    json_auto_t *json = json_loads(cursor_string(&found.contents), 0, NULL);
    const char *name = NULL;
    const char *version = NULL;
    return json_unpack(json, "{ssss}", "name", &name, "version", &version) == 0
               ? text_format("%s %s", name, version)
               : NULL;
}

static char *package_by_dpkg(const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);
    AUTO_TEXTS struct texts names = {0};
    if (!real || !text_after(real, "/usr/") ||
        dbgfs_failed(directory_names(AT_FDCWD, DPKG_LISTS, &names)))
        return NULL;
    /* Lists may have either path of what is now under /usr. */
    AUTO_FREE char *line = text_format("\n%s\n", real);
    AUTO_FREE char *old_line = text_format("\n%s\n", real + strlen("/usr"));
    VECTOR_EACH(name, &names) {
        AUTO_FREE char *list = path_join(DPKG_LISTS, *name);
        AUTO_BUFFER struct buffer text = {0};
        if (text_ends_with(list, ".list") && !dbgfs_failed(file_load(list, &text)) &&
            (strstr((char *)text.items, line) || strstr((char *)text.items, old_line)))
            return text_format("%.*s", (int)strcspn(*name, ":") - (strchr(*name, ':') ? 0 : 5),
                               *name);
    }
    return NULL;
}

static void advise_on_debug_file(struct report *report, const struct dbgfs_module *module,
                                 const struct dbgfs_part *part)
{
    const char *name = module->path ? module->path : report->subject;
    AUTO_FREE char *package = module->disk_path ? package_by_note(module->disk_path) : NULL;
    if (!package && module->disk_path)
        package = package_by_dpkg(module->disk_path);
    if (module->id.size == 0 && !module->program.debuglink)
        note(report,
             "%s has no DWARF, build ID or debuglink, so no file can be matched to it. "
             "Build it with -g and link it with -Wl,--build-id.",
             name);
    else if (package)
        note(report,
             "%s is from the package %s. Name its -dbgsym, -dbg or -debuginfo package of "
             "the same version with -s, or your distribution's debuginfod server.",
             name, package);
    else if (part->is_found)
        note(report,
             "Only a symbol table was found for %s, which gives no lines or variables. "
             "Was it built with -g?",
             name);
    else if (part->rejected.count > 0)
        note(report,
             "What was found for %s is of no use for this build. Name the debug file that "
             "was made with it, or its archive, with -s.",
             name);
    else
        note(report,
             "No source has the debug file of %s. Name the directory, archive, package or "
             "server that holds it with -s.",
             name);
}

/* As one word of a command that the user may paste into a shell. */
static char *shell_word(const char *path)
{
    if (needs_no_quoting(path))
        return text_copy(path);
    AUTO_BUFFER struct buffer quoted = {0};
    for (; *path; path++)
        buffer_append(&quoted, *path == '\'' ? "'\"'\"'" : path, *path == '\'' ? 5 : 1);
    return text_format("'%.*s'", (int)quoted.count, (const char *)quoted.items);
}

/* Only a program's own skeletons keep their names; a debug file's are rewritten as it is served. */
static void advise_on_reach(struct report *report, const struct dbgfs_module *module)
{
    VECTOR_EACH(skeleton, &module->program.skeletons) {
        AUTO_FREE char *path = dbgfs_unit_path(skeleton);
        if (!module->disk_path || access(path, F_OK) == 0)
            continue;
        const char *obstacle = graft_obstacle(path);
        AUTO_FREE char *word = shell_word(module->disk_path);
        note(report,
             "readelf and LLVM's tools%s look for the units of %s only in its build tree "
             "(comp_dir), where %s is gone. %s%s. This writes a package for the clients that read "
             "one: dbgfs dwp -s SOURCE -o %s.dwp %s",
             dbgfs_units_are_reachable(&module->program.skeletons) ? ""
                                                                   : ", and gdb 13 with DWARF 5,",
             module->path, path,
             obstacle ? "'dbgfs run' cannot show it there, since "
                      : "'dbgfs run' shows it there; a plain mount cannot",
             obstacle ? obstacle : "", word, word);
        return;
    }
}

static void advise_on_module(struct report *report, const struct dbgfs_module *module)
{
    const char *name = module->path ? module->path : report->subject;
    VECTOR_EACH(part, &module->parts) {
        const bool lacks_dwarf = part->kind == DBGFS_PART_DEBUGINFO &&
                                 (!part->is_found || part->file.roles & DBGFS_SYMBOLS);
        /* Whoever asks by ID alone may well have the program. */
        if (lacks_dwarf ||
            (!part->is_found && (module->path || part->kind != DBGFS_PART_EXECUTABLE)))
            report->is_complete = false;
        if (lacks_dwarf)
            advise_on_debug_file(report, module, part);
        else if (!part->is_found && part->kind == DBGFS_PART_EXECUTABLE && module->mapped)
            note(
                report,
                "Name the package, image or directory that holds the core's missing files with -s, "
                "the directory that was its root with --root, or its program with --exe.");
        else if (!part->is_found && part->kind == DBGFS_PART_SUPPLEMENT)
            note(report,
                 "The debug file of %s shares DWARF through %s, which may be in another "
                 "package of the same build.",
                 name, part->name);
        else if (!part->is_found && part->kind == DBGFS_PART_UNIT)
            note(report,
                 "Variables and types of the missing units of %s will not print. Name the "
                 ".dwo files or .dwp of this very build with -s; their names do not matter.",
                 name);
    }
    advise_on_reach(report, module);
}

void report_advise(struct report *report)
{
    VECTOR_EACH(problem, &report->closure.problems) {
        note(report, "%s", *problem);
        report->is_complete = false;
    }
    VECTOR_EACH(module, &report->closure.modules)
        advise_on_module(report, module);
    VECTOR_EACH(source, &report->sources.sources) {
        VECTOR_EACH(problem, &source->problems)
            note(report, "%s", *problem);
        if (report->is_complete || text_equal(source->name, DBGFS_SYSTEM_DIRECTORY))
            continue;
        VECTOR_EACH(left_out, &source->notes)
            note(report, "%s", *left_out);
    }
}
