#include "explain/report.h"

#include "base/printable.h"
#include "command.h"

#include <inttypes.h>

enum {
    MAX_FOUND_UNITS = 10, /* More than this are only counted. */
    MAX_LISTED_SOURCES = 5,
};

static const char *const matches[] = {
    [MATCH_BUILD_ID] = "its build ID",
    [MATCH_PAGES] = "the pages of it that the core holds",
    [MATCH_PATH] = "its path alone",
    [MATCH_NAMED] = "your naming it",
};

static const struct {
    const char *name;
    const char *title;
} kinds[] = {
    [DBGFS_PART_EXECUTABLE] = {"executable", "file"},
    [DBGFS_PART_DEBUGINFO] = {"debuginfo", "debug file"},
    [DBGFS_PART_SUPPLEMENT] = {"supplement", "supplement"},
    [DBGFS_PART_UNIT] = {"dwo", "split unit"},
};

static void print_part(const struct dbgfs_part *part)
{
    const struct dbgfs_id_text id = dbgfs_id_format(&part->id);
    const char *title = kinds[part->kind].title;
    const char *name = part->name ? part->name : "";
    if (part->is_found && part->kind == DBGFS_PART_UNIT)
        print_line("  %-10s  found    %s, in %s", title, name, part->file.origin);
    else if (part->is_found)
        print_line("  %-10s  found    %s%s", title, part->file.origin,
                   part->kind == DBGFS_PART_DEBUGINFO && part->file.roles & DBGFS_SYMBOLS
                       ? " (symbols only, no DWARF)"
                       : "");
    else
        print_line("  %-10s  MISSING  %s%s%s%s", title, name, *name && *id.hex ? ", " : "",
                   *id.hex ? "ID " : "", id.hex);
    VECTOR_EACH(candidate, &part->rejected)
        print_line("    passed over %s: %s", candidate->file.origin, candidate->objection);
    if (part->failure)
        print_line("    could not search everywhere: %s", part->failure);
}

static void print_some(const char *title, const struct texts *lines)
{
    for (size_t i = 0; i < lines->count && i < MAX_LISTED_SOURCES; i++)
        print_line("    %s %s", title, lines->items[i]);
    if (lines->count > MAX_LISTED_SOURCES)
        print_line("    and %zu more; --json lists them", lines->count - MAX_LISTED_SOURCES);
}

static void print_tally(const struct source_tally *tally)
{
    if (tally->failure)
        print_line("  %-10s  %s", "sources", tally->failure);
    if (tally->verified + tally->unverified.count + tally->withheld.count + tally->missing.count)
        print_line("  %-10s  %zu verified, %zu unverified, %zu withheld, %zu not at hand",
                   "sources", tally->verified, tally->unverified.count, tally->withheld.count,
                   tally->missing.count);
    print_some("unverified", &tally->unverified);
    print_some("withheld", &tally->withheld);
}

static void print_module(const struct dbgfs_module *module)
{
    const struct dbgfs_id_text id = dbgfs_id_format(&module->id);
    const uint64_t address = module->mapped ? module->mapped->address : 0;
    AUTO_FREE char *place = address ? text_format(", at %#" PRIx64, address) : text_copy("");
    print_line("%s%s%s%s%s", module->path ? module->path : "",
               module->path && *module->path ? ": " : "", *id.hex ? "build ID " : "no build ID",
               id.hex, place);
    if (module->mapped && module->match != MATCH_NONE)
        print_line("  matched by %s", matches[module->match]);
    /* A program on disk is its own file. */
    const bool shows_own_file = module->mapped || !module->disk_path;
    size_t units = 0;
    size_t found = 0;
    VECTOR_EACH(part, &module->parts) {
        units += part->kind == DBGFS_PART_UNIT;
        found += part->kind == DBGFS_PART_UNIT && part->is_found;
    }
    VECTOR_EACH(part, &module->parts)
        if (part->kind == DBGFS_PART_EXECUTABLE
                ? shows_own_file
                : part->kind != DBGFS_PART_UNIT || !part->is_found || found <= MAX_FOUND_UNITS)
            print_part(part);
    if (found > MAX_FOUND_UNITS)
        print_line("  %zu of %zu split units found; --json says where", found, units);
}

void report_print_text(const struct report *report)
{
    for (size_t i = 0; i < report->closure.modules.count; i++) {
        print_module(&report->closure.modules.items[i]);
        print_tally(&report->tallies.items[i]);
    }
    print_line("%s", "");
    print_line("Searched, in order:");
    VECTOR_EACH(source, &report->sources.sources)
        print_line("  %s%s", source->name, source->is_missing ? " (does not exist)" : "");
    if (report->notes.count > 0)
        print_line("%s", "");
    VECTOR_EACH(note, &report->notes)
        print_line("%s", *note);
}

static json_t *id_json(const struct dbgfs_id *id)
{
    return id->size > 0 ? json_string(dbgfs_id_format(id).hex) : json_null();
}

static json_t *part_json(const struct dbgfs_part *part)
{
    json_t *rejected = json_array();
    VECTOR_EACH(candidate, &part->rejected)
        json_array_append_new(rejected,
                              json_pack("{soso}", "origin", json_of_text(candidate->file.origin),
                                        "reason", json_of_text(candidate->objection)));
    return json_pack("{sssososbsososo}", "kind", kinds[part->kind].name, "id", id_json(&part->id),
                     "name", json_of_text(part->name), "found", part->is_found, "origin",
                     json_of_text(part->file.origin), "rejected", rejected, "failure",
                     json_of_text(part->failure));
}

static json_t *module_json(const struct dbgfs_module *module, const struct source_tally *tally)
{
    json_t *parts = json_array();
    VECTOR_EACH(part, &module->parts)
        json_array_append_new(parts, part_json(part));
    json_t *sources = json_pack(
        "{sIsosososo}", "verified", (json_int_t)tally->verified, "unverified",
        json_of_texts(&tally->unverified), "withheld", json_of_texts(&tally->withheld), "missing",
        json_of_texts(&tally->missing), "failure", json_of_text(tally->failure));
    json_t *address =
        module->mapped ? json_sprintf("%#" PRIx64, module->mapped->address) : json_null();
    return json_pack("{sososssosssoso}", "path", json_of_text(module->path), "build_id",
                     id_json(&module->id), "kind", module_kind_name(module->kind), "address",
                     address, "match", module_match_name(module->match), "parts", parts, "sources",
                     sources);
}

void report_print_json(const struct report *report)
{
    json_t *modules = json_array();
    for (size_t i = 0; i < report->closure.modules.count; i++)
        json_array_append_new(
            modules, module_json(&report->closure.modules.items[i], &report->tallies.items[i]));
    json_t *searched = json_array();
    VECTOR_EACH(source, &report->sources.sources)
        json_array_append_new(searched, json_of_text(source->name));
    print_json(json_pack("{sosbsososo}", "subject", json_of_text(report->subject), "complete",
                         report->is_complete, "modules", modules, "searched", searched, "notes",
                         json_of_texts(&report->notes)));
}
