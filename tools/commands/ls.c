#include "command.h"

#include "base/path.h"
#include "base/printable.h"

#include <inttypes.h>

static const struct {
    unsigned role;
    const char *name;
} kinds[] = {
    {DBGFS_DWARF, "debuginfo"},       {DBGFS_SYMBOLS, "symbols"}, {DBGFS_EXECUTABLE, "executable"},
    {DBGFS_SUPPLEMENT, "supplement"}, {DBGFS_GSYM, "gsym"},       {DBGFS_CORE, "core"},
};

struct row {
    char *id;
    const char *kind;
    char *name;
    uint64_t size;
    char *origin;
};

struct rows {
    VECTOR_FIELDS(struct row);
};

static void row_clear(struct row *row)
{
    free(row->id);
    free(row->name);
    free(row->origin);
}

static void rows_clear(struct rows *rows)
{
    VECTOR_EACH(row, rows)
        row_clear(row);
    free(rows->items);
}

static void add_row(struct rows *rows, const char *id, const char *kind,
                    const struct dbgfs_file *file)
{
    VECTOR_PUSH(rows, (struct row){text_copy(id), kind, text_copy(path_base(file->name)),
                                   file->size, text_copy(file->origin)});
}

static void add_file(void *rows, const char *name, const struct dbgfs_file *file)
{
    (void)name;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (file->roles & kinds[i].role)
            add_row(rows, dbgfs_id_format(&file->id).hex, kinds[i].name, file);
}

static void add_unit(void *rows, const char *id, const struct dbgfs_file *file)
{
    add_row(rows, id, "dwo", file);
}

static int by_origin(const void *a, const void *b)
{
    const struct row *x = a;
    const struct row *y = b;
    int order = strcmp(x->origin, y->origin);
    order = order ? order : strcmp(x->kind, y->kind);
    return order ? order : strcmp(x->id, y->id);
}

static void print_rows(const struct rows *rows, bool as_json)
{
    json_auto_t *array = json_array();
    VECTOR_EACH(row, rows) {
        /* A file may have several names. */
        if (row > rows->items && by_origin(row - 1, row) == 0)
            continue;
        if (as_json)
            json_array_append_new(
                array, json_pack("{ss?sssosIso}", "id", *row->id ? row->id : NULL, "kind",
                                 row->kind, "name", json_of_text(row->name), "size",
                                 (json_int_t)row->size, "origin", json_of_text(row->origin)));
        else
            print_line("%-40s  %-10s  %-24s  %10" PRIu64 "  %s", *row->id ? row->id : "-",
                       row->kind, row->name, row->size, row->origin);
    }
    if (as_json)
        print_json(TAKE(array));
}

static struct dbgfs_error *gather_rows(struct dbgfs_resolver *resolver, struct rows *rows)
{
    TRY(dbgfs_index(resolver, DBGFS_FULL));
    TRY(dbgfs_list(resolver, DBGFS_BY_NAME, "", add_file, rows));
    TRY(dbgfs_list(resolver, DBGFS_BY_UNIT, "", add_unit, rows));
    VECTOR_SORT(rows, by_origin);
    return NULL;
}

static struct dbgfs_error *run(struct invocation *invocation)
{
    struct texts *sources = &invocation->options.sources;
    if (sources->count == 0)
        fail_usage(invocation, "name a source to list");
    while (invocation->named_sources > 0 && sources->count > invocation->named_sources)
        free(sources->items[--sources->count]);
    invocation->options.named_only = true;
    AUTO_RESOLVER struct dbgfs_resolver *resolver = NULL;
    TRY(dbgfs_resolver_open(&invocation->options, &resolver));
    CLEANUP(rows_clear) struct rows rows = {0};
    struct dbgfs_error *error = gather_rows(resolver, &rows);
    /* A catalog that turns out damaged is replaced. */
    TRY(dbgfs_error_catch(&error, DBGFS_STALE) ? gather_rows(resolver, &rows) : error);
    print_rows(&rows, invocation->json);

    AUTO_STATUS struct dbgfs_status status = {0};
    TRY(dbgfs_status(resolver, &status));
    VECTOR_EACH(source, &status.sources)
        if (source->problems.count > 0)
            invocation->status = EXIT_FAILURE;
    return NULL;
}

const struct command ls_command = {
    .name = "ls",
    .usage = "SOURCE...",
    .help = "List what sources hold: ID, kind, name, size and origin\v"
            "A file has a line for each thing that it is good for, and for each split unit in it. "
            "If a source is damaged, the rest is listed and the exit status is 1.",
    .takes = RESOLVES | TAKES_JSON,
    .most_arguments = SIZE_MAX,
    .arguments_are_sources = true,
    .run = run,
};
