#include "export/subjects.h"

static void note_missing(const struct dbgfs_module *module, struct tally *tally)
{
    static const char *const names[] = {[DBGFS_PART_EXECUTABLE] = "its own file",
                                        [DBGFS_PART_DEBUGINFO] = "its debug file",
                                        [DBGFS_PART_SUPPLEMENT] = "its supplementary file",
                                        [DBGFS_PART_UNIT] = "all its split units"};
    VECTOR_EACH(part, &module->parts) {
        if (part->is_found)
            continue;
        if (part->failure)
            VECTOR_PUSH(&tally->problems, text_format("%s: %s", module->path, part->failure));
        else
            VECTOR_PUSH(
                module->kind == MODULE_PROGRAM ? &tally->problems : &tally->gaps,
                text_format("%s: the sources do not hold %s", module->path, names[part->kind]));
    }
}

struct dbgfs_error *subjects_gather(struct dbgfs_resolver *resolver, const struct texts *files,
                                    struct dbgfs_closure *closure, struct tally *tally)
{
    VECTOR_EACH(file, files)
        TRY(dbgfs_closure_add_path(resolver, *file, closure));
    VECTOR_EACH(module, &closure->modules)
        note_missing(module, tally);
    VECTOR_EACH(problem, &closure->problems)
        texts_add(&tally->gaps, *problem);
    return NULL;
}

static void say_each(struct texts *lines)
{
    texts_sort_unique(lines);
    VECTOR_EACH(line, lines)
        say_text(*line);
}

void subjects_report(struct invocation *invocation, struct tally *tally, const char *done)
{
    tally_hide(tally);
    say_each(&tally->gaps);
    say_each(&tally->problems);
    AUTO_FREE char *kept =
        tally->kept ? text_format("; %zu already there", (size_t)tally->kept) : text_copy("");
    print_line("%zu file%s %s (%s)%s", (size_t)tally->files, tally->files == 1 ? "" : "s", done,
               size_format(tally->bytes).text, kept);
    invocation->status = tally->problems.count > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
