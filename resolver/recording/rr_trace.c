#include "recording/rr_trace.h"

#include "base/path.h"

bool rr_file_is_mapped(const char *name)
{
    return text_after(path_base(name), "mmap_");
}

/* `rr pack` replaces every other copy of a mapped file, and adds those that had none. */
bool rr_trace_is_packed(const struct texts *names)
{
    VECTOR_EACH(name, names)
        if (text_after(path_base(*name), "mmap_pack_"))
            return true;
    return false;
}
