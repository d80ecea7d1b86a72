/* A letter that chooses one of the small parsers, then its input. */
#include "fuzz.h"

#include "base/path.h"
#include "format/core/linker_cache.h"
#include "net/aws.h"
#include "net/remote_request.h"
#include "net/s3.h"
#include "net/xml.h"
#include "recording/manifest.h"
#include "store/labels.h"
#include "tree.h"

#include <sys/param.h>

static void read_settings(const struct parts *input)
{
    AUTO_CLOSE int fd = scratch_file();
    REQUIRE_OK(extent_copy(input->files[1], fd));
    AUTO_FREE char *path = scratch_path(fd);
    /* The user's own files and keys stay out of it. */
    clearenv();
    const char *const variables[] = {"NETRC", "DBGFS_HEADERS_FILE", "DEBUGINFOD_HEADERS_FILE",
                                     "AWS_CONFIG_FILE"};
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        setenv(variables[i], path, true);

    AUTO_URL struct url url = {0};
    CLEANUP(credentials_clear) struct credentials credentials = {0};
    if (worked(url_parse(input->texts[2], &url)))
        dbgfs_error_free(credentials_find(&url, &credentials));
    dbgfs_error_free(credentials_add_debuginfod(&credentials));
    VECTOR_EACH(header, &credentials.headers)
        REQUIRE(!strpbrk(*header, "\r\n"));
    CLEANUP(aws_profile_clear) struct aws_profile profile = {0};
    dbgfs_error_free(aws_profile_load(&profile));
    free(url_redact(input->texts[2]));
}

/* The linker puts the next two functions in the place of a bucket, so no request is made. */
struct bucket {
    const struct parts *pages;
    size_t next;
};

/* NOLINTBEGIN(bugprone-reserved-identifier) */
__typeof__(bucket_key) __wrap_bucket_key;
__typeof__(bucket_send) __wrap_bucket_send;

char *__wrap_bucket_key(const struct bucket *bucket, const char *path)
{
    (void)bucket;
    return path_join("store", path);
}

struct dbgfs_error *__wrap_bucket_send(struct bucket *bucket, const char *key, const char *query,
                                       struct http_request request, struct http_reply *reply)
{
    (void)key, (void)query, (void)reply;
    const struct extent page = bucket->pages->files[MIN(bucket->next, MAX_PARTS - 1)];
    bucket->next++;
    request.buffer->count = 0;
    return extent_load(page, 0, page.size, request.buffer);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static struct dbgfs_error *check_object(void *context, const struct s3_entry *entry)
{
    (void)context;
    REQUIRE(*entry->path && text_ends_with(entry->path, "/") == entry->directory);
    dbgfs_error_free(remote_check_path(entry->path));
    return NULL;
}

static void read_listing(const struct parts *input)
{
    struct remote remote = {.name = (char[]){"bucket"}, .bucket = &(struct bucket){input, 1}};
    dbgfs_error_free(s3_list(&remote, "", true, NULL, check_object, NULL));
    free(xml_find(input->texts[1], input->files[1].size, "Error/Code"));
}

/* What is accepted must be accepted again once it is written. */
static void read_manifest(const struct parts *input)
{
    AUTO_BUFFER struct buffer json = {0};
    REQUIRE_OK(extent_load(input->files[1], 0, input->files[1].size, &json));
    AUTO_MANIFEST struct manifest manifest = {0};
    if (!worked(manifest_parse(&json, &manifest)))
        return;
    json.count = 0;
    manifest_format(&manifest, &json);
    AUTO_MANIFEST struct manifest again = {0};
    REQUIRE_OK(manifest_parse(&json, &again));
}

static void read_linker_cache(const struct parts *input)
{
    AUTO_TEXTS struct texts paths = {0};
    const struct cursor cache = cursor_over(input->texts[1], input->files[1].size, ORDER_LITTLE);
    linker_cache_find(cache, "libbox.so", &paths);
}

static void read_path(const struct parts *input)
{
    const char *path = input->texts[1];
    AUTO_FREE char *confined = path_confine(path);
    AUTO_FREE char *enclosed = text_format("/%s/", confined);
    REQUIRE(*confined != '/' && !strstr(enclosed, "/../"));
    AUTO_TEXTS struct texts labels = {0};
    labels_of_name(confined, &labels);
    dbgfs_id_read(path);
    const struct dbgfs_options options = {.mountpoint = DBGFS_SYSTEM_DIRECTORY};
    AUTO(tree_destroy) struct tree *tree = tree_create(NULL, &options, -1);
    tree_shape(tree, confined);
    tree_is_fixed(confined);
}

void fuzz(const struct parts *input)
{
    static const struct {
        char letter;
        void (*read)(const struct parts *input);
    } parsers[] = {
        {'s', read_settings},     {'l', read_listing}, {'m', read_manifest},
        {'c', read_linker_cache}, {'p', read_path},
    };
    for (size_t i = 0; i < COUNT_OF(parsers); i++)
        if (parsers[i].letter == *input->texts[0])
            parsers[i].read(input);
}
