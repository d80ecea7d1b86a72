#include "net/s3.h"

#include "net/remote_request.h"
#include "net/xml.h"

#include <stdio.h>

enum {
    PAGE_LIMIT = 16 << 20,
    MAX_PAGES = 10000, /* Of a thousand keys each. */
};

struct listing {
    s3_visitor *visit;
    void *context;
    const char *root; /* The part of each key that is the remote's own. */

    /* Of the page being read. */
    bool recognized;
    bool truncated;
    char *token;
    char *key;
    struct remote_info info;
};

static void listing_clear(struct listing *listing)
{
    free(listing->token);
    free(listing->key);
}

static void replace(char **field, const char *text)
{
    free(*field);
    *field = text_copy(text);
}

static struct dbgfs_error *report(const struct listing *listing, const char *key, bool directory)
{
    const struct s3_entry entry = {
        .path = text_after(key, listing->root), .directory = directory, .info = listing->info};
    /* Consoles make an empty object to stand for a directory. */
    if (!entry.path || !*entry.path || text_ends_with(key, "/") != directory)
        return NULL;
    return listing->visit(listing->context, &entry);
}

static struct dbgfs_error *take_element(void *context, const char *path, const char *text)
{
    struct listing *listing = context;
    listing->recognized |= text_equal(path, "ListBucketResult");
    const char *name = text_after(path, "ListBucketResult/") ?: "";
    if (text_equal(name, "IsTruncated")) {
        listing->truncated = text_equal(text, "true");
    } else if (text_equal(name, "NextContinuationToken")) {
        replace(&listing->token, text);
    } else if (text_equal(name, "CommonPrefixes/Prefix")) {
        return report(listing, text, true);
    } else if (text_equal(name, "Contents/Key")) {
        replace(&listing->key, text);
    } else if (text_equal(name, "Contents/Size")) {
        listing->info.size = strtoull(text, NULL, 10);
    } else if (text_equal(name, "Contents/ETag")) {
        snprintf(listing->info.version, sizeof listing->info.version, "%s", text);
    } else if (text_equal(name, "Contents")) {
        AUTO_FREE char *key = TAKE(listing->key);
        TRY(report(listing, key ?: "", false));
        listing->info = (struct remote_info){0};
    }
    return NULL;
}

static char *page_query(const char *prefix, bool recursive, const char *token)
{
    AUTO_FREE char *escaped_prefix = url_escape(prefix, "");
    AUTO_FREE char *escaped_token = url_escape(token ?: "", "");
    return text_format("%s%s%s%slist-type=2&prefix=%s", token ? "continuation-token=" : "",
                       escaped_token, token ? "&" : "", recursive ? "" : "delimiter=%2F&",
                       escaped_prefix);
}

static struct dbgfs_error *list_pages(struct bucket *bucket, const char *directory, bool recursive,
                                      struct net_watch *watch, struct listing *listing)
{
    AUTO_FREE char *prefix = text_format("%s%s", listing->root, directory);
    AUTO_BUFFER struct buffer page = {0};
    const struct http_request request = {
        .buffer = &page, .buffer_limit = PAGE_LIMIT, .watch = watch};
    for (int pages = 0; pages < MAX_PAGES; pages++) {
        AUTO_FREE char *token = TAKE(listing->token);
        AUTO_FREE char *query = page_query(prefix, recursive, token);
        struct http_reply reply;
        struct dbgfs_error *error = bucket_send(bucket, "", query, request, &reply);
        if (error && error->code != DBGFS_CANCELLED)
            error->code = bucket_denied(&reply) ? DBGFS_ABSENT : DBGFS_SYSTEM;
        TRY(error);
        listing->recognized = listing->truncated = false;
        TRY(xml_read(page.items, page.count, take_element, listing));
        if (!listing->recognized)
            return dbgfs_error_new(DBGFS_SYSTEM, "the reply is not a listing");
        if (!listing->truncated)
            return NULL;
        if (!listing->token || text_equal(listing->token, token ?: ""))
            return dbgfs_error_new(DBGFS_SYSTEM, "the listing does not move on to its next page");
    }
    return dbgfs_error_new(DBGFS_LIMIT, "the listing has more than %d pages", MAX_PAGES);
}

struct dbgfs_error *s3_list(struct remote *remote, const char *directory, bool recursive,
                            struct net_watch *watch, s3_visitor *visit, void *context)
{
    AUTO_FREE char *key = bucket_key(remote->bucket, "");
    AUTO_FREE char *root = text_format("%s%s", key, *key && !text_ends_with(key, "/") ? "/" : "");
    CLEANUP(listing_clear)
    struct listing listing = {.visit = visit, .context = context, .root = root};
    return remote_blame(remote, directory,
                        list_pages(remote->bucket, directory, recursive, watch, &listing));
}
