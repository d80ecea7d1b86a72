#include "client.h"

#include "base/path.h"
#include "format/elf.h"

enum {
    MIN_GDB_STRINGS = 256 << 10,
    MAX_GDB_STRINGS = 64 << 20,
};

/* As in "gdb", "rust-gdb", "aarch64-linux-gnu-gdb", "gdb-multiarch" and "lldb-19". */
static bool is_named(const char *name, const char *debugger)
{
    AUTO_TEXTS struct texts words = {0};
    texts_split(&words, path_base(name), "-_.");
    for (size_t i = 0; i < words.count; i++) {
        const char *next = i + 1 < words.count ? words.items[i + 1] : "";
        if (text_equal(words.items[i], debugger))
            return strspn(next, "0123456789") == strlen(next) || text_equal(next, "multiarch");
    }
    return false;
}

static bool holds(const struct buffer *bytes, const char *text)
{
    return bytes->count > 0 && memmem(bytes->items, bytes->count, text, strlen(text));
}

enum client client_identify(const char *name, struct extent program)
{
    if (is_named(name, "lldb"))
        return CLIENT_LLDB;
    AUTO_ELF struct elf elf = {0};
    AUTO_BUFFER struct buffer strings = {0};
    const struct elf_section *section =
        dbgfs_failed(elf_open(program, &elf)) ? NULL : elf_find(&elf, ".rodata");
    if (section && section->size >= MIN_GDB_STRINGS && section->size <= MAX_GDB_STRINGS)
        dbgfs_error_free(extent_load(program, section->offset, section->size, &strings));
    /* dbgfs holds these very words, and may be the command. */
    if (holds(&strings, "GNU gdb ") && holds(&strings, "debug-file-directory") &&
        !holds(&strings, "DBGFS_CACHE"))
        return holds(&strings, "linker-namespaces") ? CLIENT_GDB : CLIENT_OLD_GDB;
    return is_named(name, "gdb") ? CLIENT_OLD_GDB : CLIENT_OTHER;
}
