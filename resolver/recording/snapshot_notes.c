#include "recording/snapshot_notes.h"

#include "base/text.h"
#include "format/cursor.h"

#include <elf.h>
#include <sys/param.h>
#include <sys/procfs.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

enum {
    MAX_REGISTERS_SIZE = 64 << 10
};

/* The kernel refuses those that the machine lacks. */
static const struct {
    const char *owner;
    uint32_t type;
} register_sets[] = {
    {"CORE", NT_FPREGSET}, {"LINUX", NT_X86_XSTATE},   {"LINUX", NT_ARM_TLS},
    {"LINUX", NT_ARM_SVE}, {"LINUX", NT_ARM_PAC_MASK}, {"LINUX", NT_ARM_TAGGED_ADDR_CTRL},
};

static void append_padded(struct buffer *notes, const void *bytes, size_t size)
{
    buffer_append(notes, bytes, size);
    buffer_append(notes, "\0\0\0", align_up(size, 4) - size);
}

static void append_note(struct buffer *notes, const char *owner, uint32_t type, const void *bytes,
                        size_t size)
{
    const Elf64_Nhdr header = {(uint32_t)strlen(owner) + 1, (uint32_t)size, type};
    buffer_append(notes, &header, sizeof header);
    append_padded(notes, owner, header.n_namesz);
    append_padded(notes, bytes, size);
}

/* An ID as the process itself knows it. In a container, libthread_db finds threads by these. */
static pid_t inner_id(pid_t thread, const char *key)
{
    AUTO_FREE char *ids = process_status(thread, key);
    const char *last = strrchr(ids, '\t');
    return *ids ? (pid_t)strtol(last ? last : ids, NULL, 10) : thread;
}

static struct dbgfs_error *append_status(struct buffer *notes, pid_t thread)
{
    struct elf_prstatus status;
    memset(&status, 0, sizeof status);
    status.pr_pid = inner_id(thread, "NSpid");
    status.pr_fpvalid = 1;
    struct iovec registers = {&status.pr_reg, sizeof status.pr_reg};
    if (ptrace(PTRACE_GETREGSET, thread, (long)NT_PRSTATUS, &registers) != 0)
        return dbgfs_error_errno("cannot read the registers of thread %d", thread);
    if (registers.iov_len != sizeof status.pr_reg)
        return dbgfs_error_new(DBGFS_LIMIT, "it is a 32-bit process; pack a core from gcore");
    append_note(notes, "CORE", NT_PRSTATUS, &status, sizeof status);
    return NULL;
}

static void append_other_registers(struct buffer *notes, pid_t thread)
{
    AUTO_FREE void *bytes = memory_zeroed(MAX_REGISTERS_SIZE, 1);
    for (size_t i = 0; i < COUNT_OF(register_sets); i++) {
        struct iovec registers = {bytes, MAX_REGISTERS_SIZE};
        if (ptrace(PTRACE_GETREGSET, thread, (long)register_sets[i].type, &registers) == 0)
            append_note(notes, register_sets[i].owner, register_sets[i].type, bytes,
                        registers.iov_len);
    }
}

static struct dbgfs_error *append_process(struct buffer *notes, pid_t pid)
{
    AUTO_BUFFER struct buffer name = {0};
    AUTO_BUFFER struct buffer arguments = {0};
    AUTO_BUFFER struct buffer auxv = {0};
    TRY(process_file_load(pid, "comm", &name));
    TRY(process_file_load(pid, "cmdline", &arguments));
    TRY(process_file_load(pid, "auxv", &auxv));

    struct elf_prpsinfo info;
    memset(&info, 0, sizeof info);
    info.pr_sname = 'R';
    info.pr_pid = inner_id(pid, "NStgid");
    memcpy(info.pr_fname, name.items,
           MIN(strcspn((const char *)name.items, "\n"), sizeof info.pr_fname - 1));
    for (size_t i = 0; i + 1 < MIN(arguments.count, sizeof info.pr_psargs); i++)
        info.pr_psargs[i] = (char)(arguments.items[i] ? arguments.items[i] : ' ');
    append_note(notes, "CORE", NT_PRPSINFO, &info, sizeof info);
    append_note(notes, "CORE", NT_AUXV, auxv.items, auxv.count);
    return NULL;
}

static void append_files(struct buffer *notes, const struct mappings *mappings)
{
    const uint64_t page_size = (uint64_t)getpagesize();
    uint64_t head[] = {0, page_size};
    AUTO_BUFFER struct buffer note = {0};
    AUTO_BUFFER struct buffer paths = {0};
    buffer_append(&note, head, sizeof head);
    VECTOR_EACH(mapping, mappings) {
        if (*mapping->path != '/')
            continue;
        const uint64_t range[] = {mapping->start, mapping->end, mapping->offset / page_size};
        buffer_append(&note, range, sizeof range);
        buffer_append(&paths, mapping->path, strlen(mapping->path) + 1);
        head[0]++;
    }
    memcpy(note.items, head, sizeof head);
    buffer_append(&note, paths.items, paths.count);
    append_note(notes, "CORE", NT_FILE, note.items, note.count);
}

struct dbgfs_error *snapshot_notes(const struct stopped_threads *threads,
                                   const struct mappings *mappings, struct buffer *notes)
{
    VECTOR_EACH(thread, threads) {
        TRY(append_status(notes, thread->id));
        if (thread == threads->items) {
            TRY(append_process(notes, thread->id));
            append_files(notes, mappings);
        }
        append_other_registers(notes, thread->id);
    }
    return NULL;
}
