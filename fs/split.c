#include "split.h"

#include "base/path.h"
#include "caller.h"
#include "dbgfs/units.h"

enum closeness {
    BY_BASE_NAME = 1,
    BY_NAME,
    BY_FULL_PATH,
};

struct dbgfs_id unit_id_in_name(const char *name)
{
    const size_t digits = 2 * sizeof(uint64_t);
    const bool fits = strlen(name) > digits && text_equal(name + digits, ".dwo");
    return dbgfs_id_parse(name, fits ? digits : 0);
}

bool is_unit_name(const char *name)
{
    return unit_id_in_name(name).size > 0;
}

struct dbgfs_error *answer_unit(const struct request *request, const struct dbgfs_id *id,
                                struct answer *answer)
{
    const struct dbgfs_key key = {
        .kind = DBGFS_KEY_UNIT, .id = *id, .name = path_base(request->path)};
    AUTO_FILE struct dbgfs_file file = {0};
    const struct dbgfs_id_text hex = dbgfs_id_format(id);
    TRY(dbgfs_error_wrap(dbgfs_find(request->tree->resolver, &key, &file), "unit %s", hex.hex));
    return answer_link(request, answer, "%s/%s.dwo", units_area.name, hex.hex);
}

static void match_one(const struct skeleton *skeleton, const char *path, struct unit_match *match)
{
    AUTO_FREE char *written = dbgfs_unit_path(skeleton);
    AUTO_FREE char *full = path_confine(written);
    AUTO_FREE char *name = path_confine(skeleton->name);
    const char *const forms[] = {
        [BY_BASE_NAME] = path_base(name), [BY_NAME] = name, [BY_FULL_PATH] = full};
    for (int closeness = BY_BASE_NAME; closeness <= BY_FULL_PATH; closeness++) {
        const char *rest = path_below(forms[closeness], path);
        match->is_directory |= rest && *rest;
        if (!rest || *rest || closeness < match->closeness)
            continue;
        match->is_ambiguous =
            closeness == match->closeness && (match->is_ambiguous || match->id != skeleton->id);
        match->closeness = closeness;
        match->id = skeleton->id;
    }
}

void match_unit_files(const struct skeletons *skeletons, const char *path, struct unit_match *match)
{
    const char *base = path_base(path);
    size_t at = 0;
    for (size_t end = skeletons->count; at < end;) {
        const size_t middle = at + (end - at) / 2;
        if (strcmp(path_base(skeletons->items[middle].name), base) < 0)
            at = middle + 1;
        else
            end = middle;
    }
    for (; at < skeletons->count && text_equal(path_base(skeletons->items[at].name), base); at++)
        match_one(&skeletons->items[at], path, match);
}

void match_unit_directories(const struct skeletons *skeletons, const char *path,
                            struct unit_match *match)
{
    if (match->closeness > 0)
        return;
    const char *base = path_base(path);
    VECTOR_EACH(skeleton, skeletons)
        if (strstr(skeleton->name, base) || strstr(skeleton->directory, base))
            match_one(skeleton, path, match);
}

struct dbgfs_error *answer_match(const struct request *request, const struct unit_match *match,
                                 struct answer *answer)
{
    if (match->closeness == 0) {
        answer->shape = SHAPE_DIRECTORY;
        return match->is_directory ? NULL : dbgfs_error_new(DBGFS_ABSENT, "no unit has this name");
    }
    if (match->is_ambiguous)
        return dbgfs_error_new(DBGFS_ABSENT, "several units of the program have this name");
    const struct dbgfs_id id = dbgfs_id_from_number(match->id, sizeof match->id);
    return answer_unit(request, &id, answer);
}

/* The first file that a client finds is final, so a package must not hide the build tree's units.
 */
static struct dbgfs_error *check_complete(const struct request *request,
                                          const struct skeletons *skeletons)
{
    bool holds_any = false;
    VECTOR_EACH(skeleton, skeletons) {
        AUTO_FILE struct dbgfs_file file = {0};
        struct dbgfs_error *error = dbgfs_find_unit(request->tree->resolver, skeleton, &file);
        holds_any |= !error;
        if (!dbgfs_error_catch(&error, DBGFS_ABSENT)) {
            TRY(error);
            continue;
        }
        AUTO_FREE char *path = dbgfs_unit_path(skeleton);
        if (caller_sees(request, path, &(struct stat){0}))
            return dbgfs_error_new(DBGFS_ABSENT, "a package would hide %s", path);
    }
    return holds_any ? NULL : dbgfs_error_new(DBGFS_ABSENT, "none of its units is in any source");
}

struct dbgfs_error *check_package(const struct request *request, const struct skeletons *skeletons,
                                  enum alternative alternative)
{
    bool has_old = false;
    bool has_new = false;
    VECTOR_EACH(skeleton, skeletons)
        *(skeleton->version < 5 ? &has_old : &has_new) = true;
    enum client client = CLIENT_OTHER;
    const bool is_told = caller_client(request, &client);
    if (has_new && (client == CLIENT_OLD_GDB || (!is_told && alternative != ALTERNATIVE_NONE)))
        return dbgfs_error_new(DBGFS_ABSENT, "%s a DWARF 5 package, so loose units are served",
                               is_told ? "this gdb may crash on" : "the caller may not read");
    /* gdb misses type units in a package, and one index cannot describe both versions in full. */
    const bool has_loose =
        alternative == ALTERNATIVE_RENAMED ||
        (alternative == ALTERNATIVE_NAMES && dbgfs_units_are_reachable(skeletons));
    if (has_loose && (client_is_gdb(client) || (client == CLIENT_LLDB && has_old && has_new)))
        return dbgfs_error_new(DBGFS_ABSENT, "this client does better with the loose units");
    return check_complete(request, skeletons);
}

struct dbgfs_error *answer_beside(const struct request *request, const struct dbgfs_file *file,
                                  const char *name, enum alternative alternative,
                                  struct answer *answer)
{
    struct tree *tree = request->tree;
    const struct dbgfs_id id = unit_id_in_name(path_base(name));
    if (id.size > 0)
        return answer_unit(request, &id, answer);
    if (!(file->roles & DBGFS_HAS_SKELETONS))
        return dbgfs_error_new(DBGFS_ABSENT, "nothing of that name belongs to %s", file->origin);
    AUTO_KNOWN struct known_program *known = NULL;
    TRY(programs_read_source(&tree->programs, tree->resolver, file, &known));
    if (text_ends_with(name, ".dwp") && !strchr(name, '/')) {
        TRY(check_package(request, &known->program.skeletons, alternative));
        return answer_link(request, answer, "%s/%s/dwp", files_area.name,
                           digest_format(&file->key).hex);
    }
    struct unit_match match = {0};
    match_unit_files(&known->program.skeletons, name, &match);
    match_unit_directories(&known->program.skeletons, name, &match);
    return answer_match(request, &match, answer);
}
