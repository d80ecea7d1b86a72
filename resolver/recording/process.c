#include "recording/process.h"

#include "base/text.h"

#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>

enum {
    STOP_TIMEOUT_SECONDS = 10,
    STOP_POLL_MICROSECONDS = 200,
};

DEFINE_AUTO(DIR, closedir)

struct dbgfs_error *process_file_load(pid_t pid, const char *name, struct buffer *bytes)
{
    AUTO_FREE char *path = text_format("/proc/%d/%s", pid, name);
    return file_load(path, bytes);
}

char *process_status(pid_t pid, const char *key)
{
    AUTO_BUFFER struct buffer status = {0};
    AUTO_FREE char *label = text_format("\n%s:\t", key);
    const char *line = dbgfs_failed(process_file_load(pid, "status", &status))
                           ? NULL
                           : strstr((const char *)status.items, label);
    const char *value = line ? line + strlen(label) : "";
    return memory_check(strndup(value, strcspn(value, "\n")));
}

static void parse_mapping_line(const char *line, struct mappings *mappings)
{
    struct mapping mapping = {0};
    char mode[5] = "";
    int path_start = 0;
    if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %n", &mapping.start,
               &mapping.end, mode, &mapping.offset, &path_start) == 4) {
        mapping.flags = (mode[0] == 'r' ? PF_R : 0U) | (mode[1] == 'w' ? PF_W : 0U) |
                        (mode[2] == 'x' ? PF_X : 0U);
        mapping.is_shared = mode[3] == 's';
        mapping.path = text_copy(line + path_start);
        VECTOR_PUSH(mappings, mapping);
    } else if (mappings->count > 0) {
        struct mapping *last = &mappings->items[mappings->count - 1];
        const char *size = text_after(line, "Anonymous:") ?: text_after(line, "Swap:");
        last->is_written |= size && strtoull(size, NULL, 10) > 0;
        if (text_after(line, "VmFlags:")) {
            last->is_huge = strstr(line, " ht");
            last->is_excluded = strstr(line, " dd") || strstr(line, " io");
        }
    }
}

struct dbgfs_error *mappings_read(pid_t pid, const char *name, struct mappings *mappings)
{
    AUTO_BUFFER struct buffer text = {0};
    TRY(process_file_load(pid, name, &text));
    for (char *rest = (char *)text.items; rest;)
        parse_mapping_line(strsep(&rest, "\n"), mappings);
    return NULL;
}

void mappings_clear(struct mappings *mappings)
{
    VECTOR_EACH(mapping, mappings)
        free(mapping->path);
    free(mappings->items);
}

static bool has_ended(pid_t thread)
{
    AUTO_FREE char *state = process_status(thread, "State");
    return !*state || *state == 'Z' || *state == 'X';
}

static struct dbgfs_error *cannot_attach(pid_t thread)
{
    const int cause = errno;
    AUTO_FREE char *tracer = process_status(thread, "TracerPid");
    if (has_ended(thread))
        return NULL;
    if (!text_equal(tracer, "0"))
        return dbgfs_error_new(DBGFS_SYSTEM, "process %s is tracing it; detach that first", tracer);
    errno = cause;
    return dbgfs_error_errno("cannot attach (this takes the same rights as gdb -p)");
}

static struct dbgfs_error *stop_thread(pid_t thread, struct stopped_threads *threads)
{
    /* Unlike attaching, seizing sends no signal that the process or its parent could notice. */
    if (ptrace(PTRACE_SEIZE, thread, NULL, NULL) != 0 ||
        ptrace(PTRACE_INTERRUPT, thread, NULL, NULL) != 0)
        return cannot_attach(thread);
    int status = 0;
    pid_t waited = 0;
    const time_t deadline = time(NULL) + STOP_TIMEOUT_SECONDS;
    while ((waited = waitpid(thread, &status, __WALL | WNOHANG)) == 0) {
        if (time(NULL) > deadline)
            return dbgfs_error_new(DBGFS_SYSTEM, "thread %d did not stop within %d seconds", thread,
                                   STOP_TIMEOUT_SECONDS);
        usleep(STOP_POLL_MICROSECONDS);
    }
    if (waited > 0 && WIFSTOPPED(status)) {
        const bool is_signal = status >> 16 == 0;
        VECTOR_PUSH(threads, (struct stopped_thread){thread, is_signal ? WSTOPSIG(status) : 0});
    }
    return NULL;
}

static bool is_stopped(const struct stopped_threads *threads, pid_t id)
{
    VECTOR_EACH(thread, threads)
        if (thread->id == id)
            return true;
    return false;
}

struct dbgfs_error *threads_stop(pid_t pid, struct stopped_threads *threads)
{
    AUTO_FREE char *path = text_format("/proc/%d/task", pid);
    /* A running thread may start another, so go on until a pass finds none. */
    for (size_t before = SIZE_MAX; before != threads->count;) {
        before = threads->count;
        AUTO(closedir) DIR *tasks = opendir(path);
        if (!tasks)
            return dbgfs_error_new(DBGFS_ABSENT, "no such process");
        for (const struct dirent *entry; (entry = readdir(tasks));) {
            const pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
            if (thread > 0 && !is_stopped(threads, thread))
                TRY(stop_thread(thread, threads));
        }
    }
    return threads->count > 0 ? NULL : dbgfs_error_new(DBGFS_ABSENT, "it has ended");
}

void threads_resume(struct stopped_threads *threads)
{
    VECTOR_EACH(thread, threads)
        ptrace(PTRACE_DETACH, thread->id, NULL, (long)thread->signal);
    free(threads->items);
}
