#include "net/s3.h"

#include "base/parallel.h"
#include "net/remote_request.h"
#include "net/xml.h"

#include <sys/param.h>

enum {
    PART_SIZE = 16 << 20,
    MAX_PARTS = 10000,
    REPLY_LIMIT = 1 << 20,
    MAX_POSTS = 3,
};

struct upload {
    struct bucket *bucket;
    const char *key;
    struct extent content;
    const char *condition;
    struct dbgfs_id_text checksum;
    const char *label; /* The header that gives the object its checksum. */
    struct net_watch *watch;

    uint64_t part_size;
    size_t part_count;
    struct remote_info *parts;
    char *query; /* Names the upload, which is this job's own. */
};

static struct dbgfs_error *send_request(const struct upload *upload, const char *query,
                                        struct http_request request, struct http_reply *reply)
{
    struct dbgfs_error *error = bucket_send(upload->bucket, upload->key, query, request, reply);
    if (request.condition && reply->status == HTTP_NOT_IMPLEMENTED) {
        dbgfs_error_free(error);
        request.condition = NULL;
        return send_request(upload, query, request, reply);
    }
    /* Another job wrote the object before this request or during it, or deleted it. */
    if (error && request.condition &&
        (reply->status == HTTP_PRECONDITION_FAILED ||
         strstr(error->message, "ConditionalRequestConflict") ||
         (error->code == DBGFS_ABSENT && text_after(request.condition, "If-Match"))))
        error->code = DBGFS_STALE;
    return error;
}

static struct dbgfs_error *put_range(const struct upload *upload, uint64_t offset, uint64_t size,
                                     const char *query, struct http_reply *reply)
{
    AUTO_BUFFER struct buffer body = {0};
    TRY(extent_load(upload->content, offset, size, &body));
    const struct http_request request = {.method = "PUT",
                                         .body = &body,
                                         .condition = *query ? NULL : upload->condition,
                                         .label = *query ? NULL : upload->label,
                                         .watch = upload->watch};
    TRY(send_request(upload, query, request, reply));
    if (!reply->info.version[0] || reply->html)
        return dbgfs_error_new(DBGFS_SYSTEM, "the reply to an upload is not S3's");
    if (upload->watch)
        upload->watch->done += size;
    return NULL;
}

static struct dbgfs_error *put_part(void *context, size_t index)
{
    const struct upload *upload = context;
    const uint64_t offset = index * upload->part_size;
    const uint64_t size = MIN(upload->part_size, upload->content.size - offset);
    AUTO_FREE char *query = text_format("partNumber=%zu&%s", index + 1, upload->query);
    struct http_reply reply;
    TRY(put_range(upload, offset, size, query, &reply));
    upload->parts[index] = reply.info;
    return NULL;
}

/* Gives the text at `path` in the reply, which may tell of an error even with status 200. */
static struct dbgfs_error *post(const struct upload *upload, const char *query,
                                const struct buffer *body, const char *path, char **text)
{
    AUTO_BUFFER struct buffer result = {0};
    const struct http_request request = {.method = "POST",
                                         .body = body,
                                         .condition = upload->query ? upload->condition : NULL,
                                         .label = upload->query ? NULL : upload->label,
                                         .buffer = &result,
                                         .buffer_limit = REPLY_LIMIT,
                                         .watch = upload->watch};
    for (int posts = 1;; posts++) {
        struct http_reply reply;
        TRY(send_request(upload, query, request, &reply));
        /* While it joins the parts, S3 may send white space, which XML does not allow first. */
        const uint8_t *start = result.count ? memchr(result.items, '<', result.count) : NULL;
        const size_t size = start ? result.count - (size_t)(start - result.items) : 0;
        *text = xml_find(start, size, path);
        if (*text)
            return NULL;
        AUTO_FREE char *code =
            xml_find(start, size, "Error/Code") ?: text_copy("of an unknown form");
        if (posts == MAX_POSTS ||
            (!text_equal(code, "InternalError") && !text_equal(code, "SlowDown")))
            return dbgfs_error_new(text_equal(code, "PreconditionFailed") ? DBGFS_STALE
                                                                          : DBGFS_SYSTEM,
                                   "S3 error %s", code);
    }
}

static void append(struct buffer *xml, const char *text)
{
    buffer_append(xml, text, strlen(text));
}

static struct dbgfs_error *join_parts(const struct upload *upload)
{
    AUTO_BUFFER struct buffer xml = {0};
    append(&xml, "<CompleteMultipartUpload>");
    for (size_t i = 0; i < upload->part_count; i++) {
        const char *tag = upload->parts[i].version;
        if (strpbrk(tag, "<&"))
            return dbgfs_error_new(DBGFS_SYSTEM, "the ETag of part %zu is malformed", i + 1);
        AUTO_FREE char *part =
            text_format("<Part><PartNumber>%zu</PartNumber><ETag>%s</ETag></Part>", i + 1, tag);
        append(&xml, part);
    }
    append(&xml, "</CompleteMultipartUpload>");
    AUTO_FREE char *result = NULL;
    return post(upload, upload->query, &xml, "CompleteMultipartUploadResult", &result);
}

/* Another job may have finished first, or this one's own reply been lost. */
static bool is_in_place(const struct upload *upload)
{
    const struct http_request request = {.method = "HEAD", .watch = upload->watch};
    struct http_reply reply;
    return !dbgfs_failed(bucket_send(upload->bucket, upload->key, "", request, &reply)) &&
           text_equal(reply.info.checksum, upload->checksum.hex);
}

/* Not to be cancelled: parts that stay behind cost money. */
static void discard_parts(const struct upload *upload)
{
    const struct http_request request = {.method = "DELETE"};
    struct http_reply reply;
    dbgfs_error_free(bucket_send(upload->bucket, upload->key, upload->query, request, &reply));
}

static struct dbgfs_error *put_in_parts(struct upload upload)
{
    const struct buffer nothing = {0};
    AUTO_FREE char *id = NULL;
    TRY(post(&upload, "uploads=", &nothing, "InitiateMultipartUploadResult/UploadId", &id));
    AUTO_FREE char *escaped_id = url_escape(id, "");
    AUTO_FREE char *query = text_format("uploadId=%s", escaped_id);
    upload.query = query;
    upload.part_size = MAX(howmany(upload.content.size, MAX_PARTS), PART_SIZE);
    upload.part_count = howmany(upload.content.size, upload.part_size);
    AUTO_FREE struct remote_info *parts = memory_zeroed(upload.part_count, sizeof *parts);
    upload.parts = parts;

    struct dbgfs_error *error = parallel_for(upload.part_count, put_part, &upload);
    if (!error)
        error = join_parts(&upload);
    if (!error)
        return NULL;
    discard_parts(&upload);
    if (strstr(error->message, "NoSuchUpload") && is_in_place(&upload))
        dbgfs_error_free(TAKE(error));
    return error;
}

struct dbgfs_error *s3_checksum(struct extent content, struct dbgfs_id_text *checksum)
{
    struct hasher hasher = hasher_start();
    TRY(extent_pour(content, hasher_sink, &hasher));
    const struct digest digest = hasher_finish(&hasher);
    *checksum = digest_format(&digest);
    return NULL;
}

struct dbgfs_error *s3_put(struct remote *remote, const char *path, const char *expected,
                           struct extent content, struct net_watch *watch)
{
    AUTO_FREE char *key = bucket_key(remote->bucket, path);
    AUTO_FREE char *condition = NULL;
    if (expected)
        condition =
            *expected ? text_format("If-Match: %s", expected) : text_copy("If-None-Match: *");
    struct dbgfs_id_text checksum;
    TRY(s3_checksum(content, &checksum));
    AUTO_FREE char *label = text_format("%s: %s", REMOTE_CHECKSUM_HEADER, checksum.hex);
    const struct upload upload = {.bucket = remote->bucket,
                                  .key = key,
                                  .content = content,
                                  .condition = condition,
                                  .checksum = checksum,
                                  .label = label,
                                  .watch = watch};
    if (watch) {
        watch->done = 0;
        watch->total = content.size;
    }
    struct http_reply reply;
    struct dbgfs_error *error = remote_check_path(key);
    if (!error)
        error = content.size > PART_SIZE ? put_in_parts(upload)
                                         : put_range(&upload, 0, content.size, "", &reply);
    if (error && error->code == DBGFS_ABSENT)
        error->code = DBGFS_SYSTEM;
    return remote_blame(remote, path, error);
}
