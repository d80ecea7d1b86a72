#include "symbolize/names.h"

#include "base/text.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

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
