/* Writing abbreviations that name no supplementary file. */
#include "format/supplement/merger.h"

static uint16_t local_form(uint16_t form)
{
    if (form == DW_FORM_GNU_ref_alt || form == DW_FORM_ref_sup4 || form == DW_FORM_ref_sup8)
        return DW_FORM_ref_addr;
    return form == DW_FORM_GNU_strp_alt || form == DW_FORM_strp_sup ? DW_FORM_strp : form;
}

static void write_spec(struct buffer *out, struct dwarf_spec spec)
{
    buffer_append_uleb(out, spec.name);
    buffer_append_uleb(out, local_form(spec.form));
    if (spec.form == DW_FORM_implicit_const)
        buffer_append_sleb(out, spec.constant);
}

static void write_table(struct buffer *out, const struct dwarf_abbrevs *table, bool with_language)
{
    VECTOR_EACH(abbrev, table) {
        buffer_append_uleb(out, abbrev->code);
        buffer_append_uleb(out, abbrev->tag);
        VECTOR_PUSH(out, abbrev->has_children);
        for (size_t i = 0; i < abbrev->count; i++)
            write_spec(out, abbrev->specs[i]);
        if (with_language && abbrev->tag == DW_TAG_partial_unit)
            write_spec(out, (struct dwarf_spec){.name = DW_AT_language, .form = DW_FORM_data1});
        write_spec(out, (struct dwarf_spec){0});
    }
    VECTOR_PUSH(out, 0);
}

static struct merge_field abbrev_field(const struct merge_unit *unit)
{
    const struct dwarf_encoding encoding = unit->header.encoding;
    const size_t at =
        unit->header.offset + merge_length_size(encoding) + (encoding.version == 5 ? 4 : 2);
    return (struct merge_field){unit->section, at, encoding.offset_size};
}

static void rewrite_file(struct merge_file *file, struct buffer *out)
{
    VECTOR_EACH(unit, &file->units) {
        if (!unit->is_reached)
            continue;
        struct merge_table *table = unit->table;
        const bool kind = unit->gains_language;
        if (!table->is_written[kind]) {
            table->is_written[kind] = true;
            table->new_offset[kind] = out->count;
            write_table(out, &table->abbrevs, kind);
        }
        merge_field_store(file, abbrev_field(unit), table->new_offset[kind]);
    }
}

void merge_abbrevs_rewrite(struct merger *merger)
{
    struct buffer *out = &merger->debug.sections.bytes[DWARF_ABBREV];
    out->count = 0;
    rewrite_file(&merger->debug, out);
    rewrite_file(&merger->supplement, out);
}
