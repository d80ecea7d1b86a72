#include "net/absences.h"

#include "net/clock.h"

#include <string.h>

enum {
    LIFETIME = 60 * SECOND,
    SETS = 4096,
    WAYS = 8,
};

struct miss {
    uint64_t key;
    int64_t expiry;
};

struct absences {
    pthread_mutex_t lock;
    struct miss sets[SETS][WAYS];
};

struct absences *absences_create(void)
{
    struct absences *absences = NEW(struct absences);
    pthread_mutex_init(&absences->lock, NULL);
    return absences;
}

void absences_destroy(struct absences *absences)
{
    free(absences);
}

static uint64_t key_of(struct digest server, const char *path)
{
    struct hasher hasher = hasher_start();
    hasher_add(&hasher, &server, sizeof server);
    hasher_add_text(&hasher, path);
    const struct digest digest = hasher_finish(&hasher);
    uint64_t key = 0;
    memcpy(&key, digest.bytes, sizeof key);
    return key;
}

/* The key's own slot, else the oldest of its set. */
static struct miss *slot_of(struct absences *absences, uint64_t key)
{
    struct miss *set = absences->sets[key % SETS];
    struct miss *oldest = set;
    for (struct miss *miss = set; miss < set + WAYS; miss++) {
        if (miss->key == key)
            return miss;
        if (miss->expiry < oldest->expiry)
            oldest = miss;
    }
    return oldest;
}

void absences_add(struct absences *absences, struct digest server, const char *path, int64_t now)
{
    const uint64_t key = key_of(server, path);
    LOCK(&absences->lock);
    *slot_of(absences, key) = (struct miss){key, now + LIFETIME};
}

bool absences_contain(struct absences *absences, struct digest server, const char *path,
                      int64_t now)
{
    const uint64_t key = key_of(server, path);
    LOCK(&absences->lock);
    const struct miss *miss = slot_of(absences, key);
    return miss->key == key && now < miss->expiry;
}
