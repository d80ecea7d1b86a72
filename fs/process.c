#include "process.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <signal.h>

static uint64_t field(const struct buffer *text, const char *name, int base)
{
    const char *line = strstr((const char *)text->items, name);
    return line ? strtoull(line + strlen(name), NULL, base) : 0;
}

bool thread_status_read(pid_t thread, struct thread_status *status)
{
    AUTO_FREE char *path = text_format("/proc/%d/status", thread);
    AUTO_BUFFER struct buffer text = {0};
    if (dbgfs_failed(file_load(path, &text)))
        return false;
    status->process = (pid_t)field(&text, "\nTgid:", 10);
    status->pending = field(&text, "\nSigPnd:", 16) | field(&text, "\nShdPnd:", 16);
    return true;
}

bool thread_belongs_to(pid_t thread, pid_t process)
{
    return tgkill(process, thread, 0) == 0 || errno == EPERM;
}
