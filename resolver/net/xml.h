/* Reading the simple XML of S3's replies. */
#pragma once

#include "base/file.h"

/* Called at the end of each element, with a path such as "Error/Code" and the element's text. */
typedef struct dbgfs_error *xml_visitor(void *context, const char *path, const char *text);

struct dbgfs_error *xml_read(const void *bytes, size_t size, xml_visitor *visit, void *context);

/* The text of the first element at `path`, which the caller frees, or NULL. */
char *xml_find(const void *bytes, size_t size, const char *path);
