#include "explain/report.h"

#include "base/printable.h"
#include "command.h"

enum {
    MAX_FOUND_UNITS = 10 /* More than this are only counted. */
};

static const struct {
    const char *name;
    const char *title;
} kinds[] = {
    [DBGFS_PART_EXECUTABLE] = {"executable", "program"},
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

static void print_module(const struct dbgfs_module *module)
{
    const struct dbgfs_id_text id = dbgfs_id_format(&module->id);
    print_line("%s%s%s%s", module->path ? module->path : "", module->path ? ": " : "",
               *id.hex ? "build ID " : "no build ID", id.hex);
    size_t units = 0;
    size_t found = 0;
    VECTOR_EACH(part, &module->parts) {
        units += part->kind == DBGFS_PART_UNIT;
        found += part->kind == DBGFS_PART_UNIT && part->is_found;
    }
    VECTOR_EACH(part, &module->parts)
        if (part->kind != DBGFS_PART_UNIT || !part->is_found || found <= MAX_FOUND_UNITS)
            print_part(part);
    if (found > MAX_FOUND_UNITS)
        print_line("  %zu of %zu split units found; --json says where", found, units);
}

void report_print_text(const struct report *report)
{
    VECTOR_EACH(module, &report->closure.modules)
        print_module(module);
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

void report_print_json(const struct report *report)
{
    json_t *modules = json_array();
    VECTOR_EACH(module, &report->closure.modules) {
        json_t *parts = json_array();
        VECTOR_EACH(part, &module->parts)
            json_array_append_new(parts, part_json(part));
        json_array_append_new(modules, json_pack("{sososo}", "path", json_of_text(module->path),
                                                 "build_id", id_json(&module->id), "parts", parts));
    }
    json_t *searched = json_array();
    VECTOR_EACH(source, &report->sources.sources)
        json_array_append_new(searched, json_of_text(source->name));
    print_json(json_pack("{sosbsososo}", "subject", json_of_text(report->subject), "complete",
                         report->is_complete, "modules", modules, "searched", searched, "notes",
                         json_of_texts(&report->notes)));
}
