/*
 * Choosing the partial units that get a DW_AT_language. dwz gives them none, and lldb applies the
 * one-definition rule only in units that say C++. Elsewhere it keeps a class apart from its
 * declaration, and then shows no methods and wrong values. lldb 19 reads an implicit constant
 * there as 0, so the attribute takes a byte.
 *
 * A unit that C and C++ share gets none, because gdb gives it the language of its importer.
 */
#include "format/supplement/merger.h"

struct visit {
    struct merge_file *file;
    struct merge_unit *unit;
};

struct visits {
    VECTOR_FIELDS(struct visit);
};

/* Reads one entry, and gives its tag or 0. `value` is the attribute `name`, or has form 0. */
static uint16_t read_entry(struct cursor *in, const struct merge_unit *unit, uint16_t name,
                           struct dwarf_value *value)
{
    *value = (struct dwarf_value){0};
    const struct dwarf_abbrev *abbrev = dwarf_entry_start(in, &unit->table->abbrevs);
    for (size_t i = 0; abbrev && i < abbrev->count; i++) {
        const struct dwarf_value next =
            dwarf_value_read(in, unit->header.encoding, &abbrev->specs[i]);
        if (abbrev->specs[i].name == name)
            *value = next;
    }
    return abbrev && !in->failed ? abbrev->tag : 0;
}

static void visit_unit(struct merger *merger, struct visit visit, enum merge_importers importers,
                       struct visits *next)
{
    struct merge_unit *unit = visit.unit;
    if (!unit || unit->importers >= importers)
        return;
    unit->importers = importers;
    struct cursor in = unit->header.entries;
    struct dwarf_value value;
    unit->gains_language = read_entry(&in, unit, DW_AT_language, &value) == DW_TAG_partial_unit &&
                           value.form == 0 && importers == IMPORTERS_ONLY_CXX &&
                           unit->section == DWARF_INFO;
    /* dwz puts imports first. */
    while (read_entry(&in, unit, DW_AT_import, &value) == DW_TAG_imported_unit) {
        struct merge_file *file = value.form == DW_FORM_ref_addr ? visit.file : &merger->supplement;
        if (!dwarf_form_is_unit_reference(value.form))
            VECTOR_PUSH(next, (struct visit){file, merge_unit_at(file, value.number)});
    }
}

static bool is_cxx(uint64_t language)
{
    /* DWARF 5's codes, then those given out since for C++17, 20 and 23. */
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
           language == 0x2a || language == 0x2b || language == 0x3a;
}

void merge_languages_choose(struct merger *merger)
{
    AUTO_VECTOR struct visits stack = {0};
    VECTOR_EACH(unit, &merger->debug.units) {
        struct cursor in = unit->header.entries;
        struct dwarf_value language;
        if (read_entry(&in, unit, DW_AT_language, &language) == DW_TAG_partial_unit)
            continue;
        VECTOR_PUSH(&stack, (struct visit){&merger->debug, unit});
        while (stack.count > 0)
            visit_unit(merger, stack.items[--stack.count],
                       is_cxx(language.number) ? IMPORTERS_ONLY_CXX : IMPORTERS_OTHER, &stack);
    }
    VECTOR_EACH(unit, &merger->debug.units)
        merger->entries_move |= unit->gains_language;
}
