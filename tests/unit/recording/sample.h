/* A small recording with every kind of entry. tests/data/version-1.tar.zst holds the same. */
#pragma once

#include "fixtures.h"

#include "recording/recording.h"

enum {
    SAMPLE_CORE,
    SAMPLE_PROGRAM,
    SAMPLE_DEBUGINFO,
    SAMPLE_DWO,
    SAMPLE_SOURCE,
    SAMPLE_EMPTY,
    SAMPLE_MEMBERS,
};

struct sample {
    struct manifest manifest;
    struct memory_file files[SAMPLE_MEMBERS];
    struct extent contents[SAMPLE_MEMBERS];
};

/* The core has blocks of data, then one of zeros, then a short one. */
void sample_create(struct sample *sample);
void sample_clear(struct sample *sample);
#define AUTO_SAMPLE CLEANUP(sample_clear)

/* Writes the file "sample.tar.zst", and loads it. */
struct extent sample_write(struct sample *sample, struct memory_file *file);

/* Reads a member. If that works, it must have given the sample's bytes. */
struct dbgfs_error *sample_compare(const struct sample *sample, struct recording *recording,
                                   size_t index);
