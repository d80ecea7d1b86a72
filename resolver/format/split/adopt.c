#include "format/split/adopt.h"

/* One type unit on its way. Offsets count from the start of the old or the new unit. */
struct rewrite {
    struct adopter *adopter;
    const struct dwp_row *row;
    const struct origin *origin;
    struct dwarf_unit unit;
    struct buffer out;
    struct buffer abbrev, values; /* Of the entry at hand. */
    uint32_t *new_offsets;        /* By old offset; 0 where no entry starts. */
    VECTOR(size_t) references;    /* Places in `out` that hold an old offset. */
};

static void rewrite_clear(struct rewrite *rewrite)
{
    buffer_clear(&rewrite->out);
    buffer_clear(&rewrite->abbrev);
    buffer_clear(&rewrite->values);
    free(rewrite->new_offsets);
    free(rewrite->references.items);
}

void adopter_clear(struct adopter *adopter)
{
    VECTOR_EACH(origin, &adopter->origins)
        dwarf_abbrevs_clear(&origin->abbrevs);
    free(adopter->origins.items);
    pool_clear(&adopter->origin_keys);
    pool_clear(&adopter->abbrevs);
    pool_clear(&adopter->strings);
}

static struct dbgfs_error *find_origin(struct adopter *adopter, const struct dwp_row *row,
                                       const struct dwarf_unit *unit, const struct origin **found)
{
    const struct dwp_part abbrevs = row->parts[DWARF_ABBREV];
    const struct dwp_part lines = row->parts[DWARF_LINE];
    const uint64_t key[] = {abbrevs.offset, unit->abbrev_offset, lines.offset};
    const size_t number = pool_add(&adopter->origin_keys, key, sizeof key);
    if (number == adopter->origins.count) {
        struct buffer *line_section = &adopter->sections->bytes[DWARF_LINE];
        VECTOR_PUSH(&adopter->origins, (struct origin){.line_offset = line_section->count});
        const struct window *windows = adopter->package->reader.windows;
        TRY(scan_count_work(&adopter->origins_work, (uint64_t)abbrevs.size + lines.size,
                            windows[DWARF_ABBREV].contents.size +
                                windows[DWARF_LINE].contents.size));
        TRY(package_load_part(adopter->package, row, DWARF_LINE, line_section));
        AUTO_BUFFER struct buffer bytes = {0};
        TRY(package_load_part(adopter->package, row, DWARF_ABBREV, &bytes));
        TRY(dwarf_abbrevs_read(&adopter->origins.items[number].abbrevs,
                               cursor_over_buffer(&bytes, adopter->sections->order),
                               unit->abbrev_offset));
    }
    *found = &adopter->origins.items[number];
    return NULL;
}

static struct dbgfs_error *append_string_index(struct rewrite *rewrite, uint64_t index)
{
    struct adopter *adopter = rewrite->adopter;
    const struct dwarf_encoding encoding = rewrite->unit.encoding;
    const struct dwp_part part = rewrite->row->parts[DWARF_STR_OFFSETS];
    const uint64_t at = dwarf_str_offsets_header_size(encoding) + index * encoding.offset_size;
    if (index >= part.size || at >= part.size)
        return dwarf_unit_corrupt(&rewrite->unit);
    uint64_t offset = 0;
    TRY(window_number(&adopter->package->reader.windows[DWARF_STR_OFFSETS], part.offset + at,
                      encoding.offset_size, &offset));

    const size_t size = adopter->encoding.offset_size;
    const size_t own = (adopter->sections->bytes[DWARF_STR_OFFSETS].count -
                        dwarf_str_offsets_header_size(adopter->encoding)) /
                       size;
    uint8_t entry[sizeof offset];
    number_store(entry, offset, size, adopter->sections->order);
    buffer_append_uleb(&rewrite->values, own + pool_add(&adopter->strings, entry, size));
    return NULL;
}

static struct dbgfs_error *rewrite_attribute(struct rewrite *rewrite, struct cursor *in,
                                             const struct dwarf_spec *spec)
{
    const struct adopter *adopter = rewrite->adopter;
    const struct dwarf_value value = dwarf_value_read(in, rewrite->unit.encoding, spec);
    uint16_t form = value.form;
    TRY(scan_check_form(form));
    if (dwarf_form_is_string_index(form)) {
        form = adopter->encoding.version == 5 ? DW_FORM_strx : DW_FORM_GNU_str_index;
        TRY(append_string_index(rewrite, value.number));
    } else if (dwarf_form_is_unit_reference(form)) {
        form = DW_FORM_ref4;
        VECTOR_PUSH(&rewrite->references, rewrite->values.count);
        buffer_append_number(&rewrite->values, value.number, 4, in->order);
    } else if (form == DW_FORM_sec_offset) {
        const uint64_t base = spec->name == DW_AT_stmt_list ? rewrite->origin->line_offset : 0;
        buffer_append_number(&rewrite->values, base + value.number, adopter->encoding.offset_size,
                             in->order);
    } else if (form != DW_FORM_implicit_const) {
        buffer_append(&rewrite->values, in->data + value.at, in->at - value.at);
    }
    if (form == DW_FORM_ref_sig8)
        VECTOR_PUSH(&adopter->scan->signatures, value.number);
    buffer_append_uleb(&rewrite->abbrev, spec->name);
    buffer_append_uleb(&rewrite->abbrev, form);
    if (form == DW_FORM_implicit_const)
        buffer_append_sleb(&rewrite->abbrev, (int64_t)value.number);
    return NULL;
}

static struct dbgfs_error *rewrite_entry(struct rewrite *rewrite, struct cursor *in)
{
    rewrite->new_offsets[in->at] = (uint32_t)rewrite->out.count;
    const struct dwarf_abbrev *abbrev = dwarf_entry_start(in, &rewrite->origin->abbrevs);
    if (!abbrev) {
        buffer_append_uleb(&rewrite->out, 0);
        return NULL;
    }
    rewrite->abbrev.count = rewrite->values.count = 0;
    buffer_append_uleb(&rewrite->abbrev, abbrev->tag);
    buffer_append_uleb(&rewrite->abbrev, abbrev->has_children);
    const size_t first_reference = rewrite->references.count;
    for (size_t i = 0; i < abbrev->count; i++)
        TRY(rewrite_attribute(rewrite, in, &abbrev->specs[i]));

    buffer_append_uleb(&rewrite->out, 1 + pool_add(&rewrite->adopter->abbrevs,
                                                   rewrite->abbrev.items, rewrite->abbrev.count));
    for (size_t i = first_reference; i < rewrite->references.count; i++)
        rewrite->references.items[i] += rewrite->out.count;
    buffer_append(&rewrite->out, rewrite->values.items, rewrite->values.count);
    return NULL;
}

/* The length is left at 0, and the type's offset as it was. */
static void append_header(struct rewrite *rewrite)
{
    const struct adopter *adopter = rewrite->adopter;
    const enum byte_order order = adopter->sections->order;
    const size_t offset_size = adopter->encoding.offset_size;
    struct buffer *out = &rewrite->out;
    if (offset_size == 8)
        buffer_append_number(out, UINT32_MAX, 4, order);
    buffer_append_number(out, 0, offset_size, order);
    buffer_append_number(out, adopter->encoding.version, 2, order);
    if (adopter->encoding.version == 5) {
        VECTOR_PUSH(out, rewrite->unit.type);
        VECTOR_PUSH(out, rewrite->unit.encoding.address_size);
    }
    /* The new table follows the compile unit's, and a zero that makes sure that one ends. */
    buffer_append_number(out, adopter->sections->bytes[DWARF_ABBREV].count + 1, offset_size, order);
    if (adopter->encoding.version < 5)
        VECTOR_PUSH(out, rewrite->unit.encoding.address_size);
    buffer_append_number(out, rewrite->unit.id, 8, order);
    VECTOR_PUSH(&rewrite->references, out->count + (order == ORDER_BIG ? offset_size - 4 : 0));
    buffer_append_number(out, rewrite->unit.type_offset, offset_size, order);
}

static void store_length(struct buffer *bytes, size_t offset_size, enum byte_order order)
{
    const size_t at = offset_size == 8 ? 4 : 0;
    number_store(bytes->items + at, bytes->count - at - offset_size, offset_size, order);
}

static struct dbgfs_error *rewrite_unit(struct rewrite *rewrite)
{
    struct cursor in = rewrite->unit.entries;
    rewrite->new_offsets = memory_zeroed(in.size, sizeof *rewrite->new_offsets);
    append_header(rewrite);
    while (cursor_left(&in) > 0)
        TRY(rewrite_entry(rewrite, &in));
    VECTOR_EACH(at, &rewrite->references) {
        struct cursor field = cursor_over(rewrite->out.items + *at, 4, in.order);
        const uint32_t old = cursor_u32(&field);
        if (old >= in.size || rewrite->new_offsets[old] == 0)
            cursor_fail(&in);
        else
            number_store(rewrite->out.items + *at, rewrite->new_offsets[old], 4, in.order);
    }
    store_length(&rewrite->out, rewrite->adopter->encoding.offset_size, in.order);
    return in.failed ? dwarf_unit_corrupt(&rewrite->unit) : NULL;
}

struct dbgfs_error *adopt_type(struct adopter *adopter, const struct dwp_row *row, uint64_t offset)
{
    const enum dwarf_section section = package_unit_section(row);
    struct window *window = &adopter->package->reader.windows[section];
    CLEANUP(rewrite_clear) struct rewrite rewrite = {.adopter = adopter, .row = row};
    struct cursor bytes;
    TRY(window_read(window, offset, row->parts[section].size, &bytes));
    TRY(dwarf_unit_peek(bytes, offset, offset + bytes.size, section == DWARF_TYPES, &rewrite.unit));
    TRY(find_origin(adopter, row, &rewrite.unit, &rewrite.origin));
    TRY(rewrite_unit(&rewrite));
    buffer_append(
        &adopter->sections->bytes[adopter->encoding.version == 5 ? DWARF_INFO : DWARF_TYPES],
        rewrite.out.items, rewrite.out.count);
    return NULL;
}

void adopter_finish(struct adopter *adopter)
{
    const struct pool *pool = &adopter->abbrevs;
    if (pool->ends.count == 0)
        return;
    const enum byte_order order = adopter->sections->order;
    struct buffer *abbrevs = &adopter->sections->bytes[DWARF_ABBREV];
    buffer_append_uleb(abbrevs, 0);
    for (size_t i = 0; i < pool->ends.count; i++) {
        buffer_append_uleb(abbrevs, i + 1);
        buffer_append(abbrevs, pool->bytes.items + pool_offset(pool, i),
                      pool_offset(pool, i + 1) - pool_offset(pool, i));
        buffer_append_number(abbrevs, 0, 2, order);
    }
    buffer_append_uleb(abbrevs, 0);

    struct buffer *offsets = &adopter->sections->bytes[DWARF_STR_OFFSETS];
    buffer_append(offsets, adopter->strings.bytes.items, adopter->strings.bytes.count);
    if (adopter->encoding.version == 5)
        store_length(offsets, adopter->encoding.offset_size, order);
}
