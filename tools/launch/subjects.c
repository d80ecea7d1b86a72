#include "launch/subjects.h"

#include "format/core/root.h"
#include "format/sniff.h"

void subjects_clear(struct subjects *subjects)
{
    free(subjects->core);
    free(subjects->program);
}

static enum content content_of(const char *path)
{
    AUTO_CLOSE int fd = -1;
    struct extent file;
    struct sniffed sniffed;
    /* /proc/kcore is the running kernel. */
    if (text_after(path, "/proc/") || dbgfs_failed(root_open(NULL, path, &fd, NULL)) ||
        dbgfs_failed(extent_of_file(fd, &file)) || dbgfs_failed(sniff_extent(file, &sniffed)))
        return CONTENT_OTHER;
    return sniffed.content;
}

static const char *path_in(const char *word)
{
    return *word == '-' && strchr(word, '=') ? strchr(word, '=') + 1 : word;
}

void binaries_add(const char *word, struct texts *paths)
{
    const enum content content = content_of(path_in(word));
    if (content == CONTENT_ELF || content == CONTENT_CORE)
        texts_add(paths, path_in(word));
}

void subjects_set_core(struct subjects *subjects, const char *path)
{
    subjects->core = text_copy(path);
    subjects->is_plain = content_of(path) == CONTENT_CORE;
}

static bool is_core_option(const char *word, size_t length)
{
    static const char *const options[] = {"-c", "--c", "-core", "--core"};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (length == strlen(options[i]) && strncmp(word, options[i], length) == 0)
            return true;
    return false;
}

static bool may_hold_core(enum content content)
{
    return content == CONTENT_CORE || content == CONTENT_COMPRESSED || content == CONTENT_TAR ||
           content == CONTENT_ZIP;
}

static void remove_words(struct texts *words, size_t first, size_t count)
{
    for (size_t i = first; i < first + count; i++)
        free(words->items[i]);
    words->count -= count;
    memmove(words->items + first, words->items + first + count,
            (words->count - first) * sizeof *words->items);
}

void subjects_find(enum client client, struct texts *arguments, struct subjects *subjects)
{
    bool is_for_program = false;
    for (size_t i = 0; i < arguments->count && !(is_for_program && subjects->program); i++) {
        const char *word = arguments->items[i];
        const char *before = i > 0 ? arguments->items[i - 1] : "";
        const char *path = path_in(word);
        is_for_program |= text_equal(word, "--args") || text_equal(word, "-args") ||
                          (client == CLIENT_LLDB && text_equal(word, "--"));
        const bool follows_option = is_core_option(before, strlen(before));
        /* To lldb, the words after the program are its arguments. */
        const bool may_be_core = path != word ? is_core_option(word, (size_t)(path - word) - 1)
                                              : follows_option || client != CLIENT_LLDB;
        const enum content content = content_of(path);
        if (content == CONTENT_ELF && !subjects->program) {
            subjects->program = text_copy(path);
        } else if (may_be_core && !is_for_program && !subjects->core && may_hold_core(content)) {
            subjects_set_core(subjects, path);
            i -= follows_option;
            remove_words(arguments, i--, 1 + follows_option);
        }
    }
}
