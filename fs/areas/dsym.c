/* dSYM/<UUID>.dSYM/: a Mach-O debug file, as a bundle. */
#include "area.h"

#include "base/path.h"
#include "format/macho.h"

#include <ctype.h>

enum {
    UUID_SIZE = 16
};

static struct dbgfs_id shift_uuid(const char **rest)
{
    AUTO_FREE char *name = path_shift(rest);
    const size_t length = text_ends_with(name, ".dSYM") ? strlen(name) - strlen(".dSYM") : 0;
    size_t digits = 0;
    for (size_t i = 0; i < length; i++)
        if (name[i] != '-')
            name[digits++] = name[i];
    return dbgfs_id_parse(name, digits == 2 * UUID_SIZE ? digits : 0);
}

/* lldb takes the one file in the directory; llvm-symbolizer asks for it by its program's name. */
static enum shape shape(const char *rest)
{
    if (*rest && shift_uuid(&rest).size == 0)
        return SHAPE_ABSENT;
    if (path_below(MACHO_BUNDLE_DIRECTORY, rest))
        return SHAPE_DIRECTORY;
    const char *name = path_below(rest, MACHO_BUNDLE_DIRECTORY);
    return name && !strchr(name, '/') ? SHAPE_FILE : SHAPE_ABSENT;
}

static struct dbgfs_error *settle(const struct request *request, const char *rest,
                                  struct answer *answer)
{
    const struct dbgfs_key key = {.kind = DBGFS_KEY_DEBUGINFO, .id = shift_uuid(&rest)};
    AUTO_FILE struct dbgfs_file file = {0};
    TRY(dbgfs_find(request->tree->resolver, &key, &file));
    if (!(file.roles & DBGFS_MACHO) || !(file.roles & DBGFS_DWARF))
        return dbgfs_error_new(DBGFS_ABSENT, "%s is not a Mach-O debug file", file.origin);
    return dbgfs_open(request->tree->resolver, &file, DBGFS_ORIGINAL, &answer->blob);
}

static void list_bundle(void *children, const char *hex, const struct dbgfs_file *file)
{
    if (!(file->roles & DBGFS_MACHO) || !(file->roles & DBGFS_DWARF) || file->id.size != UUID_SIZE)
        return;
    AUTO_FREE char *name =
        text_format("%.8s-%.4s-%.4s-%.4s-%s.dSYM", hex, hex + 8, hex + 12, hex + 16, hex + 20);
    for (char *digit = name; *digit != '.'; digit++)
        *digit = (char)toupper(*digit);
    children_add(children, name, SHAPE_DIRECTORY);
}

static struct dbgfs_error *list(struct tree *tree, const char *rest, struct children *children)
{
    if (!*rest)
        return dbgfs_list(tree->resolver, DBGFS_BY_ID, "", list_bundle, children);
    shift_uuid(&rest);
    children_add(children, path_below(MACHO_BUNDLE_DIRECTORY "/dwarf", rest), SHAPE_FILE);
    return NULL;
}

const struct area dsym_area = {"dSYM", true, shape, settle, list};
