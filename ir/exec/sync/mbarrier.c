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

struct change {
    int64_t expected, pending, transactions;
};

// Returns false, and changes nothing, if a count would leave its range.
static bool apply(char *host, struct change change) {
    union mbarrier *barrier = (union mbarrier *)host;
    int64_t expected = barrier->expected + change.expected, pending = barrier->pending + change.pending;
    int64_t transactions = barrier->transactions + change.transactions;
    if (expected < 0 || pending < 0 || pending > LARGEST_COUNT || llabs(transactions) > LARGEST_COUNT) return false;
    barrier->expected = expected;
    barrier->pending = pending || transactions ? pending : expected;
    barrier->transactions = transactions;
    barrier->phase ^= !pending && !transactions;
    return true;
}

bool exec_mbarrier_change(struct exec_core *core, struct exec_block *block, uint32_t offset,
                          struct mbarrier_change change) {
    (void)core;
    return apply(block->shared + offset, (struct change){change.expected, change.pending, change.transactions});
}

void exec_async_complete(struct exec_warp *warp, uint32_t mark) {
    for (; fifo_length(&warp->signals) > warp->signals_made - mark; fifo_drop(&warp->signals, 1))
        apply(*fifo_front(&warp->signals), (struct change){.pending = -1});
}

unsigned exec_mbarrier_phase(const char *mbarrier) { return ((const union mbarrier *)mbarrier)->phase; }

unsigned exec_phase_of_copies(const struct exec_core *core, const struct exec_op *op, const char *mbarrier) {
    const union mbarrier *barrier = (const union mbarrier *)mbarrier;
    bool has_ended_phase = core->stops_for_results && op->variant && barrier->pending == barrier->expected;
    return barrier->phase ^ has_ended_phase;
}

static bool arrive(const struct exec_op *op, char *host, int64_t operand) {
    bool expects = op->variant, has_count = op->inst->source_count > 1 && !expects;
    int64_t count = has_count ? operand : 1;
    return apply(host,
                 (struct change){op->inst->opcode == IR_MBARRIER_DROP ? -count : 0, -count, expects ? operand : 0});
}

static bool arrive_after_copies(const struct exec_core *core, const struct exec_op *op, char *host) {
    bool adds_arrival = !op->variant;
    // Without a clock to wait by, the copies have landed already.
    if (core->stops_for_results) return adds_arrival || apply(host, (struct change){.pending = -1});
    fifo_push(&core->warp->signals, host);
    core->warp->signals_made++;
    return !adds_arrival || apply(host, (struct change){.pending = 1});
}

static bool run_lane(const struct exec_core *core, const struct exec_op *op, unsigned lane, char *host) {
    const u32 *second = exec_row(core, op->from[1]);
    int64_t operand = op->inst->source_count > 1 ? second[lane] : 0;
    union mbarrier *barrier = (union mbarrier *)host, before = *barrier;
    switch (op->inst->opcode) {
    case IR_MBARRIER_INIT:
        *barrier = (union mbarrier){0};
        barrier->expected = barrier->pending = operand;
        return operand <= LARGEST_COUNT;
    case IR_MBARRIER_INVAL: *barrier = (union mbarrier){0}; return true;
    case IR_MBARRIER_EXPECT: return apply(host, (struct change){.transactions = operand});
    case IR_MBARRIER_COMPLETE: return apply(host, (struct change){.transactions = -operand});
    case IR_CP_ASYNC_ARRIVE: return arrive_after_copies(core, op, host);
    case IR_MBARRIER_ARRIVE:
    case IR_MBARRIER_DROP:
        write_lane(exec_row(core, op->to[0]), lane, before.bits, sizeof before);
        return arrive(op, host, operand);
    default: {
        unsigned awaited = op->variant ? operand & 1 : (union mbarrier){READ_LANE(u64, second, lane)}.phase;
        exec_set_predicate(core, op->to[0], -(uint32_t)(awaited != before.phase), 1U << lane);
        return true;
    }
    }
}

HANDLER(access_barriers) {
    struct address_operand operand = address_in(core, op, 0, op->inst->space);
    enum exec_access access = ir_is(op->inst, IR_STORES) ? EXEC_WRITE : EXEC_READ;
    core->span_count = 0;
    lanes = cluster_signal_peers(core, op, lanes);
    for (const struct exec_span *span;
         lanes && (span = next_shared_span(core, op, operand, sizeof(union mbarrier), access, lanes));
         lanes &= ~span->lanes)
        each_bit (lane, span->lanes)
            if (!run_lane(core, op, lane, span->host + span->offset[lane]))
                exec_raise(core, FAULT_BAD_MBARRIER, op, lane);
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
        return select_handler(op, access_barriers);
    }
}
