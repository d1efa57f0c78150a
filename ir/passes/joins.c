// Gives each branch the label where its paths meet again, its immediate post-dominator.
#include "ir/passes/joins.h"

#include "ir/passes/analysis/loops.h"
#include "ir/passes/passes.h"

// A loop's exit is often reached only by falling into it, and so has no label yet.
static void add_labels(struct ir_function *function, const struct cfg *cfg, const uint32_t *label_of_block) {
    __typeof__(function->code) old = function->code;
    function->code = (__typeof__(old)){0};
    for (size_t i = 0; i < old.count; i++) {
        uint32_t block = cfg->block_of_inst[i];
        struct ir_inst position = {.ptx_line = old.items[i].ptx_line};
        if (i == cfg->blocks.items[block].first && old.items[i].opcode != IR_LABEL &&
            label_of_block[block] != IR_NO_JOIN)
            array_push(&function->code,
                       IR_MAKE(function, &position, IR_LABEL, IR_UNTYPED, 0, ir_target(label_of_block[block])));
        array_push(&function->code, old.items[i]);
    }
    array_free(&old);
}

// The innermost loop that all of a branch's paths stay in.
static uint32_t level_of(const struct cfg *cfg, const struct loops *loops, uint32_t block) {
    uint32_t level = loops->of_block[block];
    array_each (to, &cfg->blocks.items[block].successors) level = common_loop(loops, level, loops->of_block[*to]);
    return level;
}

// Sets the joins of a loop's own branches, to post-dominators within one turn: a path that leaves the loop keeps no
// others apart, and those that go round again by different back edges meet at the header.
static void join_within(const struct cfg *cfg, const struct loops *loops, uint32_t number, uint32_t *place,
                        uint32_t *join_of) {
    const block_list *blocks = &loops->all.items[number].blocks;
    struct cfg turn = {0};
    for (uint32_t i = 0; i <= blocks->count; i++) array_push(&turn.blocks, {0});
    for (uint32_t i = 0; i < blocks->count; i++) place[blocks->items[i]] = i ? i : blocks->count;
    for (uint32_t i = 0; i < blocks->count; i++)
        array_each (to, &cfg->blocks.items[blocks->items[i]].successors)
            if (common_loop(loops, number, loops->of_block[*to]) == number) cfg_add_edge(&turn, i, place[*to]);
    uint32_t *post_dominator = cfg_dominators(&turn, blocks->count, true);
    for (uint32_t i = 0; i < blocks->count; i++)
        if (level_of(cfg, loops, blocks->items[i]) == number && post_dominator[i] != NO_BLOCK)
            join_of[blocks->items[i]] = blocks->items[post_dominator[i] % blocks->count];
    free(post_dominator);
    cfg_free(&turn);
}

// For each block, the one where its paths meet. It is past the last block if they never do.
static uint32_t *find_joins(const struct ir_function *function, const struct cfg *cfg, const struct loops *loops) {
    struct meeting_paths paths = find_meeting_paths(function, cfg);
    uint32_t *join_of = cfg_dominators(&paths.cfg, cfg->blocks.count, true),
             *place = NEW_ARRAY(uint32_t, cfg->blocks.count);
    for (uint32_t block = 0; block < cfg->blocks.count; block++) {
        bool is_fork = cfg->blocks.items[block].successors.count == 2;
        if (is_fork && paths.has_dead_end[block] && loops->of_block[block] == NO_LOOP) join_of[block] = NO_BLOCK;
    }
    for (uint32_t loop = 0; loop < loops->all.count; loop++) join_within(cfg, loops, loop, place, join_of);
    free(place);
    free(paths.has_dead_end);
    cfg_free(&paths.cfg);
    return join_of;
}

static void describe_branch(const struct cfg *cfg, const struct loops *loops, uint32_t block, struct ir_inst *branch) {
    uint32_t level = level_of(cfg, loops, block), own = loops->of_block[block];
    branch->join_depth = MIN(loop_depth(loops, level), UINT8_MAX);
    if (level == own || branch->opcode != IR_BRA) return;
    uint32_t target = loops->of_block[cfg->block_of_label[branch->operands[0].index]];
    branch->leaves_loop = common_loop(loops, own, target) != own ? IR_WHEN_TAKEN : IR_UNLESS_TAKEN;
}

bool place_joins(struct ir_function *function) {
    struct cfg cfg = cfg_build(function);
    struct loops loops = loops_find(&cfg);
    uint32_t *join_of = find_joins(function, &cfg, &loops), *label_of_block = NEW_ARRAY(uint32_t, cfg.blocks.count);
    struct ir_inst *code = function->code.items;
    for (uint32_t block = 0; block < cfg.blocks.count; block++) {
        const struct ir_inst *first = &code[cfg.blocks.items[block].first];
        label_of_block[block] = first->opcode == IR_LABEL ? first->operands[0].index : IR_NO_JOIN;
    }
    for (size_t i = 0; i < function->code.count; i++) {
        if (!is_branch(&code[i])) continue;
        uint32_t join = join_of[cfg.block_of_inst[i]];
        describe_branch(&cfg, &loops, cfg.block_of_inst[i], &code[i]);
        if (join < cfg.blocks.count && (ir_is_guarded(&code[i]) || code[i].opcode == IR_BRX)) {
            if (label_of_block[join] == IR_NO_JOIN) label_of_block[join] = function->label_count++;
            code[i].join = label_of_block[join];
        }
    }
    mark_waits(function, &cfg);
    add_labels(function, &cfg, label_of_block);
    free(label_of_block);
    free(join_of);
    loops_free(&loops);
    cfg_free(&cfg);
    return true;
}
