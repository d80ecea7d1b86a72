/*
 * Labels: the texts by which the catalog finds files. One that comes from a name or from metadata
 * is only a hint, so whoever finds a file checks it. On a container, a label says what it may hold.
 */
#pragma once

#include "base/text.h"
#include "dbgfs/id.h"

#define LABEL_ID "id:"       /* A build ID, UUID or supplementary file's checksum. */
#define LABEL_UNIT "unit:"   /* A DWO id. */
#define LABEL_CRC "crc:"     /* Of a debug file that has no ID. */
#define LABEL_NAME "name:"   /* The last component of a path. */
#define LABEL_PATH "path:"   /* Where it would be installed, below /usr/lib/debug. */
#define LABEL_NEEDS "needs:" /* The ID of a debug file's supplementary file. */
#define LABEL_CORE "core"
#define LABEL_DWZ "dwz" /* Named like a supplementary file. */

void labels_add(struct texts *labels, const char *kind, const char *value);
void labels_add_id(struct texts *labels, const char *kind, const struct dbgfs_id *id);
void labels_add_unit(struct texts *labels, uint64_t unit);
void labels_add_crc(struct texts *labels, uint32_t crc);

/* Adds all that a file's path says of it. */
void labels_of_name(const char *path, struct texts *labels);

/* The ID that a path spells in any known store's layout, or none. */
struct dbgfs_id id_in_path(const char *path);

/* The part of `path` that is below a debug directory, or NULL. */
const char *install_path(const char *path);
