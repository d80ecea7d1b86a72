#include "source/downloads.h"

#include "format/gsym/gsym.h"
#include "index/identify.h"
#include "store/labels.h"

#include <elf.h>
#include <isa-l/crc.h>
#include <sys/param.h>

enum {
    UUID_SIZE = 16,
    COMPRESS_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which glibc 2.36 lacks. */
    ZLIB_START = 0x78,
    ZSTD_START = 0x28,
};

/* What a download must be good for. Sources and sections have no ID. */
static const unsigned needed_roles[] = {
    [DEBUGINFOD_DEBUGINFO] = DBGFS_DWARF | DBGFS_SUPPLEMENT | DBGFS_SYMBOLS,
    [DEBUGINFOD_EXECUTABLE] = DBGFS_EXECUTABLE,
    [DEBUGINFOD_DWP] = DBGFS_PACKAGE,
    [DEBUGINFOD_GSYM] = DBGFS_GSYM,
    [DEBUGINFOD_SOURCE] = 0,
    [DEBUGINFOD_SECTION] = 0,
};

/* Follows the bytes in the cache, where a file is found by its store and path alone. */
struct trailer {
    uint32_t crc; /* Tells versions apart, should the store's file change after an eviction. */
    uint32_t is_makeshift;
};

struct errand {
    struct dbgfs_resolver *resolver;
    struct site *const *sites;
    const struct want *want;

    /* Of the last download. */
    unsigned roles;
    uint32_t crc;
};

void download_clear(struct download *download)
{
    dbgfs_blob_release(download->blob);
    *download = (struct download){0};
}

struct claim *downloads_claim(struct dbgfs_resolver *resolver, const char *path)
{
    struct hasher hasher = hasher_start();
    hasher_add_text(&hasher, path);
    const struct digest key = hasher_finish(&hasher);
    return claim_take(&resolver->claims, &key, true, text_format("asking the stores for %s", path));
}

static struct dbgfs_error *unwrap(struct site *site, const char *path, struct dbgfs_blob *cached,
                                  struct download *download)
{
    struct trailer trailer;
    struct extent contents = cached->extent;
    contents.size -= MIN(sizeof trailer, contents.size);
    TRY(extent_read(cached->extent, contents.size, &trailer, sizeof trailer));
    struct hasher version = site_hasher(site, "version", path);
    hasher_add_number(&version, contents.size);
    hasher_add_number(&version, trailer.crc);
    download_clear(download);
    *download = (struct download){
        site, dbgfs_blob_within(cached, contents, hasher_finish(&version)), trailer.is_makeshift};
    return NULL;
}

bool downloads_recall(struct site *site, const char *path, struct download *download)
{
    const struct digest key = site_key(site, "download", path);
    AUTO_BLOB struct dbgfs_blob *cached = cache_get(site->source->resolver->cache, &key);
    struct dbgfs_error *error = cached ? unwrap(site, path, cached, download) : NULL;
    const bool is_found = cached && !error;
    dbgfs_error_free(error);
    return is_found;
}

/* A package has no build ID, but it must hold a unit of the build, if its units are known. */
static bool is_package_of(const struct errand *errand, const struct texts *labels)
{
    struct unit_owners *owners = &errand->resolver->unit_owners;
    VECTOR_EACH(label, labels) {
        const char *hex = text_after(*label, LABEL_UNIT) ?: "";
        const struct dbgfs_id unit = dbgfs_id_parse(hex, strlen(hex));
        struct dbgfs_id build;
        for (size_t position = 0; unit_owners_next(owners, &unit, &position, &build);)
            if (dbgfs_id_equal(&build, &errand->want->build))
                return true;
    }
    return !unit_owners_know(owners, &errand->want->build);
}

/*
 * The stock server sends a compressed section as it is in the file, and nothing but its look says
 * so. A section that only looks like that is taken from the whole file too.
 */
static struct dbgfs_error *check_inflated(struct extent section)
{
    uint8_t start[sizeof(Elf64_Chdr) + 1] = {0};
    TRY(extent_read(section, 0, start, MIN(sizeof start, section.size)));
    const uint8_t type = start[0] | start[3]; /* In either byte order. */
    const uint8_t magic = type == ELFCOMPRESS_ZLIB ? ZLIB_START : ZSTD_START;
    const bool is_compressed =
        (type == ELFCOMPRESS_ZLIB || type == COMPRESS_ZSTD) && !start[1] && !start[2] &&
        (start[sizeof(Elf32_Chdr)] == magic || start[sizeof(Elf64_Chdr)] == magic);
    return is_compressed ? dbgfs_error_new(DBGFS_ABSENT, "the server has it only compressed")
                         : NULL;
}

static struct dbgfs_error *check(void *context, struct extent contents)
{
    struct errand *errand = context;
    const struct want *want = errand->want;
    if (want->kind == DEBUGINFOD_SECTION)
        return check_inflated(contents);
    struct sniffed sniffed;
    TRY(sniff_extent(contents, &sniffed));
    if (!identify_reads(sniffed.content))
        return dbgfs_error_new(DBGFS_CORRUPT, "the server sent something else than the file");
    AUTO_CHANGES struct changes changes = {0};
    AUTO_TEXTS struct texts problems = {0};
    VECTOR_PUSH(&changes, (struct change){0});
    struct change *found = changes.items;
    TRY(dbgfs_error_wrap(identify(sniffed.content, contents, found, &problems),
                         "the server sent a damaged file"));
    errand->roles = found->file.roles;
    /* The stock server may answer `debuginfo` with a package. */
    if (errand->roles & DBGFS_PACKAGE && want->kind != DEBUGINFOD_DWP)
        return dbgfs_error_new(DBGFS_ABSENT, "the server has only a DWARF package");
    const size_t id_size = want->kind == DEBUGINFOD_GSYM ? GSYM_UUID_MAX : DBGFS_ID_MAX;
    const struct dbgfs_id id =
        dbgfs_id_from_bytes(want->build.bytes, MIN(want->build.size, id_size));
    if (want->kind == DEBUGINFOD_DWP ? !is_package_of(errand, &found->texts)
                                     : !dbgfs_id_equal(&id, &found->file.id))
        return dbgfs_error_new(DBGFS_CORRUPT, "the server sent a file of another build");
    if (!(errand->roles & needed_roles[want->kind]))
        return dbgfs_error_new(DBGFS_ABSENT, "the server's file is stripped of what is wanted");
    return NULL;
}

static void note_outcome(void *context, size_t server, const struct dbgfs_error *outcome)
{
    const struct errand *errand = context;
    struct site *site = errand->sites[server];
    site_note(site, errand->want->path, outcome);
    if (outcome && outcome->code == DBGFS_SYSTEM) {
        site->is_doubted = true;
        source_expire(site->source);
    }
}

/* Only an ID of a UUID's size can be a Mach-O file's. */
static const char *magic_of(const struct want *want)
{
    const bool is_elf =
        needed_roles[want->kind] && want->kind != DEBUGINFOD_GSYM && want->build.size != UUID_SIZE;
    return is_elf ? ELFMAG : NULL;
}

static struct dbgfs_error *keep(const struct errand *errand, struct site *site, struct draft *draft,
                                struct download *download)
{
    const struct want *want = errand->want;
    struct trailer trailer = {.crc = errand->crc,
                              .is_makeshift = want->kind == DEBUGINFOD_DEBUGINFO &&
                                              !(errand->roles & (DBGFS_DWARF | DBGFS_SUPPLEMENT))};
    struct extent contents;
    TRY(extent_of_file(draft->fd, &contents));
    site->received += contents.size;
    TRY(file_write(draft->fd, contents.size, &trailer, sizeof trailer));
    const uint32_t crc = crc32_gzip_refl(trailer.crc, (uint8_t *)&trailer, sizeof trailer);
    draft->crc = &crc;
    AUTO_BLOB struct dbgfs_blob *cached = NULL;
    TRY(draft_commit(errand->resolver->cache, draft, site_key(site, "download", want->path),
                     &cached));
    site_remember_store(site);
    return unwrap(site, want->path, cached, download);
}

struct dbgfs_error *downloads_fetch(struct site *const *sites, size_t count,
                                    const struct want *want, struct download *download)
{
    struct errand errand = {.resolver = sites[0]->source->resolver, .sites = sites, .want = want};
    AUTO_VECTOR VECTOR(struct remote *) servers = {0};
    for (size_t i = 0; i < count; i++)
        VECTOR_PUSH(&servers, sites[i]->remote);
    AUTO_DRAFT struct draft draft = {0};
    TRY(draft_start(errand.resolver->cache, &draft));
    struct transfer transfer = transfer_of(errand.resolver, want->path);
    TRANSFERRING(&transfer);
    const struct debuginfod_query query = {.path = want->path,
                                           .fd = draft.fd,
                                           .magic = magic_of(want),
                                           .crc = &errand.crc,
                                           .verify = want->kind == DEBUGINFOD_SOURCE ? NULL : check,
                                           .answered = note_outcome,
                                           .context = &errand,
                                           .watch = &transfer.watch};
    size_t winner = 0;
    struct dbgfs_error *error = debuginfod_fetch(servers.items, count, &query, &winner);
    if (error)
        return site_reported(transfer_error(error));
    return keep(&errand, sites[winner], &draft, download);
}

struct dbgfs_error *downloads_list(const struct download *download, const char *path)
{
    AUTO_FREE char *root_path = site_root_path(download->site, path);
    const struct root root = {download->blob->identity, root_path, download->blob->extent.size};
    return site_add_root(download->site, &root);
}

static struct dbgfs_error *fetch_again(struct site *site, const char *path,
                                       struct download *download)
{
    struct dbgfs_resolver *resolver = site->source->resolver;
    AUTO_CLAIM struct claim *claim = downloads_claim(resolver, path);
    if (!downloads_recall(site, path, download)) {
        struct want want = {.path = path};
        if (resolver->options->offline || !debuginfod_parse_path(path, &want.build, &want.kind))
            return dbgfs_error_new(DBGFS_ABSENT, "not in the cache");
        TRY(downloads_fetch(&site, 1, &want, download));
    }
    return downloads_list(download, path);
}

struct dbgfs_error *downloads_open(struct site *site, const char *root_path,
                                   struct dbgfs_blob **blob)
{
    AUTO_DOWNLOAD struct download download = {0};
    struct dbgfs_error *error = fetch_again(site, site_relative_path(site, root_path), &download);
    *blob = TAKE(download.blob);
    if (!error)
        return NULL;
    /* The next search then asks every store. */
    dbgfs_blob_release(TAKE(*blob));
    site_drop_root(site, root_path);
    error->code = DBGFS_STALE;
    return error;
}
