#include "symbolize/input.h"

#include "base/text.h"
#include "format/sniff.h"

#include <fcntl.h>
#include <sys/param.h>

enum {
    HEAD_SIZE = 16 /* Enough for any compressor's magic, none of which holds a newline. */
};

struct input {
    int fd;
    char *name;
    bool is_sniffed;
    uint8_t head[HEAD_SIZE];
    size_t head_size, head_given;
    bool has_ended; /* A terminal would wait for a second Ctrl-D. */
    bool has_text;
    struct decoder *decoder;
    struct dbgfs_error *failure; /* Held back until the text before it is passed on. */
};

struct dbgfs_error *input_open(const char *path, struct input **result)
{
    const bool is_standard = text_equal(path, "-");
    const int fd =
        is_standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    const char *name = is_standard ? "standard input" : path;
    if (fd < 0)
        return dbgfs_error_errno("%s", name);
    *result = NEW(struct input);
    **result = (struct input){.fd = fd, .name = text_copy(name)};
    return NULL;
}

void input_close(struct input *input)
{
    decoder_destroy_at(&input->decoder);
    dbgfs_error_free(input->failure);
    file_close(&input->fd);
    free(input->name);
    free(input);
}

const char *input_name(const struct input *input)
{
    return input->name;
}

static struct dbgfs_error *read_more(struct input *input, void *bytes, size_t capacity,
                                     size_t *size)
{
    const struct byte_source source = byte_source_of_descriptor(&input->fd);
    *size = 0;
    if (!input->has_ended)
        TRY(source.read(source.context, bytes, capacity, size));
    input->has_ended = *size == 0;
    return NULL;
}

static struct dbgfs_error *read_stored(void *context, void *bytes, size_t capacity, size_t *size)
{
    struct input *input = context;
    if (input->head_given == input->head_size)
        return read_more(input, bytes, capacity, size);
    *size = MIN(capacity, input->head_size - input->head_given);
    memcpy(bytes, input->head + input->head_given, *size);
    input->head_given += *size;
    return NULL;
}

static struct dbgfs_error *sniff_head(struct input *input)
{
    input->is_sniffed = true;
    while (!input->has_ended && input->head_size < HEAD_SIZE &&
           !memchr(input->head, '\n', input->head_size)) {
        size_t size = 0;
        TRY(read_more(input, input->head + input->head_size, HEAD_SIZE - input->head_size, &size));
        input->head_size += size;
    }
    const struct sniffed sniffed = sniff(input->head, input->head_size);
    if (sniffed.content == CONTENT_COMPRESSED)
        input->decoder = decoder_create(&(struct segment){.codec = sniffed.codec,
                                                          .input.size = INT64_MAX,
                                                          .pull = read_stored,
                                                          .context = input});
    return NULL;
}

static struct dbgfs_error *read_text(void *context, void *bytes, size_t capacity, size_t *size)
{
    struct input *input = context;
    if (!input->is_sniffed)
        TRY(sniff_head(input));
    *size = 0;
    if (!input->failure)
        input->failure = input->decoder ? decoder_read(input->decoder, bytes, capacity, size)
                                        : read_stored(input, bytes, capacity, size);
    if (*size == 0)
        return TAKE(input->failure);
    /* PowerShell's ">" writes UTF-16, in which no line would be understood. */
    const bool is_wide = *size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 ||
                                        memcmp(bytes, "\xfe\xff", 2) == 0 || memchr(bytes, 0, 2));
    if (is_wide && !input->has_text)
        return dbgfs_error_new(DBGFS_CORRUPT, "it is UTF-16 or binary; save it as UTF-8");
    input->has_text = true;
    return NULL;
}

struct byte_source input_source(struct input *input)
{
    return (struct byte_source){read_text, input};
}
