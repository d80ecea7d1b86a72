/*
 * A module shows in up to four places: its ELF header in memory, the NT_FILE note, the auxiliary
 * vector and the link map. Any of them may be missing, so each adds what the others left out.
 */
#include "format/core/core.h"

#include "format/core/link_map.h"
#include "format/elf_note.h"

#include <inttypes.h>
#include <sys/param.h>

#define DELETED_SUFFIX " (deleted)"

enum {
    SMALLEST_PAGE = 4096,
    MAX_MODULE_MAPPINGS = 256,
    MAX_HEADERS_SIZE = 16 << 10, /* Read of a module's headers, and of all its notes. */
    MAX_DYNAMIC_SIZE = 16 << 10,
    MAX_SEARCH_SIZE = 16 << 20, /* Of a program's data, for its dynamic section. */
};

struct found_module {
    struct core_module module;
    uint64_t end;
    uint64_t dynamic_size;
    bool has_header;
};

struct survey {
    struct core_memory memory;
    struct core_notes notes;
    struct link_map links;
    VECTOR(struct found_module) found;
};

static void survey_clear(struct survey *survey)
{
    core_memory_close(&survey->memory);
    core_notes_clear(&survey->notes);
    link_map_clear(&survey->links);
    VECTOR_EACH(found, &survey->found)
        core_module_clear(&found->module);
    free(survey->found.items);
}

static struct found_module *module_at(struct survey *survey, uint64_t address)
{
    for (size_t i = survey->found.count; i-- > 0;)
        if (address >= survey->found.items[i].module.address &&
            address < survey->found.items[i].end)
            return &survey->found.items[i];
    return NULL;
}

static struct dbgfs_error *add_module(struct survey *survey, struct found_module found)
{
    if (survey->found.count == MAX_MODULES)
        return dbgfs_error_new(DBGFS_LIMIT, "the core has more than %d modules", MAX_MODULES);
    const struct file_mapping *mapping = core_notes_mapping(&survey->notes, found.module.address);
    char *path = found.module.path = text_copy(mapping ? mapping->path : "");
    found.module.deleted = text_ends_with(path, DELETED_SUFFIX);
    if (found.module.deleted)
        path[strlen(path) - strlen(DELETED_SUFFIX)] = '\0';
    VECTOR_PUSH(&survey->found, found);
    return NULL;
}

/* Tells a loaded module from an ELF file that was mapped whole, to be read as data. */
static bool is_loaded(const struct survey *survey, uint64_t header, uint64_t bias,
                      const struct elf_segment *last)
{
    if (!core_notes_mapping(&survey->notes, header))
        return true;
    const struct file_mapping *mapping = core_notes_mapping(&survey->notes, bias + last->address);
    return mapping && mapping->offset + (bias + last->address - mapping->start) == last->offset;
}

static struct dbgfs_error *read_build_id(const struct survey *survey, const struct elf *headers,
                                         uint64_t bias, struct found_module *found)
{
    uint64_t budget = MAX_HEADERS_SIZE;
    VECTOR_EACH(segment, &headers->segments) {
        if (segment->type != PT_NOTE || found->module.build_id.size > 0)
            continue;
        const struct extent extent = core_memory_at(&survey->memory, bias + segment->address,
                                                    MIN(segment->file_size, budget));
        budget -= extent.size;
        AUTO_BUFFER struct buffer notes = {0};
        TRY(extent_load(extent, 0, extent.size, &notes));
        found->module.build_id =
            elf_notes_build_id(cursor_over_buffer(&notes, headers->order), segment->alignment);
        found->has_header &= extent.size == segment->file_size;
    }
    return NULL;
}

/* Adds the module whose ELF header is at `address`, if there is one. */
static struct dbgfs_error *probe_header(struct survey *survey, uint64_t address)
{
    const struct extent bytes = core_memory_at(&survey->memory, address, MAX_HEADERS_SIZE);
    if (bytes.size == 0 || module_at(survey, address))
        return NULL;
    AUTO_ELF struct elf headers = {0};
    struct dbgfs_error *error = elf_open_segments(bytes, &headers);
    if (dbgfs_error_catch(&error, DBGFS_CORRUPT) || error ||
        (headers.type != ET_EXEC && headers.type != ET_DYN))
        return error;

    const struct elf_segment *last = NULL;
    const struct elf_segment *dynamic = NULL;
    struct found_module found = {.module.address = address, .has_header = true};
    uint64_t bias = 0;
    VECTOR_EACH(segment, &headers.segments) {
        dynamic = segment->type == PT_DYNAMIC ? segment : dynamic;
        if (segment->type != PT_LOAD)
            continue;
        bias = last ? bias : address - (segment->address - segment->offset);
        last = !last || segment->file_size > 0 ? segment : last;
        found.end = bias + segment->address + segment->memory_size;
    }
    if (!last || found.end <= address || !is_loaded(survey, address, bias, last))
        return NULL;
    if (dynamic) {
        found.module.dynamic = bias + dynamic->address;
        found.dynamic_size = MIN(dynamic->memory_size, MAX_DYNAMIC_SIZE);
    }
    TRY(read_build_id(survey, &headers, bias, &found));
    return add_module(survey, found);
}

/* Reads only where a header can be, and by rising address, which suits a compressed core. */
static struct dbgfs_error *probe_headers(struct survey *survey)
{
    VECTOR_EACH(segment, &survey->memory.segments) {
        const struct file_mapping *mapping = core_notes_mapping(&survey->notes, segment->address);
        const bool may_start_file = survey->notes.mappings.count > 0
                                        ? mapping && mapping->offset == 0
                                        : !(segment->flags & PF_W);
        if (may_start_file || segment->address == survey->notes.vdso)
            TRY(probe_header(survey, segment->address));
    }
    return NULL;
}

/* Adds the mapped file at `address` unless it is known: a module whose header is not dumped. */
static struct dbgfs_error *add_mapped_file(struct survey *survey, uint64_t address)
{
    const struct file_mapping *first = core_notes_mapping(&survey->notes, address);
    if (!first || module_at(survey, address))
        return NULL;
    const size_t index = (size_t)(first - survey->notes.mappings.items);
    const struct file_mapping *begin = first - MIN(index, MAX_MODULE_MAPPINGS);
    const struct file_mapping *end =
        first + MIN(survey->notes.mappings.count - index, MAX_MODULE_MAPPINGS);
    const struct file_mapping *last = first;
    /* Segments may share the file's first page, so offset 0 starts a module only after a gap. */
    while (first > begin && text_equal(first[-1].path, first->path) &&
           (first->offset > 0 || (first[-1].offset == 0 && first[-1].end == first->start)))
        first--;
    while (last + 1 < end && text_equal(last[1].path, last->path) &&
           (last[1].offset > 0 || (last->offset == 0 && last->end == last[1].start)))
        last++;
    if (first->offset > 0)
        return NULL; /* Code that was made at run time, or mapped from within an archive. */
    return add_module(survey,
                      (struct found_module){.module.address = first->start, .end = last->end});
}

static uint64_t intended_size(const struct elf *elf)
{
    uint64_t size = 0;
    VECTOR_EACH(segment, &elf->segments)
        size = segment->file_size > 0 ? MAX(size, segment->offset + segment->file_size) : size;
    return size;
}

/* Not all mapped code is ELF (.NET's is not), so this only stands in for a whole link map. */
static struct dbgfs_error *add_mapped_code(struct survey *survey)
{
    const struct elf *elf = survey->memory.elf;
    if (survey->links.count > 0 && intended_size(elf) <= elf->file.size)
        return NULL;
    VECTOR_EACH(segment, &survey->memory.segments)
        if (segment->flags & PF_X && segment->file_size == 0)
            TRY(add_mapped_file(survey, segment->address));
    return NULL;
}

static struct dbgfs_error *find_link_map(struct survey *survey)
{
    const struct core_memory *memory = &survey->memory;
    const struct found_module *program = module_at(survey, survey->notes.entry);
    if (program)
        TRY(link_map_search(memory, program->module.dynamic, program->dynamic_size,
                            &survey->links));
    /* The entry is not known, or is that of a dynamic linker which was run as a command. */
    VECTOR_EACH(found, &survey->found)
        TRY(link_map_search(memory, found->module.dynamic, found->dynamic_size, &survey->links));
    if (!survey->notes.entry || memory->segments.count == 0 || (program && program->has_header))
        return NULL;

    /* qemu-user leaves out a header that is mapped with code. The dynamic section follows that. */
    const struct elf_segment *end = memory->segments.items + memory->segments.count;
    uint64_t budget = MAX_SEARCH_SIZE;
    for (const struct elf_segment *segment = core_memory_from(memory, survey->notes.entry);
         segment && segment < end && budget > 0 && survey->links.count == 0; segment++) {
        const uint64_t size = segment->flags & PF_X ? 0 : MIN(segment->file_size, budget);
        TRY(link_map_search(memory, segment->address, size, &survey->links));
        budget -= size;
    }
    return NULL;
}

static void add_name(struct core_module *module, const char *name)
{
    if (!*module->path) {
        free(module->path);
        module->path = text_copy(name);
    } else if (*name && !text_equal(name, module->path) && !texts_contain(&module->names, name)) {
        texts_add(&module->names, name);
    }
}

static uint64_t program_address(const struct survey *survey)
{
    return survey->notes.program_headers / SMALLEST_PAGE * SMALLEST_PAGE;
}

static struct dbgfs_error *add_links(struct survey *survey)
{
    VECTOR_EACH(link, &survey->links) {
        TRY(add_mapped_file(survey, link->dynamic));
        /* Only a program is linked for an address other than 0, so a bias is an address. */
        const uint64_t address =
            link == survey->links.items && !link->bias ? program_address(survey) : link->bias;
        if (!module_at(survey, link->dynamic))
            TRY(add_module(survey, (struct found_module){.module.address = address,
                                                         .end = link->dynamic + 1}));
        struct found_module *found = module_at(survey, link->dynamic);
        if (!found)
            continue;
        found->module.dynamic = link->dynamic;
        add_name(&found->module, link->name);
    }
    return NULL;
}

static struct dbgfs_error *mark_program(struct survey *survey)
{
    const uint64_t inside = survey->notes.entry   ? survey->notes.entry
                            : survey->links.count ? survey->links.items[0].dynamic
                                                  : 0;
    if (survey->notes.entry && !module_at(survey, inside))
        TRY(add_module(survey, (struct found_module){.module.address = program_address(survey),
                                                     .end = inside + 1}));
    struct found_module *program = inside ? module_at(survey, inside) : NULL;
    if (!program)
        return NULL;
    program->module.kind = MODULE_PROGRAM;
    /* This is a last resort: for a script, it names the script. */
    AUTO_FREE char *name = NULL;
    if (!*program->module.path) {
        TRY(core_memory_path(&survey->memory, survey->notes.program_name, &name));
        add_name(&program->module, name);
    }
    return NULL;
}

static void mark_vdso(struct survey *survey)
{
    VECTOR_EACH(found, &survey->found) {
        struct core_module *module = &found->module;
        const bool has_its_name =
            text_after(module->path, "linux-vdso") || text_equal(module->path, "linux-gate.so.1");
        if (survey->notes.vdso ? module->address != survey->notes.vdso : !has_its_name)
            continue;
        AUTO_FREE char *name = module->path;
        module->path = text_copy("[vdso]");
        module->kind = MODULE_VDSO;
        add_name(module, name);
    }
}

static void report_problems(const struct survey *survey, struct texts *problems)
{
    const struct elf *elf = survey->memory.elf;
    const uint64_t size = intended_size(elf);
    if (size > elf->file.size)
        VECTOR_PUSH(problems,
                    text_format("the core is truncated: it has %" PRIu64 " of %" PRIu64 " bytes",
                                elf->file.size, size));

    bool has_program = false;
    VECTOR_EACH(found, &survey->found) {
        const struct core_module *module = &found->module;
        has_program |= module->kind == MODULE_PROGRAM;
        if (!*module->path)
            VECTOR_PUSH(problems, text_format("the core does not name the module at %#" PRIx64,
                                              module->address));
        else if (!found->has_header && !module->build_id.size && module->kind != MODULE_VDSO)
            VECTOR_PUSH(problems,
                        text_format("%s: the core lacks the page with its build ID", module->path));
    }
    if (!has_program)
        texts_add(problems, "the core does not say which module is the program");
    if (survey->links.count == 0 && (survey->notes.interpreter || !survey->notes.entry))
        texts_add(problems, "the core lacks the dynamic linker's list of libraries");
}

static int compare_found(const void *a, const void *b)
{
    return COMPARE(((const struct found_module *)a)->module.address,
                   ((const struct found_module *)b)->module.address);
}

struct dbgfs_error *core_read(const struct elf *elf, struct core *core)
{
    if (elf->type != ET_CORE)
        return dbgfs_error_new(DBGFS_CORRUPT, "not a core");
    CLEANUP(survey_clear) struct survey survey = {0};
    core_memory_open(elf, &survey.memory);
    TRY(core_notes_read(elf, &survey.notes));
    TRY(probe_headers(&survey));
    TRY(add_mapped_file(&survey, survey.notes.entry));
    TRY(add_mapped_file(&survey, survey.notes.interpreter));
    TRY(find_link_map(&survey));
    TRY(add_mapped_code(&survey));
    TRY(add_links(&survey));
    TRY(mark_program(&survey));
    mark_vdso(&survey);

    VECTOR_SORT(&survey.found, compare_found);
    report_problems(&survey, &core->problems);
    VECTOR_EACH(found, &survey.found)
        VECTOR_PUSH(&core->modules, TAKE(found->module));
    return NULL;
}

struct core_module core_module_copy(const struct core_module *module)
{
    struct core_module copy = *module;
    copy.path = text_copy(module->path);
    copy.names = (struct texts){0};
    VECTOR_EACH(name, &module->names)
        texts_add(&copy.names, *name);
    return copy;
}

void core_module_clear(struct core_module *module)
{
    free(module->path);
    texts_clear(&module->names);
}

void core_clear(struct core *core)
{
    VECTOR_EACH(module, &core->modules)
        core_module_clear(module);
    free(core->modules.items);
    texts_clear(&core->problems);
    *core = (struct core){0};
}
