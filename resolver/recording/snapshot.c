#include "recording/snapshot.h"

#include "base/parallel.h"
#include "format/core/root.h"
#include "recording/snapshot_notes.h"

#include <inttypes.h>
#include <sys/param.h>

#if defined(__x86_64__) && defined(__LP64__)
#define HOST_MACHINE EM_X86_64
#elif defined(__aarch64__) && defined(__AARCH64EL__)
#define HOST_MACHINE EM_AARCH64
#else
#define HOST_MACHINE EM_NONE
#endif

#define PAGE_PRESENT_OR_SWAPPED (UINT64_C(3) << 62)

/* The bits of coredump_filter; see core(5). */
enum {
    DUMP_ANONYMOUS_PRIVATE = 1 << 0,
    DUMP_ANONYMOUS_SHARED = 1 << 1,
    DUMP_FILE_PRIVATE = 1 << 2,
    DUMP_FILE_SHARED = 1 << 3,
    DUMP_ELF_HEADERS = 1 << 4,
    DUMP_HUGE_PRIVATE = 1 << 5,
    DUMP_HUGE_SHARED = 1 << 6,
};

enum {
    BATCH_PAGES = 256
};

struct dump {
    int output;
    int memory;
    int page_map;
    size_t page_size;
    unsigned long filter;
};

/* How much of a mapping the kernel would dump. */
static uint64_t dumped_size(const struct dump *dump, const struct mapping *mapping)
{
    const bool is_file = *mapping->path == '/';
    unsigned long bits = 0;
    if (mapping->is_excluded)
        return 0;
    if (mapping->is_huge)
        bits = mapping->is_shared ? DUMP_HUGE_SHARED : DUMP_HUGE_PRIVATE;
    else if (mapping->is_shared && is_file && !text_ends_with(mapping->path, " (deleted)"))
        bits = DUMP_FILE_SHARED;
    else if (mapping->is_shared)
        bits = DUMP_ANONYMOUS_SHARED;
    else
        bits = (mapping->is_written ? DUMP_ANONYMOUS_PRIVATE : 0U) |
               (is_file ? DUMP_FILE_PRIVATE : 0U);
    if (dump->filter & bits || text_equal(mapping->path, "[vdso]"))
        return mapping->end - mapping->start;

    char magic[SELFMAG];
    const bool has_header =
        dump->filter & DUMP_ELF_HEADERS && is_file && mapping->offset == 0 &&
        pread(dump->memory, magic, sizeof magic, (off_t)mapping->start) == sizeof magic &&
        memcmp(magic, ELFMAG, SELFMAG) == 0;
    return has_header ? dump->page_size : 0;
}

/* Writes the runs of pages that are not all zeros, and leaves holes for the rest. */
static struct dbgfs_error *write_sparsely(const struct dump *dump, uint64_t offset,
                                          const uint8_t *bytes, size_t size)
{
    size_t start = 0;
    for (size_t at = 0; at <= size; at += dump->page_size) {
        if (at < size && !bytes_are_zero(bytes + at, dump->page_size))
            continue;
        TRY(file_write(dump->output, offset + start, bytes + start, at - start));
        start = at + dump->page_size;
    }
    return NULL;
}

/* A page that cannot be read, such as one past the end of its file, stays a hole. */
static struct dbgfs_error *copy_pages(const struct dump *dump, uint64_t address, uint64_t offset,
                                      uint8_t *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t got = pread(dump->memory, bytes, size - done, (off_t)(address + done));
        if (got == 0)
            return dbgfs_error_new(DBGFS_STALE, "it ended during the snapshot");
        if (got > 0)
            TRY(write_sparsely(dump, offset + done, bytes, (size_t)got));
        done += got > 0 ? (size_t)got : dump->page_size;
    }
    return NULL;
}

/* Reading anonymous pages that were never touched would take time, and grow the page tables. */
static struct dbgfs_error *copy_mapping(const struct dump *dump, const struct mapping *mapping,
                                        const Elf64_Phdr *segment, uint8_t *bytes)
{
    const size_t page = dump->page_size;
    const bool may_skip = mapping->is_written && *mapping->path != '/';
    for (uint64_t done = 0; done < segment->p_filesz; done += BATCH_PAGES * page) {
        const uint64_t address = mapping->start + done;
        const size_t count = MIN((segment->p_filesz - done) / page, BATCH_PAGES);
        uint64_t states[BATCH_PAGES];
        if (!may_skip || pread(dump->page_map, states, count * sizeof *states,
                               (off_t)(address / page * sizeof *states)) < 0)
            memset(states, 0xff, sizeof states);
        for (size_t first = 0, end = 0; first < count; first = ++end) {
            while (end < count && states[end] & PAGE_PRESENT_OR_SWAPPED)
                end++;
            TRY(copy_pages(dump, address + first * page, segment->p_offset + done + first * page,
                           bytes, (end - first) * page));
        }
    }
    return NULL;
}

static struct dbgfs_error *write_core(const struct dump *dump, const struct mappings *mappings,
                                      const struct buffer *notes)
{
    const size_t count = mappings->count + 1;
    if (count >= PN_XNUM)
        return dbgfs_error_new(DBGFS_LIMIT, "it has more than %d mappings", PN_XNUM - 2);
    const Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_CORE,
        .e_machine = HOST_MACHINE,
        .e_version = EV_CURRENT,
        .e_phoff = sizeof header,
        .e_ehsize = sizeof header,
        .e_phentsize = sizeof(Elf64_Phdr),
        .e_phnum = (uint16_t)count,
    };
    AUTO_FREE Elf64_Phdr *segments = memory_zeroed(count, sizeof *segments);
    segments[0] = (Elf64_Phdr){.p_type = PT_NOTE,
                               .p_offset = sizeof header + count * sizeof *segments,
                               .p_filesz = notes->count,
                               .p_align = 4};
    uint64_t end = align_up(segments[0].p_offset + notes->count, dump->page_size);
    AUTO_FREE uint8_t *bytes = memory_allocate(BATCH_PAGES * dump->page_size);
    for (size_t i = 1; i < count; i++) {
        const struct mapping *mapping = &mappings->items[i - 1];
        segments[i] = (Elf64_Phdr){.p_type = PT_LOAD,
                                   .p_flags = mapping->flags,
                                   .p_offset = end,
                                   .p_vaddr = mapping->start,
                                   .p_filesz = dumped_size(dump, mapping),
                                   .p_memsz = mapping->end - mapping->start,
                                   .p_align = dump->page_size};
        end += segments[i].p_filesz;
        if (end > MAX_FILE_SIZE)
            return dbgfs_error_new(DBGFS_LIMIT, "its core would be larger than 64 GiB");
    }
    for (size_t i = 1; i < count; i++)
        TRY(copy_mapping(dump, &mappings->items[i - 1], &segments[i], bytes));
    TRY(file_write(dump->output, 0, &header, sizeof header));
    TRY(file_write(dump->output, sizeof header, segments, count * sizeof *segments));
    TRY(file_write(dump->output, segments[0].p_offset, notes->items, notes->count));
    return ftruncate(dump->output, (off_t)end) == 0 ? NULL : dbgfs_error_errno("cannot write");
}

static struct dbgfs_error *open_process_file(pid_t pid, const char *name, int *fd)
{
    AUTO_FREE char *path = text_format("/proc/%d/%s", pid, name);
    return root_open(NULL, path, fd, NULL);
}

static struct dbgfs_error *take_snapshot(pid_t pid, int fd)
{
    CLEANUP(threads_resume) struct stopped_threads threads = {0};
    TRY(threads_stop(pid, &threads));
    pid = threads.items[0].id; /* A main thread that has ended shows no memory. */

    AUTO_MAPPINGS struct mappings mappings = {0};
    AUTO_BUFFER struct buffer notes = {0};
    AUTO_BUFFER struct buffer filter = {0};
    AUTO_CLOSE int memory = -1;
    AUTO_CLOSE int page_map = -1;
    TRY(mappings_read(pid, "smaps", &mappings));
    TRY(snapshot_notes(&threads, &mappings, &notes));
    TRY(process_file_load(pid, "coredump_filter", &filter));
    TRY(open_process_file(pid, "mem", &memory));
    dbgfs_failed(open_process_file(pid, "pagemap", &page_map)); /* It only saves time. */
    const struct dump dump = {fd, memory, page_map, (size_t)getpagesize(),
                              strtoul((const char *)filter.items, NULL, 16)};
    return write_core(&dump, &mappings, &notes);
}

struct request {
    pid_t pid;
    int fd;
};

static void *trace(void *context)
{
    const struct request *request = context;
    return take_snapshot(request->pid, request->fd);
}

struct dbgfs_error *snapshot_write(pid_t pid, int fd)
{
    if (HOST_MACHINE == EM_NONE)
        return dbgfs_error_new(DBGFS_LIMIT,
                               "snapshots need x86-64 or AArch64; pack a core from gcore");
    /* The end of a tracing thread frees even those threads that would not stop. */
    pthread_t tracer;
    struct request request = {pid, fd};
    TRY(thread_start(&tracer, trace, &request));
    void *error = NULL;
    pthread_join(tracer, &error);
    return dbgfs_error_wrap(error, "process %d", pid);
}

struct dbgfs_error *snapshot_open_module(pid_t pid, const struct core_module *module, int *fd)
{
    if (module->kind == MODULE_PROGRAM && !dbgfs_failed(open_process_file(pid, "exe", fd)))
        return NULL;
    AUTO_MAPPINGS struct mappings mappings = {0};
    TRY(mappings_read(pid, "maps", &mappings));
    VECTOR_EACH(mapping, &mappings) {
        if (mapping->start != module->address)
            continue;
        AUTO_FREE char *name =
            text_format("map_files/%" PRIx64 "-%" PRIx64, mapping->start, mapping->end);
        if (!dbgfs_failed(open_process_file(pid, name, fd)))
            return NULL;
    }
    if (module->deleted)
        return dbgfs_error_new(DBGFS_ABSENT, "%s: deleted, and so out of reach", module->path);
    AUTO_FREE char *root = text_format("/proc/%d/root", pid);
    if (!dbgfs_failed(root_open(root, module->path, fd, NULL)))
        return NULL;
    /* After a chroot within this mount namespace, the path starts at this root. */
    return root_open(NULL, module->path, fd, NULL);
}
