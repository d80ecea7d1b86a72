#include "by_caller.h"

#include "base/path.h"
#include "caller.h"
#include "dbgfs/remote.h"
#include "split.h"

/* How surely a file is what the caller is working on, most surely first. */
enum evidence {
    EVIDENCE_OPEN,  /* It has the file open or mapped. */
    EVIDENCE_NAMED, /* Its command line names it. */
    EVIDENCE_PLACE, /* The request mirrors the file's directory and name. */
};

/* Whether `name` is `stem` followed by `suffix`. */
static bool is_joined(const char *name, const char *stem, const char *suffix)
{
    const char *rest = text_after(name, stem);
    return rest && text_equal(rest, suffix);
}

static bool has_debuglink(const struct caller_program *program, const char *name)
{
    const char *link = program->known->program.debuglink;
    /* llvm-symbolizer seeks a package beside the debug file, under the name that led there. */
    return link && (text_equal(name, path_base(link)) || is_joined(name, path_base(link), ".dwp"));
}

static bool has_package(const struct caller_program *program, const char *name)
{
    return program->known->program.skeletons.count > 0 && is_joined(name, program->name, ".dwp");
}

static bool are_one_build(const struct known_program *a, const struct known_program *b)
{
    return a == b ||
           (a->program.debuglink && b->program.debuglink && a->program.crc == b->program.crc);
}

/* The program that `fits`. Of several that differ, the one whose directory the request mirrors. */
static struct dbgfs_error *choose(const struct request *request,
                                  const struct caller_programs *programs,
                                  bool (*fits)(const struct caller_program *, const char *),
                                  const struct known_program **chosen)
{
    AUTO_FREE char *mirrored = path_parent(request->path);
    const char *name = path_base(request->path);
    bool is_ambiguous = false;
    *chosen = NULL;
    VECTOR_EACH(program, programs) {
        if (!fits(program, name))
            continue;
        AUTO_FREE char *parent = path_parent(program->path);
        AUTO_FREE char *directory = path_confine(parent);
        is_ambiguous |= *chosen && !are_one_build(*chosen, program->known);
        *chosen = program->known;
        if (text_equal(directory, mirrored))
            return NULL;
    }
    return is_ambiguous ? dbgfs_error_new(DBGFS_ABSENT, "it fits several of the caller's programs")
                        : NULL;
}

static struct dbgfs_error *answer_debuglink(const struct request *request,
                                            const struct dbgfs_program *program,
                                            struct answer *answer)
{
    const char *name = path_base(request->path);
    const bool wants_package = !text_equal(name, path_base(program->debuglink));
    enum client client = CLIENT_OTHER;
    /* Debuggers try this name for a stripped program too, and find the right units later. */
    if (wants_package && (!caller_client(request, &client) || client != CLIENT_OTHER))
        return dbgfs_error_new(DBGFS_ABSENT, "the skeletons are not in the caller's program");
    const struct dbgfs_key key = {DBGFS_KEY_DEBUGLINK, program->id, program->debuglink,
                                  program->crc, NULL};
    AUTO_FILE struct dbgfs_file file = {0};
    TRY(dbgfs_find(request->tree->resolver, &key, &file));
    return wants_package ? answer_beside(request, &file, name, ALTERNATIVE_NONE, answer)
                         : answer_identity(request, &file, answer);
}

static struct dbgfs_error *answer_package(const struct request *request,
                                          const struct known_program *known, struct answer *answer)
{
    TRY(check_package(request, &known->program.skeletons, ALTERNATIVE_NAMES));
    return answer_link(request, answer, "%s/%s/dwp", programs_area.name,
                       digest_format(&known->key).hex);
}

static struct unit_match match_among(const struct request *request,
                                     const struct caller_programs *programs)
{
    struct unit_match match = {0};
    /* A debugger asks for a program's package before its units, and that looks at it afresh. */
    if (text_ends_with(request->path, ".dwp"))
        return match;
    VECTOR_EACH(program, programs)
        match_unit_files(&program->known->program.skeletons, request->path, &match);
    VECTOR_EACH(program, programs)
        match_unit_directories(&program->known->program.skeletons, request->path, &match);
    return match;
}

static struct dbgfs_error *answer_from(const struct request *request,
                                       const struct caller_programs *programs,
                                       enum evidence evidence, enum claim_of_name *claim,
                                       struct answer *answer)
{
    VECTOR_EACH(program, programs)
        dbgfs_expect_units(request->tree->resolver, &program->known->program);
    const enum claim_of_name before = *claim;
    *claim = NAME_SETTLED;
    const struct known_program *known = NULL;
    /* A package is only for a caller that is known to read the program. */
    if (evidence != EVIDENCE_PLACE)
        TRY(choose(request, programs, has_package, &known));
    if (known)
        return answer_package(request, known, answer);
    TRY(choose(request, programs, has_debuglink, &known));
    if (known)
        return answer_debuglink(request, &known->program, answer);

    const char *name = path_base(request->path);
    const struct unit_match match = match_among(request, programs);
    if (match.closeness > 0 || match.is_directory)
        return answer_match(request, &match, answer);
    *claim = before;
    VECTOR_EACH(program, programs)
        if (text_equal(name, program->name) || is_joined(name, program->name, ".debug"))
            *claim = NAME_OF_PROGRAM;
    return NULL;
}

static void add_mirrored(const struct request *request, struct caller_programs *found)
{
    AUTO_FREE char *path = text_format("/%s", request->path);
    caller_add_named(request, path, found);
    char *suffix = strrchr(path, '.');
    if (suffix > path_base(path)) {
        *suffix = '\0';
        caller_add_named(request, path, found);
    }
}

static struct dbgfs_error *answer_afresh(const struct request *request, const struct view *earlier,
                                         enum claim_of_name *claim, struct answer *answer)
{
    AUTO_CALLER_PROGRAMS struct caller_programs meant = {0};
    AUTO_VIEW struct view *view =
        earlier && view_recheck(request, earlier, &meant) ? NULL : readers_look(request);
    TRY(answer_from(request, view ? &view->programs : &meant, EVIDENCE_OPEN, claim, answer));
    for (enum evidence evidence = EVIDENCE_NAMED;
         evidence <= EVIDENCE_PLACE && *claim != NAME_SETTLED; evidence++) {
        AUTO_CALLER_PROGRAMS struct caller_programs programs = {0};
        (evidence == EVIDENCE_NAMED ? caller_add_arguments : add_mirrored)(request, &programs);
        TRY(answer_from(request, &programs, evidence, claim, answer));
    }
    return NULL;
}

struct dbgfs_error *answer_by_caller(const struct request *request, enum claim_of_name *claim,
                                     struct answer *answer)
{
    AUTO_VIEW struct view *earlier = readers_recall(request);
    const struct unit_match match =
        earlier ? match_among(request, &earlier->programs) : (struct unit_match){0};
    if (match.closeness == 0 && !match.is_directory)
        return answer_afresh(request, earlier, claim, answer);
    *claim = NAME_SETTLED;
    return answer_match(request, &match, answer);
}
