#include "index/member.h"

#include "base/path.h"
#include "format/elf.h"
#include "index/identify.h"
#include "store/labels.h"

#include <sys/param.h>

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
        .decoded_offset = entry->decoded_offset,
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

struct dbgfs_error *member_identify(struct scan *scan, enum content content, struct extent contents,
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
    struct spool *spool;
    uint64_t paid; /* Of the scan's allowance. */
};

/* A stated size is paid for at once, so that a bomb is refused before it is decoded. */
static struct dbgfs_error *pay_up_to(struct spooling *spooling, uint64_t size)
{
    const uint64_t paid = spooling->paid;
    spooling->paid = MAX(size, paid);
    return budget_spend_bytes(&spooling->scan->budget, spooling->paid - paid);
}

static struct dbgfs_error *take_bytes(void *context, const void *bytes, size_t size)
{
    struct spooling *spooling = context;
    struct scan *scan = spooling->scan;
    if (scan->quest->is_found && !scan->has_found)
        return dbgfs_error_new(DBGFS_CANCELLED, "found elsewhere");
    TRY(pay_up_to(spooling, spooling->spool->size + size));
    scan->quest->resolver->unpacked_bytes += size;
    return spool_sink(spooling->spool, bytes, size);
}

/* Looks at the start of a packed entry, and spools all of it if that is needed to identify it. */
static struct dbgfs_error *unpack(struct spooling *spooling, struct unpacker *unpacker,
                                  const struct entry *entry, enum content *content,
                                  struct extent *contents)
{
    const struct buffer *head = NULL;
    TRY(unpacker_peek(unpacker, SNIFF_SIZE, &head));
    *content = sniff(head->items, head->count).content;
    const bool is_read = identify_reads(*content) || content_is_container(*content);
    const uint64_t stated = entry->size == SIZE_UNKNOWN ? 0 : entry->size;
    /* Passing a member of a stream means decoding it. */
    const bool is_decoded = is_read || (unpacker->stream && !entry->is_sparse);
    if (is_decoded && *content == CONTENT_CORE && stream_is_fast(unpacker->stream))
        TRY(budget_spend_core(&spooling->scan->budget, stated));
    else if (is_decoded || stated > MAX_FILE_SIZE)
        TRY(pay_up_to(spooling, stated));
    if (!is_read)
        return NULL;
    spool_restart(spooling->spool, stated);
    struct dbgfs_error *error = unpacker_pour(unpacker, take_bytes, spooling);
    /* What there is of an archive may hold whole members, and its own reading reports the cut. */
    if (content_is_container(*content) && *content != CONTENT_UNIVERSAL)
        dbgfs_error_catch(&error, DBGFS_TRUNCATED);
    *contents = spool_contents(spooling->spool);
    return error;
}

static bool is_worth_keeping(struct quest *quest, const struct change *added)
{
    const struct dbgfs_file *file = &added->file;
    return is_sought(quest, added) || (file->roles & USEFUL && quest_affords(quest, file->size));
}

struct dbgfs_error *member_index(struct scan *scan, struct unpacker *unpacker, struct spool *spool,
                                 const struct entry *entry, struct change *added,
                                 struct dbgfs_file *nested, struct dbgfs_blob **inner)
{
    const bool is_packed = entry->data_offset == DBGFS_PACKED;
    struct sniffed sniffed = {.content = CONTENT_OTHER};
    struct extent contents = entry->contents;
    if (!entry->link && !entry->is_plain)
        TRY(is_packed ? unpack(&(struct spooling){scan, spool, 0}, unpacker, entry,
                               &sniffed.content, &contents)
                      : sniff_extent(contents, &sniffed));
    if (contents.size > 0)
        added->file.size = contents.size;
    /* Unlike its other labels, names are not worked out again from a recorded file's contents. */
    if (entry->labels)
        VECTOR_EACH(label, entry->labels)
            if (text_after(*label, LABEL_NAME))
                texts_add(&added->texts, *label);
    TRY(member_identify(scan, sniffed.content, contents, added));
    if (added->file.roles & DBGFS_CONTAINER) {
        *nested = dbgfs_file_copy(&added->file);
        *inner = dbgfs_blob_within(is_packed ? NULL : unpacker->container, contents, nested->key);
    } else if (is_packed && contents.size > 0 && is_worth_keeping(scan->quest, added)) {
        TRY(spool_keep(spool, &added->file.key));
    }
    VECTOR_PUSH(&scan->changes, TAKE(*added));
    return NULL;
}
