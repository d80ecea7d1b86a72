/* The sysroot of a core or a recorded program: each module under every name that it goes by. */
#include "sysroot/sysroot.h"

#include "base/path.h"
#include "state.h"

static void add_link_in(struct node *top, const char *directory, const char *name,
                        const char *target)
{
    AUTO_FREE char *path = text_format("%s/%s", directory, name);
    nodes_add_link(top, path, target);
}

/* The kernel's name for it comes first. */
static void list_names(const struct dbgfs_module *module, struct texts *names)
{
    if (module->path && *path_base(module->path))
        texts_add(names, module->path);
    VECTOR_EACH(name, &module->mapped->names)
        if (*path_base(*name))
            texts_add(names, *name);
    if (module->mapped->deleted)
        VECTOR_PUSH(names, text_format("%s (deleted)", module->path));
}

static bool is_same_file(const struct node *node, const struct dbgfs_part *own)
{
    return own->is_found && node->kind == NODE_FILE && digest_equal(&node->key, &own->file.key);
}

/* A name that two modules go by is for neither, whether or not both were found. */
static void claim_name(struct node *top, const char *path, const struct dbgfs_part *own)
{
    struct node *node = nodes_add(top, path, own->is_found ? NODE_FILE : NODE_ABSENT);
    if (node)
        node->key = own->file.key;
    else if ((node = nodes_find(top, path)) && node->kind == NODE_FILE && !is_same_file(node, own))
        node->kind = NODE_ABSENT;
}

static bool is_reserved(const char *path)
{
    AUTO_FREE char *confined = path_confine(path);
    return path_below(confined, SYSROOT_OWN);
}

static void add_module(struct node *top, const struct dbgfs_module *module)
{
    AUTO_TEXTS struct texts names = {0};
    list_names(module, &names);
    const struct dbgfs_part *own = module->parts.items;
    VECTOR_EACH(name, &names) {
        AUTO_FREE char *flat = path_join(SYSROOT_LIBRARIES, path_base(*name));
        claim_name(top, flat, own);
        if (!is_reserved(*name))
            claim_name(top, *name, own);
        if (**name != '/' && module->kind == MODULE_LIBRARY)
            nodes_add(top, SYSROOT_RELATIVE, NODE_DIRECTORY);
    }
    if (own->is_found && module->kind == MODULE_PROGRAM) {
        if (names.count > 0 && nodes_find(top, names.items[0]))
            nodes_add_link(top, SYSROOT_PROGRAM, names.items[0]);
        nodes_add_file(top, SYSROOT_PROGRAM, &own->file.key);
    }
}

/* Without an ID, a debugger knows the debug file only by its name, beside the module. */
static void add_linked_debug_file(struct node *top, const struct dbgfs_module *module,
                                  const char *name)
{
    const struct dbgfs_part *debug = dbgfs_module_part(module, DBGFS_PART_DEBUGINFO);
    if (module->id.size > 0 || module->program.has_dwarf || !module->program.debuglink || !debug ||
        !debug->is_found || is_reserved(name))
        return;
    AUTO_FREE char *directory = path_parent(name);
    AUTO_FREE char *path = path_join(directory, path_base(module->program.debuglink));
    nodes_add_file(top, path, &debug->file.key);
}

static void add_companions(struct node *top, const struct dbgfs_module *module)
{
    AUTO_TEXTS struct texts names = {0};
    list_names(module, &names);
    VECTOR_EACH(name, &names) {
        AUTO_FREE char *confined = path_confine(*name);
        const struct node *node = nodes_find(top, confined);
        AUTO_FREE char *climbing = text_format(ROOM_TO_CLIMB "/%s", *name);
        AUTO_FREE char *place = path_confine(climbing);
        add_link_in(top, SYSROOT_OWN "/lldb", place,
                    node && node->kind == NODE_FILE ? confined : SYSROOT_STAND_IN);
        add_linked_debug_file(top, module, *name);
    }
}

static struct dbgfs_error *find_thread_db(struct dbgfs_resolver *resolver,
                                          const struct dbgfs_core *core,
                                          const struct dbgfs_part *libc, struct dbgfs_file *file)
{
    const struct manifest *manifest = core->recording ? recording_manifest(core->recording) : NULL;
    for (size_t i = 0; manifest && i < manifest->members.count; i++)
        if (manifest->members.items[i].roles & ROLE_THREAD_DB)
            return dbgfs_recorded_file(resolver, core, i, file);
    const struct dbgfs_key key = {
        .kind = DBGFS_KEY_MEMBER, .name = DBGFS_THREAD_DB, .beside = &libc->file};
    TRY(dbgfs_find(resolver, &key, file));
    return dbgfs_follow(resolver, file);
}

/* gdb loads this library into itself. The one that fits came with the C library. */
static void add_thread_db(struct dbgfs_resolver *resolver, struct sysroot *sysroot,
                          const struct dbgfs_module *module)
{
    AUTO_FILE struct dbgfs_file file = {0};
    if (!resolver->options->trust || !module->parts.items->is_found ||
        !dbgfs_module_is_libc(module) ||
        dbgfs_failed(find_thread_db(resolver, sysroot->core, module->parts.items, &file)))
        return;
    nodes_add_file(&sysroot->top, SYSROOT_LIBRARIES "/" DBGFS_THREAD_DB, &file.key);
    AUTO_TEXTS struct texts names = {0};
    list_names(module, &names);
    VECTOR_EACH(path, &names) {
        AUTO_FREE char *directory = path_parent(*path);
        add_link_in(&sysroot->top, directory, DBGFS_THREAD_DB,
                    SYSROOT_LIBRARIES "/" DBGFS_THREAD_DB);
    }
}

static void note_missing(const struct dbgfs_module *module, struct texts *notes)
{
    const struct dbgfs_part *own = module->parts.items;
    const char *cause = own->rejected.count > 0 ? own->rejected.items->objection : own->failure;
    VECTOR_PUSH(notes,
                text_format("%s is left out: %s%s; name a source of %s%s with -s",
                            *module->path ? module->path : "a module without a name",
                            cause ? "the file at hand was passed over, since " : "",
                            cause ? cause : "it is in no source", module->id.size ? "build " : "it",
                            dbgfs_id_format(&module->id).hex));
}

struct dbgfs_error *sysroot_of_core(struct dbgfs_resolver *resolver,
                                    const struct sysroot_subject *subject, struct sysroot *sysroot)
{
    struct dbgfs_closure *closure = &sysroot->closure;
    TRY(dbgfs_cores_open(resolver, subject->url ? subject->url : subject->file.root_path,
                         &closure->cores));
    const size_t count = closure->cores.count;
    if (subject->number >= count)
        return dbgfs_error_new(DBGFS_LIMIT, "%s: there is no core %zu; it holds %zu",
                               subject->file.origin, subject->number + 1, count);
    sysroot->core = &closure->cores.items[subject->number];
    TRY(dbgfs_closure_add_core(resolver, sysroot->core, closure));

    if (count > 1 && subject->number == 0)
        VECTOR_PUSH(&sysroot->notes, text_format("this is the first of %zu cores and programs in "
                                                 "%s; 'dbgfs replay --number' picks another",
                                                 count, subject->file.origin));
    VECTOR_EACH(problem, &closure->problems)
        texts_add(&sysroot->notes, *problem);
    sysroot->sources.hides_host_files = !closure->root;
    struct stat status;
    if (!sysroot->core->recording && !closure->root && stat(subject->file.root_path, &status) == 0)
        sysroot->sources.dumped_at = status.st_mtime;
    VECTOR_EACH(module, &closure->modules)
        if (module->kind != MODULE_VDSO)
            add_module(&sysroot->top, module);
    VECTOR_EACH(module, &closure->modules) {
        if (module->kind == MODULE_VDSO)
            continue;
        add_companions(&sysroot->top, module);
        add_thread_db(resolver, sysroot, module);
        if (!module->parts.items->is_found)
            note_missing(module, &sysroot->notes);
    }
    return NULL;
}

struct dbgfs_error *sysroot_stand_in(const struct sysroot *sysroot, struct buffer *bytes)
{
    if (!sysroot->core || !sysroot->core->blob)
        return dbgfs_error_new(DBGFS_ABSENT, "there is no core");
    /* Up to the entry point, headers of both classes are alike; zeros after it mean "none". */
    uint8_t header[sizeof(Elf64_Ehdr)] = {0};
    TRY(extent_read(sysroot->core->blob->extent, 0, header, offsetof(Elf64_Ehdr, e_entry)));
    header[offsetof(Elf64_Ehdr, e_type) + (header[EI_DATA] == ELFDATA2MSB)] = ET_DYN;
    buffer_append(bytes, header, sizeof header);
    return NULL;
}
