/* Source files that are filed under their build: in recordings, stores and caches. */
#include "sourcecode/check.h"

#include "base/path.h"
#include "index/extract.h"
#include "source/stores.h"
#include "unpack/recording.h"

#include <inttypes.h>

enum {
    HASHED_TAIL_LENGTH = 117 /* How much of a path elfutils keeps in a name in its cache. */
};

bool is_filed_by_build(const struct dbgfs_file *file)
{
    if (!dbgfs_file_is_root(file) && file->data_offset == DBGFS_RECORDED)
        return true;
    AUTO_TEXTS struct texts parts = {0};
    texts_split(&parts, file->name, "/");
    for (size_t i = 2; i < parts.count; i++)
        if (text_equal(parts.items[i - 2], "buildid") && text_equal(parts.items[i], "source"))
            return true;
    return false;
}

static const struct recorded_source *recorded_at(const struct recorded_build *build,
                                                 const struct dbgfs_source_file *file)
{
    VECTOR_EACH(source, &build->sources) {
        if (!text_equal(path_base(source->path), path_base(file->place)))
            continue;
        AUTO_FREE char *place = path_confine(source->path);
        if (text_equal(place, file->place))
            return source;
    }
    return NULL;
}

static bool is_build_of(const struct recorded_build *build, const struct dbgfs_file *recording,
                        const struct dbgfs_file *debug)
{
    const struct digest member = dbgfs_member_key(&recording->key, build->debuginfo);
    return digest_equal(&member, &debug->key) ||
           (debug->id.size > 0 && dbgfs_id_equal(&build->build_id, &debug->id));
}

static struct dbgfs_error *search_recording(struct hunt *hunt, const struct digest *key)
{
    AUTO_FILE struct dbgfs_file container = {0};
    TRY(catalog_get(hunt->resolver->catalog, key, &container));
    AUTO_BLOB struct dbgfs_blob *outer = recent_blob(&hunt->resolver->recent, key);
    if (!outer)
        TRY(extract(hunt->resolver, &container, &outer));
    struct recording *recording = NULL;
    TRY(recording_of_blob(outer, &recording));
    recent_keep(&hunt->resolver->recent, outer);
    const struct manifest *manifest = recording_manifest(recording);
    VECTOR_EACH(build, &manifest->builds) {
        const struct recorded_source *source = is_build_of(build, &container, &hunt->code->debug)
                                                   ? recorded_at(build, hunt->file)
                                                   : NULL;
        if (!source)
            continue;
        AUTO_SOURCE_TEXT struct dbgfs_source_text text = {
            .blob = dbgfs_blob_within(outer, recording_member(recording, source->member),
                                      dbgfs_member_key(key, source->member)),
            .origin = text_format("%s!%s", container.origin,
                                  manifest->members.items[source->member].name),
        };
        TRY(check_checksum(&hunt->file->named, &text));
        hunt->found = TAKE(text);
        break;
    }
    return NULL;
}

static struct dbgfs_error *search_around(struct hunt *hunt, const struct dbgfs_file *member)
{
    if (hunt->found.blob || dbgfs_file_is_root(member) || member->data_offset != DBGFS_RECORDED)
        return NULL;
    return hunt_excuse(hunt, search_recording(hunt, &member->parent));
}

struct dbgfs_error *hunt_own_recording(struct hunt *hunt)
{
    return search_around(hunt, &hunt->code->debug);
}

struct dbgfs_error *hunt_recordings(struct hunt *hunt)
{
    TRY(hunt_list_namesakes(hunt));
    VECTOR_EACH(namesake, &hunt->namesakes)
        TRY(search_around(hunt, &namesake->file));
    return NULL;
}

/* Takes the first good one of the files whose path ends with `name`. */
static struct dbgfs_error *take_named(struct hunt *hunt, const char *name)
{
    if (hunt->found.blob || hunt->code->debug.id.size == 0)
        return NULL;
    AUTO_CANDIDATES struct dbgfs_candidates candidates = {0};
    TRY(dbgfs_find_all(hunt->resolver, &(struct dbgfs_key){.kind = DBGFS_KEY_MEMBER, .name = name},
                       &candidates));
    VECTOR_EACH(candidate, &candidates)
        if (!candidate->objection && !hunt->found.blob)
            TRY(check_open(hunt, &candidate->file, TRUST_FILED, &hunt->found));
    return NULL;
}

struct dbgfs_error *hunt_exports(struct hunt *hunt)
{
    AUTO_FREE char *name = text_format(
        "buildid/%s/source/%s", dbgfs_id_format(&hunt->code->debug.id).hex, hunt->file->place);
    return take_named(hunt, name);
}

/* How older versions of elfutils name a source file in their cache. */
static char *escaped_name(const char *hex, const char *path)
{
    AUTO_BUFFER struct buffer escaped = {0};
    for (; *path; path++) {
        const char *pair = *path == '/' ? "##" : *path == '#' ? "#_" : NULL;
        buffer_append(&escaped, pair ?: path, pair ? 2 : 1);
    }
    return text_format("%s/source%.*s", hex, (int)escaped.count, (const char *)escaped.items);
}

/* How newer ones do: the path's DJB hash, and its end with '#' for every unusual character. */
static char *hashed_name(const char *hex, const char *path)
{
    static const char usual[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    const size_t length = strlen(path);
    uint32_t hash = 5381;
    for (size_t i = 0; i < length; i++) {
        const int32_t byte = path[i]; // NOLINT(bugprone-signed-char-misuse): as elfutils does.
        hash = hash * 33 + (uint32_t)byte;
    }
    AUTO_FREE char *tail =
        text_copy(path + (length > HASHED_TAIL_LENGTH ? length - HASHED_TAIL_LENGTH : 0));
    for (char *at = tail; *(at += strspn(at, usual)); at++)
        *at = '#';
    return text_format("%s/source-%08" PRIx32 "-%s", hex, hash, tail);
}

struct dbgfs_error *hunt_client_caches(struct hunt *hunt)
{
    const struct dbgfs_id_text id = dbgfs_id_format(&hunt->code->debug.id);
    AUTO_FREE char *tidy = path_join("/", hunt->file->place);
    const char *const spellings[] = {tidy, hunt->file->named.path};
    for (size_t i = 0; i < (text_equal(spellings[0], spellings[1]) ? 1 : 2); i++) {
        AUTO_FREE char *escaped = escaped_name(id.hex, spellings[i]);
        AUTO_FREE char *hashed = hashed_name(id.hex, spellings[i]);
        TRY(take_named(hunt, escaped));
        TRY(take_named(hunt, hashed));
    }
    return NULL;
}

struct dbgfs_error *hunt_stores(struct hunt *hunt)
{
    const struct dbgfs_id *id = &hunt->code->debug.id;
    if (hunt->reach == DBGFS_AT_HAND || id->size == 0)
        return NULL;
    AUTO_FREE char *path = path_join("/", hunt->file->place);
    AUTO_SOURCE_TEXT struct dbgfs_source_text text = {
        .origin = text_format("a server's copy of %s", path)};
    struct dbgfs_error *error = stores_get(hunt->resolver, id, DEBUGINFOD_SOURCE, path, &text.blob);
    if (dbgfs_error_catch(&error, DBGFS_ABSENT))
        return NULL;
    TRY(error);
    error = check_checksum(&hunt->file->named, &text);
    if (!error)
        hunt->found = TAKE(text);
    return hunt_excuse(hunt, error);
}
