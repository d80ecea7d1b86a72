/* Taking in a reply: reading its headers, and checking and storing its body. */
#pragma once

#include "net/exchange.h"

struct intake {
    const struct net *net;
    struct exchange *exchange;
    CURL *easy;

    bool begun;
    uint64_t expected;       /* What `received` must come to; UINT64_MAX if that is not told. */
    struct buffer unwritten; /* The end of what was received. Few large writes cost less. */
    size_t explained;
    bool satisfied; /* The rest of the body is of no use. */
};

/* Takes a piece of the body. Stop the transfer after an error, or once `satisfied` is set. */
struct dbgfs_error *intake_take(struct intake *intake, const char *bytes, size_t size);

/* Writes what is left, before the download is judged or resumed. */
struct dbgfs_error *intake_flush(struct intake *intake);

/* Call when the server has ended the body. */
struct dbgfs_error *intake_finish(struct intake *intake);
