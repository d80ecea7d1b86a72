#include "readers.h"

#include "base/clock.h"
#include "process.h"

enum {
    FRESH_MS = 1000
};

static void add_split(const struct caller_programs *from, struct caller_programs *to)
{
    VECTOR_EACH(program, from) {
        if (program->known->program.skeletons.count > 0) {
            program->known->holders++;
            VECTOR_PUSH(to, (struct caller_program){text_copy(program->path), program->known});
        }
    }
}

void readers_note(struct readers *readers, pid_t thread, const struct caller_programs *programs)
{
    struct thread_status status;
    if (!thread_status_read(thread, &status))
        return;
    LOCK(&readers->lock);
    struct reader_memory *memory = &readers->recent[status.process % READER_COUNT];
    caller_programs_clear(&memory->programs);
    *memory = (struct reader_memory){.process = status.process, .seen_at = clock_ms()};
    add_split(programs, &memory->programs);
}

void readers_recall(struct readers *readers, pid_t thread, struct caller_programs *programs)
{
    struct thread_status status;
    if (!thread_status_read(thread, &status))
        return;
    LOCK(&readers->lock);
    const struct reader_memory *memory = &readers->recent[status.process % READER_COUNT];
    if (memory->process == status.process && clock_ms() - memory->seen_at < FRESH_MS)
        add_split(&memory->programs, programs);
}

void readers_clear(struct readers *readers)
{
    for (size_t i = 0; i < READER_COUNT; i++)
        caller_programs_clear(&readers->recent[i].programs);
}
