/* What symbolizers take from the sources: a build's GSYM, and single sections. */
#pragma once

#include "dbgfs/resolver.h"

/*
 * The best file to symbolize a build with: a stored GSYM, else a debug file, else a symbol table.
 * Once a local debug file is found, no archive is unpacked and no store asked for a GSYM.
 */
struct dbgfs_error *dbgfs_find_symbols(struct dbgfs_resolver *resolver, const struct dbgfs_id *id,
                                       struct dbgfs_file *file);

/*
 * What the catalog makes of a program that the user names: an ELF, Mach-O or GSYM file, perhaps
 * compressed, or a dSYM bundle. `architecture` chooses a Mach-O slice, and may be NULL if there is
 * only one.
 */
struct dbgfs_error *dbgfs_identify_program(struct dbgfs_resolver *resolver, const char *path,
                                           const char *architecture, struct dbgfs_file *program);

/*
 * Like dbgfs_find_symbols, for a program on disk. What a debugger would find near it is added to
 * the sources. Failing all else, it gives the program itself.
 */
struct dbgfs_error *dbgfs_find_program_symbols(struct dbgfs_resolver *resolver,
                                               const struct dbgfs_file *program,
                                               struct dbgfs_file *file);

/*
 * The GSYM of such a file. If that is cached, the file is not opened. Adds a line to `lacks`,
 * unless that is NULL, for each kind of part that no source holds.
 */
struct dbgfs_error *dbgfs_open_gsym(struct dbgfs_resolver *resolver, const struct dbgfs_file *file,
                                    struct texts *lacks, struct dbgfs_blob **blob);

/* A section of a build's debug file or program. Stores are asked for the section alone first. */
struct dbgfs_error *dbgfs_get_section(struct dbgfs_resolver *resolver, const struct dbgfs_id *id,
                                      const char *name, struct dbgfs_blob **blob);
