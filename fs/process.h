/* What /proc says of a thread that asks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct thread_status {
    pid_t process;
    uint64_t pending; /* Signals for the thread or its process; signal 1 is the lowest bit. */
};

/* False if the thread cannot be seen. */
bool thread_status_read(pid_t thread, struct thread_status *status);

bool thread_belongs_to(pid_t thread, pid_t process);
