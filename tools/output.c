#include "command.h"

#include "base/printable.h"

#include <stdio.h>
#include <termios.h>

void say_text(const char *message)
{
    AUTO_FREE char *printable = text_printable(message);
    fprintf(stderr, "dbgfs: %s\n", printable);
}

void say(const char *format, ...)
{
    AUTO_FREE char *message = TEXT_FORMAT_ARGUMENTS(format);
    say_text(message);
}

void show_progress(const char *what, uint64_t done, uint64_t total)
{
    /* A download may go on while a debugger's line editor has the terminal, or Emacs reads it. */
    struct termios terminal;
    if (tcgetattr(STDERR_FILENO, &terminal) != 0 || !(terminal.c_lflag & ICANON) ||
        text_equal(getenv("TERM") ?: "", "dumb"))
        return;
    AUTO_FREE char *printable = what ? text_printable(what) : NULL;
    if (printable)
        fprintf(stderr, "\rdbgfs: %s: %s%s%s\033[K", printable, size_format(done).text,
                total ? " of " : "", total ? size_format(total).text : "");
    else
        fputs("\r\033[K", stderr);
}

void print_line(const char *format, ...)
{
    AUTO_FREE char *line = TEXT_FORMAT_ARGUMENTS(format);
    AUTO_FREE char *printable = text_printable(line);
    puts(printable);
}

void print_json(json_t *json)
{
    /* ASCII only, since JSON lets the C1 control characters through. */
    json_dumpf(json, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    putchar('\n');
    json_decref(json);
}

struct size_text size_format(uint64_t size)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double amount = (double)size;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1024;
    struct size_text result;
    snprintf(result.text, sizeof result.text, "%.*f %s", unit > 0, amount, units[unit]);
    return result;
}
