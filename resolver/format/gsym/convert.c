#include "format/gsym/convert.h"

#include "base/parallel.h"
#include "format/gsym/discarded.h"
#include "format/gsym/write.h"

/* Reading a call again for another part of its function costs far less than reading a byte. */
enum {
    CALLS_PER_BYTE = 16
};

struct conversion {
    struct image image;
    struct split_halves package;
    struct units units;
    struct unit_codes codes;
    struct layout layout;
};

static void conversion_clear(struct conversion *conversion)
{
    layout_clear(&conversion->layout);
    VECTOR_EACH(code, &conversion->codes)
        unit_code_clear(code);
    free(conversion->codes.items);
    units_close(&conversion->units);
    split_halves_close(&conversion->package);
    image_clear(&conversion->image);
}

static struct dbgfs_error *read_unit(void *context, size_t index)
{
    struct conversion *conversion = context;
    return unit_code_read(&conversion->units.items[index], &conversion->package,
                          &conversion->codes.items[index]);
}

/* Each record of a subprogram is made by a pass over all of its calls. */
static struct dbgfs_error *check_work(struct conversion *conversion)
{
    VECTOR_EACH(function, &conversion->layout.functions) {
        if (!function->unit)
            continue;
        const struct subprogram *whole = &function->unit->subprograms.items[function->subprogram];
        const uint64_t calls = whole->end_call - whole->first_call;
        TRY(units_spend(&conversion->units,
                        (calls + whole->end_range - whole->first_range) / CALLS_PER_BYTE));
    }
    return NULL;
}

static bool tells_anything(const struct layout *layout)
{
    VECTOR_EACH(function, &layout->functions)
        if (*function->name || function->unit || layout->runs.count > 0)
            return true;
    return false;
}

struct dbgfs_error *gsym_convert(const struct gsym_inputs *inputs, int fd)
{
    CLEANUP(conversion_clear) struct conversion conversion = {0};
    TRY(image_load(inputs, &conversion.image));
    if (inputs->package)
        TRY(dbgfs_error_wrap(split_halves_open(*inputs->package, &conversion.package),
                             "its package"));
    uint64_t input_size = conversion.image.symbol_names.count;
    for (size_t i = 0; i < DWARF_SECTION_COUNT; i++)
        input_size +=
            conversion.image.dwarf.bytes[i].count + conversion.package.sections.bytes[i].count;
    TRY(units_open(&conversion.image, input_size, &conversion.units));

    for (size_t i = 0; i < conversion.units.count; i++)
        VECTOR_PUSH(&conversion.codes, (struct unit_code){0});
    TRY(parallel_for(conversion.units.count, read_unit, &conversion));
    drop_discarded_code(&conversion.image, &conversion.codes);
    layout_make(&conversion.image, &conversion.codes, &conversion.layout);
    if (!tells_anything(&conversion.layout))
        return dbgfs_error_new(DBGFS_ABSENT, "has neither DWARF nor symbols for any code");
    TRY(check_work(&conversion));
    return gsym_write(&conversion.image, &conversion.layout, input_size, fd);
}
