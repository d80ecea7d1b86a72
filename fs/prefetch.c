/*
 * One thread works out what each caller will ask for next, and fetches it. Unlike a closure, that
 * adds none of the caller's files to the sources, where other callers would find them.
 */
#include "prefetch.h"

#include "area.h"
#include "base/parallel.h"
#include "base/path.h"
#include "base/tree.h"
#include "caller.h"
#include "dbgfs/remote.h"
#include "dbgfs/units.h"
#include "format/core/core.h"
#include "format/core/libraries.h"
#include "format/core/root.h"
#include "process.h"
#include "store/labels.h"

#include <search.h>

enum {
    WIDTH = 32,
    MAX_NOTICES = 256,
    MAX_SEEN = 1 << 16,
};

/* What has been looked at, for each process. */
struct foresight {
    void *seen; /* A tsearch tree of digests. */
    size_t count;
};

struct needs {
    VECTOR_FIELDS(struct dbgfs_key);
};

struct survey {
    struct foresight *foresight;
    const struct request *request;
    struct needs *needs;
    uint64_t process;
    char *root;
};

static void foresight_clear(struct foresight *foresight)
{
    tdestroy(foresight->seen, free);
    *foresight = (struct foresight){0};
}

static int compare_digests(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct digest));
}

/* Whether this is the first time that these bytes come up for the process. */
static bool is_new(const struct survey *survey, const void *bytes, size_t size)
{
    struct hasher hasher = hasher_start();
    hasher_add_number(&hasher, survey->process);
    hasher_add(&hasher, bytes, size);
    AUTO_FREE struct digest *digest = NEW(struct digest);
    *digest = hasher_finish(&hasher);
    if (tfind(digest, &survey->foresight->seen, compare_digests))
        return false;
    tsearch(TAKE(digest), &survey->foresight->seen, compare_digests);
    survey->foresight->count++;
    return true;
}

static struct known_program *read_program(const struct survey *survey, const char *path)
{
    AUTO_CLOSE int fd = -1;
    return dbgfs_failed(root_open(survey->root, path, &fd, NULL))
               ? NULL
               : programs_read_disk(&survey->request->tree->programs, fd);
}

/* `mapped` is what a core says, or NULL to take the file's word. */
static void add_module(const struct survey *survey, const char *path,
                       const struct core_module *mapped)
{
    AUTO_KNOWN struct known_program *known = read_program(survey, path);
    const struct dbgfs_id *id = mapped ? &mapped->build_id : known ? &known->program.id : NULL;
    if (!id || id->size == 0 || !is_new(survey, id->bytes, id->size))
        return;
    const bool is_on_disk = known && dbgfs_id_equal(&known->program.id, id);
    if (!is_on_disk && mapped && mapped->kind != MODULE_VDSO)
        VECTOR_PUSH(survey->needs, (struct dbgfs_key){.kind = DBGFS_KEY_EXECUTABLE, .id = *id});
    if (!is_on_disk || !known->program.has_dwarf)
        VECTOR_PUSH(survey->needs, (struct dbgfs_key){.kind = DBGFS_KEY_DEBUGINFO, .id = *id});
}

static void add_core(const struct survey *survey, const struct elf *elf)
{
    AUTO_CORE struct core core = {0};
    dbgfs_error_free(core_read(elf, &core));
    /* Debuggers go in the order of loading, which is mostly that of falling addresses. */
    for (size_t i = core.modules.count; i-- > 0;)
        add_module(survey, core.modules.items[i].path, &core.modules.items[i]);
}

static void add_libraries(const struct survey *survey, const char *program)
{
    AUTO_LIBRARIES struct libraries libraries = {0};
    dbgfs_error_free(
        libraries_find(program, &(struct library_search){.root = survey->root}, &libraries));
    VECTOR_EACH(library, &libraries)
        if (library->path)
            add_module(survey, library->path, NULL);
}

/* Adds the modules of a core, or the libraries of a program if its `path` is given. */
static void add_file(const struct survey *survey, int fd, const char *path)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return;
    const struct digest version = dbgfs_file_version(&status);
    const struct extent file = {.fd = fd, .size = (uint64_t)status.st_size};
    AUTO_ELF struct elf elf = {0};
    if (!is_new(survey, &version, sizeof version) || dbgfs_failed(elf_open_segments(file, &elf)))
        return;
    if (elf.type == ET_CORE)
        add_core(survey, &elf);
    else if (path)
        add_libraries(survey, path);
}

static void add_files(const struct survey *survey, const struct texts *paths)
{
    VECTOR_EACH(given, paths) {
        AUTO_FREE char *path = path_absolute(*given);
        AUTO_CLOSE int fd = -1;
        if (!dbgfs_failed(root_open(survey->root, path, &fd, NULL)))
            add_file(survey, fd, path);
    }
}

static void add_named_files(const struct survey *survey)
{
    AUTO_TEXTS struct texts paths = {0};
    caller_arguments(survey->request, &paths);
    add_files(survey, &paths);
}

static void add_open_cores(const struct survey *survey)
{
    AUTO_TEXTS struct texts links = {0};
    caller_descriptors(survey->request, &links);
    VECTOR_EACH(link, &links) {
        AUTO_CLOSE int fd = -1;
        if (!dbgfs_failed(root_open(NULL, *link, &fd, NULL)))
            add_file(survey, fd, NULL);
    }
}

/* Only the ID tells the program that a debugger is reading from the debugger's own libraries. */
static void add_open_program(const struct survey *survey, const struct dbgfs_id *id)
{
    AUTO_VIEW struct view *view = view_take(survey->request, NULL);
    VECTOR_EACH(program, &view->programs)
        if (dbgfs_id_equal(&program->known->program.id, id))
            add_libraries(survey, program->path);
}

/* Adds what is new to `foresight`, given that the caller has asked for `id`. */
static void foresee(struct foresight *foresight, const struct request *request,
                    const struct dbgfs_id *id, struct needs *needs)
{
    if (foresight->count > MAX_SEEN)
        foresight_clear(foresight);
    AUTO_FREE char *root = caller_path(request, "root");
    struct thread_status status;
    if (!thread_status_read(request->caller, &status))
        return;
    const struct survey survey = {foresight, request, needs, (uint64_t)status.process, root};
    if (is_new(&survey, "", 0))
        add_named_files(&survey);
    if (!is_new(&survey, id->bytes, id->size))
        return;
    add_open_cores(&survey);
    add_open_program(&survey, id);
}

struct notice {
    struct request request; /* Without its path. */
    struct dbgfs_id id;
    const struct texts *files; /* If set, there is no caller yet. */
};

struct prefetcher {
    struct dbgfs_resolver *resolver;
    atomic_bool is_stopped;
    struct foresight foresight; /* The thread's own. */

    pthread_mutex_t lock;
    VECTOR(struct notice) notices;
    bool is_working; /* The thread is detached, since a mount may end without waiting for it. */
    pthread_cond_t rested;
};

struct prefetcher *prefetcher_create(struct dbgfs_resolver *resolver)
{
    struct prefetcher *prefetcher = NEW(struct prefetcher);
    prefetcher->resolver = resolver;
    return prefetcher;
}

bool prefetcher_stop(struct prefetcher *prefetcher)
{
    LOCK(&prefetcher->lock);
    prefetcher->is_stopped = true;
    return !prefetcher->is_working;
}

static void await_rest(struct prefetcher *prefetcher)
{
    LOCK(&prefetcher->lock);
    while (prefetcher->is_working)
        pthread_cond_wait(&prefetcher->rested, &prefetcher->lock);
}

void prefetcher_destroy(struct prefetcher *prefetcher)
{
    prefetcher_stop(prefetcher);
    await_rest(prefetcher);
    foresight_clear(&prefetcher->foresight);
    free(prefetcher->notices.items);
    free(prefetcher);
}

struct batch {
    struct prefetcher *prefetcher;
    struct needs needs;
};

/* It only downloads: ready forms take memory and time, and the caller may never want them. */
static struct dbgfs_error *fetch(struct dbgfs_resolver *resolver, const struct dbgfs_key *key)
{
    AUTO_FILE struct dbgfs_file file = {0};
    TRY(dbgfs_find(resolver, key, &file));
    AUTO_FILE struct dbgfs_file further = {0};
    if (file.link)
        return dbgfs_find_supplement(resolver, &file, &further);
    AUTO_PROGRAM struct dbgfs_program program = {0};
    if (file.roles & DBGFS_HAS_SKELETONS)
        TRY(dbgfs_program_of(resolver, &file, &program));
    /* One unit brings the whole package. */
    return program.skeletons.count > 0
               ? dbgfs_find_unit(resolver, program.skeletons.items, &further)
               : NULL;
}

/* The caller hears of a failure when it asks for that file. */
static struct dbgfs_error *fetch_one(void *context, size_t index)
{
    const struct batch *batch = context;
    if (!batch->prefetcher->is_stopped)
        dbgfs_error_free(fetch(batch->prefetcher->resolver, &batch->needs.items[index]));
    return NULL;
}

static bool take_notice(struct prefetcher *prefetcher, struct notice *notice)
{
    LOCK(&prefetcher->lock);
    prefetcher->is_working = prefetcher->notices.count > 0 && !prefetcher->is_stopped;
    if (prefetcher->is_working)
        *notice = prefetcher->notices.items[--prefetcher->notices.count];
    else
        pthread_cond_signal(&prefetcher->rested);
    return prefetcher->is_working;
}

static void *work(void *context)
{
    struct prefetcher *prefetcher = context;
    for (struct notice notice = {0}; take_notice(prefetcher, &notice);) {
        struct batch batch = {.prefetcher = prefetcher};
        if (notice.files)
            add_files(
                &(struct survey){&prefetcher->foresight, &notice.request, &batch.needs, 0, NULL},
                notice.files);
        else
            foresee(&prefetcher->foresight, &notice.request, &notice.id, &batch.needs);
        dbgfs_error_free(parallel_for_wide(batch.needs.count, WIDTH, fetch_one, &batch));
        free(batch.needs.items);
    }
    return NULL;
}

static void add_notice(struct prefetcher *prefetcher, struct notice notice)
{
    if (notice.request.tree->options->offline || !dbgfs_has_remote(prefetcher->resolver))
        return;
    notice.request.path = "";
    LOCK(&prefetcher->lock);
    if (prefetcher->is_stopped || prefetcher->notices.count == MAX_NOTICES)
        return;
    VECTOR_PUSH(&prefetcher->notices, notice);
    if (prefetcher->is_working)
        return;
    pthread_t thread;
    prefetcher->is_working = !dbgfs_failed(thread_start(&thread, work, prefetcher));
    if (prefetcher->is_working)
        pthread_detach(thread);
}

void prefetcher_expect(struct tree *tree, const struct texts *files)
{
    add_notice(tree->prefetcher, (struct notice){.request.tree = tree, .files = files});
}

void prefetcher_notice(struct prefetcher *prefetcher, const struct request *request)
{
    if (request->caller)
        add_notice(prefetcher, (struct notice){*request, id_in_path(request->path), NULL});
}
