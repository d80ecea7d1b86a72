/* What a recording holds, as docs/recording-format.md specifies. A manifest owns its strings. */
#pragma once

#include "format/core/core.h"

enum {
    MANIFEST_VERSION = 1,
    MEMBER_BLOCK_SIZE = 1 << 20, /* Each block of a member has a checksum. */
};

/* Members are referred to by index. */
#define NO_MEMBER SIZE_MAX

/* Bits: an unstripped program is both an executable and a debug file. */
enum member_role {
    ROLE_CORE = 1 << 0,
    ROLE_EXECUTABLE = 1 << 1,
    ROLE_DEBUGINFO = 1 << 2,
    ROLE_SUPPLEMENT = 1 << 3,
    ROLE_DWO = 1 << 4,
    ROLE_DWP = 1 << 5,
    ROLE_SOURCE = 1 << 6,
    ROLE_THREAD_DB = 1 << 7,
    ROLE_RR_TRACE = 1 << 8,
};

struct member {
    unsigned roles;
    /*
     * Where the file belongs: its path on the recorded machine, the name that a skeleton unit or
     * debuglink gives it, or "<trace>/<file>" in an rr trace. Never NULL.
     */
    char *path;
    struct dbgfs_id build_id; /* Its own; for a dwp, its program's. */
    VECTOR(uint64_t) dwo_ids;
    bool has_crc; /* For a debug file that is found by debuglink. */
    uint32_t crc;

    /* `recording_write` sets the rest. */
    char *name;      /* In the tar file: unique, relative, and without "..". */
    uint64_t offset; /* In the tar file, from the end of the manifest's padding. */
    uint64_t size;
    VECTOR(uint64_t) checksums;
};

static inline uint64_t member_block_count(const struct member *member)
{
    return align_up(member->size, MEMBER_BLOCK_SIZE) / MEMBER_BLOCK_SIZE;
}

static inline size_t member_block_size(const struct member *member, uint64_t block)
{
    const uint64_t left = member->size - block * MEMBER_BLOCK_SIZE;
    return left < MEMBER_BLOCK_SIZE ? left : MEMBER_BLOCK_SIZE;
}

/* Why a file was taken for a module. */
enum module_match {
    MATCH_NONE, /* None was. */
    MATCH_BUILD_ID,
    MATCH_PAGES,
    MATCH_PATH,  /* It was at the module's path, and there was nothing to compare. */
    MATCH_NAMED, /* The user named it. */
};

struct recorded_module {
    struct core_module module;
    enum module_match match;
    size_t member;
};

/* Something to debug: a core, or a program with its libraries. */
struct recorded_target {
    size_t core; /* NO_MEMBER for a program. */
    VECTOR(struct recorded_module) modules;
};

struct recorded_source {
    char *path; /* As the DWARF names it, joined with comp_dir. */
    size_t member;
    bool verified; /* Against a checksum in the DWARF. */
};

/* The source files of one program or library. */
struct recorded_build {
    struct dbgfs_id build_id; /* May be none. */
    size_t debuginfo;         /* The member whose DWARF names them. */
    VECTOR(struct recorded_source) sources;
};

struct recorded_gap {
    enum member_role role;
    char *path;         /* Never NULL. */
    struct dbgfs_id id; /* The build ID or DWO id that was sought, or none. */
    char *reason;
};

struct manifest {
    VECTOR(struct member) members;
    VECTOR(struct recorded_target) targets;
    VECTOR(struct recorded_build) builds;
    VECTOR(struct recorded_gap) missing;
};

void manifest_clear(struct manifest *manifest);
#define AUTO_MANIFEST CLEANUP(manifest_clear)

/* The words that the JSON uses; NULL past the last value. */
const char *member_role_name(enum member_role role);
const char *module_match_name(enum module_match match);
const char *module_kind_name(enum module_kind kind);

/* Appends the JSON text to `json`. */
void manifest_format(const struct manifest *manifest, struct buffer *json);

/* Checks every index, name and size. Clear `manifest`, which starts zeroed, either way. */
struct dbgfs_error *manifest_parse(const struct buffer *json, struct manifest *manifest);
