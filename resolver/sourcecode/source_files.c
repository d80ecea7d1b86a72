#include "sourcecode/source_files.h"

#include "base/path.h"
#include "format/split/root.h"

#include <jansson.h>
#include <limits.h>
#include <nettle/md5.h>

enum {
    MAX_PATHS_SIZE = 128 << 20
};

struct unit_lines {
    uint64_t offset; /* Of its line table. */
    char *comp_dir;
};

struct listing {
    struct root_reader reader;
    struct window supplement_strings;
    VECTOR(struct unit_lines) units;
    json_t *indexes; /* In `files`, by path. */
    size_t paths_size;
    struct source_files *files;
};

static void listing_clear(struct listing *listing)
{
    root_reader_close(&listing->reader);
    window_close(&listing->supplement_strings);
    VECTOR_EACH(unit, &listing->units)
        free(unit->comp_dir);
    free(listing->units.items);
    json_decref(listing->indexes);
}

static struct dbgfs_error *add_unit(struct listing *listing, struct root *root)
{
    if (root->unit.type != DW_UT_compile && root->unit.type != DW_UT_skeleton)
        return NULL;
    TRY(root_read_entry(&listing->reader, NULL, root));
    /* Before DWARF 5, a partial unit looks like this. It borrows the table of another. */
    if (root->line_table.form == 0 || (root->name.form == 0 && root->dwo_name.form == 0))
        return NULL;
    struct root_string comp_dir = {0};
    if (root->directory.form == DW_FORM_GNU_strp_alt || root->directory.form == DW_FORM_strp_sup) {
        const char *text = NULL;
        if (!listing->supplement_strings.section)
            return NULL;
        TRY(window_string(&listing->supplement_strings, root->directory.number, &text));
        comp_dir.text = memory_check(strndup(text, PATH_MAX));
    } else {
        TRY(root_read_string(&listing->reader, root, &root->directory, &comp_dir));
    }
    VECTOR_PUSH(&listing->units,
                (struct unit_lines){root->line_table.number, comp_dir.text ?: text_copy("")});
    return NULL;
}

static struct dbgfs_error *add_file(struct listing *listing, const struct line_file *named,
                                    const char *comp_dir)
{
    /* Compilers put names such as "<built-in>" and "<stdin>" here too. */
    if (!*named->name || strnlen(named->name, PATH_MAX) == PATH_MAX ||
        strnlen(named->directory, PATH_MAX) == PATH_MAX || *path_base(named->name) == '<')
        return NULL;
    AUTO_FREE char *path = line_file_path(named, comp_dir);
    const json_t *known = json_object_get(listing->indexes, path);
    const size_t index = known ? (size_t)json_integer_value(known) : listing->files->count;
    if (!known) {
        if ((listing->paths_size += strlen(path)) > MAX_PATHS_SIZE)
            return dbgfs_error_new(DBGFS_LIMIT, "the paths of its sources take more than %d MiB",
                                   MAX_PATHS_SIZE >> 20);
        json_object_set_new_nocheck(listing->indexes, path, json_integer((json_int_t)index));
        VECTOR_PUSH(listing->files, (struct source_file){.path = TAKE(path)});
    }
    struct source_file *file = &listing->files->items[index];
    static const uint8_t none[LINE_MD5_SIZE];
    if (!named->md5 || memcmp(named->md5, none, sizeof none) == 0)
        return NULL;
    file->is_ambiguous |= file->has_md5 && memcmp(file->md5, named->md5, sizeof file->md5) != 0;
    file->has_md5 = true;
    memcpy(file->md5, named->md5, sizeof file->md5);
    return NULL;
}

static int compare_units(const void *a, const void *b)
{
    const struct unit_lines *first = a;
    const struct unit_lines *second = b;
    return COMPARE(first->offset, second->offset) ?: strcmp(first->comp_dir, second->comp_dir);
}

static struct dbgfs_error *read_tables(struct listing *listing, const struct elf *debug)
{
    /* Compilers that write .debug_line_str keep no file names in the far larger .debug_str. */
    const unsigned unneeded = elf_find(debug, ".debug_line_str") ? DWARF_BIT(DWARF_STR) : 0;
    AUTO_DWARF_SECTIONS struct dwarf_sections sections = {0};
    TRY(dwarf_sections_load(debug, false, LINE_SECTIONS & ~unneeded, &sections));
    VECTOR_SORT(&listing->units, compare_units);
    uint64_t end = 0;
    VECTOR_EACH(unit, &listing->units) {
        if (unit->offset < end)
            continue;
        AUTO_LINE_TABLE struct line_table table = {0};
        TRY(line_table_open(&sections, unit->offset, &table));
        end = table.end;
        VECTOR_EACH(file, &table.files)
            TRY(add_file(listing, file, unit->comp_dir));
    }
    return NULL;
}

struct dbgfs_error *source_files_read(const struct elf *debug, const struct elf *supplement,
                                      struct source_files *files)
{
    if (debug->type == ET_REL)
        return dbgfs_error_new(DBGFS_CORRUPT, "the sources of a relocatable file are not listed");
    CLEANUP(listing_clear) struct listing listing = {.indexes = json_object(), .files = files};
    TRY(root_reader_open(debug, false, &listing.reader));
    const struct elf_section *strings = supplement ? elf_find(supplement, ".debug_str") : NULL;
    if (strings)
        TRY(window_open(supplement, strings, &listing.supplement_strings));

    struct window *info = &listing.reader.windows[DWARF_INFO];
    info->is_sequential = true;
    for (struct root root = {0}; root.unit.end < info->contents.size;) {
        TRY(root_read_header(&listing.reader, DWARF_INFO, root.unit.end, &root));
        TRY(add_unit(&listing, &root));
    }
    root_reader_close(&listing.reader);
    return read_tables(&listing, debug);
}

void source_files_clear(struct source_files *files)
{
    VECTOR_EACH(file, files)
        free(file->path);
    free(TAKE(*files).items);
}

static struct dbgfs_error *md5_sink(void *context, const void *bytes, size_t size)
{
    md5_update(context, size, bytes);
    return NULL;
}

struct dbgfs_error *source_file_check(const struct source_file *file, struct extent contents,
                                      enum source_verdict *verdict)
{
    *verdict = SOURCE_UNVERIFIED;
    if (!file->has_md5)
        return NULL;
    struct md5_ctx state;
    uint8_t md5[MD5_DIGEST_SIZE];
    md5_init(&state);
    TRY(extent_pour(contents, md5_sink, &state));
    md5_digest(&state, sizeof md5, md5);
    const bool matches = !file->is_ambiguous && memcmp(md5, file->md5, sizeof md5) == 0;
    *verdict = matches ? SOURCE_VERIFIED : SOURCE_DIFFERS;
    return NULL;
}
