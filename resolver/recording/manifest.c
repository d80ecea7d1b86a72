#include "recording/manifest.h"

const char *member_role_name(enum member_role role)
{
    static const char *const names[] = {"core", "executable", "debuginfo",    "supplement", "dwo",
                                        "dwp",  "source",     "libthread_db", "rr"};
    for (size_t bit = 0; bit < COUNT_OF(names); bit++)
        if (role == 1U << bit)
            return names[bit];
    return NULL;
}

const char *module_match_name(enum module_match match)
{
    static const char *const names[] = {
        [MATCH_NONE] = "none", [MATCH_BUILD_ID] = "build-id", [MATCH_PAGES] = "pages",
        [MATCH_PATH] = "path", [MATCH_NAMED] = "named",
    };
    return match < COUNT_OF(names) ? names[match] : NULL;
}

const char *module_kind_name(enum module_kind kind)
{
    static const char *const names[] = {
        [MODULE_LIBRARY] = "library", [MODULE_PROGRAM] = "program", [MODULE_VDSO] = "vdso"};
    return kind < COUNT_OF(names) ? names[kind] : NULL;
}

void manifest_clear(struct manifest *manifest)
{
    VECTOR_EACH(member, &manifest->members) {
        free(member->path);
        free(member->name);
        free(member->dwo_ids.items);
        free(member->checksums.items);
    }
    VECTOR_EACH(target, &manifest->targets) {
        VECTOR_EACH(recorded, &target->modules)
            core_module_clear(&recorded->module);
        free(target->modules.items);
    }
    VECTOR_EACH(build, &manifest->builds) {
        VECTOR_EACH(source, &build->sources)
            free(source->path);
        free(build->sources.items);
    }
    VECTOR_EACH(gap, &manifest->missing) {
        free(gap->path);
        free(gap->reason);
    }
    free(manifest->members.items);
    free(manifest->targets.items);
    free(manifest->builds.items);
    free(manifest->missing.items);
    *manifest = (struct manifest){0};
}
