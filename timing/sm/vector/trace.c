// Executes warps ahead of the clock, and leaves their traces (timing/sm/subcore/trace.h).
#include "timing/sm/vector/trace.h"

#include "ir/exec/stretch.h"
#include "timing/sm/vector/coalesce.h"

enum {
    TRACE_QUOTA = 256, // entries, after which a warp stops executing ahead
    LONGEST_SEGMENT = UINT8_MAX,
    LONGEST_SLEEP_NS = 1000000,
};

// There are thousands of traces, so they grow in few steps, and no further than a quota needs.
static void grow_trace(struct trace *trace, size_t wanted) {
    enum { SMALL = 16, MEDIUM = 64, FULL = TRACE_QUOTA + 2 * WARP_LANES };
    size_t capacity = wanted <= SMALL ? SMALL : wanted <= MEDIUM ? MEDIUM : round_up(wanted, FULL);
    trace->items = dense_grow(trace->items, trace->capacity * sizeof *trace->items, capacity * sizeof *trace->items);
    trace->capacity = capacity;
}

ALWAYS_INLINE union trace_entry *trace_room(struct trace *trace, unsigned entries) {
    if (UNLIKELY(trace->count + entries > trace->capacity)) grow_trace(trace, trace->count + entries);
    return trace->items + trace->count;
}

// ptxas has the lanes of an integer atomic on one address combine their operands first.
static bool combines_lanes(const struct exec_span *span, const struct op_cost *cost) {
    return span->access == EXEC_UPDATE && span->shape == SPAN_UNIFORM && !cost->is_float;
}

static bool is_lone_integer(const struct exec_span *span, const struct op_cost *cost) {
    return combines_lanes(span, cost) || (!cost->is_float && is_power_of_two(span->lanes));
}

ALWAYS_INLINE bool is_last_span(const struct exec_core *core, const struct exec_span *span) {
    return span + 1 == core->spans + core->span_count;
}

// The tags lie in banks, and so does the data.
ALWAYS_INLINE unsigned read_passes(const struct sm *sm, const struct exec_span *span, const struct line_access *lines,
                                   unsigned count) {
    unsigned tag_banks = sm->config->lsu_lines_per_cycle;
    unsigned for_tags = tag_banks == 4 && most_lines(span) == WARP_LANES ? passes_over_four_banks(lines, count)
                                                                         : tag_passes(lines, count, tag_banks);
    unsigned banks = sm->config->shared_banks;
    bool shares_no_word = count == count_lanes(span->lanes) && span->bytes <= 4; // as each lane has a line to itself
    unsigned for_data = shares_no_word ? passes_without_sharing(span, banks)
                                       : bank_passes_remembered(&sm->bench->bank_memo, span, banks);
    return MAX(for_tags, for_data);
}

unsigned FOR_THIS_ISA(list_lines)(const struct exec_span *span, struct line_access *lines) {
    uint32_t lanes_of[MAX_SPAN_LINES];
    return coalesce(span, lines, lanes_of);
}

static __attribute__((noinline)) void trace_lines(const struct sm *sm, struct trace *trace,
                                                  const struct exec_span *span, const struct op_cost *cost) {
    union trace_entry *entry = trace_room(trace, 1 + most_lines(span));
    struct line_access *lines = &entry[1].line;
    uint32_t lanes_of[MAX_SPAN_LINES];
    unsigned count = coalesce(span, lines, lanes_of), sectors = 0, lanes = count_lanes(span->lanes);
    for (unsigned i = 0; i < count; i++) sectors += sector_count(lines[i].sectors);
    unsigned passes = reads_constants(span->space, span->is_deferred) ? distinct_addresses(span)
                      : count > 1 && span->access == EXEC_READ        ? read_passes(sm, span, lines, count)
                                                                      : count;
    if (span->access == EXEC_UPDATE && !is_lone_integer(span, cost))
        for (unsigned i = 0; i < count; i++)
            lines[i].rounds = is_power_of_two(lanes_of[i]) ? 1 : atomic_rounds(span, lanes_of[i]);
    unsigned partial = partial_bytes(span, sectors);
    for (unsigned i = 0; partial && i < count; i++) lines[i].rounds = partial;
    const struct exec_host *host = sm->core->host;
    bool is_on_peer = UNLIKELY(host->is_on_peer) && host->is_on_peer(host->context, span->address);
    entry->span = (struct traced_span){passes,
                                       count,
                                       MIN(sectors, ideal_sectors(span)),
                                       lanes,
                                       span->space,
                                       span->access,
                                       .is_deferred = span->is_deferred,
                                       .is_last = is_last_span(sm->core, span),
                                       .is_on_peer = is_on_peer,
                                       .is_partial = partial};
    trace->count += 1 + count;
}

ALWAYS_INLINE void trace_span(const struct sm *sm, struct trace *trace, const struct exec_span *span,
                              const struct op_cost *cost) {
    unsigned banks = sm->config->shared_banks, passes, ideal = 0;
    bool is_plain = false;
    if (span->space == IR_SHARED) {
        passes = combines_lanes(span, cost) ? 1 : bank_passes_remembered(&sm->bench->bank_memo, span, banks);
        is_plain = sm->core->span_count == 1 && !(cost->is_float && span->access == EXEC_UPDATE);
        ideal = passes == 1 ? 1 : MIN(passes, ideal_passes(span, banks));
    } else if (span->space == IR_PARAM) {
        passes = distinct_addresses(span);
    } else {
        trace_lines(sm, trace, span, cost);
        return;
    }
    trace_room(trace, 1)->span = (struct traced_span){passes,
                                                      0,
                                                      ideal,
                                                      count_lanes(span->lanes),
                                                      span->space,
                                                      span->access,
                                                      .is_plain = is_plain,
                                                      .is_deferred = span->is_deferred,
                                                      .is_last = is_last_span(sm->core, span)};
    trace->count++;
}

ALWAYS_INLINE void trace_access(const struct sm *sm, struct trace *trace, const struct op_cost *cost) {
    const struct exec_core *core = sm->core;
    for (unsigned i = 0; i < core->span_count; i++) trace_span(sm, trace, &core->spans[i], cost);
    if (core->span_count) return;
    trace_room(trace, 1)->span = (struct traced_span){.is_plain = true, .is_last = true};
    trace->count++;
}

static void trace_sleep(const struct sm *sm, struct trace *trace, const struct exec_op *op, uint32_t lanes) {
    uint64_t nanoseconds = MIN(exec_row(sm->core, op->from[0])[__builtin_ctz(lanes)], LONGEST_SLEEP_NS);
    trace_room(trace, 1)->sleep_cycles = nanoseconds * sm->config->gpu_clock_mhz / 1000;
    trace->count++;
}

ALWAYS_INLINE struct segment close_segment(const struct exec_stretch *stretch) {
    struct exec_core *core = stretch->core;
    const struct exec_warp *executing = stretch->warp;
    stretch_close(stretch);
    static const uint8_t endings[] = {
        [WARP_DONE] = ENDS_WARP, [WARP_AT_COMMIT] = ENDS_AT_COMMIT, [WARP_FAULTED] = ENDS_IN_FAULT};
    unsigned ending = endings[executing->state] | (core->events & (EVENT_SWITCH | EVENT_ARRIVAL));
    if (core->events & EVENT_ARRIVAL && core->arrival.waits) ending |= ENDS_AT_BARRIER;
    core->events = 0;
    return (struct segment){executing->now.pc,    stretch->pc - stretch->start, count_lanes(stretch->lanes), ending,
                            core->arrival.number, core->arrival.expected};
}

ALWAYS_INLINE struct exec_stretch open_segment(struct sm *sm, struct timed_warp *warp,
                                               const struct exec_watcher *watcher) {
    trace_room(&warp->trace, 1);
    warp->trace.count++;
    return stretch_open(sm->core, warp->executing, exec_own_tallies(sm->core, warp->executing->block->launch), watcher);
}

ALWAYS_INLINE bool trace_one(struct sm *sm, struct timed_warp *warp, struct exec_stretch *stretch) {
    const struct op_cost *cost = &warp->costs[stretch->pc];
    stretch->core->span_count = 0;
    bool goes_on = stretch_run_one(stretch);
    if (cost->accesses) trace_access(sm, &warp->trace, cost);
    return goes_on;
}

ALWAYS_INLINE void trace_segment(struct sm *sm, struct timed_warp *warp, const struct exec_watcher *watcher) {
    uint32_t head = warp->trace.count;
    struct exec_stretch stretch = open_segment(sm, warp, watcher);
    do stretch_run_plain(&stretch);
    while (!warp->costs[stretch.pc].is_timely && trace_one(sm, warp, &stretch) && !stretch.core->events &&
           warp->trace.count < TRACE_QUOTA && stretch.pc - stretch.start < LONGEST_SEGMENT - LONGEST_PLAIN_RUN);
    warp->trace.items[head].segment = close_segment(&stretch);
}

static void forget_issued(struct trace *trace) {
    if (trace->next == trace->count) trace->next = trace->count = 0;
}

void FOR_THIS_ISA(trace_step)(struct sm *sm, unsigned slot) {
    struct timed_warp *warp = &sm->warps[slot];
    warp->block->is_pinned = true;
    forget_issued(&warp->trace);
    uint32_t head = warp->trace.count;
    struct exec_stretch stretch = open_segment(sm, warp, sm->core->watcher);
    trace_one(sm, warp, &stretch);
    if (warp->cost->kind == KIND_SLEEP)
        trace_sleep(sm, &warp->trace, &warp->executing->ops[stretch.start], stretch.lanes);
    warp->trace.items[head].segment = close_segment(&stretch);
    sm->core->released = 0;
}

// While a result is promised, only the scoreboard knows which instructions need it.
ALWAYS_INLINE bool can_run_ahead(const struct exec_core *core, const struct timed_warp *warp) {
    const struct exec_warp *executing = warp->executing;
    return executing->state == WARP_RUNNING && !(core->promised >> executing->slot & 1) &&
           warp->trace.count < TRACE_QUOTA && !warp->costs[executing->now.pc].is_timely;
}

ALWAYS_INLINE void run_ahead(struct sm *sm, unsigned slot, const struct exec_watcher *watcher) {
    struct exec_core *core = sm->core;
    uint64_t waiting = UINT64_C(1) << sm->warps[slot].executing->slot;
    while (waiting) {
        each_bit (own_slot, waiting) {
            struct timed_warp *warp = &sm->warps[core->warps[own_slot].hardware_slot];
            forget_issued(&warp->trace);
            while (can_run_ahead(core, warp) && !(core->released >> own_slot & 1)) trace_segment(sm, warp, watcher);
        }
        waiting = core->released;
        core->released = 0;
    }
}

void FOR_THIS_ISA(trace_ahead)(struct sm *sm, unsigned slot) {
    if (UNLIKELY(sm->core->watcher))
        run_ahead(sm, slot, sm->core->watcher);
    else
        run_ahead(sm, slot, NULL);
    struct timed_block *block = sm->warps[slot].block;
    // The next block reuses its registers and shared memory while the host still has them cached.
    if (block->executing->live_warps || block->is_pinned) return;
    exec_block_retire(sm->core, block->executing);
    block->executing = NULL;
}
