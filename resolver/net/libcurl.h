/*
 * libcurl, loaded when a URL is first read. With the thirty libraries that it needs, linking it
 * would take longer than the whole of a command that uses no network.
 */
#pragma once

#include "dbgfs/error.h"

#include <curl/curl.h>

/* clang-format off */
#define LIBCURL_FUNCTIONS(X) \
    X(easy_cleanup) X(easy_getinfo) X(easy_header) X(easy_init) X(easy_setopt) \
    X(easy_strerror) X(free) X(global_cleanup) X(global_init) X(multi_add_handle) \
    X(multi_cleanup) X(multi_info_read) X(multi_init) X(multi_perform) X(multi_poll) \
    X(multi_remove_handle) X(multi_setopt) X(multi_wakeup) X(slist_append) X(slist_free_all) \
    X(url) X(url_cleanup) X(url_get) X(url_set) X(url_strerror)
/* clang-format on */

struct libcurl {
#define LIBCURL_FIELD(name) __typeof__(curl_##name) *(name);
    LIBCURL_FUNCTIONS(LIBCURL_FIELD)
};

/* Filled once, by libcurl_load. url_parse and pump_prepare call that. */
extern const struct libcurl *const libcurl;

struct dbgfs_error *libcurl_load(void);
