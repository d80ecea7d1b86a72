/* .sources/<path>: the source file of whichever of the caller's programs names it. */
#include "area.h"

static enum shape shape(const char *rest)
{
    return *rest ? SHAPE_ABSENT : SHAPE_DIRECTORY;
}

const struct area sources_area = {".sources", false, shape, NULL, NULL};
