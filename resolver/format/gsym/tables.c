#include "format/gsym/tables.h"

#include "base/text.h"
#include "format/gsym/gsym.h"

#include <xxhash.h>

enum {
    EMPTY_NAME = 1, /* LLVM takes a name at offset 0 for damage, so there is a second "". */
    MAX_SHARING_NAMES = 16,
    ALLOWANCE_PER_BYTE = 8,
    ALLOWANCE_AT_LEAST = 64 << 20,
};

static uint32_t add_string(struct tables *tables, const char *text, size_t length)
{
    if (length == 0 || (tables->allowance -= (int64_t)length) < 0)
        return EMPTY_NAME;
    const uint64_t hash = XXH3_64bits(text, length);
    const uint64_t known = number_map_get(&tables->string_by_hash, hash);
    const char *stored = (const char *)tables->strings.items + known;
    if (known && strncmp(stored, text, length) == 0 && stored[length] == '\0')
        return (uint32_t)known;
    const size_t offset = tables->strings.count;
    if (offset > UINT32_MAX)
        return EMPTY_NAME; /* The writer refuses the file. */
    buffer_append(&tables->strings, text, length);
    VECTOR_PUSH(&tables->strings, 0);
    number_map_set(&tables->string_by_hash, hash, offset);
    return (uint32_t)offset;
}

uint32_t tables_name_offset(const struct tables *tables, const char *name)
{
    return (uint32_t)number_map_get(&tables->string_by_pointer, (uintptr_t)name);
}

static uint32_t add_name(struct tables *tables, const char *name)
{
    uint32_t offset = tables_name_offset(tables, name);
    if (!offset && tables->allowance >= 0) {
        offset = add_string(tables, name, strlen(name));
        number_map_set(&tables->string_by_pointer, (uintptr_t)name, offset);
    }
    return offset;
}

static int longest_first(const void *left, const void *right)
{
    const char *a = *(const char *const *)left;
    const char *b = *(const char *const *)right;
    return strlen(a) != strlen(b) ? COMPARE(strlen(b), strlen(a)) : strcmp(a, b);
}

/* One name of a function often ends another, as in __libc_malloc, and can share its bytes. */
static void share_endings(struct tables *tables, const struct layout *layout,
                          const struct function *function)
{
    const char *names[MAX_SHARING_NAMES] = {function->name};
    size_t count = 1;
    for (; count < COUNT_OF(names) && count <= function->alias_count; count++)
        names[count] = layout->aliases.items[function->first_alias + count - 1];
    qsort(names, count, sizeof *names, longest_first);
    for (size_t i = 0; i < count && *names[i]; i++) {
        size_t longer = 0;
        while (!text_ends_with(names[longer], names[i]))
            longer++;
        const size_t length = strlen(names[i]);
        tables->allowance -= (int64_t)length;
        const uint64_t hash = XXH3_64bits(names[i], length);
        const uint32_t offset = add_name(tables, names[longer]);
        if (offset != EMPTY_NAME && !number_map_get(&tables->string_by_hash, hash))
            number_map_set(&tables->string_by_hash, hash, offset + strlen(names[longer]) - length);
    }
}

static uint32_t add_path(struct tables *tables, const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *base = slash && slash != path ? slash + 1 : path;
    const uint64_t directory = base == path ? 0 : add_string(tables, path, (size_t)(slash - path));
    const uint64_t entry = directory | (uint64_t)add_string(tables, base, strlen(base)) << 32;
    if (!number_map_get(&tables->file_by_strings, entry)) {
        number_map_set(&tables->file_by_strings, entry, tables->files.count / GSYM_FILE_ENTRY_SIZE);
        buffer_append_number(&tables->files, entry, GSYM_FILE_ENTRY_SIZE, ORDER_LITTLE);
    }
    return (uint32_t)number_map_get(&tables->file_by_strings, entry);
}

static inline uint32_t add_file(struct tables *tables, struct unit_code *unit, uint32_t file)
{
    if (file >= unit->table.files.count || tables->allowance < 0)
        return 0;
    if (!unit->file_numbers[file] && *unit->table.files.items[file].name) {
        AUTO_FREE char *path = line_file_path(&unit->table.files.items[file], unit->comp_dir);
        unit->file_numbers[file] = add_path(tables, path);
    }
    return unit->file_numbers[file];
}

static void add_calls(struct tables *tables, struct unit_code *unit, uint32_t index)
{
    struct subprogram *subprogram = &unit->subprograms.items[index];
    if (subprogram->is_numbered)
        return;
    subprogram->is_numbered = true;
    for (uint32_t i = subprogram->first_call; i < subprogram->end_call; i++) {
        struct inlined_call *call = &unit->calls.items[i];
        if (call->subprogram == index && call->is_seen) {
            call->name_offset = add_name(tables, call->name);
            call->file = add_file(tables, unit, call->file);
        }
    }
}

struct dbgfs_error *tables_fill(struct tables *tables, struct layout *layout, uint64_t input_size)
{
    tables->allowance = (int64_t)(ALLOWANCE_AT_LEAST + ALLOWANCE_PER_BYTE * input_size);
    buffer_append(&tables->strings, "\0", 2);
    buffer_append_number(&tables->files, 0, GSYM_FILE_ENTRY_SIZE, ORDER_LITTLE);
    VECTOR_EACH(run, &layout->runs)
        for (struct line_row *row = run->rows; row < run->rows + run->row_count; row++)
            row->file = add_file(tables, run->unit, row->file);
    VECTOR_EACH(function, &layout->functions) {
        if (tables->allowance < 0)
            break;
        if (function->alias_count > 0)
            share_endings(tables, layout, function);
        function->name_offset = add_name(tables, function->name);
        if (function->unit)
            add_calls(tables, function->unit, function->subprogram);
        else if (function->file)
            function->file_number = add_path(tables, function->file);
    }
    VECTOR_EACH(alias, &layout->aliases)
        add_name(tables, *alias);
    if (tables->allowance < 0)
        return dbgfs_error_new(DBGFS_LIMIT, "the names come to more than %d times the input",
                               ALLOWANCE_PER_BYTE);
    return NULL;
}

void tables_clear(struct tables *tables)
{
    buffer_clear(&tables->strings);
    buffer_clear(&tables->files);
    number_map_clear(&tables->string_by_hash);
    number_map_clear(&tables->string_by_pointer);
    number_map_clear(&tables->file_by_strings);
}
