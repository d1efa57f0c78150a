// Barriers in shared memory that threads poll.
#include "ir/exec/sync/mbarrier.h"

#include "ir/exec/async.h"
#include "ir/exec/cluster/signals.h"
#include "ir/exec/vector/transfer.h"

enum { LARGEST_COUNT = (1 << 20) - 1 };

// The 64 bits of an mbarrier, and of the token that an arrival returns, are opaque to programs.
union mbarrier {
    uint64_t bits;
    struct {
        uint64_t expected : 20, pending : 20, phase : 1;
        int64_t transactions : 23;
    };
};

void exec_end_sleep(struct exec_warp *warp) {
    warp->state = WARP_RUNNING;
    warp->block->sleeping_warps &= ~(UINT64_C(1) << warp->slot);
}

bool exec_mbarrier_change(struct exec_core *core, struct exec_block *block, uint32_t address,
                          struct mbarrier_change change) {
    union mbarrier *barrier = (union mbarrier *)(block->shared + address);
    int64_t expected = (int64_t)barrier->expected + change.expected,
            pending = (int64_t)barrier->pending + change.pending;
    int64_t transactions = (int64_t)barrier->transactions + change.transactions;
    if (expected < 0 || pending < 0 || pending > LARGEST_COUNT || llabs(transactions) > LARGEST_COUNT) return false;
    bool ends_phase = !pending && !transactions;
    barrier->expected = expected;
    barrier->pending = ends_phase ? expected : pending;
    barrier->transactions = transactions;
    barrier->phase ^= ends_phase;
    each_bit (slot, ends_phase ? block->sleeping_warps : 0)
        if (core->warps[slot].wait.mbarrier == address) exec_end_sleep(&core->warps[slot]);
    return true;
}

void exec_async_complete(struct exec_core *core, struct exec_warp *warp, uint32_t mark) {
    for (; fifo_length(&warp->signals) > warp->signals_made - mark; fifo_drop(&warp->signals, 1))
        exec_mbarrier_change(core, warp->block, *fifo_front(&warp->signals), (struct mbarrier_change){.pending = -1});
}

bool exec_awaits_mbarrier(const struct exec_warp *warp) {
    return warp->wait.op && exec_mbarrier_phase(warp->block->shared + warp->wait.mbarrier) == warp->wait.phase;
}

struct mbarrier_change exec_mbarrier_counts(const char *mbarrier) {
    const union mbarrier *barrier = (const union mbarrier *)mbarrier;
    return (struct mbarrier_change){barrier->expected, barrier->pending, barrier->transactions};
}

unsigned exec_mbarrier_phase(const char *mbarrier) { return ((const union mbarrier *)mbarrier)->phase; }

unsigned exec_phase_of_copies(const struct exec_core *core, const struct exec_op *op, const char *mbarrier) {
    const union mbarrier *barrier = (const union mbarrier *)mbarrier;
    bool has_ended_phase = core->stops_for_results && op->variant && barrier->pending == barrier->expected;
    return barrier->phase ^ has_ended_phase;
}

struct mbarrier_change exec_mbarrier_change_by(const struct exec_core *core, const struct exec_op *op, unsigned lane) {
    const struct ir_inst *inst = op->inst;
    int32_t operand = inst->source_count > 1 ? (int32_t)MIN(exec_row(core, op->from[1])[lane], INT32_MAX) : 1;
    bool expects = op->variant;
    int32_t arrivals = expects ? 1 : operand, bytes = expects ? operand : 0;
    switch (inst->opcode) {
    case IR_MBARRIER_ARRIVE: return (struct mbarrier_change){0, -arrivals, bytes};
    case IR_MBARRIER_DROP: return (struct mbarrier_change){-arrivals, -arrivals, bytes};
    case IR_MBARRIER_EXPECT: return (struct mbarrier_change){.transactions = operand};
    default: return (struct mbarrier_change){.transactions = -operand};
    }
}

static bool arrive_after_copies(struct exec_core *core, const struct exec_op *op, uint32_t address) {
    struct exec_warp *warp = core->warp;
    int32_t pending = !op->variant; // without .noinc, it adds the arrival that it will make
    if (core->stops_for_results) {  // there is no clock to wait by, so the copies have landed already
        pending--;
    } else {
        fifo_push(&warp->signals, address);
        warp->signals_made++;
    }
    return !pending || exec_mbarrier_change(core, warp->block, address, (struct mbarrier_change){.pending = pending});
}

static bool change_for_lane(struct exec_core *core, const struct exec_op *op, unsigned lane, uint32_t address) {
    union mbarrier *barrier = (union mbarrier *)(core->warp->block->shared + address);
    switch (op->inst->opcode) {
    case IR_MBARRIER_INIT:
        *barrier = (union mbarrier){0};
        barrier->expected = barrier->pending = exec_row(core, op->from[1])[lane];
        return exec_row(core, op->from[1])[lane] <= LARGEST_COUNT;
    case IR_MBARRIER_INVAL: *barrier = (union mbarrier){0}; return true;
    case IR_CP_ASYNC_ARRIVE: return arrive_after_copies(core, op, address);
    default:
        if (op->inst->result_count) write_lane(exec_row(core, op->to[0]), lane, barrier->bits, sizeof *barrier);
        return exec_mbarrier_change(core, core->warp->block, address, exec_mbarrier_change_by(core, op, lane));
    }
}

HANDLER(change_barriers) {
    struct address_operand operand = address_in(core, op, 0, op->inst->space);
    core->span_count = 0;
    lanes = cluster_signal_peers(core, op, lanes);
    for (const struct exec_span *span;
         lanes && (span = next_shared_span(core, op, operand, MBARRIER_BYTES, EXEC_WRITE, lanes));
         lanes &= ~span->lanes)
        each_bit (lane, span->lanes)
            if (!change_for_lane(core, op, lane, span->address + span->offset[lane]))
                exec_raise(core, FAULT_BAD_MBARRIER, op, lane);
}

// The lanes whose phase has ended.
static uint32_t test_span(const struct exec_core *core, const struct exec_op *op, const struct exec_span *span) {
    const u32 *second = exec_row(core, op->from[1]);
    uint32_t passed = 0;
    if (op->variant && span->shape == SPAN_UNIFORM) {
        ROW differs[WARP_LANES];
        u32 phase = exec_mbarrier_phase(span->host);
        EVERY_LANE (lane) differs[lane] = -((second[lane] ^ phase) & 1);
        return lanes_where(differs) & span->lanes;
    }
    each_bit (lane, span->lanes) {
        unsigned awaited = op->variant ? second[lane] & 1 : (union mbarrier){READ_LANE(u64, second, lane)}.phase;
        passed |= (uint32_t)(awaited != exec_mbarrier_phase(span->host + span->offset[lane])) << lane;
    }
    return passed;
}

// The whole warp sleeps, so it must have no other lanes that could run meanwhile.
static bool may_sleep(const struct exec_core *core, const struct exec_op *op) {
    array_each (split, &core->warp->others)
        if (!split->is_waiting) return false;
    return (op->inst->opcode == IR_MBARRIER_TRY || op->inst->opcode == IR_MBARRIER_TRY_PARITY) &&
           !core->warp->wait.has_slept && core->span_count == 1 && core->spans->shape == SPAN_UNIFORM;
}

HANDLER(test_barriers) {
    struct exec_warp *warp = core->warp;
    struct address_operand operand = address_in(core, op, 0, op->inst->space);
    struct exec_wait wait = {0};
    uint32_t passed = 0;
    core->span_count = 0;
    const struct exec_span *span;
    for (uint32_t rest = lanes; rest; rest &= ~span->lanes) {
        if (!(span = next_shared_span(core, op, operand, MBARRIER_BYTES, EXEC_READ, rest))) return;
        passed |= test_span(core, op, span);
        if (!(span->lanes & ~passed)) continue;
        int32_t offset = span->offset[__builtin_ctz(span->lanes & ~passed)];
        wait = (struct exec_wait){op, span->address + offset, exec_mbarrier_phase(span->host + offset), false};
    }
    wait.has_slept = !passed && may_sleep(core, op);
    warp->wait = wait;
    if (!wait.has_slept) return exec_set_predicate(core, op->to[0], passed, lanes);
    core->span_count = 0; // the test that counts is the next
    warp->now.pc--;
    warp->state = WARP_AT_MBARRIER;
    warp->block->sleeping_warps |= UINT64_C(1) << warp->slot;
}

HANDLER(count_pending) {
    each_bit (lane, lanes)
        exec_row(core, op->to[0])[lane] = (union mbarrier){READ_LANE(u64, exec_row(core, op->from[0]), lane)}.pending;
}

bool select_mbarrier(struct exec_op *op) {
    const struct ir_inst *inst = op->inst;
    switch (inst->opcode) {
    case IR_MBARRIER_PENDING: return select_handler(op, count_pending);
    default:
        if (!ir_is(inst, IR_ON_MBARRIER)) return false;
        op->variant = ir_has(inst, MOD_EXPECT_TX, MOD_NOINC) || inst->opcode == IR_MBARRIER_TEST_PARITY ||
                      inst->opcode == IR_MBARRIER_TRY_PARITY;
        return select_handler(op, ir_is(inst, IR_LOADS) ? test_barriers : change_barriers);
    }
}
