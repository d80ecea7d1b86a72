#include "programs.h"

#include "base/path.h"
#include "base/tree.h"

#include <fcntl.h>

enum {
    MAX_COUNT = 4096
};

void known_program_release(struct known_program *known)
{
    if (--known->holders > 0)
        return;
    dbgfs_program_clear(&known->program);
    free(known);
}

static void forget_oldest(struct known_program **table)
{
    struct known_program *oldest = *table;
    HASH_DEL(*table, oldest);
    known_program_release(oldest);
}

static int by_base_name(const void *a, const void *b)
{
    const struct skeleton *x = a;
    const struct skeleton *y = b;
    const int order = strcmp(path_base(x->name), path_base(y->name));
    return order ? order : COMPARE(x->id, y->id);
}

/* Gives a hold on the entry for `key`. If there is none, `new` becomes it, unless that is NULL. */
static struct known_program *share(struct programs *programs, struct known_program **table,
                                   const struct digest *key, struct known_program *new)
{
    if (new)
        VECTOR_SORT(&new->program.skeletons, by_base_name);
    LOCK(&programs->lock);
    struct known_program *known = NULL;
    HASH_FIND(hh, *table, key, sizeof *key, known);
    if (known) {
        HASH_DEL(*table, known);
        if (new)
            known_program_release(new);
    } else if (!(known = new)) {
        return NULL;
    }
    if (HASH_COUNT(*table) == MAX_COUNT)
        forget_oldest(table);
    HASH_ADD(hh, *table, key, sizeof known->key, known);
    known->holders++;
    return known;
}

static struct known_program *start(const struct digest *key)
{
    struct known_program *known = NEW(struct known_program);
    known->key = *key;
    known->holders = 1;
    return known;
}

struct known_program *programs_recall(struct programs *programs, const struct digest *key)
{
    return share(programs, &programs->by_key, key, NULL);
}

static bool describe(int fd, struct digest *version, struct extent *file)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return false;
    *version = dbgfs_file_version(&status);
    *file = (struct extent){.fd = fd, .size = (uint64_t)status.st_size};
    return true;
}

struct known_program *programs_read_disk(struct programs *programs, int fd)
{
    struct digest version;
    struct extent file;
    if (!describe(fd, &version, &file))
        return NULL;
    struct known_program *known = programs_recall(programs, &version);
    if (known)
        return known;
    known = start(&version);
    dbgfs_error_free(dbgfs_program_read(file, &known->program));
    return share(programs, &programs->by_key, &version, known);
}

struct dbgfs_error *programs_read_source(struct programs *programs, struct dbgfs_resolver *resolver,
                                         const struct dbgfs_file *file,
                                         struct known_program **known)
{
    if ((*known = programs_recall(programs, &file->key)))
        return NULL;
    AUTO_KNOWN struct known_program *new = start(&file->key);
    TRY(dbgfs_program_of(resolver, file, &new->program));
    *known = share(programs, &programs->by_key, &file->key, TAKE(new));
    return NULL;
}

static struct known_program *read_client(struct programs *programs, const char *link)
{
    AUTO_FREE char *name = link_read(link);
    AUTO_CLOSE int fd = name ? open(link, O_RDONLY | O_CLOEXEC) : -1;
    struct digest version;
    struct extent file;
    if (fd < 0 || !describe(fd, &version, &file))
        return NULL;
    struct known_program *new = start(&version);
    new->client = client_identify(name, file);
    return share(programs, &programs->clients, &version, new);
}

bool programs_client(struct programs *programs, const char *link, enum client *client)
{
    struct stat status;
    *client = CLIENT_OTHER;
    if (stat(link, &status) != 0)
        return false;
    const struct digest version = dbgfs_file_version(&status);
    AUTO_KNOWN struct known_program *known =
        share(programs, &programs->clients, &version, NULL) ?: read_client(programs, link);
    if (known)
        *client = known->client;
    return known != NULL;
}

void programs_clear(struct programs *programs)
{
    while (programs->by_key)
        forget_oldest(&programs->by_key);
    while (programs->clients)
        forget_oldest(&programs->clients);
}
