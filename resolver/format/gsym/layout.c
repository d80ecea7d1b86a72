#include "format/gsym/layout.h"

#include "base/text.h"

#include <libiberty/demangle.h>
#include <sys/param.h>

/* libiberty parses on the stack, and its demangler too stops at this length. */
enum {
    MAX_PARSED_NAME = 1024
};

/* Something that says a function starts here: a symbol, a subprogram, or else a run of lines. */
struct claim {
    struct address_range range; /* Empty for a symbol of unknown size. */
    size_t order;
    const struct image_symbol *symbol;
    struct unit_code *unit;
    uint32_t subprogram;
};

struct claims {
    VECTOR_FIELDS(struct claim);
};

struct sweep {
    const struct image *image;
    struct layout *layout;
    /* Functions that started before this point and reach past it, innermost last. */
    VECTOR(struct function) open;
    uint64_t known_end;   /* The furthest that a function of known size reaches. */
    uint64_t guessed_end; /* If not 0, one function is open, and it ends here or at the next. */
};

static int compare_runs(const void *left, const void *right)
{
    const struct line_run *a = left;
    const struct line_run *b = right;
    if (a->range.start != b->range.start)
        return COMPARE(a->range.start, b->range.start);
    return a->unit != b->unit ? COMPARE(a->unit, b->unit) : COMPARE(a->rows, b->rows);
}

/* Each unit with a copy of an inline function describes the one that was kept. The first wins. */
static void choose_runs(const struct image *image, const struct unit_codes *units,
                        struct layout *layout)
{
    VECTOR_EACH(unit, units) {
        VECTOR_EACH(sequence, &unit->lines.sequences) {
            const uint64_t end = MIN(sequence->end, image_code_end(image, sequence->start));
            if (sequence->start < end)
                VECTOR_PUSH(&layout->runs,
                            (struct line_run){{sequence->start, end},
                                              unit,
                                              unit->lines.rows.items + sequence->first_row,
                                              sequence->row_count});
        }
    }
    VECTOR_SORT(&layout->runs, compare_runs);
    size_t kept = 0;
    uint64_t covered = 0;
    VECTOR_EACH(run, &layout->runs) {
        if (run->range.end <= covered)
            continue;
        run->range.start = MAX(run->range.start, covered);
        covered = run->range.end;
        layout->runs.items[kept++] = *run;
    }
    layout->runs.count = kept;
}

static int compare_claims(const void *left, const void *right)
{
    const struct claim *a = left;
    const struct claim *b = right;
    return a->range.start != b->range.start ? COMPARE(a->range.start, b->range.start)
                                            : COMPARE(a->order, b->order);
}

static void add_claim(struct claims *claims, struct claim claim)
{
    claim.order = claims->count;
    VECTOR_PUSH(claims, claim);
}

static void gather_claims(const struct image *image, const struct unit_codes *units,
                          const struct layout *layout, struct claims *claims)
{
    VECTOR_EACH(symbol, &image->symbols) {
        const uint64_t limit = image_code_end(image, symbol->address);
        const uint64_t end = symbol->address + MIN(symbol->size, limit - symbol->address);
        if (limit)
            add_claim(claims, (struct claim){.range = {symbol->address, end}, .symbol = symbol});
    }
    VECTOR_EACH(unit, units)
        VECTOR_EACH(part, &unit->parts)
            add_claim(
                claims,
                (struct claim){.range = part->range, .unit = unit, .subprogram = part->subprogram});
    VECTOR_EACH(run, &layout->runs)
        add_claim(claims, (struct claim){.range = run->range});
    VECTOR_SORT(claims, compare_claims);
}

/* Records the open functions up to `address`. An outer function goes on where an inner one ends. */
static void sweep_to(struct sweep *sweep, uint64_t address)
{
    while (sweep->open.count > 0) {
        struct function *inner = &sweep->open.items[sweep->open.count - 1];
        const uint64_t end = MIN(inner->range.end, address);
        if (inner->range.start < end) {
            struct function record = *inner;
            record.range.end = MIN(end, record.range.start + MIN(UINT32_MAX, ~record.range.start));
            VECTOR_PUSH(&sweep->layout->functions, record);
            inner->alias_count = 0;
        }
        if (inner->range.end > address)
            return;
        const uint64_t reached = MAX(inner->range.start, end);
        if (--sweep->open.count > 0)
            inner[-1].range.start = reached;
    }
}

static const char *claimed_name(const struct claim *claim)
{
    if (claim->unit)
        return claim->unit->subprograms.items[claim->subprogram].name;
    return claim->symbol ? claim->symbol->name : "";
}

static bool are_two_kinds(unsigned a, unsigned b)
{
    return a != 0 && b != 0 && a != b;
}

/* Whether two names are one function's: two symbol versions, or two kinds of constructor. */
static bool is_variant(const char *a, const char *b)
{
    if (strnlen(a, MAX_PARSED_NAME) == MAX_PARSED_NAME ||
        strnlen(b, MAX_PARSED_NAME) == MAX_PARSED_NAME)
        return false;
    const size_t length = strcspn(a, "@");
    if (length != strcspn(b, "@"))
        return false;
    size_t differences = 0;
    for (size_t i = 0; i < length; i++)
        differences += a[i] != b[i];
    if (differences != 1)
        return differences == 0;
    return are_two_kinds(is_gnu_v3_mangled_ctor(a), is_gnu_v3_mangled_ctor(b)) ||
           are_two_kinds(is_gnu_v3_mangled_dtor(a), is_gnu_v3_mangled_dtor(b));
}

/* Names that glibc and gcc make up, so that a library can call its own function directly. */
static bool is_internal_alias(const char *name)
{
    return text_after(name, "__GI_") || text_after(name, "__EI_") ||
           (strnlen(name, MAX_PARSED_NAME) < MAX_PARSED_NAME &&
            text_ends_with(name, ".localalias"));
}

/* The claims at one address that decide its function. */
struct choice {
    const struct claim *symbol; /* The last of the largest, as in llvm-symbolizer. */
    const struct claim *dwarf;  /* The first, or the first with the symbol's name. */
    bool is_folded;             /* The DWARF has more than one name for it. */
};

static struct choice choose(const struct claim *first, const struct claim *end)
{
    struct choice choice = {0};
    for (const struct claim *claim = first; claim < end; claim++) {
        if (claim->symbol && (!choice.symbol || claim->range.end >= choice.symbol->range.end))
            choice.symbol = claim;
        if (!claim->unit)
            continue;
        if (!choice.dwarf) {
            choice.dwarf = claim;
        } else if (!text_equal(claimed_name(claim), claimed_name(choice.dwarf))) {
            choice.is_folded = true;
            if (choice.symbol && text_equal(claimed_name(claim), claimed_name(choice.symbol)))
                choice.dwarf = claim;
        }
    }
    return choice;
}

static void open_function(struct sweep *sweep, const struct claim *first, const struct claim *end)
{
    const uint64_t start = first->range.start;
    const struct choice choice = choose(first, end);
    const struct claim *named = choice.symbol ? choice.symbol : choice.dwarf;
    const bool is_label = choice.symbol && choice.symbol->range.end == start;
    const bool is_guess = !choice.dwarf && (!named || is_label);
    /* A label or a new run of lines does not cut a function, but a label does end another. */
    if (is_guess && start < sweep->known_end)
        return;
    if (!named && start < sweep->guessed_end)
        return;

    struct layout *layout = sweep->layout;
    struct function function = {
        .range = {start, named ? named->range.end : first->range.end},
        .name = claimed_name(named ? named : first),
        .file = choice.symbol ? choice.symbol->symbol->file : NULL,
        .first_alias = (uint32_t)layout->aliases.count,
    };
    if (choice.dwarf) {
        function.range.end = MAX(function.range.end, choice.dwarf->range.end);
        function.unit = choice.dwarf->unit;
        function.subprogram = choice.dwarf->subprogram;
    } else if (is_label) {
        function.range.end = image_code_end(sweep->image, start);
    }
    for (const struct claim *claim = first; claim < end; claim++)
        if (claim != named && (claim->symbol || (claim->unit && choice.is_folded)) &&
            *claimed_name(claim) && !is_variant(claimed_name(claim), function.name) &&
            (claim->unit || !is_internal_alias(claimed_name(claim))))
            VECTOR_PUSH(&layout->aliases, claimed_name(claim));
    function.alias_count = (uint32_t)layout->aliases.count - function.first_alias;

    sweep_to(sweep, start);
    if (sweep->guessed_end)
        sweep->open.count = 0;
    sweep->guessed_end = is_guess ? function.range.end : 0;
    if (!is_guess)
        sweep->known_end = MAX(sweep->known_end, function.range.end);
    VECTOR_PUSH(&sweep->open, function);
}

void layout_make(const struct image *image, const struct unit_codes *units, struct layout *layout)
{
    choose_runs(image, units, layout);
    AUTO_VECTOR struct claims claims = {0};
    gather_claims(image, units, layout, &claims);

    struct sweep sweep = {.image = image, .layout = layout};
    for (size_t first = 0, end = 0; first < claims.count; first = end) {
        const uint64_t start = claims.items[first].range.start;
        while (end < claims.count && claims.items[end].range.start == start)
            end++;
        open_function(&sweep, &claims.items[first], &claims.items[end]);
    }
    sweep_to(&sweep, UINT64_MAX);
    free(sweep.open.items);
}

void layout_clear(struct layout *layout)
{
    free(layout->functions.items);
    free(layout->aliases.items);
    free(layout->runs.items);
}
