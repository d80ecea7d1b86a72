#include "symbolize/names.h"

#include "base/text.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdio.h>

/* A short name can refer back to its own parts so often that it never ends. */
enum {
    MAX_DEMANGLED_SIZE = 64 << 10
};

struct demangling {
    struct buffer *text;
    size_t start;
    jmp_buf too_long;
};

typedef int demangler(const char *name, int options, demangle_callbackref callback, void *context);

static void take_piece(const char *piece, size_t size, void *context)
{
    struct demangling *demangling = context;
    buffer_append(demangling->text, piece, size);
    if (demangling->text->count - demangling->start > MAX_DEMANGLED_SIZE)
        longjmp(demangling->too_long, 1); /* libiberty has no other way to stop. */
}

static bool demangle_with(demangler *demangle, struct buffer *text, const char *name)
{
    struct demangling demangling = {.text = text, .start = text->count};
    if (setjmp(demangling.too_long) == 0) {
        if (demangle(name, DMGL_PARAMS | DMGL_ANSI, take_piece, &demangling))
            return true;
    }
    demangling.text->count = demangling.start;
    return false;
}

void append_demangled(struct buffer *text, const char *name)
{
    const size_t length = strcspn(name, "@");
    AUTO_FREE char *mangled = memory_check(strndup(name, length));
    /* Rust goes first, because its older names are valid C++ names too. */
    if (demangle_with(rust_demangle_callback, text, mangled) ||
        demangle_with(cplus_demangle_v3_callback, text, mangled))
        name += length;
    buffer_append(text, name, strlen(name));
}

/* The size of the printable character beyond ASCII that `bytes` starts with, or 0. */
static size_t wide_size(const uint8_t *bytes, size_t left)
{
    static const uint32_t lowest[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
    const size_t size = *bytes >= 0xf0 ? 4 : *bytes >= 0xe0 ? 3 : 2;
    if (*bytes < 0xc0 || *bytes >= 0xf8 || size > left)
        return 0;
    uint32_t code = *bytes & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    const bool is_surrogate = code >= 0xd800 && code < 0xe000;
    return code >= lowest[size] && code <= 0x10ffff && !is_surrogate ? size : 0;
}

void append_printable(struct buffer *text, const uint8_t *bytes, size_t size)
{
    size_t start = 0;
    for (size_t i = 0; i < size;) {
        const size_t width =
            bytes[i] >= ' ' && bytes[i] <= '~' ? 1 : wide_size(bytes + i, size - i);
        if (width > 0) {
            i += width;
            continue;
        }
        char escape[sizeof "\\xff"];
        buffer_append(text, bytes + start, i - start);
        buffer_append(text, escape, (size_t)snprintf(escape, sizeof escape, "\\x%02x", bytes[i]));
        start = ++i;
    }
    if (start < size)
        buffer_append(text, bytes + start, size - start);
}
