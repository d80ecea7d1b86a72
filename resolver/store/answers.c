#include "store/answers.h"

#include "base/text.h"

#include <uthash.h>

enum {
    MAX_WEIGHT = 1 << 16, /* In questions and files, which come to about 25 MB. */
    MAX_FILES = 256,      /* In one answer. */
};

struct catalog_answer {
    char *question;
    struct dbgfs_file *files;
    size_t count;
    UT_hash_handle hh;
};

static void forget_all(struct answers *answers)
{
    while (answers->by_question) {
        struct catalog_answer *answer = answers->by_question;
        HASH_DEL(answers->by_question, answer);
        dbgfs_files_clear(&(struct dbgfs_files){.items = answer->files, .count = answer->count});
        free(answer->question);
        free(answer);
    }
    answers->weight = 0;
}

static const struct catalog_answer *find(const struct answers *answers, const char *question)
{
    struct catalog_answer *answer = NULL;
    HASH_FIND_STR(answers->by_question, question, answer);
    return answer;
}

bool answers_recall(struct answers *answers, unsigned revision, const char *question,
                    struct dbgfs_files *files)
{
    LOCK(&answers->lock);
    const struct catalog_answer *answer =
        revision == answers->revision ? find(answers, question) : NULL;
    for (size_t i = 0; answer && i < answer->count; i++)
        VECTOR_PUSH(files, dbgfs_file_copy(&answer->files[i]));
    return answer != NULL;
}

void answers_note(struct answers *answers, unsigned revision, const char *question,
                  const struct dbgfs_file *files, size_t count)
{
    LOCK(&answers->lock);
    if (revision != answers->revision || answers->weight >= MAX_WEIGHT)
        forget_all(answers);
    answers->revision = revision;
    if (count > MAX_FILES || find(answers, question))
        return;
    struct catalog_answer *answer = NEW(struct catalog_answer);
    answer->question = text_copy(question);
    answer->files = count > 0 ? memory_zeroed(count, sizeof *files) : NULL;
    for (; answer->count < count; answer->count++)
        answer->files[answer->count] = dbgfs_file_copy(&files[answer->count]);
    HASH_ADD_STR(answers->by_question, question, answer);
    answers->weight += 1 + count;
}

void answers_clear(struct answers *answers)
{
    LOCK(&answers->lock);
    forget_all(answers);
}
