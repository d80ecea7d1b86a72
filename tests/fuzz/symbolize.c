/* A byte of options, a GSYM, and a text to symbolize with it: addresses, a crash log or a trace. */
#include "fuzz.h"

#include "symbolize/addresses.h"
#include "symbolize/input.h"
#include "symbolize/log.h"
#include "symbolize/trace.h"

enum {
    JOB_ADDRESSES,
    JOB_LOG,
    JOB_TRACE,
    JOB_MASK = 3,
};

static void ignore_warning(void *context, const char *message)
{
    (void)context, (void)message;
}

static struct dbgfs_error *give_gsym(void *context, struct log_module *module)
{
    module->gsym = *(const struct extent *)context;
    module->origin = "input";
    return NULL;
}

static struct dbgfs_error *run_job(unsigned choice, struct extent gsym, struct byte_source text,
                                   FILE *output)
{
    const struct warning_sink warnings = {ignore_warning, NULL};
    const struct name_style style = {.demangle = choice & 4, .base_names = choice & 8};
    if ((choice & JOB_MASK) == JOB_LOG)
        return symbolize_log(&(struct log_options){style, give_gsym, &gsym, warnings}, text,
                             output);
    AUTO(symbolizer_close) struct symbolizer *symbolizer = NULL;
    TRY(symbolizer_open(gsym, "input", style, &symbolizer));
    if ((choice & JOB_MASK) == JOB_TRACE) {
        const enum trace_format format = (choice >> 4) % (TRACE_FOLDED + 1);
        return trace_convert(symbolizer, &(struct trace_options){format, warnings}, text, output);
    }
    if ((choice & JOB_MASK) != JOB_ADDRESSES)
        symbolizer_set_cache_limit(symbolizer, 0);
    const struct address_options options = {.addresses = true,
                                            .functions = true,
                                            .inlines = choice & 16,
                                            .pretty = choice & 32,
                                            .json = choice & 64,
                                            .has_load_address = choice & 128};
    return symbolize_stream(symbolizer, &options, text, output);
}

void fuzz(const struct parts *input)
{
    AUTO_CLOSE int fd = scratch_file();
    REQUIRE_OK(extent_copy(input->files[2], fd));
    AUTO_FREE char *path = scratch_path(fd);
    AUTO(input_close) struct input *text = NULL;
    REQUIRE_OK(input_open(path, &text));
    FILE *output = fopen("/dev/null", "we");
    REQUIRE(output);
    dbgfs_error_free(
        run_job((uint8_t)*input->texts[0], input->files[1], input_source(text), output));
    fclose(output);
}
