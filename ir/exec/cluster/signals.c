#include "ir/exec/cluster/signals.h"

#include "ir/exec/cluster/parcel.h"
#include "ir/exec/decode.h"
#include "ir/exec/vector/transfer.h"

static bool may_signal_peer(enum ir_opcode opcode) {
    return opcode == IR_MBARRIER_ARRIVE || opcode == IR_MBARRIER_DROP || opcode == IR_MBARRIER_EXPECT ||
           opcode == IR_MBARRIER_COMPLETE;
}

uint32_t cluster_signal_peers(struct exec_core *core, const struct exec_op *op, uint32_t lanes) {
    if (!core->warp->block->cluster || !may_signal_peer(op->inst->opcode)) return lanes;
    struct address_operand operand = address_in(core, op, 0, op->inst->space);
    uint32_t remote = 0;
    each_bit (lane, lanes) remote |= (uint32_t)is_peer_address(core->warp->block, lane_address(operand, lane)) << lane;
    for (const struct exec_span *span; remote; remote &= ~span->lanes, lanes &= ~span->lanes) {
        if (!(span = another_span(core, op, operand, sizeof(uint64_t), EXEC_WRITE, remote))) return 0;
        if (span->space != IR_PEER) break;
        each_bit (lane, span->lanes)
            parcel_send_signal(core, op, lane, rank_of_span(span), shared_offset(span->address + span->offset[lane]),
                               exec_mbarrier_change_by(core, op, lane));
    }
    return lanes;
}

uint32_t cluster_mbarrier_of_store(const struct exec_core *core, const struct exec_op *op, unsigned lane) {
    uint32_t to = lane_address(address_in(core, op, 0, IR_SHARED), lane);
    return to - shared_offset(to) + shared_offset(lane_address(address_in(core, op, 1, IR_SHARED), lane));
}

static void complete_bytes(struct exec_core *core, const struct exec_op *op, unsigned lane, uint32_t mbarrier,
                           int32_t bytes) {
    struct exec_block *block = core->warp->block;
    uint32_t rank = rank_at(block, mbarrier), offset = shared_offset(mbarrier);
    struct mbarrier_change change = {.transactions = -bytes};
    bool is_aligned = offset % sizeof(uint64_t) == 0;
    if (!block->launch->has_clusters) {
        exec_raise(core, FAULT_NO_CLUSTER, op, lane);
        return;
    }
    if (!cluster_check_access(core, op, lane, rank, offset, sizeof(uint64_t))) return;
    if (is_aligned && block->cluster)
        parcel_send_signal(core, op, lane, rank, offset, change);
    else if (!is_aligned || !exec_mbarrier_change(core, block, offset, change))
        exec_raise(core, FAULT_BAD_MBARRIER, op, lane);
}

// The second half of st.async and red.async. Lanes that name one mbarrier make one signal.
static void count_stored_bytes(struct exec_core *core, const struct exec_op *op, uint32_t lanes) {
    for (uint32_t alike; lanes; lanes &= ~alike) {
        unsigned first = __builtin_ctz(lanes);
        uint32_t mbarrier = cluster_mbarrier_of_store(core, op, first);
        alike = 0;
        each_bit (lane, lanes) alike |= (uint32_t)(cluster_mbarrier_of_store(core, op, lane) == mbarrier) << lane;
        complete_bytes(core, op, first, mbarrier, (int32_t)(count_lanes(alike) * exec_row(core, op->from[2])[first]));
    }
}

bool select_async_store(struct exec_op *op) {
    return op->inst->opcode == IR_ASYNC_STORED && select_handler(op, count_stored_bytes);
}
