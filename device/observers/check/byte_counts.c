// --check sync, for mbarriers that count bytes: over its life, one must get as many as it is told to expect. Within a
// phase either may come first, so only the totals tell.
#include "device/observers/check/findings.h"
#include "device/observers/check/places.h"
#include "ir/exec/cluster/signals.h"

static const struct finding_kind wrong_count = {CHECK_SYNC, "wrong-byte-count", "wrong byte count for an mbarrier",
                                                "In each phase, expect_tx must add up to the bytes of all copies that "
                                                "name the mbarrier. A box counts in full, also "
                                                "past the tensor's edge, and so does what a peer's multicast brings.",
                                                false};

struct account {
    uint32_t mbarrier;
    uint64_t expected, brought;
    struct witness expecting, bringing; // the latest
};
typedef ARRAY(struct account) accounts;

struct count_check {
    const struct observed_launch *launch;
    block_states blocks;
    int32_t bytes[WARP_LANES]; // of the step under way, whose result may take its operand's place
};

static bool counts_bytes(const struct ir_inst *inst) {
    return inst->opcode == IR_MBARRIER_EXPECT || inst->opcode == IR_MBARRIER_COMPLETE || ir_has(inst, MOD_EXPECT_TX);
}

static bool wants(enum ir_opcode opcode) {
    bool changes_mbarrier = ir_ops[opcode].flags & IR_ON_MBARRIER && ir_ops[opcode].flags & IR_STORES;
    return changes_mbarrier || ir_ops[opcode].unit == IR_UNIT_BULK || opcode == IR_ASYNC_STORED;
}

static void *launch_starting(void *context, const struct observed_launch *launch) {
    (void)context;
    bool has_mbarriers = false;
    array_each (op, &launch->exec->kernel->ops) has_mbarriers |= op->inst->opcode == IR_MBARRIER_INIT;
    if (!has_mbarriers) return NULL;
    struct count_check *check = NEW(struct count_check);
    *check = (struct count_check){.launch = launch, .blocks = block_states_create(launch)};
    return check;
}

static void launch_ended(void *state, const struct observed_launch *launch) {
    (void)launch;
    free((void *)((struct count_check *)state)->blocks);
    free(state);
}

static void block_started(void *state, const struct exec_core *core, const struct exec_block *block) {
    *state_of_block(((struct count_check *)state)->blocks, core, block) = NEW(accounts);
}

static struct account *account_of(accounts *all, uint32_t mbarrier) {
    array_each (account, all)
        if (account->mbarrier == mbarrier) return account;
    array_push(all, {.mbarrier = mbarrier});
    return &array_last(all);
}

// `bytes` are negative if they are brought.
static void enter(accounts *all, uint32_t mbarrier, int32_t bytes, struct witness witness) {
    if (!bytes) return;
    struct account *account = account_of(all, mbarrier);
    witness.doing = bytes > 0 ? "expect_tx" : "copy";
    *(bytes > 0 ? &account->expected : &account->brought) += llabs(bytes);
    *(bytes > 0 ? &account->expecting : &account->bringing) = witness;
}

static void settle(const struct count_check *check, struct account *account) {
    if (account->expected != account->brought) {
        char *detail = must_format("%lu were expected in all, and %lu came", account->expected, account->brought);
        report_finding(&(struct finding){&wrong_count, check->launch,
                                         account->expected ? account->expecting : account->bringing,
                                         account->expected ? account->bringing : (struct witness){0}, IR_SHARED,
                                         account->mbarrier, MBARRIER_BYTES, detail, .count = 1});
        free(detail);
    }
    *account = (struct account){.mbarrier = account->mbarrier};
}

// After a deadlock, only those count that lack nothing but the right bytes.
static void block_ending(void *state, const struct exec_core *core, const struct exec_block *block) {
    const struct count_check *check = state;
    accounts *all = *state_of_block(check->blocks, core, block);
    enum tw_status status = check->launch->launch->status;
    array_each (account, all)
        if (status == TW_OK ||
            (status == TW_DEADLOCK && !exec_mbarrier_counts(block->shared + account->mbarrier).pending))
            settle(check, account);
    array_free(all);
    free(all);
}

static void before_step(void *state, const struct observed_step *step) {
    struct count_check *check = state;
    each_bit (lane, counts_bytes(step->op->inst) ? step->executed : 0)
        check->bytes[lane] = exec_mbarrier_change_by(step->core, step->op, lane).transactions;
}

// In a cluster of several blocks, all that st.async brings comes in parcels.
static void after_step(void *state, const struct observed_step *step) {
    struct count_check *check = state;
    accounts *all = *state_of_block(check->blocks, step->core, step->warp->block);
    const struct exec_op *op = step->op;
    enum ir_opcode opcode = op->inst->opcode;
    for (const struct bulk_copy *copy = step->copies; copy < step->copies + step->copy_count; copy++)
        if (copy->reaches_own_block)
            enter(all, copy->mbarrier, -(int32_t)copy->bytes, witness_of(step, copy->lane, NULL));
    each_bit (lane, opcode == IR_ASYNC_STORED && !step->warp->block->cluster && !step->fault ? step->executed : 0)
        enter(all, shared_offset(cluster_mbarrier_of_store(step->core, op, lane)),
              -(int32_t)observed_rows(step, op->from[2])[lane], witness_of(step, lane, NULL));
    for (const struct exec_span *span = step->spans; span < step->spans + step->span_count; span++)
        each_bit (lane, span->space == IR_SHARED ? span->lanes : 0)
            if (counts_bytes(op->inst))
                enter(all, address_of_lane(span, lane), check->bytes[lane], witness_of(step, lane, NULL));
            else if (opcode == IR_MBARRIER_INIT || opcode == IR_MBARRIER_INVAL)
                settle(check, account_of(all, address_of_lane(span, lane)));
}

static void received(void *state, const struct exec_core *core, const struct exec_parcel *parcel) {
    if (!parcel->change.transactions) return;
    const struct exec_origin *from = &parcel->origin;
    enter(*state_of_block(((struct count_check *)state)->blocks, core, parcel->block), parcel->mbarrier,
          parcel->change.transactions,
          (struct witness){from->op, NULL, cluster_block_index(from->cluster, from->rank), from->thread});
}

const struct observer byte_count_checker = {
    .sees_only_wanted = true,
    .launch_starting = launch_starting,
    .block_started = block_started,
    .wants = wants,
    .before_step = before_step,
    .after_step = after_step,
    .received = received,
    .block_ending = block_ending,
    .launch_ended = launch_ended,
};
