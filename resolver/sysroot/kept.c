#include "sysroot/kept.h"

void sysroots_clear(struct sysroots *sysroots)
{
    free(sysroots->kept.items);
}
