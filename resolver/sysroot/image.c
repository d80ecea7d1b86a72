/* Container images: OCI layouts and `docker save` output, as directories or archives. */
#include "sysroot/layers.h"

#include "base/path.h"

#include <jansson.h>

enum {
    MAX_JSON_SIZE = 4 << 20,
    MAX_INDEX_DEPTH = 4,
    MAX_MANIFESTS = 256,
    MAX_LAYERS = 1024,
};

struct image {
    struct dbgfs_resolver *resolver;
    const struct sysroot_subject *subject;
    struct texts layers; /* Paths in the image, from the lowest up. */
    size_t manifests;    /* How many were sought. */
};

static struct dbgfs_error *find(const struct image *image, const char *name,
                                struct dbgfs_file *file)
{
    const struct sysroot_subject *subject = image->subject;
    AUTO_FREE char *confined = path_confine(name);
    AUTO_FREE char *path = path_join(subject->directory ? subject->directory : "", confined);
    TRY(file_at(image->resolver, subject->directory ? NULL : &subject->file, path, file));
    if (!(file->roles & DBGFS_LINK))
        return NULL;
    /* Docker stores a layer once, and links to it. */
    AUTO_FILE struct dbgfs_file link = TAKE(*file);
    return file_at(image->resolver, &subject->file, link.link, file);
}

static struct dbgfs_error *load(const struct image *image, const char *name, json_t **json)
{
    AUTO_FILE struct dbgfs_file file = {0};
    TRY(find(image, name, &file));
    if (file.size > MAX_JSON_SIZE)
        return dbgfs_error_new(DBGFS_ABSENT, "%s is too large for a manifest", file.origin);
    AUTO_BLOB struct dbgfs_blob *blob = NULL;
    TRY(dbgfs_open(image->resolver, &file, DBGFS_ORIGINAL, &blob));
    AUTO_BUFFER struct buffer text = {0};
    TRY(extent_load(blob->extent, 0, blob->extent.size, &text));
    *json = json_loadb((const char *)text.items, text.count, 0, NULL);
    return *json ? NULL : dbgfs_error_new(DBGFS_ABSENT, "%s is not JSON", file.origin);
}

static const char *text_of(const json_t *value)
{
    return json_is_string(value) ? json_string_value(value) : "";
}

/* "sha256:abc" is at blobs/sha256/abc. */
static char *blob_path(const json_t *descriptor)
{
    char *path = text_format("blobs/%s", text_of(json_object_get(descriptor, "digest")));
    char *colon = strchr(path, ':');
    if (colon)
        *colon = '/';
    return path;
}

/*
 * Takes the layers of the image that the subject's number asks for. An index also names images that
 * were not pulled, and attestations, whose platform is "unknown"; neither counts.
 */
static struct dbgfs_error *read_oci(struct image *image, const char *name, size_t depth,
                                    size_t *passed)
{
    json_auto_t *json = NULL;
    TRY(load(image, name, &json));
    size_t i = 0;
    const json_t *entry = NULL;
    if (json_object_get(json, "layers") && (*passed)++ == image->subject->number) {
        json_array_foreach(json_object_get(json, "layers"), i, entry)
            VECTOR_PUSH(&image->layers, blob_path(entry));
        return NULL;
    }
    json_array_foreach(json_object_get(json, "manifests"), i, entry)
    {
        const json_t *system = json_object_get(json_object_get(entry, "platform"), "os");
        if (depth == MAX_INDEX_DEPTH || text_equal(text_of(system), "unknown") ||
            ++image->manifests > MAX_MANIFESTS)
            continue;
        AUTO_FREE char *path = blob_path(entry);
        struct dbgfs_error *error = read_oci(image, path, depth + 1, passed);
        if (!dbgfs_error_catch(&error, DBGFS_ABSENT))
            return error;
    }
    return dbgfs_error_new(DBGFS_ABSENT, "%s names no image that is here", name);
}

static struct dbgfs_error *read_docker(struct image *image)
{
    json_auto_t *json = NULL;
    TRY(load(image, "manifest.json", &json));
    size_t i = 0;
    const json_t *entry = NULL;
    json_array_foreach(json_object_get(json_array_get(json, image->subject->number), "Layers"), i,
                       entry) texts_add(&image->layers, text_of(entry));
    return image->layers.count > 0 ? NULL : dbgfs_error_new(DBGFS_ABSENT, "not an image");
}

/* Without one of its layers, an image could show a file that it has replaced. */
static struct dbgfs_error *add_layer(const struct image *image, const char *name, struct node *top)
{
    AUTO_FILE struct dbgfs_file layer = {0};
    struct dbgfs_error *error = find(image, name, &layer);
    if (dbgfs_error_catch(&error, DBGFS_ABSENT))
        return dbgfs_error_new(DBGFS_CORRUPT, "%s: layer %s is missing; save the image again",
                               image->subject->file.origin, name);
    TRY(error);
    return layer_add_below(image->resolver, &layer, top);
}

static void image_clear(struct image *image)
{
    texts_clear(&image->layers);
}

struct dbgfs_error *sysroot_of_image(struct dbgfs_resolver *resolver,
                                     const struct sysroot_subject *subject, struct sysroot *sysroot)
{
    if (!subject->directory) {
        if (!is_file_tree(resolver, &subject->file))
            return dbgfs_error_new(DBGFS_ABSENT, "not an image");
        TRY(index_whole(resolver, &subject->file));
    }
    CLEANUP(image_clear) struct image image = {.resolver = resolver, .subject = subject};
    struct dbgfs_error *error = read_oci(&image, "index.json", 0, &(size_t){0});
    TRY(dbgfs_error_catch(&error, DBGFS_ABSENT) ? read_docker(&image) : error);
    if (image.layers.count > MAX_LAYERS)
        return dbgfs_error_new(DBGFS_LIMIT, "%s: more than %d layers", subject->file.origin,
                               MAX_LAYERS);
    nodes_add(&sysroot->top, SYSROOT_OWN, NODE_ABSENT);
    for (size_t i = image.layers.count; i-- > 0;)
        TRY(add_layer(&image, image.layers.items[i], &sysroot->top));
    return NULL;
}
