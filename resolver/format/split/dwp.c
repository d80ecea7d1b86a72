/* Inputs are read and checked in parallel, and then take turns, in order, at the packer. */
#include "format/split/dwp.h"

#include "base/parallel.h"
#include "format/split/cut.h"
#include "format/split/loose.h"
#include "format/split/packer.h"
#include "format/split/scan.h"
#include "format/split/units.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    RUN_SIZE = 1 << 20, /* Of the inputs that a thread reads before it takes their turns. */
    MAX_RUN = 32,
};

struct want {
    uint64_t id;
    size_t input;
    size_t place;      /* In the request. */
    uint32_t position; /* In its input, if that is a package. */
};

struct job {
    const struct dwp_request *request;
    VECTOR(struct want) wants; /* In order of input. */
    VECTOR(size_t) starts;     /* Of each input's wants, and then their end. */

    size_t run; /* How many inputs in a row go to one thread. */

    /* Memory to load inputs into; fresh pages would cost more than the reads. */
    pthread_mutex_t spares_lock;
    VECTOR(struct dwarf_sections) spares;

    pthread_mutex_t lock;
    pthread_cond_t turn_ended;
    size_t turn;
    /* These belong to the input whose turn it is. */
    bool has_failed;
    struct packer packer;
    struct dwp_report *report;
    VECTOR(struct want) needing_version_2;
};

struct input {
    struct want *wants;
    size_t count;
    struct extent file;
    bool is_open;
    struct dbgfs_error *error; /* From reading it. */
    struct preloaded copy;
    struct elf elf;
    bool is_package;
    struct package package;
    struct object object;
};

static void report_problem(struct job *job, const struct want *want, bool is_packed,
                           enum dbgfs_error_code code, const char *cause)
{
    VECTOR_PUSH(
        &job->report->problems,
        (struct dwp_problem){want->place, is_packed,
                             dbgfs_error_new(code, "unit %016" PRIx64 ": %s", want->id, cause)});
}

/* Reports the units that are not packed yet, if the error is the input's fault; else returns it. */
static struct dbgfs_error *leave_out(struct job *job, const struct want *wants, size_t count,
                                     struct dbgfs_error *error)
{
    if (!is_input_fault(error))
        return error;
    for (size_t i = 0; i < count; i++)
        if (!pool_has_number(&job->packer.ids, wants[i].id))
            report_problem(job, &wants[i], false, error->code, error->message);
    dbgfs_error_free(error);
    return NULL;
}

static struct dbgfs_error *pack_object(struct job *job, struct object *object,
                                       const struct want *wants, size_t count)
{
    AUTO_POOL struct pool wanted = {0};
    AUTO_VECTOR VECTOR(struct want) new_wants = {0};
    for (size_t i = 0; i < count; i++)
        if (!pool_has_number(&job->packer.ids, wants[i].id) &&
            pool_add_number(&wanted, wants[i].id))
            VECTOR_PUSH(&new_wants, wants[i]);
    TRY(packer_add(&job->packer, object, &wanted));

    const struct buffer *bytes = object->sections.bytes;
    const bool needs_version_2 = object->encoding.version < 5 &&
                                 (object->refers_to_types || bytes[DWARF_TYPES].count > 0 ||
                                  bytes[DWARF_LOC].count > 0 || bytes[DWARF_MACINFO].count > 0);
    VECTOR_EACH(want, &new_wants) {
        if (!pool_has_number(&job->packer.ids, want->id))
            report_problem(job, want, false, DBGFS_ABSENT, "not in the file");
        else if (needs_version_2)
            VECTOR_PUSH(&job->needing_version_2, *want);
    }
    return NULL;
}

static struct dbgfs_error *pack_from_package(struct job *job, struct package *package,
                                             const struct want *want)
{
    if (pool_has_number(&job->packer.ids, want->id))
        return NULL;
    AUTO_OBJECT struct object object = {0};
    const struct pool *known_types = &job->packer.types[package->units.version == 5].signatures;
    struct dbgfs_error *error = package_cut(package, want->id, known_types, &object.sections);
    if (!error)
        error = object_prepare(&object);
    return error ? leave_out(job, want, 1, error) : pack_object(job, &object, want, 1);
}

static struct dbgfs_error *pack_input(struct job *job, struct input *input,
                                      struct dbgfs_error *error)
{
    if (job->has_failed) {
        dbgfs_error_free(error);
        return NULL;
    }
    if (!error)
        error = packer_accept(&job->packer, &input->elf);
    if (error)
        return leave_out(job, input->wants, input->count, error);
    if (!input->is_package)
        return pack_object(job, &input->object, input->wants, input->count);
    for (size_t i = 0; i < input->count; i++)
        TRY(pack_from_package(job, &input->package, &input->wants[i]));
    return NULL;
}

static int in_packing_order(const void *first, const void *second)
{
    const struct want *a = first;
    const struct want *b = second;
    if (a->input != b->input)
        return COMPARE(a->input, b->input);
    return a->position != b->position ? COMPARE(a->position, b->position)
                                      : COMPARE(a->place, b->place);
}

static struct dbgfs_error *read_input(struct extent file, struct input *input)
{
    TRY(extent_preload(&file, &input->copy));
    TRY(elf_open(file, &input->elf));
    input->is_package = split_kind_of(&input->elf) == SPLIT_PACKAGE;
    if (!input->is_package) {
        TRY(loose_load(&input->elf, &input->object.sections));
        return object_prepare(&input->object);
    }
    /* In the package's own order, each type unit is first needed by the object that brought it. */
    TRY(package_open(&input->elf, &input->package));
    struct dwp_row row;
    for (size_t i = 0; i < input->count; i++)
        if (dwp_index_find(&input->package.units, input->wants[i].id, &row))
            input->wants[i].position = row.parts[DWARF_INFO].offset;
    qsort(input->wants, input->count, sizeof *input->wants, in_packing_order);
    return NULL;
}

/* `error` is what reading the input gave. */
static struct dbgfs_error *take_turn(struct job *job, size_t turn, struct input *input,
                                     struct dbgfs_error *error)
{
    LOCK(&job->lock);
    while (job->turn != turn)
        pthread_cond_wait(&job->turn_ended, &job->lock);
    error = pack_input(job, input, error);
    job->has_failed |= error != NULL;
    job->turn++;
    pthread_cond_broadcast(&job->turn_ended);
    return error;
}

static struct dwarf_sections take_spare(struct job *job)
{
    LOCK(&job->spares_lock);
    return job->spares.count > 0 ? job->spares.items[--job->spares.count]
                                 : (struct dwarf_sections){0};
}

static void return_spare(struct job *job, struct dwarf_sections *sections)
{
    LOCK(&job->spares_lock);
    VECTOR_PUSH(&job->spares, TAKE(*sections));
}

static void close_input(const struct job *job, struct input *input)
{
    if (TAKE(input->is_open))
        job->request->close(job->request->context, input->wants->input, input->file);
}

static void start_input(struct job *job, size_t index, struct input *input)
{
    const struct dwp_request *request = job->request;
    const size_t *start = &job->starts.items[index];
    *input = (struct input){.wants = job->wants.items + start[0], .count = start[1] - start[0]};
    input->object.sections = take_spare(job);
    input->error = request->open(request->context, input->wants->input, &input->file);
    if ((input->is_open = !input->error))
        input->error = read_input(input->file, input);
    if (input->copy.reader.read)
        close_input(job, input);
}

static void finish_input(struct job *job, struct input *input)
{
    return_spare(job, &input->object.sections);
    object_clear(&input->object);
    package_close(&input->package);
    elf_close(&input->elf);
    buffer_clear(&input->copy.bytes);
    close_input(job, input);
}

/* Handing the turn over costs more than a small input does, so threads take them in runs. */
static struct dbgfs_error *add_run(void *context, size_t run)
{
    struct job *job = context;
    AUTO_FREE struct input *inputs = memory_allocate(job->run * sizeof *inputs);
    const size_t end = MIN((run + 1) * job->run, job->starts.count - 1);
    struct dbgfs_error *first_error = NULL;
    for (size_t index = run * job->run, count = 0; index < end; index += TAKE(count)) {
        for (uint64_t size = 0; index + count < end && size < RUN_SIZE; count++) {
            start_input(job, index + count, &inputs[count]);
            size += inputs[count].file.size;
        }
        for (size_t i = 0; i < count; i++) {
            struct dbgfs_error *error = take_turn(job, index + i, &inputs[i], inputs[i].error);
            first_error = first_error ? first_error : error;
        }
        for (size_t i = 0; i < count; i++)
            finish_input(job, &inputs[i]);
    }
    return first_error;
}

static void group_by_input(struct job *job)
{
    const struct dwp_request *request = job->request;
    for (size_t i = 0; i < request->count; i++)
        VECTOR_PUSH(&job->wants,
                    (struct want){request->units[i].id, request->units[i].input, i, 0});
    VECTOR_SORT(&job->wants, in_packing_order);
    VECTOR_EACH(want, &job->wants)
        if (want == job->wants.items || want->input != want[-1].input)
            VECTOR_PUSH(&job->starts, (size_t)(want - job->wants.items));
    VECTOR_PUSH(&job->starts, request->count);
}

static void job_clear(struct job *job)
{
    VECTOR_EACH(spare, &job->spares)
        dwarf_sections_clear(spare);
    free(job->spares.items);
    free(job->wants.items);
    free(job->starts.items);
    free(job->needing_version_2.items);
    packer_clear(&job->packer);
}

struct dbgfs_error *dwp_write(const struct dwp_request *request, int fd, struct dwp_report *report)
{
    CLEANUP(job_clear)
    struct job job = {.request = request,
                      .spares_lock = PTHREAD_MUTEX_INITIALIZER,
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .turn_ended = PTHREAD_COND_INITIALIZER,
                      .packer.fd = fd,
                      .report = report};
    group_by_input(&job);
    const size_t inputs = job.starts.count - 1;
    job.run = MAX(MIN(request->mean_size ? RUN_SIZE / 4 / request->mean_size : 1, MAX_RUN), 1);
    packer_expect(&job.packer, inputs * request->mean_size);
    TRY(parallel_for((inputs + job.run - 1) / job.run, add_run, &job));
    if (job.packer.rows.count == 0)
        return dbgfs_error_new(DBGFS_ABSENT, "there is no sound unit to pack");
    for (size_t i = 0; job.packer.has_version_5 && i < job.needing_version_2.count; i++)
        report_problem(&job, &job.needing_version_2.items[i], true, DBGFS_LIMIT,
                       "a package with DWARF 5 units has no place for the location lists, type "
                       "units or old-style macros of this DWARF 4 unit");
    report->packed = job.packer.rows.count;
    report->index_version = packer_version(&job.packer);
    return packer_finish(&job.packer);
}

void dwp_report_clear(struct dwp_report *report)
{
    VECTOR_EACH(problem, &report->problems)
        dbgfs_error_free(problem->error);
    free(TAKE(*report).problems.items);
}
