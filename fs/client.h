/* Telling debuggers apart, under any name, without running them. */
#pragma once

#include "base/file.h"

enum client {
    CLIENT_OTHER,
    CLIENT_OLD_GDB, /* gdb 13 crashes on a DWARF 5 package; so may any before 17. */
    CLIENT_GDB,
    CLIENT_LLDB,
};

static inline bool client_is_gdb(enum client client)
{
    return client == CLIENT_OLD_GDB || client == CLIENT_GDB;
}

/* By the program's name and, where that is an ELF file, its contents. */
enum client client_identify(const char *name, struct extent program);
