// What waits for the end of an epoch: the commit of a core's log, fences, and the device's services such as printf.
#include "ir/exec/cluster/cluster.h"
#include "ir/exec/decode.h"
#include "ir/exec/memory/access.h"

#include <string.h>

// The warp has stood still since it asked, so its registers and its stack hold the arguments. Returns whether anything
// changed.
static bool serve(struct exec_core *core, const struct exec_part *part) {
    const struct exec_op *op = part->op;
    const struct ir_inst *inst = op->inst;
    bool changed = false;
    exec_enter_frame(core, core->warp, part->frame);
    each_bit (lane, part->lanes) {
        struct exec_service service = {inst->opcode, .turn = __builtin_popcount(part->lanes & low_bits(lane))};
        for (unsigned i = 0; i < inst->source_count; i++) {
            const uint32_t *row = exec_row(core, op->args[inst->result_count + i]);
            service.arguments[i] =
                row[lane] | (ir_rows(ir_sources(inst)[i].type) > 1 ? (uint64_t)row[WARP_LANES + lane] << 32 : 0);
        }
        core->host->serve(core->host->context, &(struct exec_thread){core, core->warp, lane}, &service);
        changed |= !service.only_waits;
        struct exec_fault *fault = service.fault ? exec_raise(core, service.fault, op, lane) : NULL;
        if (fault) fault->address = service.arguments[0], fault->cause = service.cause;
        for (unsigned i = 0; i < inst->result_count; i++)
            for (unsigned row = 0; row < MIN(ir_rows(inst->operands[i].type), 2); row++)
                exec_row(core, op->args[i])[row * WARP_LANES + lane] = service.results[i] >> 32 * row;
    }
    return changed;
}

bool exec_replay(struct exec_core *core, const struct deferred *access, bool is_global) {
    const struct exec_op *op = access->part.op;
    const struct log_row *saved = &core->log.rows.items[access->first_row];
    if (access->reduction.type) return exec_reduce(access->reduction, access->host, saved, access->bytes);
    const int32_t *offset = (const int32_t *)saved->lane;
    const uint32_t *rows[MAX_ACCESS_WORDS];
    for (size_t i = 0; i < MIN(MAX_ACCESS_WORDS, core->log.rows.count - access->first_row - 1); i++)
        rows[i] = saved[1 + i].lane;

    struct lane_words words;
    bool changed = access->access == EXEC_UPDATE &&
                   exec_apply_atomic(op, access->host, offset, access->part.lanes, rows, &words, is_global);
    each_bit (lane, access->access == EXEC_UPDATE ? 0 : access->part.lanes)
        for (unsigned word = 0; word < words_for(access->bytes); word++) {
            char *memory = access->host + offset[lane] + 4 * word;
            words.row[word][lane] = 0;
            memcpy(&words.row[word][lane], memory, MIN(access->bytes, 4));
            if (access->access == EXEC_READ) continue;
            changed |= memcmp(memory, &saved[1 + word].lane[lane], MIN(access->bytes, 4)) != 0;
            memcpy(memory, &saved[1 + word].lane[lane], MIN(access->bytes, 4));
        }
    if (!op->memory.has_result) return changed;
    exec_enter_frame(core, access->warp, access->part.frame);
    exec_deliver(core, op, &words, access->part.lanes);
    return changed;
}

void exec_commit_deferred(struct exec_core *core, bool *changed) {
    array_each (entry, &core->log.deferred) {
        core->warp = entry->warp;
        if (!(entry->host ? exec_replay(core, entry, true) : serve(core, &entry->part))) continue;
        core->changers |= UINT64_C(1) << entry->warp->slot;
        if (changed) *changed = true;
    }
    if (UNLIKELY(core->peer_accesses.count) && cluster_commit_accesses(core) && changed) *changed = true;
    log_clear(&core->log);
    each_bit (slot, core->awaiting_commit)
        if (core->warps[slot].state == WARP_AT_COMMIT) core->warps[slot].state = WARP_RUNNING;
    core->awaiting_commit = core->promised = 0;
}

static void request_service(struct exec_core *core, const struct exec_op *op, uint32_t lanes) {
    log_defer(&core->log, core->warp, (struct exec_part){op, lanes, core->warp->now.frame}, NULL, NULL, 0);
    exec_await_commit(core);
}

// A core's own accesses are always in order, so only a fence that other SMs can observe has anything to wait for.
static void fence(struct exec_core *core, const struct exec_op *op, uint32_t lanes) {
    (void)lanes;
    if (op->variant && !log_is_empty(&core->log)) exec_await_commit(core);
}

bool select_service(struct exec_op *op) {
    enum ir_unit unit = ir_ops[op->inst->opcode].unit;
    if (unit == IR_UNIT_FENCE) op->variant = !ir_has(op->inst, MOD_CTA);
    return select_handler(op, unit == IR_UNIT_SERVICE ? request_service : unit == IR_UNIT_FENCE ? fence : NULL);
}
