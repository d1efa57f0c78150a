// Reorders straight-line code as ptxas does: loads go early and independent chains interleave, since a warp issues in
// order and stalls at the first operand that is not ready. The latencies here only rank instructions, as a compiler's
// do; the timing model has its own.
#include "ir/passes/analysis/facts.h"
#include "ir/passes/passes.h"

#include <string.h>

enum {
    LONGEST_RUN = 128,
    SHORTEST_REACH = 16,
    ROW_BUDGET = 20, // registers that reordering may keep live, unless the written order needs more
    INDEPENDENT = -1,
};

struct run {
    struct ir_inst *code;
    unsigned count;
    int16_t delay[LONGEST_RUN][LONGEST_RUN]; // [earlier][later]: cycles between them, or INDEPENDENT
    bool feeds[LONGEST_RUN][LONGEST_RUN];    // [earlier][later]: later reads a result of earlier
    unsigned height[LONGEST_RUN];            // the longest chain of delays from here on
};

struct progress {
    bool placed[LONGEST_RUN];
    unsigned waits_for[LONGEST_RUN], readers_left[LONGEST_RUN], ready_at[LONGEST_RUN];
    unsigned cycle, live_rows;
};

static int latency(const struct ir_inst *inst) {
    if (inst->saving == IR_SAVES_ALL) return 0;
    if (ir_is(inst, IR_LOADS)) return inst->space == IR_SHARED || inst->space == IR_CONST ? 24 : 200;
    enum ir_unit unit = ir_ops[inst->opcode].unit;
    if (unit == IR_UNIT_SFU || unit == IR_UNIT_SPECIAL || unit == IR_UNIT_CONVERT || ir_is(inst, IR_MOVABLE)) return 20;
    return inst->type[0] == IR_F64 ? 8 : 4;
}

static bool reads_result_of(struct ir_inst *reader, const struct ir_inst *writer) {
    for (int i = -1; i < reader->source_count; i++)
        if (read_at(reader, i)->kind == IR_REGISTER && writes_register(writer, read_at(reader, i)->index)) return true;
    return false;
}

static bool share_a_result(const struct ir_inst *a, const struct ir_inst *b) {
    for (unsigned i = 0; i < a->result_count; i++)
        if (a->operands[i].kind == IR_REGISTER && writes_register(b, a->operands[i].index)) return true;
    return false;
}

static bool is_read_only(const struct ir_inst *inst) {
    return inst->opcode == IR_LD && (inst->space == IR_CONST || inst->space == IR_PARAM || ir_has(inst, MOD_NC));
}

static uint64_t access_bytes(const struct ir_inst *inst) {
    return (uint64_t)ir_bits(inst->type[0]) / 8 * (inst->opcode == IR_LD ? inst->result_count : inst->source_count - 1);
}

// Two accesses at different offsets from one base. Whatever changes that base between them keeps them in order.
static bool are_apart(const struct ir_inst *a, const struct ir_inst *b) {
    if ((a->opcode != IR_LD && a->opcode != IR_ST) || (b->opcode != IR_LD && b->opcode != IR_ST)) return false;
    const struct ir_operand *first = ir_sources(a), *second = ir_sources(b);
    uint32_t distance = second->value - first->value;
    return a->space == b->space && first->kind == second->kind && first->index == second->index &&
           distance >= access_bytes(a) && -distance >= access_bytes(b) && (a->opcode == IR_LD || b->opcode == IR_LD);
}

static bool may_conflict(const struct ir_inst *a, const struct ir_inst *b) {
    unsigned first = ir_ops[a->opcode].flags & (IR_LOADS | IR_STORES),
             second = ir_ops[b->opcode].flags & (IR_LOADS | IR_STORES);
    if (!first || !second || !((first | second) & IR_STORES) || is_read_only(a) || is_read_only(b)) return false;
    return (a->space == b->space || a->space == IR_GENERIC || b->space == IR_GENERIC) && !are_apart(a, b);
}

static void find_dependences(struct run *run) {
    for (unsigned i = run->count; i-- > 0;) {
        struct ir_inst *earlier = &run->code[i];
        run->height[i] = earlier->result_count ? latency(earlier) : 0;
        for (unsigned j = i + 1; j < run->count; j++) {
            struct ir_inst *later = &run->code[j];
            run->feeds[i][j] = reads_result_of(later, earlier);
            bool follows =
                reads_result_of(earlier, later) || share_a_result(earlier, later) || may_conflict(earlier, later);
            run->delay[i][j] = (int16_t)(run->feeds[i][j] ? latency(earlier) : follows ? 1 : INDEPENDENT);
            if (run->delay[i][j] != INDEPENDENT)
                run->height[i] = MAX(run->height[i], run->delay[i][j] + run->height[j]);
        }
    }
}

static struct progress start(const struct run *run) {
    struct progress progress = {0};
    for (unsigned i = 0; i < run->count; i++)
        for (unsigned j = i + 1; j < run->count; j++) {
            progress.waits_for[j] += run->delay[i][j] != INDEPENDENT;
            progress.readers_left[i] += run->feeds[i][j];
        }
    return progress;
}

static unsigned result_rows(const struct ir_inst *inst) {
    return inst->result_count ? inst->result_count * ir_rows(inst->operands[0].type) : 0;
}

static void place(const struct run *run, struct progress *progress, unsigned chosen) {
    progress->placed[chosen] = true;
    progress->cycle = MAX(progress->cycle + 1, progress->ready_at[chosen]);
    if (progress->readers_left[chosen]) progress->live_rows += result_rows(&run->code[chosen]);
    for (unsigned i = 0; i < chosen; i++)
        if (run->feeds[i][chosen] && !--progress->readers_left[i]) progress->live_rows -= result_rows(&run->code[i]);
    for (unsigned j = chosen + 1; j < run->count; j++) {
        if (run->delay[chosen][j] == INDEPENDENT) continue;
        progress->waits_for[j]--;
        progress->ready_at[j] = MAX(progress->ready_at[j], progress->cycle + run->delay[chosen][j]);
    }
}

// What can issue soonest, and of those the one with most behind it. Short of registers, the written order.
// It looks at most `reach` instructions past the first that is left.
static unsigned choose(const struct run *run, const struct progress *progress, unsigned budget, unsigned reach) {
    unsigned best = run->count, best_cycle = 0, first = 0;
    while (progress->placed[first]) first++;
    for (unsigned i = first; i < MIN(run->count, first + reach); i++) {
        if (progress->placed[i] || progress->waits_for[i]) continue;
        unsigned cycle = MAX(progress->ready_at[i], progress->cycle + 1);
        bool fits = progress->live_rows + result_rows(&run->code[i]) <= budget;
        if (best == run->count ||
            (fits && (cycle < best_cycle || (cycle == best_cycle && run->height[i] > run->height[best])))) {
            best = i;
            best_cycle = cycle;
        }
    }
    return best;
}

static bool schedule(struct run *run) {
    find_dependences(run);
    const struct progress initial = start(run);
    struct progress progress = initial;
    unsigned budget = ROW_BUDGET;
    for (unsigned i = 0; i < run->count; i++) {
        place(run, &progress, i);
        budget = MAX(budget, progress.live_rows);
    }
    // Looking far ahead can spend the registers on what is not yet needed, so shorter reaches compete.
    struct ir_inst ordered[LONGEST_RUN], best[LONGEST_RUN];
    memcpy(best, run->code, run->count * sizeof *best);
    unsigned best_cycles = UINT32_MAX;
    for (unsigned reach = run->count; reach == run->count || reach >= SHORTEST_REACH; reach = reach * 2 / 3) {
        progress = initial;
        for (unsigned i = 0; i < run->count; i++) {
            unsigned chosen = choose(run, &progress, budget, reach);
            place(run, &progress, chosen);
            ordered[i] = run->code[chosen];
        }
        if (progress.cycle >= best_cycles) continue;
        best_cycles = progress.cycle;
        memcpy(best, ordered, run->count * sizeof *ordered);
    }
    bool changed = false;
    for (unsigned i = 0; i < run->count; i++) changed |= run->code[i].operands != best[i].operands;
    memcpy(run->code, best, run->count * sizeof *best);
    return changed;
}

static bool ends_run(const struct ir_inst *inst) {
    return (ir_orders(inst) && !ir_is(inst, IR_MOVABLE)) || has_slow_path(inst);
}

bool schedule_instructions(struct ir_function *function) {
    struct run *run = NEW(struct run);
    bool changed = false;
    for (size_t first = 0; first < function->code.count; first += MAX(run->count, 1)) {
        run->code = &function->code.items[first];
        for (run->count = 0; run->count < LONGEST_RUN && !ends_run(&run->code[run->count]);) run->count++;
        if (run->count > 1) changed |= schedule(run);
    }
    free(run);
    return changed;
}
