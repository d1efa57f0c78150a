#include "frontend-cuda/sharing/event.h"

#include "frontend-cuda/sharing/handle.h"

#include <stdatomic.h>
#include <stdio.h>

enum { PLACES = 6, MOST_EVENTS = 1 << 24, POLL_MICROSECONDS = 200 };

// Records are numbered from 1, across the processes. Those in different streams may finish in any order.
struct shared_event {
    _Atomic uint64_t latest, recorder; // the second is a process
    _Atomic uint64_t finished[PLACES]; // the highest that has, of the numbers with that remainder
};

#define TABLE_BYTES (MOST_EVENTS * sizeof(struct shared_event))

// Holds all the events that one process has shared. It stays mapped, as work may outlive its event.
struct table {
    struct tw_shared_file file;
    struct shared_event *events;
    uint64_t used; // if it is this process's
};

static ARRAY(struct table) tables;

struct ending {
    struct shared_event *shared;
    uint64_t number;
};

static void announce_end(void *context, enum tw_status status __attribute__((unused))) {
    struct ending *ending = context;
    _Atomic uint64_t *place = &ending->shared->finished[ending->number % PLACES];
    for (uint64_t old = *place; old < ending->number && !atomic_compare_exchange_weak(place, &old, ending->number);)
        continue;
    free(ending);
}

void announce_record(struct event *event) {
    if (!event->shared || !event->record) return;
    event->shared->recorder = getpid();
    struct ending *ending = NEW(struct ending);
    *ending = (struct ending){event->shared, event->known_record = ++event->shared->latest};
    tw_event_clean_up(event->record, (struct tw_callback){announce_end, ending});
    tw_flush();
}

static bool has_finished(const struct shared_event *shared, uint64_t number) {
    return shared->finished[number % PLACES] >= number;
}

// This process's own record no longer counts once a later one has finished.
static void catch_up(struct event *event, uint64_t number) {
    set_event_record(event, NULL);
    event->known_record = number;
}

bool is_pending_elsewhere(struct event *event) {
    if (!event->shared) return false;
    uint64_t latest = event->shared->latest;
    if (latest == event->known_record) return false;
    if (!has_finished(event->shared, latest)) return true;
    catch_up(event, latest);
    return false;
}

// One that has ended may still be listed, until its parent asks, but it has no files.
static bool is_running(pid_t process) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/exe", process);
    return !access(path, F_OK);
}

cuda_error await_other_process(struct event *event) {
    if (!is_pending_elsewhere(event)) return CUDA_OK;
    uint64_t latest = event->shared->latest;
    pid_t recorder = (pid_t)event->shared->recorder;
    while (!has_finished(event->shared, latest) && is_running(recorder)) usleep(POLL_MICROSECONDS);
    if (!has_finished(event->shared, latest))
        return fail(CUDA_LAUNCH_FAILURE, "process %d ended before the work that it recorded in the event", recorder);
    catch_up(event, latest);
    return CUDA_OK;
}

static struct table *add_table(struct tw_shared_file file, struct reason *why) {
    struct shared_event *events = tw_shared_file_map(file, NULL, TABLE_BYTES, why);
    if (!events) return NULL;
    array_push(&tables, ((struct table){.file = file, .events = events}));
    return &array_last(&tables);
}

static struct table *table_in(struct tw_shared_file file, struct reason *why) {
    array_each (table, &tables)
        if (table->file.inode == file.inode) return table;
    return add_table(file, why);
}

static struct table *table_with_room(struct reason *why) {
    array_each (table, &tables)
        if (table->file.owner == getpid() && table->used < MOST_EVENTS) return table;
    struct tw_shared_file file;
    return tw_shared_file_create(TABLE_BYTES, &file, why) ? add_table(file, why) : NULL;
}

API(cudaIpcGetEventHandle, void *result, cuda_handle key) {
    ENTER();
    REQUIRE_POINTER(result);
    struct event *event = FIND(event, key);
    if (!event->is_interprocess)
        return fail(CUDA_INVALID_HANDLE, "the event was not created with cudaEventInterprocess");
    if (!event->shared) {
        struct reason why;
        struct table *table = table_with_room(&why);
        if (!table) return fail(CUDA_OPERATING_SYSTEM, "%s", why.text);
        event->shared = &table->events[table->used++];
        announce_record(event);
    }
    const struct table *table = tables.items;
    while ((uintptr_t)event->shared - (uintptr_t)table->events >= TABLE_BYTES) table++;
    struct tw_shared_part part = {table->file, (event->shared - table->events) * sizeof *event->shared, 0};
    return give_shared_handle(result, SHARES_EVENT, part);
}

API(cudaIpcOpenEventHandle, cuda_handle *result, struct shared_handle handle) {
    ENTER();
    REQUIRE_POINTER(result);
    TRY(check_shared_handle(handle, SHARES_EVENT));
    uint64_t index = handle.part.offset / sizeof(struct shared_event);
    REQUIRE(index < MOST_EVENTS, "the handle is damaged");
    struct reason why;
    const struct table *table = table_in(handle.part.file, &why);
    if (!table) return fail(CUDA_INVALID_HANDLE, "%s", why.text);
    struct event *event = create_event(EVENT_UNTIMED | EVENT_INTERPROCESS);
    event->shared = &table->events[index];
    *result = event;
    return CUDA_OK;
}
