#include "format/split/macro.h"

#include "format/split/pool.h"
#include "format/split/scan.h"

#include <sys/param.h>

enum {
    FLAG_LINE_OFFSET = 2,
    IMPORT_SIZE = 5, /* Of the operation, with a 32-bit offset. */
};

struct import {
    size_t at; /* Where it belongs in the output. */
    /* gcc stores equal tables once, so in a file that was entered before this may be a repeat. */
    bool may_repeat;
};

struct mending {
    const struct dwarf_sections *sections;
    struct cursor in;
    struct buffer out;     /* Without imports. */
    VECTOR(size_t) tables; /* Where each starts in `out`. The first imports the others. */
    VECTOR(struct import) imports;
    struct pool files;
    VECTOR(bool) entered_before; /* For each file that is open. */
    uint64_t work;
};

static void inline_string(struct mending *mending, uint8_t operation, const struct dwarf_unit *unit)
{
    struct cursor *in = &mending->in;
    buffer_append_uleb(&mending->out, operation);
    buffer_append_uleb(&mending->out, cursor_uleb(in));
    const struct dwarf_value index = {.form = DW_FORM_strx, .number = cursor_uleb(in)};
    const char *text = dwarf_string(mending->sections, unit, &index);
    if (!text || dbgfs_failed(scan_count_work(&mending->work, strlen(text),
                                              mending->sections->bytes[DWARF_STR].count)))
        cursor_fail(in);
    else
        buffer_append(&mending->out, text, strlen(text) + 1);
}

static void note_import(struct mending *mending)
{
    const size_t depth = mending->entered_before.count;
    if (cursor_u32(&mending->in) != 0 || mending->tables.count > 1)
        cursor_fail(&mending->in);
    VECTOR_PUSH(
        &mending->imports,
        (struct import){mending->out.count, depth > 0 && mending->entered_before.items[depth - 1]});
}

/* False at the end of a table. */
static bool copy_operation(struct mending *mending, const struct dwarf_unit *unit)
{
    struct cursor *in = &mending->in;
    const size_t start = in->at;
    const uint8_t operation = cursor_u8(in);
    switch (operation) {
    case 0:
        break;
    case DW_MACRO_define:
    case DW_MACRO_undef:
        cursor_uleb(in);
        cursor_string(in);
        break;
    case DW_MACRO_define_strx:
    case DW_MACRO_undef_strx:
    case DW_MACRO_start_file:
        cursor_uleb(in);
        const uint64_t operand = cursor_uleb(in);
        if (operation == DW_MACRO_start_file)
            VECTOR_PUSH(&mending->entered_before, !pool_add_number(&mending->files, operand));
        break;
    case DW_MACRO_end_file:
        mending->entered_before.count -= mending->entered_before.count > 0;
        break;
    case DW_MACRO_define_strp:
    case DW_MACRO_undef_strp:
        inline_string(mending, operation == DW_MACRO_undef_strp ? DW_MACRO_undef : DW_MACRO_define,
                      unit);
        return true;
    case DW_MACRO_import:
        note_import(mending);
        return true;
    default:
        cursor_fail(in);
    }
    buffer_append(&mending->out, in->data + start, in->at - start);
    return operation != 0;
}

static void copy_table(struct mending *mending)
{
    struct cursor *in = &mending->in;
    VECTOR_PUSH(&mending->tables, mending->out.count);
    const size_t start = in->at;
    struct dwarf_unit unit = {.encoding = {.version = cursor_u16(in), .offset_size = 4}};
    unit.str_offsets_base = dwarf_str_offsets_header_size(unit.encoding);
    const uint8_t flags = cursor_u8(in);
    if (flags & ~FLAG_LINE_OFFSET)
        cursor_fail(in);
    cursor_take(in, flags & FLAG_LINE_OFFSET ? 4 : 0);
    buffer_append(&mending->out, in->data + start, in->at - start);
    while (copy_operation(mending, &unit))
        continue;
}

/* Sets each import's table, or 0 if it is in doubt. Returns how many have one. */
static size_t match_imports(const struct mending *mending, size_t *targets)
{
    const struct import *imports = mending->imports.items;
    const size_t count = mending->imports.count;
    const size_t tables = mending->tables.count - 1;
    size_t sure = 0;
    for (size_t i = 0; i < count; i++)
        sure += !imports[i].may_repeat;
    if (sure > tables || tables > count)
        return 0;

    /* An import's table is known when the number of new ones among the doubtful before it is. */
    const size_t doubtful = count - sure;
    const size_t new_ones = tables - sure;
    size_t matched = 0;
    for (size_t i = 0, passed = 0; i < count; passed += imports[i++].may_repeat) {
        const size_t most = MIN(passed, new_ones);
        const size_t least = new_ones - MIN(new_ones, doubtful - passed);
        if (most == least && (!imports[i].may_repeat || new_ones == doubtful)) {
            targets[i] = 1 + i - passed + most;
            matched++;
        }
    }
    return matched;
}

static struct buffer with_imports(const struct mending *mending)
{
    AUTO_FREE size_t *targets = memory_zeroed(mending->imports.count + 1, sizeof *targets);
    const size_t shift = IMPORT_SIZE * match_imports(mending, targets);
    struct buffer bytes = {0};
    size_t copied = 0;
    for (size_t i = 0; i < mending->imports.count; i++) {
        if (targets[i] == 0)
            continue;
        const size_t at = mending->imports.items[i].at;
        buffer_append(&bytes, mending->out.items + copied, at - copied);
        buffer_append_uleb(&bytes, DW_MACRO_import);
        buffer_append_number(&bytes, mending->tables.items[targets[i]] + shift, 4,
                             mending->in.order);
        copied = at;
    }
    buffer_append(&bytes, mending->out.items + copied, mending->out.count - copied);
    return bytes;
}

void macros_mend(struct dwarf_sections *sections)
{
    struct mending mending = {.sections = sections,
                              .in = dwarf_section_cursor(sections, DWARF_MACRO)};
    while (cursor_left(&mending.in) > 0)
        copy_table(&mending);
    if (!mending.in.failed && mending.tables.count > 0) {
        buffer_clear(&sections->bytes[DWARF_MACRO]);
        sections->bytes[DWARF_MACRO] = with_imports(&mending);
    }
    buffer_clear(&mending.out);
    free(mending.tables.items);
    free(mending.imports.items);
    pool_clear(&mending.files);
    free(mending.entered_before.items);
}
