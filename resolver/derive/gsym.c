/* A GSYM made from a debug file, with its supplementary file and split units. */
#include "derive/derive.h"

#include "format/gsym/convert.h"
#include "index/extract.h"

enum {
    VERSION = 1
};

struct inputs {
    struct dbgfs_blob *debug;
    struct dbgfs_blob *package;
};

static void inputs_clear(struct inputs *inputs)
{
    dbgfs_blob_release(inputs->debug);
    dbgfs_blob_release(inputs->package);
}

static struct dbgfs_error *write_gsym(struct dbgfs_resolver *resolver, void *context, int fd)
{
    (void)resolver;
    const struct inputs *inputs = context;
    const struct gsym_inputs extents = {.debug = inputs->debug->extent,
                                        .package =
                                            inputs->package ? &inputs->package->extent : NULL};
    TRY(gsym_convert(&extents, fd));
    return dbgfs_blob_check(inputs->debug);
}

struct dbgfs_error *open_gsym(struct dbgfs_resolver *resolver, const struct dbgfs_file *file,
                              struct dbgfs_blob **blob)
{
    CLEANUP(inputs_clear) struct inputs inputs = {0};
    TRY((file->link ? open_ready : extract)(resolver, file, &inputs.debug));
    struct dbgfs_error *error = open_dwp(resolver, file, &inputs.package);
    dbgfs_error_catch(&error, DBGFS_ABSENT);
    TRY(error);
    struct hasher identity = derivation_start("gsym", VERSION);
    derivation_add_input(&identity, &inputs.debug->identity);
    if (inputs.package)
        derivation_add_input(&identity, &inputs.package->identity);
    return derive(resolver, &identity, "making a GSYM of", file->origin, write_gsym, &inputs, blob);
}

struct dbgfs_error *dbgfs_get_gsym(struct dbgfs_resolver *resolver, const struct dbgfs_id *id,
                                   struct dbgfs_blob **blob)
{
    struct dbgfs_key key = {.kind = DBGFS_KEY_GSYM, .id = *id};
    struct dbgfs_error *error = dbgfs_get(resolver, &key, DBGFS_ORIGINAL, NULL, blob);
    key.kind = DBGFS_KEY_DEBUGINFO;
    return dbgfs_error_catch(&error, DBGFS_ABSENT)
               ? dbgfs_get(resolver, &key, DBGFS_AS_GSYM, NULL, blob)
               : error;
}
