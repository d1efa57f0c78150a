// What a grid's threads have made through the device runtime: streams, events, parameter buffers and children.
#include "device/nested/calls.h"

#include "device/code/kernel.h"
#include "device/gpu_state.h"
#include "device/memory/address_space.h"
#include "device/observers/events.h"
#include "device/queues/timeline.h"

enum {
    MOST_RUNTIME_BYTES = 32 << 20,
    BUFFER_ALIGNMENT = 64,
    FIRST_HANDLE = 0x100,
    // Hardware takes as long for a launch as for some dozens of trips to memory, and children finish meanwhile.
    PATIENT_EPOCHS = 64,
};

struct buffer {
    uint64_t bytes;
    struct tw_launch launch;
};

struct block_calls {
    struct tw_queue *stream; // or NULL
    size_t unfinished;
};

struct event_calls {
    struct tw_event *record; // the latest, or NULL
};

struct calls {
    struct tw_gpu *gpu;
    struct table blocks;                 // by number
    struct table errors, thread_streams; // by a thread's number in the grid
    struct table streams, events;        // by handle
    struct table buffers;                // by address
    bool has_queued;
};

static struct runtime {
    struct heap heap; // for buffers and texts
    struct table texts;
    uint64_t pending, handles;
    uint64_t busy_epoch; // the last in which a child was queued or finished, or 0
    uint64_t free_ps;    // when the GPU can take its next child
} runtimes[MAX_GPUS];

static struct runtime *runtime_of(const struct tw_gpu *gpu) { return &runtimes[gpu->index]; }

static struct calls *calls_of(const struct tw_caller *caller) {
    struct family *family = family_of(caller->command);
    if (!family->calls) (family->calls = NEW(struct calls))->gpu = tw_caller_gpu(caller);
    return family->calls;
}

static uint64_t block_key(const struct tw_caller *caller) {
    const struct exec_block *block = caller->thread->warp->block;
    const uint32_t *grid = block->launch->grid;
    return ((uint64_t)block->id[2] * grid[1] + block->id[1]) * grid[0] + block->id[0];
}

static uint64_t thread_key(const struct tw_caller *caller) {
    const struct exec_warp *warp = caller->thread->warp;
    return (block_key(caller) * warp->block->launch->block_warps + warp->number) * WARP_LANES + caller->thread->lane;
}

static struct block_calls *block_of(const struct tw_caller *caller) {
    void **place = table_place(&calls_of(caller)->blocks, block_key(caller));
    return *place ?: (*place = NEW(struct block_calls));
}

uint32_t tw_caller_error(const struct tw_caller *caller) {
    return (uintptr_t)table_find(&calls_of(caller)->errors, thread_key(caller));
}

void tw_caller_set_error(struct tw_caller *caller, uint32_t error) {
    if (error != tw_caller_error(caller))
        *table_place(&calls_of(caller)->errors, thread_key(caller)) = (void *)(uintptr_t)error;
}

// The runtime's memory.

static uint64_t allocate(struct tw_gpu *gpu, uint64_t bytes) {
    uint64_t room = MIN(MOST_RUNTIME_BYTES, gpu->config->gpu_memory_bytes / 8);
    return bytes > room ? 0 : heap_allocate(&runtime_of(gpu)->heap, gpu, room, round_up(bytes ?: 1, BUFFER_ALIGNMENT));
}

static char *host_of(uint64_t address) {
    struct tw_allocation heap;
    memory_find(address, &heap);
    return (char *)heap.backing + (address - heap.address);
}

uint64_t tw_caller_text(struct tw_caller *caller, const char *text) {
    struct tw_gpu *gpu = tw_caller_gpu(caller);
    void **place = table_place(&runtime_of(gpu)->texts, (uintptr_t)text);
    size_t bytes = strlen(text) + 1;
    uint64_t address = (uintptr_t)*place ?: allocate(gpu, bytes);
    if (*place || !address) return address;
    memcpy(host_of(address), text, bytes);
    observe_transfer(address, 0, bytes);
    *place = (void *)address;
    return address;
}

// A functional kernel's calls take no time, so it would run out of room where hardware's children keep up.
enum tw_room tw_caller_room(const struct tw_caller *caller) {
    const struct tw_gpu *gpu = tw_caller_gpu(caller);
    const struct runtime *runtime = runtime_of(gpu);
    if (runtime->pending < gpu->limits[TW_LIMIT_PENDING_LAUNCHES]) return TW_HAS_ROOM;
    bool is_draining = runtime->busy_epoch && engine_epochs(gpu->engine) - runtime->busy_epoch < PATIENT_EPOCHS;
    return is_draining && !caller->command->launch.timed ? TW_ROOM_SOON : TW_NO_ROOM;
}

uint64_t tw_caller_open_buffer(struct tw_caller *caller, uint64_t bytes, const struct tw_launch *launch) {
    struct tw_gpu *gpu = tw_caller_gpu(caller);
    uint64_t address = allocate(gpu, bytes);
    if (!address) return 0;
    struct buffer *buffer = *table_place(&calls_of(caller)->buffers, address) = NEW(struct buffer);
    buffer->bytes = bytes;
    if (launch) buffer->launch = *launch;
    runtime_of(gpu)->pending++;
    return address;
}

static void free_buffer(const struct tw_gpu *gpu, uint64_t address, struct buffer *buffer) {
    heap_free(&runtime_of(gpu)->heap, address);
    runtime_of(gpu)->pending--;
    free(buffer);
}

bool tw_caller_close_buffer(struct tw_caller *caller, uint64_t address, struct tw_launch *launch, uint64_t *bytes) {
    struct buffer *buffer = table_take(&calls_of(caller)->buffers, address);
    if (!buffer) return false;
    *launch = buffer->launch;
    launch->parameters = host_of(address);
    *bytes = buffer->bytes;
    free_buffer(tw_caller_gpu(caller), address, buffer);
    return true;
}

// Streams and events.

// Only those that keep an order, or NULL.
static struct tw_queue *find_stream(const struct tw_caller *caller, uint64_t stream) {
    struct calls *calls = calls_of(caller);
    if (stream > TW_THREAD_STREAM) return table_find(&calls->streams, stream);
    if (stream != TW_THREAD_STREAM) {
        struct block_calls *block = block_of(caller);
        return block->stream ?: (block->stream = family_queue(caller->command, false));
    }
    void **place = table_place(&calls->thread_streams, thread_key(caller));
    return *place ?: (*place = family_queue(caller->command, false));
}

static uint64_t add_handle(const struct tw_caller *caller, struct table *table, void *object) {
    uint64_t handle = FIRST_HANDLE + runtime_of(tw_caller_gpu(caller))->handles++;
    *table_place(table, handle) = object;
    return handle;
}

uint64_t tw_caller_create_stream(struct tw_caller *caller) {
    return add_handle(caller, &calls_of(caller)->streams, family_queue(caller->command, false));
}

bool tw_caller_destroy_stream(struct tw_caller *caller, uint64_t stream) {
    struct tw_queue *queue = table_take(&calls_of(caller)->streams, stream);
    if (queue) tw_queue_release(queue);
    return queue;
}

uint64_t tw_caller_create_event(struct tw_caller *caller) {
    return add_handle(caller, &calls_of(caller)->events, NEW(struct event_calls));
}

static void free_event(struct event_calls *event) {
    tw_event_release(event->record);
    free(event);
}

bool tw_caller_destroy_event(struct tw_caller *caller, uint64_t event) {
    struct event_calls *found = table_take(&calls_of(caller)->events, event);
    if (!found) return false;
    free_event(found);
    return true;
}

bool tw_caller_record(struct tw_caller *caller, uint64_t event, uint64_t stream) {
    struct event_calls *found = table_find(&calls_of(caller)->events, event);
    struct tw_queue *queue = find_stream(caller, stream);
    if (!found || !queue) return false;
    tw_event_release(found->record);
    found->record = tw_queue_tail(queue);
    return true;
}

bool tw_caller_wait(struct tw_caller *caller, uint64_t event, uint64_t stream) {
    const struct event_calls *found = table_find(&calls_of(caller)->events, event);
    struct tw_queue *queue = find_stream(caller, stream);
    if (!found || !queue) return false;
    if (!found->record) return true;
    struct command *marker = caller_create_command(caller, queue, &(struct tw_command){.kind = TW_MARKER}, NULL);
    command_wait_for(marker, found->record, false);
    family_add(caller->command, marker);
    return true;
}

// Children.

// The lanes of a warp make their calls in turn, and the GPU takes one child at a time.
static uint64_t end_of_call(const struct tw_caller *caller, uint64_t now) {
    const struct gpu_config *config = tw_caller_gpu(caller)->config;
    struct runtime *runtime = runtime_of(tw_caller_gpu(caller));
    uint64_t cycles = config->child_call_cycles + (caller->service->turn + UINT64_C(1)) * config->child_lane_cycles;
    uint64_t end = MAX(now + picoseconds_at(config, cycles), runtime->free_ps);
    runtime->free_ps = end + picoseconds_at(config, config->child_interval_cycles);
    return end;
}

struct command *caller_create_command(struct tw_caller *caller, struct tw_queue *queue,
                                      const struct tw_command *request, struct reason *why) {
    const struct command *parent = caller->command;
    struct command *command = command_create(queue, request, parent, why);
    if (!command) return NULL;
    struct engine *engine = queue->gpu->engine;
    command->ready_ps = engine_now(engine);
    if (ir_call_flags(caller->service->arguments[0]) & IR_QUEUES_WORK && parent->launch.timed &&
        command_takes_time(command))
        command->ready_ps = end_of_call(caller, command->ready_ps);
    engine_interrupt(engine);
    return command;
}

// Children go ahead of their parent's remaining blocks, which would otherwise fill the list of pending launches.
static void inherit(struct tw_launch *child, const struct command *parent) {
    child->runtime = parent->launch.request.runtime;
    child->priority = parent->launch.priority - !parent->depth;
    child->has_priority = true;
}

static void adopt(struct command *parent, struct launch *child, bool is_tail) {
    child->start = STARTS_FROM_DEVICE;
    child->has_parent = true;
    child->parent = parent->launch.number;
    child->made_ps = engine_now(parent->queue->gpu->engine);
    if (!is_tail) launch_overlaps(child, &parent->launch);
}

// A kernel can reach no pageable memory, which a transfer would take any other address for.
static bool is_in_reach(const struct tw_command *request, struct reason *why) {
    struct tw_allocation found;
    if (request->kind == TW_LAUNCH || (request->kind == TW_FILL ? memory_find(request->fill.to.address, &found)
                                                                : memory_find(request->copy.to.address, &found) &&
                                                                      memory_find(request->copy.from.address, &found)))
        return true;
    return because(why, "it can only use global memory");
}

enum tw_status tw_caller_enqueue(struct tw_caller *caller, uint64_t stream, const struct tw_command *command,
                                 struct reason *why) {
    struct command *parent = caller->command;
    bool is_unordered = stream == TW_TAIL_STREAM || stream == TW_UNORDERED_STREAM;
    struct tw_queue *queue = is_unordered ? family_unordered_queue(parent) : find_stream(caller, stream);
    if (!queue) because(why, "%#lx is not a stream that this grid has created", stream);
    if (!queue || !is_in_reach(command, why)) return TW_INVALID_VALUE;
    struct tw_command request = *command;
    if (request.kind == TW_LAUNCH) inherit(&request.launch, parent);
    struct command *child = caller_create_command(caller, queue, &request, why);
    if (!child) return TW_INVALID_VALUE;

    struct runtime *runtime = runtime_of(queue->gpu);
    runtime->pending++;
    runtime->busy_epoch = engine_epochs(queue->gpu->engine);
    calls_of(caller)->has_queued = true;
    child->depth = parent->depth + 1;
    if (request.kind == TW_LAUNCH) adopt(parent, &child->launch, stream == TW_TAIL_STREAM);
    if (stream == TW_TAIL_STREAM) {
        family_add_tail(parent, child);
        return TW_OK;
    }
    child->block_count = &block_of(caller)->unfinished;
    ++*child->block_count;
    family_add(parent, child);
    return TW_OK;
}

bool tw_caller_block_is_idle(const struct tw_caller *caller) { return !block_of(caller)->unfinished; }

bool calls_have_queued(const struct calls *calls) { return calls->has_queued; }

void calls_note_finish(const struct command *command) {
    if (!command->depth) return;
    const struct tw_gpu *gpu = command->queue->gpu;
    runtime_of(gpu)->pending--;
    runtime_of(gpu)->busy_epoch = engine_epochs(gpu->engine);
    if (command->block_count) --*command->block_count;
}

void calls_free(struct calls *calls) {
    if (!calls) return;
    table_each (slot, &calls->blocks) {
        const struct block_calls *block = slot->value;
        if (block->stream) tw_queue_release(block->stream);
        free(slot->value);
    }
    table_each (slot, &calls->thread_streams) tw_queue_release(slot->value);
    table_each (slot, &calls->streams) tw_queue_release(slot->value);
    table_each (slot, &calls->events) free_event(slot->value);
    table_each (slot, &calls->buffers) free_buffer(calls->gpu, slot->key - 1, slot->value);
    struct table *tables[] = {&calls->blocks,  &calls->errors, &calls->thread_streams,
                              &calls->streams, &calls->events, &calls->buffers};
    for (size_t i = 0; i < COUNT_OF(tables); i++) table_free(tables[i]);
    free(calls);
}

void calls_reset(const struct tw_gpu *gpu) {
    heap_destroy(&runtime_of(gpu)->heap);
    table_free(&runtime_of(gpu)->texts);
}
