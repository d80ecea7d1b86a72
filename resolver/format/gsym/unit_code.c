#include "format/gsym/unit_code.h"

#include "base/number_map.h"
#include "format/gsym/gsym.h"

/* The innermost function and inlined call around an entry. */
struct scope {
    uint32_t subprogram;
    uint32_t call;
    uint32_t call_depth;
};

struct walk {
    const struct code_unit *unit;
    struct unit_code *code;
    VECTOR(struct scope) outer;
    struct address_ranges ranges;
    VECTOR(const char *) names;
    struct number_map name_numbers; /* By origin: a unit inlines the same few functions often. */
};

static const struct scope no_scope = {NO_INDEX, NO_INDEX, 0};

static void walk_clear(struct walk *walk)
{
    free(walk->outer.items);
    free(walk->ranges.items);
    free(walk->names.items);
    number_map_clear(&walk->name_numbers);
}

static const char *call_name(struct walk *walk, const struct entry *entry)
{
    const struct dwarf_value *origin = entry_field(entry, FIELD_ORIGIN);
    /* An offset in a missing dwz file may equal one in this file. */
    if (!origin ||
        (origin->form != DW_FORM_ref_addr && !dwarf_form_is_unit_reference(origin->form)))
        return entry_name(walk->unit, entry);
    const uint64_t key = origin->number << 1 | dwarf_form_is_unit_reference(origin->form);
    const uint64_t number = number_map_get(&walk->name_numbers, key);
    if (number)
        return walk->names.items[number - 1];
    const char *name = entry_name(walk->unit, entry);
    VECTOR_PUSH(&walk->names, name);
    number_map_set(&walk->name_numbers, key, walk->names.count);
    return name;
}

static struct scope add_subprogram(struct walk *walk, const struct entry *entry)
{
    struct unit_code *code = walk->code;
    const uint32_t index = (uint32_t)code->subprograms.count;
    const size_t part_count = code->parts.count;
    VECTOR_EACH(range, &walk->ranges)
        if (range->end <= image_code_end(walk->unit->units->image, range->start))
            VECTOR_PUSH(&code->parts, (struct subprogram_part){*range, index});
    if (code->parts.count == part_count)
        return no_scope;
    const uint32_t call = (uint32_t)code->calls.count;
    const uint32_t range = (uint32_t)code->call_ranges.count;
    VECTOR_PUSH(&code->subprograms, (struct subprogram){entry_name(walk->unit, entry), call, call,
                                                        range, range, false});
    return (struct scope){index, NO_INDEX, 0};
}

static struct scope add_call(struct walk *walk, const struct entry *entry, struct scope scope)
{
    struct unit_code *code = walk->code;
    const uint32_t index = (uint32_t)code->calls.count;
    VECTOR_PUSH(&code->calls, (struct inlined_call){
                                  .name = call_name(walk, entry),
                                  .subprogram = scope.subprogram,
                                  .parent = scope.call,
                                  .file = (uint32_t)entry_number(entry, FIELD_CALL_FILE),
                                  .line = (uint32_t)entry_number(entry, FIELD_CALL_LINE),
                              });
    VECTOR_EACH(range, &walk->ranges)
        VECTOR_PUSH(&code->call_ranges, (struct call_range){*range, index});
    for (uint32_t call = index;
         walk->ranges.count > 0 && call != NO_INDEX && !code->calls.items[call].is_seen;
         call = code->calls.items[call].parent)
        code->calls.items[call].is_seen = true;
    struct subprogram *subprogram = &code->subprograms.items[scope.subprogram];
    subprogram->end_call = index + 1;
    subprogram->end_range = (uint32_t)code->call_ranges.count;
    return (struct scope){scope.subprogram, index, scope.call_depth + 1};
}

static bool has_code(const struct dwarf_abbrev *abbrev)
{
    for (size_t i = 0; i < abbrev->count; i++)
        if (abbrev->specs[i].name == DW_AT_low_pc || abbrev->specs[i].name == DW_AT_ranges)
            return true;
    return false;
}

/* Reads a subprogram or an inlined call, and makes `scope` that of its children. */
static struct dbgfs_error *read_scope(struct walk *walk, struct cursor *in,
                                      const struct dwarf_abbrev *abbrev, struct scope *scope)
{
    struct entry entry;
    entry_read(walk->unit, in, abbrev, &entry);
    if (in->failed)
        return dwarf_unit_corrupt(&walk->unit->header);
    TRY(entry_ranges(walk->unit, &entry, &walk->ranges));
    *scope = abbrev->tag == DW_TAG_subprogram ? add_subprogram(walk, &entry)
                                              : add_call(walk, &entry, *scope);
    if (scope->call_depth > GSYM_MAX_INLINE_DEPTH)
        return dbgfs_error_new(DBGFS_LIMIT, "calls are inlined more than %d deep",
                               GSYM_MAX_INLINE_DEPTH);
    return NULL;
}

/* Visits every entry: gcc puts the code of a lambda inside a type, inside a declaration. */
static struct dbgfs_error *read_functions(const struct code_unit *unit, struct unit_code *code)
{
    CLEANUP(walk_clear) struct walk walk = {.unit = unit, .code = code};
    const struct dwarf_encoding encoding = unit->header.encoding;
    struct scope scope = no_scope;
    struct cursor in = unit->header.entries;
    while (cursor_left(&in) > 0) {
        const struct dwarf_abbrev *abbrev = dwarf_entry_start(&in, unit->abbrevs);
        if (!abbrev) {
            if (walk.outer.count > 0)
                scope = walk.outer.items[--walk.outer.count];
            continue;
        }
        struct scope inner = abbrev->tag == DW_TAG_subprogram ? no_scope : scope;
        if (abbrev->tag == DW_TAG_subprogram
                ? has_code(abbrev)
                : abbrev->tag == DW_TAG_inlined_subroutine && scope.subprogram != NO_INDEX) {
            struct cursor attributes = in; /* So that `in` stays in registers. */
            TRY(read_scope(&walk, &attributes, abbrev, &inner));
            in.at = attributes.at;
        } else {
            dwarf_entry_skip(&in, encoding, abbrev);
        }
        if (abbrev->has_children) {
            VECTOR_PUSH(&walk.outer, scope);
            scope = inner;
        }
    }
    return in.failed ? dwarf_unit_corrupt(&unit->header) : NULL;
}

static struct dbgfs_error *read_lines(const struct code_unit *unit, uint64_t offset,
                                      struct unit_code *code)
{
    TRY(line_table_open(unit->sections, offset, &code->table));
    TRY(units_spend(unit->units, code->table.end - offset));
    code->file_numbers = memory_zeroed(code->table.files.count, sizeof *code->file_numbers);
    return line_table_run(&code->table, &code->lines);
}

struct dbgfs_error *unit_code_read(const struct code_unit *unit, const struct split_halves *package,
                                   struct unit_code *code)
{
    struct cursor in = unit->header.entries;
    const struct dwarf_abbrev *abbrev = dwarf_entry_start(&in, unit->abbrevs);
    if (abbrev && abbrev->tag == DW_TAG_partial_unit)
        return NULL; /* What dwz moves there has no code. */
    struct entry root = {0};
    if (abbrev)
        entry_read(unit, &in, abbrev, &root);
    if (in.failed)
        return dwarf_unit_corrupt(&unit->header);

    const char *comp_dir = entry_string(unit, &root, FIELD_COMP_DIR);
    code->comp_dir = comp_dir ? comp_dir : "";
    if (entry_field(&root, FIELD_LINES))
        TRY(read_lines(unit, entry_number(&root, FIELD_LINES), code));

    AUTO_DWARF_ABBREVS struct dwarf_abbrevs abbrevs = {0};
    struct code_unit full = *unit;
    TRY(split_halves_complete(package, &root, &abbrevs, &full));
    return read_functions(&full, code);
}

void unit_code_clear(struct unit_code *code)
{
    free(code->subprograms.items);
    free(code->parts.items);
    free(code->calls.items);
    free(code->call_ranges.items);
    line_table_close(&code->table);
    line_rows_clear(&code->lines);
    free(code->file_numbers);
}
