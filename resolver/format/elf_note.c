#include "format/elf_note.h"

#include "base/text.h"

#include <sys/param.h>

enum {
    MAX_NOTES_SIZE = 1 << 20 /* Searched for a build ID, in each section or in all segments. */
};

static void skip_padding(struct cursor *notes, uint64_t alignment)
{
    cursor_seek(notes, MIN(align_up(notes->at, alignment == 8 ? 8 : 4), notes->size));
}

bool elf_note_next(struct cursor *notes, uint64_t alignment, struct elf_note *note)
{
    if (cursor_left(notes) == 0)
        return false;
    const uint32_t owner_size = cursor_u32(notes);
    const uint32_t size = cursor_u32(notes);
    note->type = cursor_u32(notes);
    struct cursor owner = cursor_split(notes, owner_size);
    note->owner = cursor_string(&owner);
    skip_padding(notes, alignment);
    note->contents = cursor_split(notes, size);
    skip_padding(notes, alignment);
    return !notes->failed;
}

struct dbgfs_id elf_notes_build_id(struct cursor notes, uint64_t alignment)
{
    for (struct elf_note note; elf_note_next(&notes, alignment, &note);)
        if (note.type == NT_GNU_BUILD_ID && text_equal(note.owner, "GNU"))
            return dbgfs_id_from_bytes(note.contents.data, note.contents.size);
    return (struct dbgfs_id){0};
}

static struct dbgfs_error *search(const struct elf *elf, uint64_t offset, uint64_t size,
                                  uint64_t alignment, struct dbgfs_id *id)
{
    AUTO_BUFFER struct buffer notes = {0};
    TRY(extent_load(elf->file, offset, MIN(size, MAX_NOTES_SIZE), &notes));
    *id = elf_notes_build_id(cursor_over_buffer(&notes, elf->order), alignment);
    return NULL;
}

struct dbgfs_error *elf_build_id(const struct elf *elf, struct dbgfs_id *id)
{
    *id = (struct dbgfs_id){0};
    VECTOR_EACH(section, &elf->sections)
        if (id->size == 0 && section->type == SHT_NOTE && section->size > 0)
            TRY(search(elf, section->offset, section->size, section->alignment, id));
    /* A debug file's segments describe its program, not itself. */
    uint64_t left = elf->sections.count == 0 ? MAX_NOTES_SIZE : 0;
    VECTOR_EACH(segment, &elf->segments) {
        if (id->size > 0 || left == 0 || segment->type != PT_NOTE)
            continue;
        const uint64_t size = MIN(segment->file_size, left);
        TRY(search(elf, segment->offset, size, segment->alignment, id));
        left -= size;
    }
    return NULL;
}
