/* A program's split units as one package. */
#include "derive/derive.h"

#include "dbgfs/units.h"
#include "format/split/dwp.h"
#include "index/extract.h"

#include <errno.h>
#include <fcntl.h>
#include <uthash.h>

enum {
    VERSION = 1
};

/* Each attempt offers more files for the units that the one before could not pack. */
enum reach {
    REACH_BUILD_TREE,
    REACH_FIRST,
    REACH_ALL,
};

struct input {
    struct dbgfs_file file; /* In the build tree it has only an origin, which is its path. */
    size_t number;
    struct dbgfs_blob *blob;
    UT_hash_handle hh;
};

struct packing {
    struct dbgfs_resolver *resolver;
    const struct skeletons *skeletons;
    enum reach reach;
    struct input *by_key;
    VECTOR(struct input *) inputs;
    VECTOR(struct dwp_unit) units;
    VECTOR(size_t) owners; /* For each of `units`, its skeleton. */
    char **lacks;          /* For each skeleton, why it is not packed, or NULL. */
    struct texts remarks;
    bool wants_more; /* A unit that was offered could not be packed, and others might. */
    atomic_bool changed;
};

static struct packing packing_start(struct dbgfs_resolver *resolver,
                                    const struct skeletons *skeletons)
{
    struct packing packing = {.resolver = resolver, .skeletons = skeletons};
    packing.lacks = memory_zeroed(skeletons->count + 1, sizeof *packing.lacks);
    for (size_t i = 0; i < skeletons->count; i++)
        packing.lacks[i] = text_copy("not in any source");
    return packing;
}

static void packing_clear(struct packing *packing)
{
    HASH_CLEAR(hh, packing->by_key);
    VECTOR_EACH(input, &packing->inputs) {
        dbgfs_file_clear(&(*input)->file);
        free(*input);
    }
    for (size_t i = 0; i < packing->skeletons->count; i++)
        free(packing->lacks[i]);
    free(packing->lacks);
    free(packing->inputs.items);
    free(packing->units.items);
    free(packing->owners.items);
    texts_clear(&packing->remarks);
}

static void offer(struct packing *packing, size_t skeleton, const struct dbgfs_file *file)
{
    struct input *input = NULL;
    HASH_FIND(hh, packing->by_key, &file->key, sizeof file->key, input);
    if (!input) {
        input = NEW(struct input);
        input->file = dbgfs_file_copy(file);
        input->number = packing->inputs.count;
        HASH_ADD(hh, packing->by_key, file.key, sizeof file->key, input);
        VECTOR_PUSH(&packing->inputs, input);
    }
    VECTOR_PUSH(&packing->units,
                (struct dwp_unit){packing->skeletons->items[skeleton].id, input->number});
    VECTOR_PUSH(&packing->owners, skeleton);
}

static struct dbgfs_error *gather_unit(struct packing *packing, size_t index)
{
    const struct skeleton *skeleton = &packing->skeletons->items[index];
    AUTO_FILE struct dbgfs_file file = {0};
    struct stat status;
    if (packing->reach == REACH_BUILD_TREE) {
        file.origin = dbgfs_unit_path(skeleton);
        if (stat(file.origin, &status) == 0 && S_ISREG(status.st_mode)) {
            file.key = dbgfs_file_version(&status);
            file.size = (uint64_t)status.st_size;
            offer(packing, index, &file);
            return NULL;
        }
    }
    if (packing->reach != REACH_ALL) {
        dbgfs_file_clear(&file);
        struct dbgfs_error *error = dbgfs_find_unit(packing->resolver, skeleton, &file);
        if (!error)
            offer(packing, index, &file);
        return dbgfs_error_catch(&error, DBGFS_ABSENT) ? NULL : error;
    }
    const struct dbgfs_key key = {.kind = DBGFS_KEY_UNIT, .id = dbgfs_unit_id(skeleton)};
    AUTO_CANDIDATES struct dbgfs_candidates candidates = {0};
    TRY(dbgfs_find_all(packing->resolver, &key, &candidates));
    VECTOR_EACH(candidate, &candidates)
        if (!candidate->objection)
            offer(packing, index, &candidate->file);
    return NULL;
}

static struct dbgfs_error *gather(struct packing *packing, enum reach reach)
{
    packing->reach = reach;
    for (size_t i = 0; i < packing->skeletons->count; i++)
        if (packing->lacks[i])
            TRY(gather_unit(packing, i));
    return NULL;
}

static struct dbgfs_error *open_input(void *context, size_t number, struct extent *contents)
{
    struct packing *packing = context;
    struct input *input = packing->inputs.items[number];
    if (input->file.root_path) {
        TRY(extract(packing->resolver, &input->file, &input->blob));
        *contents = input->blob->extent;
        return NULL;
    }
    *contents = (struct extent){.fd = open(input->file.origin, O_RDONLY | O_NONBLOCK | O_CLOEXEC),
                                .size = input->file.size};
    return contents->fd >= 0 ? NULL : dbgfs_error_new(DBGFS_ABSENT, "%s", strerror(errno));
}

static void close_input(void *context, size_t number, struct extent contents)
{
    struct packing *packing = context;
    struct input *input = packing->inputs.items[number];
    if (!input->blob)
        close(contents.fd);
    else if (dbgfs_failed(dbgfs_blob_check(input->blob)))
        packing->changed = true;
    dbgfs_blob_release(TAKE(input->blob));
}

/* Returns whether a unit that was offered is not in the package. */
static bool digest_report(struct packing *packing, const struct dwp_report *report)
{
    AUTO_FREE bool *failed = memory_zeroed(packing->units.count + 1, sizeof *failed);
    texts_clear(&packing->remarks);
    VECTOR_EACH(problem, &report->problems) {
        const struct input *input =
            packing->inputs.items[packing->units.items[problem->unit].input];
        char *text = text_format("%s: %s", input->file.origin, problem->error->message);
        if (problem->is_packed) {
            VECTOR_PUSH(&packing->remarks, text);
            continue;
        }
        if (input->file.root_path && dbgfs_error_is_damage(problem->error))
            dbgfs_error_free(
                resolver_blame(packing->resolver, &input->file, problem->error->message, false));
        failed[problem->unit] = true;
        char **lack = &packing->lacks[packing->owners.items[problem->unit]];
        free(*lack);
        *lack = text;
    }
    for (size_t i = 0; i < packing->units.count; i++)
        if (!failed[i])
            free(TAKE(packing->lacks[packing->owners.items[i]]));
    VECTOR_EACH(owner, &packing->owners)
        if (packing->lacks[*owner])
            return true;
    return false;
}

static struct dbgfs_error *attempt(struct packing *packing, int fd)
{
    uint64_t size = 0;
    VECTOR_EACH(input, &packing->inputs)
        size += (*input)->file.size;
    const struct dwp_request request = {packing->units.items,
                                        packing->units.count,
                                        open_input,
                                        close_input,
                                        packing,
                                        size / (packing->inputs.count + 1)};
    AUTO_DWP_REPORT struct dwp_report report = {0};
    struct dbgfs_error *error = dwp_write(&request, fd, &report);
    packing->wants_more = (!error || error->code == DBGFS_ABSENT) &&
                          digest_report(packing, &report) && packing->reach != REACH_ALL;
    if (!error && packing->changed)
        return dbgfs_error_new(DBGFS_STALE, "a unit changed while it was being packed");
    return error;
}

/* The inputs decide a package's identity, so more of them make another package. */
static struct dbgfs_error *write_cached(struct dbgfs_resolver *resolver, void *context, int fd)
{
    (void)resolver;
    struct packing *packing = context;
    TRY(attempt(packing, fd));
    return packing->wants_more ? dbgfs_error_new(DBGFS_ABSENT, "a unit is damaged") : NULL;
}

static struct dbgfs_error *open_gathered(struct packing *packing, struct dbgfs_blob **blob)
{
    if (packing->units.count == 0)
        return dbgfs_error_new(DBGFS_ABSENT, "none of its split units is in any source");
    struct hasher identity = derivation_start("dwp", VERSION);
    hasher_add_number(&identity, packing->reach);
    VECTOR_EACH(unit, &packing->units) {
        hasher_add_number(&identity, unit->id);
        derivation_add_input(&identity, &packing->inputs.items[unit->input]->file.key);
    }
    return derive(packing->resolver, &identity, "packaging units such as",
                  packing->skeletons->items[0].name, write_cached, packing, blob);
}

struct dbgfs_error *dbgfs_open_package(struct dbgfs_resolver *resolver,
                                       const struct skeletons *skeletons, struct dbgfs_blob **blob)
{
    CLEANUP(packing_clear) struct packing packing = packing_start(resolver, skeletons);
    TRY(gather(&packing, REACH_FIRST));
    struct dbgfs_error *error = open_gathered(&packing, blob);
    if (!packing.wants_more || !dbgfs_error_catch(&error, DBGFS_ABSENT))
        return error;
    TRY(gather(&packing, REACH_ALL));
    return open_gathered(&packing, blob);
}

struct dbgfs_error *dbgfs_write_package(struct dbgfs_resolver *resolver,
                                        const struct skeletons *skeletons, int fd,
                                        struct texts *problems)
{
    CLEANUP(packing_clear) struct packing packing = packing_start(resolver, skeletons);
    TRY(gather(&packing, REACH_BUILD_TREE));
    struct dbgfs_error *error = attempt(&packing, fd);
    if (packing.wants_more) {
        dbgfs_error_free(error);
        TRY(gather(&packing, REACH_ALL));
        error = ftruncate(fd, 0) == 0 ? attempt(&packing, fd) : dbgfs_error_errno("cannot write");
    }
    for (size_t i = 0; i < skeletons->count && (!error || error->code == DBGFS_ABSENT); i++)
        if (packing.lacks[i])
            VECTOR_PUSH(problems, text_format("%s is missing: %s", skeletons->items[i].name,
                                              packing.lacks[i]));
    VECTOR_EACH(remark, &packing.remarks)
        texts_add(problems, *remark);
    return error;
}

struct dbgfs_error *open_dwp(struct dbgfs_resolver *resolver, const struct dbgfs_file *file,
                             struct dbgfs_blob **blob)
{
    if (!(file->roles & DBGFS_HAS_SKELETONS))
        return dbgfs_error_new(DBGFS_ABSENT, "it has no split units");
    AUTO_PROGRAM struct dbgfs_program program = {0};
    TRY(dbgfs_program_of(resolver, file, &program));
    return dbgfs_open_package(resolver, &program.skeletons, blob);
}
