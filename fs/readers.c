#include "readers.h"

#include "area.h"
#include "base/clock.h"
#include "process.h"

enum {
    FRESH_MS = 1000
};

static struct view *recall(const struct request *request, pid_t *process)
{
    struct readers *readers = &request->tree->readers;
    const int64_t now = clock_ms();
    LOCK(&readers->lock);
    for (size_t i = 0; i < READER_COUNT; i++) {
        const struct reader_memory *memory = &readers->recent[i];
        if (memory->view && now - memory->view->seen_at < FRESH_MS &&
            thread_belongs_to(request->caller, memory->process)) {
            *process = memory->process;
            memory->view->holders++;
            return memory->view;
        }
    }
    return NULL;
}

struct view *readers_recall(const struct request *request)
{
    return recall(request, &(pid_t){0});
}

static void note(struct readers *readers, pid_t process, struct view *view)
{
    LOCK(&readers->lock);
    struct reader_memory *memory = &readers->recent[process % READER_COUNT];
    if (memory->view)
        view_release(memory->view);
    *memory = (struct reader_memory){process, view};
    view->holders++;
}

struct view *readers_look(const struct request *request)
{
    struct thread_status status = {0};
    AUTO_VIEW struct view *earlier = recall(request, &status.process);
    struct view *view = view_take(request, earlier);
    if (earlier || thread_status_read(request->caller, &status))
        note(&request->tree->readers, status.process, view);
    return view;
}

void readers_clear(struct readers *readers)
{
    LOCK(&readers->lock);
    for (size_t i = 0; i < READER_COUNT; i++)
        if (readers->recent[i].view)
            view_release(TAKE(readers->recent[i].view));
}
