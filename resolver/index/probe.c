#include "index/probe.h"

#include "store/labels.h"

enum {
    HEAD_SIZE = 1536 /* Linkers put the build ID just after the headers, so that cores hold it. */
};

static bool spans_a_block(const struct stream *stream, const struct entry *entry)
{
    const uint64_t last = stream_restart_point(stream, entry->place.offset + entry->size);
    return last > 0 && stream_restart_point(stream, last - 1) > entry->place.offset;
}

/* Only in a zip does reading the start of a member cost nothing of the rest. */
static bool starts_with_id(struct unpacker *unpacker, const struct entry *entry,
                           const struct dbgfs_id *id)
{
    const struct buffer *head = NULL;
    return unpacker->content == CONTENT_ZIP && id->size > 0 && !entry->link &&
           !dbgfs_failed(unpacker_peek(unpacker, HEAD_SIZE, &head)) &&
           memmem(head->items, head->count, id->bytes, id->size);
}

bool probe_passes_over(const struct quest *quest, struct unpacker *unpacker, bool is_outermost,
                       const struct entry *entry, const struct change *added)
{
    const bool is_named = quest_matches(quest, &added->texts, true) ||
                          (entry->labels && quest_matches(quest, entry->labels, true));
    const bool is_named_otherwise = !is_named && id_in_path(entry->name).size > 0;
    if (!unpacker->has_index || !is_outermost)
        return is_named_otherwise && unpacker->stream && spans_a_block(unpacker->stream, entry);
    AUTO_FILE struct dbgfs_file known = {0};
    return !(is_named || (!is_named_otherwise && quest->key->kind != DBGFS_KEY_UNIT &&
                          starts_with_id(unpacker, entry, &quest->key->id))) ||
           !dbgfs_failed(catalog_get(quest->resolver->catalog, &added->file.key, &known));
}
