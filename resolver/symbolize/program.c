/* From a program that the user names to the file that describes its code. */
#include "dbgfs/symbols.h"

#include "base/path.h"
#include "base/tree.h"
#include "dbgfs/units.h"
#include "derive/unit_list.h"
#include "format/macho.h"
#include "index/extract.h"
#include "index/scan.h"

#include <fcntl.h>

enum {
    ANY_PROGRAM = DBGFS_DWARF | DBGFS_SYMBOLS | DBGFS_EXECUTABLE | DBGFS_GSYM | DBGFS_OBJECT
};

static void add_bundle_files(const char *bundle, struct texts *paths)
{
    AUTO_FREE char *directory = path_join(bundle, MACHO_BUNDLE_DIRECTORY);
    AUTO_TEXTS struct texts names = {0};
    dbgfs_error_free(directory_names(AT_FDCWD, directory, &names));
    VECTOR_EACH(name, &names)
        if (**name != '.') /* The Finder leaves its own files there. */
            VECTOR_PUSH(paths, path_join(directory, *name));
}

static struct dbgfs_error *add_programs(struct dbgfs_resolver *resolver,
                                        const struct dbgfs_file *file, struct dbgfs_files *programs)
{
    if (file->roles & ANY_PROGRAM)
        VECTOR_PUSH(programs, dbgfs_file_copy(file));
    if (!(file->roles & DBGFS_CONTAINER))
        return NULL;
    if (dbgfs_file_is_root(file) && file->progress != DBGFS_INDEXED) {
        AUTO_QUEST struct quest quest = {0};
        TRY(quest_start(resolver, NULL, &quest));
        TRY(index_root(&quest, file, DEPTH_FULL));
    }
    AUTO_FILES struct dbgfs_files members = {0};
    TRY(catalog_members(resolver->catalog, file, &members));
    VECTOR_EACH(member, &members)
        TRY(add_programs(resolver, member, programs));
    return NULL;
}

/* The catalog has the cause if the file is damaged. */
static struct dbgfs_error *not_a_program(struct dbgfs_resolver *resolver,
                                         const struct dbgfs_file *file)
{
    AUTO_TEXTS struct texts problems = {0};
    TRY(catalog_problems(resolver->catalog, file->source, &problems));
    VECTOR_EACH(problem, &problems)
        if (text_after(*problem, file->origin))
            return dbgfs_error_new(DBGFS_CORRUPT, "%s", *problem);
    return dbgfs_error_new(DBGFS_CORRUPT, "%s is not a linked ELF or Mach-O program, nor a GSYM",
                           file->origin);
}

static struct dbgfs_error *choose_slice(struct dbgfs_resolver *resolver, const char *path,
                                        const char *architecture, struct dbgfs_files *programs,
                                        struct dbgfs_file *program)
{
    AUTO_FREE char *choices = text_copy("");
    VECTOR_EACH(file, programs) {
        if (!(file->roles & DBGFS_MACHO))
            return dbgfs_error_new(
                DBGFS_ABSENT, "%s holds %zu programs; give it to --source, and name one by its ID",
                path, programs->count);
        AUTO_BLOB struct dbgfs_blob *blob = NULL;
        AUTO_MACHO struct macho macho = {0};
        TRY(extract(resolver, file, &blob));
        TRY(dbgfs_error_wrap(macho_open(blob->extent, &macho), "%s", file->origin));
        if (architecture && strcasecmp(architecture, macho.architecture) == 0) {
            *program = TAKE(*file);
            return NULL;
        }
        AUTO_FREE char *earlier = choices;
        choices = text_format("%s%s%s", earlier, *earlier ? ", " : "", macho.architecture);
    }
    return dbgfs_error_new(DBGFS_ABSENT, "%s holds %s; choose with --arch", path, choices);
}

struct dbgfs_error *dbgfs_identify_program(struct dbgfs_resolver *resolver, const char *path,
                                           const char *architecture, struct dbgfs_file *program)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return dbgfs_error_errno("%s", path);
    AUTO_TEXTS struct texts paths = {0};
    if (S_ISDIR(status.st_mode))
        add_bundle_files(path, &paths);
    else if (S_ISREG(status.st_mode) && status.st_size > 0)
        texts_add(&paths, path);
    if (paths.count != 1)
        return dbgfs_error_new(DBGFS_CORRUPT, "%s is %s", path,
                               S_ISDIR(status.st_mode)
                                   ? "a directory, but not the dSYM bundle of one program"
                                   : "empty, or not a regular file");
    AUTO_FILE struct dbgfs_file file = {0};
    TRY(dbgfs_identify(resolver, paths.items[0], &file));
    AUTO_FILES struct dbgfs_files programs = {0};
    TRY(add_programs(resolver, &file, &programs));
    if (programs.count == 0)
        return not_a_program(resolver, &file);
    if (programs.count > 1 || (architecture && programs.items->roles & DBGFS_MACHO))
        return choose_slice(resolver, path, architecture, &programs, program);
    *program = TAKE(programs.items[0]);
    return NULL;
}

static struct dbgfs_error *find_separate(struct dbgfs_resolver *resolver,
                                         const struct dbgfs_file *program, const char *directory,
                                         struct dbgfs_file *file)
{
    AUTO_TEXTS struct texts paths = {0};
    AUTO_PROGRAM struct dbgfs_program facts = {0};
    VECTOR_PUSH(&paths, text_format("%s.gsym", program->root_path));
    if (program->roles & DBGFS_MACHO) {
        AUTO_FREE char *bundle = text_format("%s.dSYM", program->root_path);
        add_bundle_files(bundle, &paths);
    } else {
        TRY(dbgfs_error_wrap(dbgfs_program_of(resolver, program, &facts), "%s", program->origin));
    }
    if (facts.debuglink) {
        VECTOR_PUSH(&paths, path_join(directory, facts.debuglink));
        VECTOR_PUSH(&paths, text_format("%s/.debug/%s", directory, facts.debuglink));
    }
    dbgfs_add_nearby(resolver, &paths);

    struct dbgfs_error *error = program->id.size > 0
                                    ? dbgfs_find_symbols(resolver, &program->id, file)
                                    : dbgfs_error_new(DBGFS_ABSENT, "it has no build ID");
    const struct dbgfs_key key = {DBGFS_KEY_DEBUGLINK, facts.id, facts.debuglink, facts.crc, NULL};
    if (facts.debuglink && dbgfs_error_catch(&error, DBGFS_ABSENT))
        error = dbgfs_find(resolver, &key, file);
    return dbgfs_error_wrap(error, "%s", program->origin);
}

struct dbgfs_error *dbgfs_find_program_symbols(struct dbgfs_resolver *resolver,
                                               const struct dbgfs_file *program,
                                               struct dbgfs_file *file)
{
    AUTO_FREE char *real = realpath(program->root_path, NULL);
    AUTO_FREE char *directory = path_parent(real ? real : program->root_path);
    if (!(program->roles & (DBGFS_DWARF | DBGFS_GSYM | DBGFS_OBJECT))) {
        struct dbgfs_error *error = find_separate(resolver, program, directory, file);
        dbgfs_error_catch(&error, DBGFS_ABSENT);
        TRY(error);
    }
    if (!file->roles)
        *file = dbgfs_file_copy(program);

    AUTO_TEXTS struct texts paths = {0};
    if (file->link && dbgfs_file_is_root(file)) {
        AUTO_FREE char *beside = path_parent(file->root_path);
        VECTOR_PUSH(&paths, path_join(beside, file->link));
    }
    AUTO_SKELETONS struct skeletons skeletons = {0};
    TRY(dbgfs_error_wrap(unit_list_get(resolver, file, &skeletons), "%s", file->origin));
    VECTOR_EACH(skeleton, &skeletons) {
        VECTOR_PUSH(&paths, dbgfs_unit_path(skeleton));
        VECTOR_PUSH(&paths, path_join(directory, skeleton->name));
    }
    if (skeletons.count > 0)
        VECTOR_PUSH(&paths, text_format("%s.dwp", program->root_path));
    dbgfs_add_nearby(resolver, &paths);
    return NULL;
}
