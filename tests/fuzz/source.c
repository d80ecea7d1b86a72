/*
 * Paths to look up, a line each, then the files of two sources: an archive or program, and an
 * image's directory. It takes the whole way from a path to its bytes, offline and with a new cache.
 */
#include "fuzz.h"

#include "base/path.h"
#include "base/tree.h"
#include "format/core/libraries.h"
#include "tree.h"

#include <fcntl.h>

enum {
    MAX_LOOKUPS = 32,
    MAX_ANSWER_SIZE = 256 << 10,
};

static const char *const names[MAX_PARTS - 1] = {
    "archive",         "image/oci-layout", "image/index.json", "image/manifest.json",
    "image/blobs/s/a", "image/blobs/s/b",  "image/blobs/s/c",
};

static void write_sources(const struct parts *input, const char *top)
{
    AUTO_FREE char *blobs = path_join(top, "image/blobs/s");
    REQUIRE_OK(directory_make(blobs, 0700));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (i > 0 && input->files[i + 1].size == 0)
            continue;
        AUTO_FREE char *path = path_join(top, names[i]);
        AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
        REQUIRE_OK(extent_copy(input->files[i + 1], fd));
    }
}

static void look_up(struct tree *tree, const char *path)
{
    AUTO_ANSWER struct answer answer = {0};
    if (tree_shape(tree, path) == SHAPE_ABSENT ||
        !worked(tree_settle(&(struct request){tree, path, .user = getuid()}, &answer)))
        return;
    if (answer.blob)
        dbgfs_error_free(
            extent_pour(answer.blob->extent, bounded_sink, &(size_t){MAX_ANSWER_SIZE}));
    CLEANUP(children_clear) struct children children = {0};
    if (answer.shape == SHAPE_DIRECTORY)
        dbgfs_error_free(tree_list(tree, path, &children));
}

static void look_up_all(const char *lines, const struct dbgfs_options *options)
{
    AUTO_RESOLVER struct dbgfs_resolver *resolver = NULL;
    REQUIRE_OK(dbgfs_resolver_open(options, &resolver));
    AUTO(tree_destroy) struct tree *tree = tree_create(resolver, options, -1);
    AUTO_TEXTS struct texts paths = {0};
    texts_split(&paths, lines, "\n");
    for (size_t i = 0; i < paths.count && i < MAX_LOOKUPS; i++) {
        /* The kernel gives no "." or "..". */
        AUTO_FREE char *path = path_confine(paths.items[i]);
        look_up(tree, path);
    }
}

void fuzz(const struct parts *input)
{
    AUTO_FREE char *top = path_join(getenv("TMPDIR") ?: "/tmp", "fuzz-XXXXXX");
    REQUIRE(mkdtemp(top));
    write_sources(input, top);
    AUTO_FREE char *cache = path_join(top, "cache");
    struct dbgfs_options options = {
        .named_only = true, .offline = true, .cache_directory = cache, .cache_limit = 1 << 30};
    VECTOR_PUSH(&options.sources, path_join(top, "archive"));
    VECTOR_PUSH(&options.sources, path_join(top, "image"));
    look_up_all(input->texts[0], &options);
    texts_clear(&options.sources);
    AUTO_LIBRARIES struct libraries libraries = {0};
    dbgfs_error_free(libraries_find("/archive", &(struct library_search){.root = top}, &libraries));
    directory_remove(top);
}
