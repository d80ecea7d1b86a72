/* Environment variables, and files of lines under [section] headings. */
#pragma once

#include "base/text.h"

/* NULL if the variable is unset or empty. */
const char *settings_variable(const char *name);

/* The file that `variable` names, else `name` in the home directory. NULL if it does not exist. */
char *settings_find(const char *variable, const char *name);

/* Reads a text file into a new string, less any byte order mark. */
struct dbgfs_error *settings_load(const char *path, char **text);

/* Cuts white space from both ends, in place. */
char *settings_trim(char *text);

struct settings_line {
    const char *section; /* NULL before the first heading. */
    char *text;          /* Trimmed, and not empty. The visitor may change it. */
    bool indented;
};

typedef struct dbgfs_error *settings_visitor(void *context, const struct settings_line *line);

/* Visits each line but headings and comments. Errors get the file's name and the line's number. */
struct dbgfs_error *settings_read(const char *path, settings_visitor *visit, void *context);
