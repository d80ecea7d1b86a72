/* From the name of a sysroot to the file or directory in the sources that it is made from. */
#include "sysroot/sysroot.h"

#include "base/path.h"
#include "index/scan.h"
#include "net/remote.h"
#include "source/source.h"
#include "store/labels.h"
#include "unpack/unpack.h"

/* A directory is a subject if it has one of these: an OCI layout, an unpacked image, an rr trace.
 */
static const char *const marks[] = {"index.json", "manifest.json", "mmaps"};

void sysroot_subject_clear(struct sysroot_subject *subject)
{
    dbgfs_file_clear(&subject->file);
    free(subject->directory);
}

/* Gives `root` as the catalog has it once it is indexed that far. */
static struct dbgfs_error *index_to(struct dbgfs_resolver *resolver, const struct dbgfs_file *root,
                                    enum depth depth, struct dbgfs_file *indexed)
{
    *indexed = dbgfs_file_copy(root);
    bool is_done = root->progress == DBGFS_INDEXED ||
                   (depth == DEPTH_SURVEY && root->progress != DBGFS_UNSEEN);
    while (!is_done) {
        AUTO_QUEST struct quest quest = {0};
        TRY(quest_start(resolver, NULL, &quest));
        TRY(index_root(&quest, indexed, depth));
        TRY(quest_flush(&quest));
        dbgfs_file_clear(indexed);
        TRY(catalog_get(resolver->catalog, &root->key, indexed));
        is_done = !quest.met_other;
    }
    return NULL;
}

struct dbgfs_error *index_whole(struct dbgfs_resolver *resolver, const struct dbgfs_file *file)
{
    AUTO_FILE struct dbgfs_file root = {0};
    AUTO_FILE struct dbgfs_file indexed = {0};
    TRY(catalog_get(resolver->catalog, &file->root, &root));
    return index_to(resolver, &root, DEPTH_FULL, &indexed);
}

/* Files near the user's programs are no sources that the user has named. */
static bool is_named(const struct dbgfs_resolver *resolver, size_t source)
{
    return source < resolver->options->sources.count;
}

static struct dbgfs_error *files_called(struct dbgfs_resolver *resolver, const char *name,
                                        struct dbgfs_files *files)
{
    AUTO_FREE char *label = text_format(LABEL_NAME "%s", name);
    return catalog_find(resolver->catalog, label, files);
}

struct dbgfs_error *file_at(struct dbgfs_resolver *resolver, const struct dbgfs_file *container,
                            const char *path, struct dbgfs_file *file)
{
    AUTO_FILES struct dbgfs_files files = {0};
    TRY(files_called(resolver, path_base(path), &files));
    struct dbgfs_file *last = NULL;
    VECTOR_EACH(other, &files) {
        if (!container && dbgfs_file_is_root(other) && text_equal(other->root_path, path) &&
            is_named(resolver, other->source))
            return index_to(resolver, other, DEPTH_SURVEY, file);
        if (container && digest_equal(&other->parent, &container->key) &&
            text_equal(other->name, path) && (!last || other->place.ordinal > last->place.ordinal))
            last = other;
    }
    if (!last)
        return dbgfs_error_new(DBGFS_ABSENT, "%s is missing", path);
    *file = TAKE(*last);
    return NULL;
}

static struct dbgfs_error *find_source(struct source *source, struct sysroot_subject *subject)
{
    const char *text = source->resolver->options->sources.items[source->number];
    if (remote_is_url(text))
        return dbgfs_identify(source->resolver, subject->url = text, &subject->file);
    TRY(source_refresh(source));
    struct dbgfs_error *error = file_at(source->resolver, NULL, source->name, &subject->file);
    for (size_t i = 0; i < COUNT_OF(marks) && dbgfs_error_catch(&error, DBGFS_ABSENT); i++) {
        AUTO_FREE char *path = path_join(source->name, marks[i]);
        if (!(error = file_at(source->resolver, NULL, path, &subject->file)))
            subject->directory = text_copy(source->name);
    }
    return dbgfs_error_catch(&error, DBGFS_ABSENT)
               ? dbgfs_error_new(DBGFS_ABSENT, "%s: not a core, a recording or an image",
                                 source->name)
               : error;
}

/* With only a name to go by, two different files are as bad as none. */
static struct dbgfs_error *find_in_directories(struct dbgfs_resolver *resolver, const char *name,
                                               struct sysroot_subject *subject)
{
    VECTOR_EACH(source, &resolver->sources)
        if (is_named(resolver, (*source)->number) && !remote_is_url((*source)->name))
            TRY(source_refresh(*source));
    AUTO_FILES struct dbgfs_files files = {0};
    TRY(files_called(resolver, name, &files));
    const struct dbgfs_file *chosen = NULL;
    VECTOR_EACH(file, &files) {
        if (!dbgfs_file_is_root(file) || !is_named(resolver, file->source) ||
            !text_equal(path_base(file->root_path), name))
            continue;
        if (chosen && !digest_equal(&chosen->key, &file->key))
            return dbgfs_error_new(DBGFS_ABSENT, "the name fits both %s and %s", chosen->origin,
                                   file->origin);
        chosen = file;
    }
    return chosen ? index_to(resolver, chosen, DEPTH_SURVEY, &subject->file)
                  : dbgfs_error_new(DBGFS_ABSENT, "no source has this name");
}

static struct dbgfs_error *find_named(struct dbgfs_resolver *resolver, const char *name,
                                      struct sysroot_subject *subject)
{
    VECTOR_EACH(source, &resolver->sources)
        if (is_named(resolver, (*source)->number) &&
            (text_equal(name, SYSROOT_FIRST) || text_equal(name, path_base((*source)->name))))
            return find_source(*source, subject);
    return find_in_directories(resolver, name, subject);
}

struct dbgfs_error *sysroot_subject_find(struct dbgfs_resolver *resolver, const char *name,
                                         struct sysroot_subject *subject)
{
    struct dbgfs_error *error = find_named(resolver, name, subject);
    const char *sign = strrchr(name, SYSROOT_NUMBER_SIGN);
    char *end = NULL;
    const size_t number = sign ? strtoul(sign + 1, &end, 10) : 0;
    if (number == 0 || *end || !dbgfs_error_catch(&error, DBGFS_ABSENT))
        return error;
    AUTO_FREE char *plain = memory_check(strndup(name, (size_t)(sign - name)));
    subject->number = number - 1;
    return find_named(resolver, plain, subject);
}

bool is_file_tree(struct dbgfs_resolver *resolver, const struct dbgfs_file *file)
{
    AUTO_BLOB struct dbgfs_blob *blob = NULL;
    AUTO_UNPACKER struct unpacker unpacker = {0};
    return file->roles & DBGFS_CONTAINER &&
           !dbgfs_failed(dbgfs_open(resolver, file, DBGFS_ORIGINAL, &blob)) &&
           !dbgfs_failed(unpacker_open(blob, &unpacker)) &&
           (unpacker.content == CONTENT_TAR || unpacker.content == CONTENT_CPIO ||
            unpacker.format == &recording_format);
}

struct dbgfs_error *sysroots_list(struct dbgfs_resolver *resolver, struct texts *names)
{
    VECTOR_EACH(source, &resolver->sources) {
        AUTO_SYSROOT_SUBJECT struct sysroot_subject subject = {0};
        if (is_named(resolver, (*source)->number) && !remote_is_url((*source)->name) &&
            !dbgfs_failed(find_source(*source, &subject)) &&
            (subject.directory || is_file_tree(resolver, &subject.file)))
            texts_add(names, path_base((*source)->name));
    }
    AUTO_FILES struct dbgfs_files cores = {0};
    TRY(catalog_find(resolver->catalog, LABEL_CORE, &cores));
    VECTOR_EACH(core, &cores)
        if (is_named(resolver, core->source))
            texts_add(names, path_base(core->root_path));
    return NULL;
}
