// What the model calls when it runs under other policies than its inlined defaults, or under an access trace.
// Each *_attach leaves the hooks NULL when they are not needed, and the model tests for that before the other calls.
#pragma once

#include "timing/memory/l2/l2.h"
#include "timing/policy/adapters/cache.h"
#include "timing/policy/adapters/describe.h"
#include "timing/sm/load_store/lsu.h"

// l1.c
void l1_hooks_attach(struct sm *sm);
void l1_hooks_free(struct sm *sm);
// Says which instruction the next access is from.
void l1_hooks_begin(struct l1 *l1, const struct l1_access *access, const struct op_cost *cost,
                    const struct buffered_span *span);
// The steps of each of its lines. L1 asks whether it bypasses, and sends a request for it, only where that applies.
void l1_hooks_look_up(struct l1 *l1, struct line_access line, unsigned position);
bool l1_hooks_bypasses(const struct l1 *l1);
void l1_hooks_send(struct l1 *l1, struct packet *request, struct line_access line);
void l1_hooks_served(struct l1 *l1, unsigned hits);
// With hooks, a packet's tag names its origin. This gives the reply with its own tag, and makes room for a fill.
const struct packet *l1_hooks_receive(struct l1 *l1, const struct packet *reply);
// Sends the dirty lines to L2, as the last warp of a launch leaves the SM.
void l1_hooks_write_back(struct sm *sm, unsigned slot);
// For the memory side, which must not run while the packet's SM does.
struct tw_request *l1_hooks_origin(const struct l1 *l1, const struct packet *packet);

// l2.c
void l2_hooks_attach(struct l2 *l2, struct sm *const *sms);
void l2_hooks_free(struct l2 *l2);
// These three say what L2 serves from now on. Times are in ticks.
void l2_hooks_visit(struct l2 *l2, const struct packet *packet, uint64_t time);
void l2_hooks_fill(struct l2 *l2, const struct miss *miss, uint64_t time);
void l2_hooks_warm(struct l2 *l2, struct touch touch, const struct timed_launch *launch, uint64_t now);
// A slice has looked the request up.
void l2_hooks_look_up(struct slice *slice, unsigned hits);
// A read has been to its home slice, which may now prefetch.
void l2_hooks_load(const struct l2 *l2, uint32_t key);
// A write, at its home slice.
// Returns the sectors that need nothing more from DRAM.
unsigned l2_hooks_write(struct l2 *l2, uint32_t key, unsigned sectors, bool is_partial);
// What caused a miss, or NULL if L2 did.
struct tw_request *l2_hooks_cause(const struct l2 *l2, const struct miss *miss);

// dram.c
void dram_hooks_attach(struct dram_channel *channel, uint32_t number, const struct l2 *l2, struct site *site);
// A request has just joined the queue.
void dram_hooks_arrive(struct dram_channel *channel, const dram_queue *queue, uint32_t line, unsigned sectors);
unsigned dram_hooks_pick(struct dram_channel *channel, const struct dram_request *requests, unsigned count);
const struct tw_dram_request *dram_hooks_serve_request(struct tw_self *self, unsigned position);

// trace.c
// Adds a row for what the site is serving.
struct traced_access *trace_access(struct site *site, enum tw_level level, uint32_t unit);
