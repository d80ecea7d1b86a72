#include "directories.h"

#include "base/clock.h"
#include "base/text.h"

#include <sys/param.h>
#include <uthash.h>

enum {
    BRIEF_MS = 1500,
    LISTED_MS = 24 * 60 * 60 * 1000,
    MAX_COUNT = 100000,
};

struct known_directory {
    char *path;
    int64_t until;
    UT_hash_handle hh;
};

static void forget_oldest(struct directories *directories)
{
    struct known_directory *oldest = directories->by_path;
    HASH_DEL(directories->by_path, oldest);
    free(oldest->path);
    free(oldest);
}

void directories_add(struct directories *directories, const char *path, bool is_listed)
{
    LOCK(&directories->lock);
    if (HASH_COUNT(directories->by_path) == MAX_COUNT)
        forget_oldest(directories);
    struct known_directory *known = NULL;
    HASH_FIND_STR(directories->by_path, path, known);
    if (!known) {
        known = NEW(struct known_directory);
        known->path = text_copy(path);
        HASH_ADD_STR(directories->by_path, path, known);
    }
    known->until = MAX(known->until, clock_ms() + (is_listed ? LISTED_MS : BRIEF_MS));
}

bool directories_contain(struct directories *directories, const char *path)
{
    LOCK(&directories->lock);
    struct known_directory *known = NULL;
    HASH_FIND_STR(directories->by_path, path, known);
    return known && clock_ms() < known->until;
}

void directories_clear(struct directories *directories)
{
    while (directories->by_path)
        forget_oldest(directories);
}
