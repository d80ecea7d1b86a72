/* The modules of a core: the program and libraries that its process had loaded. */
#pragma once

#include "base/text.h"
#include "dbgfs/id.h"
#include "format/elf.h"

enum module_kind {
    MODULE_LIBRARY,
    MODULE_PROGRAM,
    MODULE_VDSO, /* The kernel's: no file holds it. */
};

struct core_module {
    enum module_kind kind;
    /*
     * As the kernel names the file, else as the dynamic linker or execve was given it, which may
     * be relative. "" if the core does not say; "[vdso]" for the vDSO.
     */
    char *path;
    struct texts names;       /* Other paths by which a debugger opens it, from the link map. */
    uint64_t address;         /* Of the ELF header. */
    uint64_t dynamic;         /* Of the dynamic section, or 0 if that is not known. */
    struct dbgfs_id build_id; /* None if it has none, or if the core does not hold it. */
    bool deleted;             /* The file at `path` was removed or replaced while mapped. */
};

struct core_module core_module_copy(const struct core_module *module);
void core_module_clear(struct core_module *module);

struct core {
    VECTOR(struct core_module) modules; /* By rising address. */
    struct texts problems;              /* What could not be identified, and why; for the user. */
};

/*
 * Reads the notes, the first page of each module and the link map, of any architecture. A core
 * that is cut short or lacks pages gives what it can. Clear `core`, which starts zeroed, either
 * way.
 */
struct dbgfs_error *core_read(const struct elf *elf, struct core *core);
void core_clear(struct core *core);
#define AUTO_CORE CLEANUP(core_clear)

enum page_match {
    PAGES_NOT_DUMPED, /* There is nothing to compare. */
    PAGES_MATCH,
    PAGES_DIFFER,
};

/* Compares `candidate` with those read-only pages of `module` that the core holds. */
struct dbgfs_error *core_match_pages(const struct elf *core, const struct core_module *module,
                                     const struct elf *candidate, enum page_match *match);
