/* The mirrored paths that were found to be directories, so that a lookup can say so at once. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

struct known_directory;

/* Starts zeroed. */
struct directories {
    pthread_mutex_t lock;
    struct known_directory *by_path;
};

/* One that `is_listed` stays for long, since a user may stand in it. Others may be one caller's. */
void directories_add(struct directories *directories, const char *path, bool is_listed);
bool directories_contain(struct directories *directories, const char *path);
void directories_clear(struct directories *directories);
