#include "store/recent.h"

#include "base/clock.h"

static struct recent_container *find(struct recent *recent, const struct digest *key)
{
    for (size_t i = 0; i < RECENT_COUNT; i++) {
        if (digest_equal(&recent->containers[i].key, key)) {
            recent->containers[i].used_at = clock_ms();
            return &recent->containers[i];
        }
    }
    return NULL;
}

static struct recent_container *find_or_add(struct recent *recent, const struct digest *key)
{
    struct recent_container *container = find(recent, key);
    if (container)
        return container;
    container = recent->containers;
    for (size_t i = 1; i < RECENT_COUNT; i++)
        if (recent->containers[i].used_at < container->used_at)
            container = &recent->containers[i];
    dbgfs_blob_release(container->blob);
    *container = (struct recent_container){.key = *key, .used_at = clock_ms()};
    return container;
}

unsigned recent_count_pass(struct recent *recent, const struct digest *key)
{
    LOCK(&recent->lock);
    return find_or_add(recent, key)->passes++;
}

void recent_keep(struct recent *recent, struct dbgfs_blob *blob)
{
    LOCK(&recent->lock);
    struct recent_container *container = find_or_add(recent, &blob->identity);
    if (!container->blob)
        container->blob = dbgfs_blob_hold(blob);
}

struct dbgfs_blob *recent_blob(struct recent *recent, const struct digest *key)
{
    LOCK(&recent->lock);
    struct recent_container *container = find(recent, key);
    if (container && container->blob && dbgfs_failed(dbgfs_blob_check(container->blob)))
        dbgfs_blob_release(TAKE(container->blob));
    return container && container->blob ? dbgfs_blob_hold(container->blob) : NULL;
}

void recent_release(struct recent *recent)
{
    LOCK(&recent->lock);
    for (size_t i = 0; i < RECENT_COUNT; i++)
        dbgfs_blob_release(TAKE(recent->containers[i].blob));
}
