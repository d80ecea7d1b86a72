#include "net/intake.h"

#include "net/clock.h"

#include <ctype.h>
#include <inttypes.h>
#include <isa-l/crc.h>
#include <stdio.h>
#include <strings.h>
#include <sys/param.h>
#include <sys/statvfs.h>

enum {
    WRITE_SIZE = 256 << 10
};

/* Ends a body that has no length and no end. */
static const uint64_t UNTOLD_SIZE_LIMIT = UINT64_C(4) << 30;
static const size_t UNWANTED_BODY_LIMIT = 64 << 10;

static const char *header(const struct intake *intake, const char *name)
{
    struct curl_header *found = NULL;
    return libcurl->easy_header(intake->easy, name, 0, CURLH_HEADER, -1, &found) ? ""
                                                                                 : found->value;
}

/* UINT64_MAX if `text` does not start with one. */
static uint64_t number_in(const char *text)
{
    return text && isdigit((unsigned char)*text) ? strtoull(text, NULL, 10) : UINT64_MAX;
}

static uint64_t number_after(const char *text, char mark)
{
    const char *found = strchr(text, mark);
    return number_in(found ? found + 1 : NULL);
}

static void read_version(const struct intake *intake, struct http_reply *reply)
{
    const char *version = header(intake, "ETag");
    if (!*version)
        version = header(intake, "Last-Modified");
    if (strlen(version) < sizeof reply->info.version && !strchr(version, '\r'))
        snprintf(reply->info.version, sizeof reply->info.version, "%s", version);
    reply->resumable = reply->info.version[0] && !text_after(reply->info.version, "W/");
}

/* Lengths and ranges then count other bytes than the file's. */
static bool is_encoded(const struct intake *intake)
{
    const char *encoding = header(intake, "Content-Encoding");
    return intake->exchange->request->to_store && *encoding &&
           strcasecmp(encoding, "identity") != 0;
}

static void read_headers(const struct intake *intake)
{
    struct exchange *exchange = intake->exchange;
    struct http_reply *reply = &exchange->reply;
    libcurl->easy_getinfo(intake->easy, CURLINFO_RESPONSE_CODE, &reply->status);
    read_version(intake, reply);
    reply->html = strcasestr(header(intake, "Content-Type"), "text/html") != NULL;
    snprintf(reply->region, sizeof reply->region, "%s", header(intake, "x-amz-bucket-region"));
    snprintf(reply->info.checksum, sizeof reply->info.checksum, "%s",
             header(intake, REMOTE_CHECKSUM_HEADER));
    const bool is_plain = !is_encoded(intake);
    reply->resumable &= is_plain;
    if (is_plain && reply->status == HTTP_PARTIAL)
        reply->info.size = number_after(header(intake, "Content-Range"), '/');
    else if (is_plain && *header(intake, "Content-Length"))
        reply->info.size = number_in(header(intake, "Content-Length"));
    else
        reply->info.size = number_in(header(intake, "X-DEBUGINFOD-SIZE"));

    curl_off_t seconds = 0;
    libcurl->easy_getinfo(intake->easy, CURLINFO_RETRY_AFTER, &seconds);
    exchange->retry_after = MIN(MAX(seconds, 0), INT32_MAX) * SECOND;
    const char *location = header(intake, "Location");
    if (reply->status / 100 == 3 && *location)
        exchange->location = text_copy(location);
}

static struct dbgfs_error *check_size(const struct intake *intake, uint64_t size)
{
    const struct http_request *request = intake->exchange->request;
    const uint64_t max_size = intake->net->max_size;
    if (request->buffer && !request->length && size > request->buffer_limit)
        return dbgfs_error_new(DBGFS_LIMIT, "larger than %zu bytes", request->buffer_limit);
    if (request->fd && max_size && size > max_size)
        return dbgfs_error_new(DBGFS_LIMIT, "larger than DEBUGINFOD_MAXSIZE, %" PRIu64 " bytes",
                               max_size);
    if (!max_size && intake->expected == UINT64_MAX && size > UNTOLD_SIZE_LIMIT)
        return dbgfs_error_new(DBGFS_LIMIT, "the server told no size and sent over 4 GiB; "
                                            "set DEBUGINFOD_MAXSIZE to allow more");
    return NULL;
}

static struct dbgfs_error *check_space(int fd, uint64_t size)
{
    struct statvfs disk;
    if (fstatvfs(fd, &disk) != 0 || disk.f_blocks == 0 || size / disk.f_frsize <= disk.f_bfree)
        return NULL;
    return dbgfs_error_new(DBGFS_SYSTEM, "no space left on the disk for %" PRIu64 " bytes", size);
}

/* Checks that the body is the part that was asked for, and finds where it ends. */
static struct dbgfs_error *place_body(struct intake *intake)
{
    struct exchange *exchange = intake->exchange;
    const struct http_request *request = exchange->request;
    const struct remote_info *info = &exchange->reply.info;
    intake->expected = info->size;
    if (exchange->reply.status != HTTP_PARTIAL) {
        exchange->received = 0;
        return NULL;
    }
    const uint64_t start = number_after(header(intake, "Content-Range"), ' ');
    if (start != request->offset + exchange->received || start > info->size)
        return dbgfs_error_new(DBGFS_SYSTEM, "the server sent another range than was asked for");
    if (exchange->received && !text_equal(info->version, exchange->partial.version)) {
        exchange->received = 0;
        exchange->broken = true;
        return dbgfs_error_new(DBGFS_SYSTEM, "the file changed during the download");
    }
    if (request->length && info->size != UINT64_MAX)
        intake->expected = MIN(request->length, info->size - start);
    return NULL;
}

static bool is_wanted(const struct intake *intake)
{
    const struct http_request *request = intake->exchange->request;
    return http_succeeded(&intake->exchange->reply) && (request->fd || request->buffer);
}

static struct dbgfs_error *begin(struct intake *intake)
{
    struct exchange *exchange = intake->exchange;
    const struct http_request *request = exchange->request;
    intake->begun = true;
    intake->expected = UINT64_MAX;
    read_headers(intake);
    if (!is_wanted(intake))
        return NULL;
    TRY(place_body(intake));
    const bool told = intake->expected != UINT64_MAX;
    if (told)
        TRY(check_size(intake, intake->expected));
    if (request->accept)
        TRY(request->accept(request->context, &exchange->reply));
    if (!request->fd) {
        request->buffer->count = 0;
        return NULL;
    }
    /* Only if need be: ext4 takes a truncation as a sign to flush the file when it is closed. */
    struct extent file;
    TRY(extent_of_file(*request->fd, &file));
    if (file.size != exchange->received && ftruncate(file.fd, (off_t)exchange->received) != 0)
        return dbgfs_error_errno("cannot write");
    if (request->crc && exchange->received == 0)
        *request->crc = 0;
    if (request->watch)
        request->watch->total = told ? intake->expected : 0;
    return told ? check_space(*request->fd, intake->expected - exchange->received) : NULL;
}

static struct dbgfs_error *wrong_kind(void)
{
    return dbgfs_error_new(DBGFS_SYSTEM, "the server sent another kind of file than was asked for");
}

static struct dbgfs_error *write_all_but(struct intake *intake, size_t kept)
{
    const struct exchange *exchange = intake->exchange;
    struct buffer *unwritten = &intake->unwritten;
    if (unwritten->count <= kept)
        return NULL;
    const size_t size = unwritten->count - kept;
    TRY(file_write(*exchange->request->fd, exchange->received - unwritten->count, unwritten->items,
                   size));
    memmove(unwritten->items, unwritten->items + size, kept);
    unwritten->count = kept;
    return NULL;
}

struct dbgfs_error *intake_flush(struct intake *intake)
{
    return write_all_but(intake, 0);
}

static struct dbgfs_error *store(struct intake *intake, const char *bytes, size_t size)
{
    struct exchange *exchange = intake->exchange;
    const struct http_request *request = exchange->request;
    const uint64_t at = exchange->received;
    if (request->length && size > request->length - at) {
        size = request->length - at;
        intake->satisfied = true;
    }
    if (size > intake->expected - at)
        return dbgfs_error_new(DBGFS_SYSTEM, "the server sent more than it announced");
    TRY(check_size(intake, at + size));
    const size_t magic = request->magic ? strlen(request->magic) : 0;
    if (at < magic && memcmp(request->magic + at, bytes, MIN(magic - at, size)) != 0)
        return wrong_kind();
    if (request->crc)
        *request->crc = crc32_gzip_refl(*request->crc, (const uint8_t *)bytes, size);
    buffer_append(request->fd ? &intake->unwritten : request->buffer, bytes, size);
    exchange->received += size;
    if (request->fd && request->watch)
        request->watch->done = exchange->received;
    /* Aligned writes let the kernel use large pages. */
    return write_all_but(intake, exchange->received % WRITE_SIZE);
}

struct dbgfs_error *intake_take(struct intake *intake, const char *bytes, size_t size)
{
    if (!intake->begun)
        TRY(begin(intake));
    if (is_wanted(intake))
        return store(intake, bytes, size);
    /* A short body is read to its end, so that the connection can be used again. */
    struct http_reply *reply = &intake->exchange->reply;
    const size_t room = sizeof reply->explanation - 1;
    if (intake->explained < room)
        memcpy(reply->explanation + intake->explained, bytes, MIN(size, room - intake->explained));
    intake->explained += size;
    intake->satisfied = intake->explained > UNWANTED_BODY_LIMIT;
    return NULL;
}

struct dbgfs_error *intake_finish(struct intake *intake)
{
    struct exchange *exchange = intake->exchange;
    if (!intake->begun)
        TRY(begin(intake));
    if (!is_wanted(intake))
        return NULL;
    if (intake->expected != UINT64_MAX && exchange->received < intake->expected) {
        exchange->broken = true;
        return dbgfs_error_new(DBGFS_SYSTEM, "cut short at byte %" PRIu64 " of %" PRIu64,
                               exchange->received, intake->expected);
    }
    if (exchange->request->magic && exchange->received < strlen(exchange->request->magic))
        return wrong_kind();
    if (exchange->reply.status == HTTP_OK)
        exchange->reply.info.size = exchange->received;
    return NULL;
}
