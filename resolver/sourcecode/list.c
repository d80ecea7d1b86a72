/* The source files of one build, read once and kept among the resolver's recent blobs. */
#include "dbgfs/sourcecode.h"

#include "base/path.h"
#include "derive/derive.h"
#include "sourcecode/names.h"

enum {
    MAX_DETOURS = 4 /* For each path. */
};

static void destroy(void *contents)
{
    struct dbgfs_sourcecode *code = contents;
    VECTOR_EACH(file, &code->files) {
        free(file->named.path);
        free(file->place);
    }
    free(code->files.items);
    free(code->ends.items);
    texts_clear(&code->detours);
    dbgfs_file_clear(&code->debug);
    free(code);
}

void dbgfs_sourcecode_release(struct dbgfs_sourcecode *code)
{
    dbgfs_blob_release(code->holder);
}

static void add_detours(struct texts *detours, const char *path)
{
    const char *at = path;
    for (int count = 0; count < MAX_DETOURS && (at = strstr(at, "/../")); count++) {
        AUTO_FREE char *spelled = memory_check(strndup(path, (size_t)(at - path)));
        AUTO_FREE char *directory = path_confine(spelled);
        if (*directory)
            VECTOR_PUSH(detours, text_format("%s/", directory));
        while (text_after(at, "/../"))
            at += strlen("/..");
    }
}

/* What confining a path loses: -1 if it is absolute, else how far it climbs above its start. */
static int anchor_of(const char *path)
{
    if (*path == '/')
        return -1;
    int depth = 0;
    int climb = 0;
    while (*path) {
        AUTO_FREE char *component = path_shift(&path);
        depth += text_equal(component, "..") ? -1 : !text_equal(component, ".");
        climb = -depth > climb ? -depth : climb;
    }
    return climb;
}

static void merge(struct source_file *kept, const struct source_file *other)
{
    kept->is_ambiguous |= other->is_ambiguous;
    if (kept->has_md5 && other->has_md5) {
        kept->is_ambiguous |= memcmp(kept->md5, other->md5, sizeof kept->md5) != 0;
        return;
    }
    kept->is_ambiguous |= anchor_of(kept->path) != anchor_of(other->path);
    if (other->has_md5)
        memcpy(kept->md5, other->md5, sizeof kept->md5);
    kept->has_md5 |= other->has_md5;
}

static int by_place(const void *a, const void *b)
{
    const struct dbgfs_source_file *first = a;
    const struct dbgfs_source_file *second = b;
    return strcmp(first->place, second->place) ?: strcmp(first->named.path, second->named.path);
}

static void arrange(struct source_files *named, struct dbgfs_sourcecode *code)
{
    VECTOR_EACH(file, named) {
        add_detours(&code->detours, file->path);
        char *place = path_confine(file->path);
        VECTOR_PUSH(&code->files, (struct dbgfs_source_file){TAKE(*file), place});
    }
    texts_sort_unique(&code->detours);
    VECTOR_SORT(&code->files, by_place);
    size_t kept = 0;
    VECTOR_EACH(file, &code->files) {
        struct dbgfs_source_file *last = kept > 0 ? &code->files.items[kept - 1] : NULL;
        const bool is_repeat = last && text_equal(last->place, file->place);
        if (is_repeat)
            merge(&last->named, &file->named);
        if (is_repeat || !*file->place) {
            free(file->named.path);
            free(file->place);
        } else {
            code->files.items[kept++] = *file;
        }
    }
    code->files.count = kept;
    ends_add(&code->ends, code);
    ends_sort(&code->ends);
}

struct dbgfs_error *dbgfs_sourcecode_open(struct dbgfs_resolver *resolver,
                                          const struct dbgfs_file *debug,
                                          struct dbgfs_sourcecode **code)
{
    if (!(debug->roles & DBGFS_DWARF) || debug->roles & DBGFS_MACHO)
        return dbgfs_error_new(DBGFS_ABSENT, "%s: not an ELF file with DWARF", debug->origin);
    AUTO_FILE struct dbgfs_file supplement = {0};
    if (debug->link) {
        struct dbgfs_error *error = dbgfs_find_supplement(resolver, debug, &supplement);
        dbgfs_error_catch(&error, DBGFS_ABSENT);
        TRY(error);
    }
    struct hasher hasher = derivation_start("arranged source files", 1);
    derivation_add_input(&hasher, &debug->key);
    derivation_add_input(&hasher, &supplement.key);
    hasher_add_text(&hasher, debug->origin);
    const struct digest identity = hasher_finish(&hasher);
    struct dbgfs_blob *holder = recent_blob(&resolver->recent, &identity);
    if (!holder) {
        AUTO_SOURCE_FILES struct source_files named = {0};
        TRY(names_read(resolver, debug, supplement.origin ? &supplement : NULL, &named));
        struct dbgfs_sourcecode *new = NEW(struct dbgfs_sourcecode);
        new->debug = dbgfs_file_copy(debug);
        arrange(&named, new);
        holder = new->holder = dbgfs_blob_within(NULL, (struct extent){.fd = -1}, identity);
        holder->contents = new;
        holder->destroy_contents = destroy;
        recent_keep(&resolver->recent, holder);
    }
    *code = holder->contents;
    return NULL;
}

static int compare_place(const void *place, const void *file)
{
    return strcmp(place, ((const struct dbgfs_source_file *)file)->place);
}

const struct dbgfs_source_file *dbgfs_sourcecode_at(const struct dbgfs_sourcecode *code,
                                                    const char *place)
{
    return code->files.count == 0 ? NULL
                                  : bsearch(place, code->files.items, code->files.count,
                                            sizeof *code->files.items, compare_place);
}

static int compare_file_start(const void *prefix, const void *file)
{
    return strncmp(prefix, ((const struct dbgfs_source_file *)file)->place, strlen(prefix));
}

static int compare_text_start(const void *prefix, const void *text)
{
    return strncmp(prefix, *(char *const *)text, strlen(prefix));
}

bool dbgfs_sourcecode_has_directory(const struct dbgfs_sourcecode *code, const char *place)
{
    AUTO_FREE char *prefix = text_format("%s%s", place, *place ? "/" : "");
    return (code->files.count > 0 && bsearch(prefix, code->files.items, code->files.count,
                                             sizeof *code->files.items, compare_file_start)) ||
           (code->detours.count > 0 && bsearch(prefix, code->detours.items, code->detours.count,
                                               sizeof *code->detours.items, compare_text_start));
}
