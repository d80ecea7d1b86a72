#include "index/survey.h"

#include "base/path.h"
#include "format/rpm.h"
#include "store/labels.h"
#include "unpack/unpack.h"

#include <archive.h>
#include <archive_entry.h>

enum {
    MAX_METADATA_SIZE = 128 << 20
};

struct findings {
    struct texts *labels;
    struct texts files;   /* Regular files that a name alone does not account for. */
    struct texts targets; /* Of links that are named by ID. */
    bool has_list;
};

static bool is_below(const char *path, const char *directory)
{
    return text_after(path, directory) != NULL;
}

static void note_name(struct findings *findings, const char *stored, const char *link)
{
    AUTO_FREE char *path = path_confine(stored);
    if (is_below(path, "usr/share/doc/"))
        return;
    labels_of_name(path, findings->labels);
    /* Elsewhere, a name that reads as an ID may be a date or a commit. */
    const bool has_id =
        id_in_path(path).size > 0 && (strstr(path, ".build-id/") || strstr(path, "buildid"));
    if (link && has_id) {
        AUTO_FREE char *directory = path_parent(path);
        AUTO_FREE char *target = path_join(directory, link);
        VECTOR_PUSH(&findings->targets, path_confine(target));
    }
    /* A client learns a dwz file's ID only from a debug file, and so does dbgfs. */
    const char *installed = install_path(path);
    if (!link && !(has_id && !strstr(path, ".dw") && !name_promises_archive(path)) &&
        !(installed && is_below(installed, ".dwz/")) && !is_below(path, "usr/src/debug/") &&
        !is_below(path, "usr/share/licenses/") && !is_below(path, "usr/share/lintian/"))
        texts_add(&findings->files, path);
}

static struct dbgfs_error *bounded_sink(void *buffer, const void *bytes, size_t size)
{
    if (((struct buffer *)buffer)->count + size > MAX_METADATA_SIZE)
        return dbgfs_error_new(DBGFS_LIMIT, "too much metadata");
    return buffer_sink(buffer, bytes, size);
}

static struct dbgfs_error *load_entry(struct unpacker *unpacker, const struct entry *entry,
                                      struct buffer *bytes)
{
    return entry->data_offset == DBGFS_PACKED ? unpacker_pour(unpacker, bounded_sink, bytes)
                                              : extent_pour(entry->contents, bounded_sink, bytes);
}

static void read_control_line(const char *line, struct findings *findings)
{
    static const char field[] = "Build-Ids:";
    AUTO_TEXTS struct texts words = {0};
    if (strncasecmp(line, field, sizeof field - 1) == 0)
        texts_split(&words, line + sizeof field - 1, " \t");
    VECTOR_EACH(word, &words) {
        const struct dbgfs_id id = dbgfs_id_parse(*word, strlen(*word));
        labels_add_id(findings->labels, LABEL_ID, &id);
    }
}

static void read_md5sums_line(const char *line, struct findings *findings)
{
    line += strcspn(line, " ");
    note_name(findings, line + strspn(line, " *"), NULL);
    findings->has_list = true;
}

static struct dbgfs_error *survey_control(struct extent archive, struct findings *findings)
{
    AUTO_BLOB struct dbgfs_blob *blob = dbgfs_blob_within(NULL, archive, (struct digest){0});
    AUTO_UNPACKER struct unpacker unpacker = {0};
    TRY(unpacker_open(blob, &unpacker));
    struct budget budget = budget_for(archive.size);
    unpacker.budget = &budget;
    for (struct entry entry;;) {
        TRY(unpacker_next(&unpacker, &entry));
        if (!entry.name)
            return NULL;
        const bool is_control = text_equal(path_base(entry.name), "control");
        if (entry.link || (!is_control && !text_equal(path_base(entry.name), "md5sums")))
            continue;
        AUTO_BUFFER struct buffer text = {0};
        TRY(load_entry(&unpacker, &entry, &text));
        buffer_append(&text, "", 1);
        AUTO_TEXTS struct texts lines = {0};
        texts_split(&lines, (const char *)text.items, "\r\n");
        VECTOR_EACH(line, &lines)
            (is_control ? read_control_line : read_md5sums_line)(*line, findings);
    }
}

static void read_mtree(const struct buffer *bytes, struct findings *findings)
{
    struct archive *archive = memory_check(archive_read_new());
    archive_read_support_filter_gzip(archive);
    archive_read_support_format_mtree(archive);
    struct archive_entry *header = NULL;
    int result = archive_read_open_memory(archive, bytes->items, bytes->count);
    while (result == ARCHIVE_OK &&
           (result = archive_read_next_header(archive, &header)) == ARCHIVE_OK) {
        const char *path = archive_entry_pathname(header);
        /* The package's own metadata is at the top, and starts with a dot. */
        if (path && archive_entry_filetype(header) != AE_IFDIR && !text_after(path, "./."))
            note_name(findings, path, archive_entry_symlink(header));
    }
    findings->has_list = result == ARCHIVE_EOF;
    archive_read_free(archive);
}

static struct dbgfs_error *survey_rpm(struct extent package, struct findings *findings)
{
    AUTO_RPM struct rpm rpm = {0};
    TRY(rpm_open(package, &rpm));
    VECTOR_EACH(file, &rpm.files)
        if (!S_ISDIR(file->mode))
            note_name(findings, file->path, S_ISLNK(file->mode) ? file->link : NULL);
    findings->has_list = rpm.files.count > 0;
    return NULL;
}

static struct dbgfs_error *survey_index(struct unpacker *unpacker, struct findings *findings)
{
    for (struct entry entry;;) {
        TRY(unpacker_next(unpacker, &entry));
        if (!entry.name)
            break;
        note_name(findings, entry.name, entry.link);
        if (entry.labels)
            VECTOR_EACH(label, entry.labels)
                texts_add(findings->labels, *label);
    }
    if (unpacker->is_complete)
        texts_clear(&findings->files);
    findings->has_list = true;
    return NULL;
}

/* Debian's and Arch's packages start with their metadata. */
static struct dbgfs_error *survey_leading_members(struct unpacker *unpacker,
                                                  struct findings *findings)
{
    for (struct entry entry;;) {
        TRY(unpacker_next(unpacker, &entry));
        if (!entry.name || entry.link)
            return NULL;
        if (text_after(entry.name, "control.tar") && entry.data_offset >= 0)
            return survey_control(entry.contents, findings);
        if (text_equal(entry.name, ".MTREE")) {
            AUTO_BUFFER struct buffer bytes = {0};
            TRY(load_entry(unpacker, &entry, &bytes));
            read_mtree(&bytes, findings);
            return NULL;
        }
        if (!text_equal(entry.name, "debian-binary") &&
            (*entry.name != '.' || strchr(entry.name, '/')))
            return NULL;
    }
}

static struct dbgfs_error *gather(struct dbgfs_blob *container, struct findings *findings)
{
    struct sniffed sniffed;
    TRY(sniff_extent(container->extent, &sniffed));
    if (sniffed.content == CONTENT_RPM)
        return survey_rpm(container->extent, findings);
    AUTO_UNPACKER struct unpacker unpacker = {0};
    TRY(unpacker_open(container, &unpacker));
    struct budget budget = budget_for(container->extent.size);
    unpacker.budget = &budget;
    return unpacker.has_index ? survey_index(&unpacker, findings)
                              : survey_leading_members(&unpacker, findings);
}

static bool is_subset(struct texts *part, struct texts *whole)
{
    texts_sort_unique(part);
    texts_sort_unique(whole);
    size_t found = 0;
    VECTOR_EACH(text, whole)
        found += found < part->count && text_equal(*text, part->items[found]);
    return found == part->count;
}

struct dbgfs_error *survey(struct dbgfs_blob *container, struct change *added)
{
    struct findings findings = {.labels = &added->texts};
    struct dbgfs_error *error = gather(container, &findings);
    if (!error && findings.has_list && is_subset(&findings.files, &findings.targets))
        added->file.progress = DBGFS_LISTED;
    texts_clear(&findings.files);
    texts_clear(&findings.targets);
    texts_sort_unique(&added->texts);
    if (!dbgfs_error_is_damage(error))
        return error;
    dbgfs_error_free(error);
    return NULL;
}
