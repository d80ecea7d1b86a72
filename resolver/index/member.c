#include "index/member.h"

#include "base/path.h"
#include "index/identify.h"
#include "store/labels.h"

enum {
    USEFUL = DBGFS_DWARF | DBGFS_SUPPLEMENT | DBGFS_UNITS
};

struct change member_describe(const struct dbgfs_file *container, const struct entry *entry)
{
    struct change added = {.kind = CHANGE_ADD};
    struct dbgfs_file *file = &added.file;
    *file = (struct dbgfs_file){
        .key = dbgfs_member_key(&container->key, entry->place.ordinal),
        .size = entry->size == SIZE_UNKNOWN ? 0 : entry->size,
        .source = container->source,
        .root_path = text_copy(container->root_path),
        .root = container->root,
        .parent = container->key,
        .place = entry->place,
        .data_offset = entry->data_offset,
    };
    if (*entry->name) {
        file->name = path_confine(entry->name);
        file->origin = text_format("%s!%s", container->origin, file->name);
    } else {
        const char *name = container->name;
        file->name = memory_check(strndup(name, name_length_decompressed(name)));
        file->origin = text_copy(container->origin);
    }
    labels_of_name(file->name, &added.texts);
    if (entry->alias)
        labels_of_name(entry->alias, &added.texts);
    if (entry->link) {
        AUTO_FREE char *directory = path_parent(entry->link_is_hard ? "" : file->name);
        AUTO_FREE char *target = path_join(directory, entry->link);
        file->link = path_confine(target);
        file->roles = DBGFS_LINK | (entry->link_is_hard ? DBGFS_HARD_LINK : 0);
    }
    return added;
}

static bool is_sought(const struct quest *quest, const struct change *added)
{
    if (!quest->key || !quest_matches(quest, &added->texts, false))
        return false;
    AUTO_FREE char *objection = quest_objection(quest, &added->file);
    return !objection;
}

struct dbgfs_error *scan_identify(struct scan *scan, enum content content, struct extent contents,
                                  struct change *added)
{
    AUTO_TEXTS struct texts problems = {0};
    struct dbgfs_error *error =
        added->file.link ? NULL : identify(content, contents, added, &problems);
    if (dbgfs_error_is_damage(error)) {
        texts_add(&problems, error->message);
        dbgfs_error_free(TAKE(error));
        added->file.roles = 0;
    }
    TRY(error);
    if (content == CONTENT_OTHER && !added->file.link && name_promises_archive(added->file.name))
        texts_add(&problems, "not an archive that dbgfs reads; was it downloaded in full?");
    if (problems.count > 0)
        changes_add(&scan->changes, CHANGE_PROBLEM, &added->file)->texts = TAKE(problems);
    if (!scan->quest->seeks_all && is_sought(scan->quest, added))
        scan->quest->is_found = scan->has_found = true;
    return NULL;
}

struct spooling {
    struct scan *scan;
    struct file_position position;
};

static struct dbgfs_error *spool_sink(void *context, const void *bytes, size_t size)
{
    struct spooling *spooling = context;
    struct scan *scan = spooling->scan;
    if (scan->quest->is_found && !scan->has_found)
        return dbgfs_error_new(DBGFS_CANCELLED, "found elsewhere");
    if ((scan->bytes_left -= (int64_t)size) < 0)
        return dbgfs_error_new(DBGFS_LIMIT, "unpacks to over 1000 times its size, and over 8 GiB");
    scan->quest->resolver->unpacked_bytes += size;
    return dbgfs_error_wrap(file_sink(&spooling->position, bytes, size), "%s",
                            cache_directory(scan->quest->resolver->cache));
}

/* Reads the start of a packed entry, and spools all of it if that is needed to identify it. */
static struct dbgfs_error *unpack(struct scan *scan, struct unpacker *unpacker,
                                  enum content *content, struct extent *contents)
{
    uint8_t head[SNIFF_SIZE];
    size_t size = 0;
    TRY(unpacker_read(unpacker, head, sizeof head, &size));
    *content = sniff(head, size).content;
    if (!identify_reads(*content) && !content_is_container(*content))
        return NULL;
    TRY(draft_start(scan->quest->resolver->cache, &scan->spool));
    struct spooling spooling = {scan, {scan->spool.fd, 0}};
    TRY(spool_sink(&spooling, head, size));
    struct dbgfs_error *error = unpacker_pour(unpacker, spool_sink, &spooling);
    /* What there is of an archive may hold whole members, and its own reading reports the cut. */
    if (content_is_container(*content) && *content != CONTENT_UNIVERSAL)
        dbgfs_error_catch(&error, DBGFS_TRUNCATED);
    TRY(error);
    *contents = (struct extent){.fd = scan->spool.fd, .size = spooling.position.offset};
    /* The spool is overwritten rather than emptied, which spares the kernel new pages. */
    return ftruncate(contents->fd, (off_t)contents->size) == 0
               ? NULL
               : dbgfs_error_errno("%s", scan->spool.path);
}

static struct dbgfs_error *keep_if_useful(struct scan *scan, const struct change *added)
{
    struct quest *quest = scan->quest;
    struct cache *cache = quest->resolver->cache;
    const struct dbgfs_file *file = &added->file;
    if (cache_has(cache, &file->key) ||
        !(is_sought(quest, added) || (file->roles & USEFUL && quest_affords(quest, file->size))))
        return NULL;
    return draft_commit(cache, &scan->spool, file->key, NULL);
}

struct dbgfs_error *member_index(struct scan *scan, struct unpacker *unpacker,
                                 const struct entry *entry, struct change *added,
                                 struct dbgfs_file *nested, struct dbgfs_blob **inner,
                                 struct draft *draft)
{
    const bool is_packed = entry->data_offset == DBGFS_PACKED;
    struct sniffed sniffed = {.content = CONTENT_OTHER};
    struct extent contents = entry->contents;
    if (!entry->link && !entry->is_plain)
        TRY(is_packed ? unpack(scan, unpacker, &sniffed.content, &contents)
                      : sniff_extent(contents, &sniffed));
    if (contents.size > 0)
        added->file.size = contents.size;
    /* Unlike its other labels, names are not worked out again from a recorded file's contents. */
    if (entry->labels)
        VECTOR_EACH(label, entry->labels)
            if (text_after(*label, LABEL_NAME))
                texts_add(&added->texts, *label);
    TRY(scan_identify(scan, sniffed.content, contents, added));
    if (added->file.roles & DBGFS_CONTAINER) {
        *nested = dbgfs_file_copy(&added->file);
        *inner = dbgfs_blob_within(is_packed ? NULL : unpacker->container, contents, nested->key);
        if (is_packed)
            *draft = TAKE(scan->spool);
    } else if (is_packed && contents.size > 0) {
        TRY(keep_if_useful(scan, added));
    }
    VECTOR_PUSH(&scan->changes, TAKE(*added));
    return NULL;
}
