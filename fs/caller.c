#include "caller.h"

#include "area.h"
#include "base/path.h"
#include "base/tree.h"
#include "format/core/root.h"
#include "store/catalog.h"

#include <fcntl.h>
#include <sys/fsuid.h>

enum {
    MAX_FILES = 4096
};

char *caller_path(const struct request *request, const char *name)
{
    return text_format("/proc/%d/%s", request->caller, name);
}

void caller_descriptors(const struct request *request, struct texts *links)
{
    AUTO_FREE char *directory = caller_path(request, "fd");
    AUTO_TEXTS struct texts numbers = {0};
    dbgfs_error_free(directory_names(AT_FDCWD, directory, &numbers));
    VECTOR_EACH(number, &numbers)
        VECTOR_PUSH(links, path_join(directory, *number));
}

/*
 * Units and the tree's own files say nothing of what the caller reads. And closing any descriptor
 * of the catalog would drop all of SQLite's locks on it.
 */
static bool is_left_alone(const struct request *request, const char *path)
{
    const char *mountpoint = request->tree->options->mountpoint;
    return text_after(path_base(path), CATALOG_NAME) || text_ends_with(path, ".dwo") ||
           (mountpoint && path_below(path, mountpoint));
}

/* On root's shared mount, a path that a caller brings up is followed with the caller's rights. */
static bool act_as_caller(const struct request *request)
{
    if (!request->tree->options->public_only || geteuid() != 0 || request->user == 0)
        return false;
    setfsgid(request->group);
    setfsuid(request->user);
    return true;
}

static void stop_acting(const bool *is_acting)
{
    if (*is_acting) {
        setfsuid(0);
        setfsgid(getegid());
    }
}
#define AS_CALLER(request)                                                                         \
    CLEANUP(stop_acting) __attribute__((unused)) const bool is_acting = act_as_caller(request)

void caller_programs_add(struct caller_programs *programs, const char *path,
                         struct known_program *known)
{
    char *copy = text_copy(path);
    known->holders++;
    VECTOR_PUSH(programs, (struct caller_program){copy, path_base(copy), known});
}

void caller_programs_clear(struct caller_programs *programs)
{
    VECTOR_EACH(program, programs) {
        free(program->path);
        known_program_release(program->known);
    }
    free(programs->items);
    *programs = (struct caller_programs){0};
}

static void add_open_file(const struct request *request, const char *path, int fd,
                          struct caller_programs *found)
{
    AUTO_KNOWN struct known_program *known = programs_read_disk(&request->tree->programs, fd);
    if (known && (known->program.id.size > 0 || known->program.debuglink ||
                  known->program.has_dwarf || known->program.has_scripts))
        caller_programs_add(found, path, known);
}

void caller_add_linked(const struct request *request, const char *link,
                       struct caller_programs *found)
{
    AUTO_FREE char *path = link_read(link);
    AUTO_CLOSE int fd = -1;
    if (!path || *path != '/' || is_left_alone(request, path) ||
        dbgfs_failed(root_open(NULL, link, &fd, NULL)))
        return;
    if (text_ends_with(path, " (deleted)"))
        *strrchr(path, ' ') = '\0';
    add_open_file(request, path, fd, found);
}

void caller_add_named(const struct request *request, const char *path,
                      struct caller_programs *found)
{
    AS_CALLER(request);
    AUTO_FREE char *root = request->caller ? caller_path(request, "root") : NULL;
    AUTO_CLOSE int fd = -1;
    if (found->count < MAX_FILES && !is_left_alone(request, path) &&
        !dbgfs_failed(root_open(root, path, &fd, NULL)))
        add_open_file(request, path, fd, found);
}

static char *working_directory(const struct request *request)
{
    AUTO_FREE char *link = caller_path(request, "cwd");
    return link_read(link);
}

/* The path from the caller's root, or NULL. `*directory` keeps its working directory once read. */
static char *absolute_for(const struct request *request, const char *path, char **directory)
{
    if (*path == '/' && !text_after(path, "/proc/self/cwd"))
        return text_copy(path);
    if (!*directory)
        *directory = working_directory(request);
    const char *relative = *path == '/' ? path + strlen("/proc/self/cwd") : path;
    return *directory ? text_format("%s/%s", *directory, relative) : NULL;
}

void caller_arguments(const struct request *request, struct texts *paths)
{
    AUTO_FREE char *cmdline = caller_path(request, "cmdline");
    AUTO_BUFFER struct buffer text = {0};
    if (dbgfs_failed(file_load(cmdline, &text)))
        return;
    AUTO_FREE char *directory = NULL;
    const char *start = (const char *)text.items;
    for (const char *word = start; (word += strlen(word) + 1) < start + text.count;) {
        const char *equals = strchr(word, '=');
        AUTO_FREE char *path =
            absolute_for(request, *word == '-' && equals ? equals + 1 : word, &directory);
        if (path && !text_after(path_base(path), CATALOG_NAME))
            VECTOR_PUSH(paths, TAKE(path));
    }
}

void caller_add_arguments(const struct request *request, struct caller_programs *found)
{
    AUTO_TEXTS struct texts paths = {0};
    caller_arguments(request, &paths);
    VECTOR_EACH(path, &paths)
        caller_add_named(request, *path, found);
}

bool caller_client(const struct request *request, enum client *client)
{
    AUTO_FREE char *link = caller_path(request, "exe");
    return programs_client(&request->tree->programs, link, client);
}

bool caller_sees(const struct request *request, const char *path, struct stat *status)
{
    AUTO_FREE char *directory = NULL;
    AUTO_FREE char *absolute = absolute_for(request, path, &directory);
    if (!absolute)
        return false;
    AUTO_FREE char *rooted = text_format("/proc/%d/root%s", request->caller, absolute);
    AS_CALLER(request);
    if (stat(rooted, status) == 0)
        return true;
    /* A normal user's mount cannot take on the caller's rights, so it tells only what is public. */
    const bool is_foreign =
        !is_acting && request->tree->options->public_only && request->user != geteuid();
    AUTO_FREE char *real = is_foreign ? realpath(absolute, NULL) : NULL;
    return (!is_foreign || (real && path_is_public(real, NULL, -1))) && stat(absolute, status) == 0;
}
