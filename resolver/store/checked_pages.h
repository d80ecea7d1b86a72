/*
 * SQLite does not notice a changed byte in a page, which here would serve the wrong file or hide
 * the right one. This layer ends each page of a database with a checksum, and reports one that
 * fails as SQLITE_CORRUPT. The write-ahead log has checksums of its own.
 */
#pragma once

#include <sqlite3.h>

/* As sqlite3_open_v2, for reading and writing by one thread at a time. */
int checked_pages_open(const char *path, sqlite3 **connection);
