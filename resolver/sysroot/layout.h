/* The fixed names in a sysroot. They let a debugger be told of a core in words that need no
 * quoting. */
#pragma once

#define SYSROOT_FIRST ".first"  /* Another name for the sysroot of the first source. */
#define SYSROOT_NUMBER_SIGN '@' /* "<name>@2" is the second core in a file. */

#define ROOM_TO_CLIMB "_/_/_/_" /* Directories above a top, for paths that begin with "..". */

#define SYSROOT_OWN ".dbgfs"
#define SYSROOT_CORE SYSROOT_OWN "/core"
#define SYSROOT_PROGRAM SYSROOT_OWN "/program"
#define SYSROOT_NOTES SYSROOT_OWN "/notes"     /* What is missing, a line each. */
#define SYSROOT_FAILURE SYSROOT_OWN "/failure" /* Why there is no sysroot. */
#define SYSROOT_LIBRARIES                                                                          \
    SYSROOT_OWN "/libraries"               /* By their last names, where those are unique. */
#define SYSROOT_TRACE SYSROOT_OWN "/trace" /* A recording's rr trace. */

/* An empty directory, there if a library was opened by a relative path. */
#define SYSROOT_RELATIVE SYSROOT_OWN "/relative"

/* lldb takes the host's file for a module that is absent, so here each such has a stand-in. */
#define SYSROOT_FOR_LLDB SYSROOT_OWN "/lldb/" ROOM_TO_CLIMB
#define SYSROOT_STAND_IN SYSROOT_OWN "/stand-in"

/*
 * The source files of all modules, by the paths in their DWARF, below ROOM_TO_CLIMB. A path that
 * means different files to two modules is absent. gdb also tries the ends of a path in the
 * directories that it searches, so SYSROOT_SEARCH leaves out what such a try could find by mistake,
 * and has the ends that would else lead gdb to a file in its working directory.
 */
#define SYSROOT_SOURCE SYSROOT_OWN "/source"
#define SYSROOT_SEARCH SYSROOT_OWN "/search"
#define SYSROOT_TEXTS SYSROOT_OWN "/texts" /* Where their links lead: <number>/<name>. */
