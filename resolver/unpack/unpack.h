/* Reading the members of any container, one after another. */
#pragma once

#include "base/text.h"
#include "dbgfs/blob.h"
#include "dbgfs/file.h"
#include "format/sniff.h"
#include "unpack/budget.h"
#include "unpack/stream.h"

#define SIZE_UNKNOWN UINT64_MAX

enum {
    MAX_NAME_SIZE = 4096
};

/* A regular file or a link. Its strings last until the next entry is read. */
struct entry {
    const char *name;  /* As stored; "" for the contents of a compressed file. NULL at the end. */
    const char *link;  /* The target, for a link. */
    bool link_is_hard; /* So the target is named from the top of the archive. */
    const char *alias; /* Another name for these bytes, or NULL. */
    uint64_t size;
    bool is_sparse;
    struct dbgfs_bookmark place;
    int64_t data_offset;
    uint64_t decoded_offset;
    struct extent contents;     /* Unless `data_offset` is DBGFS_PACKED. */
    const struct texts *labels; /* What the container's own index says of it, or NULL. */
    bool is_plain;              /* That index says that it is no binary. */
};

struct unpacker;

/* One kind of container. */
struct unpack_format {
    /* DBGFS_ABSENT passes the file on to the next format for its content. */
    struct dbgfs_error *(*start)(struct unpacker *unpacker);
    /* Fills the entry but for its ordinal, and sets `is_skipped` for a directory or device. */
    struct dbgfs_error *(*next)(struct unpacker *unpacker, struct entry *entry, bool *is_skipped);
    /* Reads some of a packed entry; none at its end. */
    struct dbgfs_error *(*read)(struct unpacker *unpacker, void *bytes, size_t capacity,
                                size_t *size);
    void (*finish)(void *state);
};

extern const struct unpack_format libarchive_format, single_format, rpm_format, universal_format,
    recording_format, zip_format;

struct unpacker {
    struct dbgfs_blob *container;
    struct extent input;         /* The container, or an RPM's payload. */
    struct stream *stream;       /* If `input` is compressed. */
    enum content content;        /* Of the decoded bytes. */
    bool has_index;              /* Members can be listed and read at little cost, in any order. */
    bool is_complete;            /* The entries' labels tell all that they hold. */
    struct dbgfs_bookmark start; /* Where the format begins reading. */
    struct dbgfs_error *damage;  /* The first that was passed over. */
    struct budget *budget;       /* If the caller sets it, every member is paid for. */

    const struct unpack_format *format;
    uint64_t member_end; /* In the stream, roughly. */
    bool is_between_members;
    void *state;
    uint64_t ordinal;
    uint64_t first_ordinal;
    uint64_t stated_size; /* Of the current entry. */
    struct buffer peeked;
};

/* `container` must outlive `unpacker`. Close `unpacker`, which starts zeroed, either way. */
struct dbgfs_error *unpacker_open(struct dbgfs_blob *container, struct unpacker *unpacker);
void unpacker_close(struct unpacker *unpacker);
#define AUTO_UNPACKER CLEANUP(unpacker_close)

/* Makes the entries start at an earlier entry's place. Call it before any is read. */
void unpacker_seek(struct unpacker *unpacker, struct dbgfs_bookmark place);

/* A failure here ends the reading. One in reading an entry need not. */
struct dbgfs_error *unpacker_next(struct unpacker *unpacker, struct entry *entry);

/* For formats: fills `bytes` from the current packed entry, or sets `*size` to less at its end. */
struct dbgfs_error *unpacker_read(struct unpacker *unpacker, void *bytes, size_t capacity,
                                  size_t *size);

/* Gives the first `size` bytes or more of the current packed entry, or all of a shorter one. */
struct dbgfs_error *unpacker_peek(struct unpacker *unpacker, size_t size,
                                  const struct buffer **head);

/* Passes all of the current packed entry to `sink`, and on failure what came before. */
struct dbgfs_error *unpacker_pour(struct unpacker *unpacker, byte_sink *sink, void *context);

/* After damage in one block of a compressed tar file, finds the first header in a later block. */
bool unpacker_find_intact(struct unpacker *unpacker, struct dbgfs_bookmark *place);

/* A measure of the work that a new unpacker needs to reach `place`. */
uint64_t unpacker_distance(const struct unpacker *unpacker, struct dbgfs_bookmark place);

/* For formats: gives the next decoded bytes of `input` from `*position`, which moves past them. */
struct dbgfs_error *unpacker_input(struct unpacker *unpacker, uint64_t *position, void *bytes,
                                   size_t capacity, size_t *size);

/* The same for a stream, without a copy. The bytes last until it is read again. */
struct dbgfs_error *unpacker_view(struct unpacker *unpacker, uint64_t *position, size_t capacity,
                                  const uint8_t **bytes, size_t *size);

/* For formats, as they start: the first decoded bytes of `input`. */
struct dbgfs_error *unpacker_head(struct unpacker *unpacker, uint8_t head[SNIFF_SIZE],
                                  size_t *size);
