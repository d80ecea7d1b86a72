#include "format/dwarf/line.h"

struct machine {
    struct line_rows *output;
    struct line_row row;
    size_t first_row; /* Of the open sequence. */
};

/* Drops the rows of the open sequence that start at the machine's address or past it. */
static inline struct line_row *last_row_before(struct machine *machine)
{
    struct line_row *rows = machine->output->rows.items;
    size_t *count = &machine->output->rows.count;
    while (*count > machine->first_row && rows[*count - 1].address >= machine->row.address)
        --*count;
    return *count > machine->first_row ? &rows[*count - 1] : NULL;
}

static inline void add_row(struct machine *machine)
{
    const struct line_row *last = last_row_before(machine);
    if (!last || last->line != machine->row.line || last->file != machine->row.file)
        VECTOR_PUSH(&machine->output->rows, machine->row);
}

static void start_sequence(struct machine *machine)
{
    machine->row = (struct line_row){.file = 1, .line = 1};
    machine->first_row = machine->output->rows.count;
}

static void run_extended(struct machine *machine, struct cursor operation)
{
    const uint8_t opcode = cursor_u8(&operation);
    struct line_rows *output = machine->output;
    if (opcode == DW_LNE_set_address && cursor_left(&operation) <= sizeof(uint64_t)) {
        machine->row.address = cursor_number(&operation, cursor_left(&operation));
    } else if (opcode == DW_LNE_end_sequence) {
        if (last_row_before(machine))
            VECTOR_PUSH(&output->sequences,
                        (struct line_sequence){
                            .start = output->rows.items[machine->first_row].address,
                            .end = machine->row.address,
                            .first_row = machine->first_row,
                            .row_count = output->rows.count - machine->first_row,
                        });
        start_sequence(machine);
    }
}

struct dbgfs_error *line_table_run(const struct line_table *table, struct line_rows *rows)
{
    struct machine machine = {.output = rows};
    struct line_row *row = &machine.row;
    const uint64_t step = table->instruction_size;
    struct cursor in = table->program;
    start_sequence(&machine);
    while (cursor_left(&in) > 0) {
        const uint8_t opcode = cursor_u8(&in);
        if (opcode >= table->opcode_base) {
            const uint8_t special = (uint8_t)(opcode - table->opcode_base);
            row->address += step * (special / table->line_range);
            row->line += (uint32_t)(table->line_base + special % table->line_range);
            add_row(&machine);
            continue;
        }
        switch (opcode) {
        case 0:
            run_extended(&machine, cursor_split(&in, dwarf_uleb(&in)));
            break;
        case DW_LNS_copy:
            add_row(&machine);
            break;
        case DW_LNS_advance_pc:
            row->address += step * dwarf_uleb(&in);
            break;
        case DW_LNS_advance_line:
            row->line += (uint32_t)cursor_sleb(&in);
            break;
        case DW_LNS_set_file:
            row->file = (uint32_t)dwarf_uleb(&in);
            break;
        case DW_LNS_const_add_pc:
            row->address += step * ((255U - table->opcode_base) / table->line_range);
            break;
        case DW_LNS_fixed_advance_pc:
            row->address += cursor_u16(&in);
            break;
        default:
            for (uint8_t left = table->operand_counts[opcode - 1]; left > 0; left--)
                dwarf_uleb(&in);
        }
    }
    if (in.failed)
        return dbgfs_error_new(DBGFS_CORRUPT, "corrupt DWARF: a line program is cut short");
    return NULL;
}

void line_rows_clear(struct line_rows *rows)
{
    free(rows->rows.items);
    free(rows->sequences.items);
    *rows = (struct line_rows){0};
}
