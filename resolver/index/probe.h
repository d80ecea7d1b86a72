/* A probe is a pass over a container that leaves out what is unlikely, where that saves reading. */
#pragma once

#include "index/quest.h"
#include "unpack/unpack.h"

/* `added` describes the current entry. Only an outermost container's index is gone by. */
bool probe_passes_over(const struct quest *quest, struct unpacker *unpacker, bool is_outermost,
                       const struct entry *entry, const struct change *added);
