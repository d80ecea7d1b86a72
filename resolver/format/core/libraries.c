/* The search follows ld.so(8). */
#include "format/core/libraries.h"

#include "base/path.h"
#include "format/core/dynamic.h"
#include "format/core/linker_cache.h"
#include "format/core/root.h"

#include <sys/param.h>

enum {
    MAX_LIBRARIES = 4096,
    MAX_ATTEMPTS = 1 << 22, /* Files tried, in all. */
    MAX_CONFIGURATION_SIZE = 16 << 20,
};

/* A file that the dynamic linker would have loaded. */
struct object {
    char *path;
    char *real_path;
    struct dynamic dynamic;
    const struct object *loader; /* NULL for the program. */
};

struct walk {
    const struct library_search *search;
    struct libraries *libraries;
    struct elf program; /* For its machine only: its file is closed. */
    VECTOR(struct object *) objects;
    struct texts settled; /* Names that need no further search. */
    struct buffer cache;
    struct texts default_directories;
    size_t attempts;
};

/* Debian's names for the directories of each architecture. */
static const struct {
    uint16_t machine;
    const char *tuple;
} multiarch[] = {
    {EM_X86_64, "x86_64-linux-gnu"},     {EM_386, "i386-linux-gnu"},
    {EM_AARCH64, "aarch64-linux-gnu"},   {EM_ARM, "arm-linux-gnueabihf"},
    {EM_ARM, "arm-linux-gnueabi"},       {EM_RISCV, "riscv64-linux-gnu"},
    {EM_PPC64, "powerpc64le-linux-gnu"}, {EM_PPC, "powerpc-linux-gnu"},
    {EM_S390, "s390x-linux-gnu"},        {EM_MIPS, "mips64el-linux-gnuabi64"},
};

static void object_destroy(struct object *object)
{
    free(object->path);
    free(object->real_path);
    dynamic_clear(&object->dynamic);
    free(object);
}
DEFINE_AUTO(struct object, object_destroy)

static void walk_clear(struct walk *walk)
{
    elf_close(&walk->program);
    VECTOR_EACH(object, &walk->objects)
        object_destroy(*object);
    free(walk->objects.items);
    texts_clear(&walk->settled);
    buffer_clear(&walk->cache);
    texts_clear(&walk->default_directories);
}

static struct dbgfs_error *object_open(const struct walk *walk, const char *path, struct elf *elf,
                                       struct object **result)
{
    AUTO(object_destroy) struct object *object = NEW(struct object);
    AUTO_CLOSE int fd = -1;
    struct extent file;
    TRY(root_open(walk->search->root, path, &fd, &object->real_path));
    TRY(extent_of_file(fd, &file));
    TRY(dbgfs_error_wrap(elf_open_segments(file, elf), "%s", path));
    TRY(dbgfs_error_wrap(dynamic_read(elf, &object->dynamic), "%s", path));
    object->path = text_copy(*path == '/' ? path : object->real_path);
    *result = TAKE(object);
    return NULL;
}

/* Like the dynamic linker, passes over a file that it cannot use. */
static struct object *try_path(struct walk *walk, const char *path)
{
    AUTO_ELF struct elf elf = {0};
    AUTO(object_destroy) struct object *object = NULL;
    if (++walk->attempts > MAX_ATTEMPTS || dbgfs_failed(object_open(walk, path, &elf, &object)))
        return NULL;
    return elf_same_machine(&elf, &walk->program) ? TAKE(object) : NULL;
}

static char *expand_origin(const char *text, const struct object *object)
{
    AUTO_FREE char *origin = path_parent(object->path);
    struct buffer expanded = {0};
    while (*text && expanded.count < PATH_MAX) {
        const char *rest = text_after(text, "$ORIGIN") ?: text_after(text, "${ORIGIN}");
        buffer_append(&expanded, rest ? origin : text, rest ? strlen(origin) : 1);
        text = rest ? rest : text + 1;
    }
    buffer_append(&expanded, "", 1);
    return (char *)expanded.items;
}

/* `list`, which may be NULL, is separated by colons, and `owner` gives its $ORIGIN. */
static struct object *try_list(struct walk *walk, const char *list, const struct object *owner,
                               const char *name)
{
    AUTO_TEXTS struct texts directories = {0};
    texts_split(&directories, list && walk->attempts <= MAX_ATTEMPTS ? list : "", ":");
    struct object *found = NULL;
    for (size_t i = 0; !found && i < directories.count; i++) {
        AUTO_FREE char *directory = expand_origin(directories.items[i], owner);
        AUTO_FREE char *path = path_join(directory, name);
        found = try_path(walk, path);
    }
    return found;
}

static struct object *try_system(struct walk *walk, const char *name)
{
    AUTO_TEXTS struct texts paths = {0};
    linker_cache_find(cursor_over_buffer(&walk->cache, walk->program.order), name, &paths);
    VECTOR_EACH(directory, &walk->default_directories)
        VECTOR_PUSH(&paths, path_join(*directory, name));
    struct object *found = NULL;
    for (size_t i = 0; !found && i < paths.count; i++)
        found = try_path(walk, paths.items[i]);
    return found;
}

static struct object *find(struct walk *walk, const struct object *loader, const char *name)
{
    if (strchr(name, '/')) {
        AUTO_FREE char *path = expand_origin(name, loader);
        return try_path(walk, path);
    }
    struct object *found = NULL;
    for (const struct object *owner = loader; !found && owner && !loader->dynamic.runpath;
         owner = owner->loader)
        found = try_list(walk, owner->dynamic.runpath ? NULL : owner->dynamic.rpath, owner, name);
    if (!found)
        found = try_list(walk, walk->search->library_path, walk->objects.items[0], name);
    if (!found)
        found = try_list(walk, loader->dynamic.runpath, loader, name);
    if (!found && !loader->dynamic.shuns_default_directories)
        found = try_system(walk, name);
    return found;
}

static struct dbgfs_error *load(struct walk *walk, const struct object *loader, const char *name)
{
    if (texts_contain(&walk->settled, name))
        return NULL;
    texts_add(&walk->settled, name);
    AUTO(object_destroy) struct object *found = find(walk, loader, name);
    if (walk->settled.count > 2 * MAX_LIBRARIES || walk->attempts > MAX_ATTEMPTS)
        return dbgfs_error_new(DBGFS_LIMIT, "%s: too many libraries or places to look for them",
                               walk->objects.items[0]->path);
    VECTOR_EACH(object, &walk->objects)
        if (found && text_equal((*object)->real_path, found->real_path))
            return NULL;
    VECTOR_PUSH(walk->libraries, (struct library){
                                     .name = text_copy(name),
                                     .needed_by = text_copy(loader->path),
                                     .path = found ? text_copy(found->path) : NULL,
                                     .real_path = found ? text_copy(found->real_path) : NULL,
                                 });
    if (!found)
        return NULL;
    if (found->dynamic.soname)
        texts_add(&walk->settled, found->dynamic.soname);
    found->loader = loader;
    VECTOR_PUSH(&walk->objects, TAKE(found));
    return NULL;
}

/* Appends a file of the system's configuration, which need not exist. */
static void load_configuration(const struct walk *walk, const char *path, struct buffer *bytes)
{
    AUTO_CLOSE int fd = -1;
    struct extent file;
    if (!dbgfs_failed(root_open(walk->search->root, path, &fd, NULL)) &&
        !dbgfs_failed(extent_of_file(fd, &file)))
        dbgfs_failed(extent_load(file, 0, MIN(file.size, MAX_CONFIGURATION_SIZE), bytes));
}

/* musl has no cache: /lib/ld-musl-ARCH.so.1 reads directories from /etc/ld-musl-ARCH.path. */
static void configure_musl(struct walk *walk, const char *linker)
{
    AUTO_FREE char *path = text_format("/etc/%.*s.path", (int)strcspn(linker, "."), linker);
    AUTO_BUFFER struct buffer list = {0};
    load_configuration(walk, path, &list);
    buffer_append(&list, "", 1);
    texts_split(&walk->default_directories,
                list.count > 1 ? (const char *)list.items : "/lib:/usr/local/lib:/usr/lib", ":\n");
    texts_add(&walk->settled, "libc.so"); /* The dynamic linker is the C library too. */
}

static void configure_glibc(struct walk *walk)
{
    load_configuration(walk, "/etc/ld.so.cache", &walk->cache);
    struct texts *directories = &walk->default_directories;
    for (size_t i = 0; i < COUNT_OF(multiarch); i++) {
        if (multiarch[i].machine != walk->program.machine)
            continue;
        VECTOR_PUSH(directories, path_join("/lib", multiarch[i].tuple));
        VECTOR_PUSH(directories, path_join("/usr/lib", multiarch[i].tuple));
    }
    texts_split(directories, "/lib64:/usr/lib64:/lib32:/usr/lib32:/lib:/usr/lib", ":");
}

struct dbgfs_error *libraries_find(const char *program, const struct library_search *search,
                                   struct libraries *libraries)
{
    CLEANUP(walk_clear) struct walk walk = {.search = search, .libraries = libraries};
    struct object *first = NULL;
    TRY(object_open(&walk, program, &walk.program, &first));
    VECTOR_PUSH(&walk.objects, first);
    /* A program's $ORIGIN is where its file really is; a library's, where it was found. */
    free(first->path);
    first->path = text_copy(first->real_path);

    const char *interpreter = first->dynamic.interpreter;
    if (interpreter && text_after(path_base(interpreter), "ld-musl-"))
        configure_musl(&walk, path_base(interpreter));
    else
        configure_glibc(&walk);
    if (interpreter)
        TRY(load(&walk, first, interpreter));
    for (size_t i = 0; i < walk.objects.count; i++) {
        const struct object *object = walk.objects.items[i];
        VECTOR_EACH(name, &object->dynamic.needed)
            TRY(load(&walk, object, *name));
    }
    return NULL;
}

void libraries_clear(struct libraries *libraries)
{
    VECTOR_EACH(library, libraries) {
        free(library->name);
        free(library->needed_by);
        free(library->path);
        free(library->real_path);
    }
    free(libraries->items);
    *libraries = (struct libraries){0};
}
