/* sysroot/<name>/: the program and libraries of a core, recording or image, at their own paths. */
#include "area.h"

static enum shape shape(const char *rest)
{
    return *rest ? SHAPE_ABSENT : SHAPE_DIRECTORY;
}

const struct area sysroot_area = {"sysroot", true, shape, NULL, NULL};
