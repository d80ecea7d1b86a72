/* Searching the sources in order, indexing no more of each than the answer needs. */
#pragma once

#include "index/quest.h"

/*
 * Adds the first candidate that fits or, if the quest seeks all, every candidate. If none fits, and
 * a source could not be searched, it fails with that cause.
 */
struct dbgfs_error *search(struct quest *quest, struct dbgfs_candidates *candidates);
