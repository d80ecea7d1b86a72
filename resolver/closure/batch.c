#include "closure/batch.h"

#include "base/parallel.h"
#include "dbgfs/remote.h"
#include "format/core/root.h"

struct run {
    struct batch *batch;
    module_step *step;
};

static struct dbgfs_error *run_one(void *context, size_t index)
{
    const struct run *run = context;
    struct dbgfs_module *module = &run->batch->closure->modules.items[run->batch->first + index];
    return module->kind == MODULE_VDSO ? NULL : run->step(run->batch, module);
}

struct dbgfs_error *batch_run(struct batch *batch, module_step *step)
{
    const size_t width = dbgfs_has_remote(batch->resolver) ? BATCH_WIDTH : parallel_width();
    TRY(parallel_for_wide(batch->closure->modules.count - batch->first, width, run_one,
                          &(struct run){batch, step}));
    if (batch->nearby.count == 0)
        return NULL;
    AUTO_TEXTS struct texts paths = TAKE(batch->nearby);
    dbgfs_add_nearby(batch->resolver, &paths);
    /* Identifying one brings them all into the catalog. */
    AUTO_FILE struct dbgfs_file file = {0};
    dbgfs_error_free(dbgfs_identify(batch->resolver, paths.items[0], &file));
    return NULL;
}

void batch_clear(struct batch *batch)
{
    elf_close(&batch->core_elf);
    texts_clear(&batch->nearby);
}

/* An untrusted file gives the path, so it must not make a source of just anything. */
static void add_if_elf(struct batch *batch, const char *root, const char *path)
{
    AUTO_CLOSE int fd = -1;
    AUTO_FREE char *disk_path = NULL;
    char magic[SELFMAG];
    if (dbgfs_failed(root_locate(root, path, &fd, &disk_path)) ||
        pread(fd, magic, SELFMAG, 0) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0)
        return;
    LOCK(&batch->lock);
    VECTOR_PUSH(&batch->nearby, TAKE(disk_path));
}

void batch_add_disk_file(struct batch *batch, const char *path)
{
    add_if_elf(batch, NULL, path);
}

void batch_add_nearby(struct batch *batch, const char *path)
{
    if (batch->closure->root)
        add_if_elf(batch, batch->closure->root, path);
    add_if_elf(batch, NULL, path);
}
