#include "closure/batch.h"

#include "base/parallel.h"
#include "format/core/root.h"

enum {
    WIDTH = 16 /* Most of the time may go to waiting for servers. */
};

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
    TRY(parallel_for_wide(batch->closure->modules.count - batch->first, WIDTH, run_one,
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

void batch_add_disk_file(struct batch *batch, const char *path)
{
    LOCK(&batch->lock);
    texts_add(&batch->nearby, path);
}

void batch_add_nearby(struct batch *batch, const char *path)
{
    AUTO_CLOSE int fd = -1;
    AUTO_FREE char *disk_path = NULL;
    if (!dbgfs_failed(root_locate(batch->closure->root, path, &fd, &disk_path)))
        batch_add_disk_file(batch, disk_path);
}
