// Lanes that exit withdraw from their joins, so a path that only leads to an exit of its own need keep no others apart.
// Such dead ends, an early return for one, are left out before post-dominators are sought.
#include "ir/passes/joins.h"

struct dead_end {
    uint32_t from, to;
    uint32_t size; // instructions
};

// What a block dominates.
struct region {
    uint32_t lowest, highest; // dominance numbers of the blocks that it leads to
    uint32_t size;
};

static bool ends_in_exit(const struct ir_function *function, const struct cfg_block *block) {
    const struct ir_inst *last = &function->code.items[block->end - 1];
    return (last->opcode == IR_EXIT || last->opcode == IR_RET) && !ir_is_guarded(last);
}

// Compilers send all returns to one such block.
static bool only_exits(const struct ir_function *function, const struct cfg_block *block) {
    return ends_in_exit(function, block) &&
           (block->end - block->first == 1 || function->code.items[block->end - 2].opcode == IR_LABEL);
}

// For each block, the size of the dead end that starts there, or 0.
static uint32_t *measure_dead_ends(const struct ir_function *function, const struct cfg *cfg) {
    uint32_t count = cfg->blocks.count, *parent = cfg_dominators(cfg, 0, false);
    uint32_t *sizes = NEW_ARRAY(uint32_t, count), *numbered = NEW_ARRAY(uint32_t, count);
    struct dominance *tree = cfg_dominance(cfg);
    struct region *regions = NEW_ARRAY(struct region, count);
    for (uint32_t block = 0; block < count; block++) {
        if (tree[block].size) numbered[tree[block].number] = block;
        regions[block].lowest = tree[block].number;
    }
    for (uint32_t number = tree[0].size; number-- > 1;) {
        uint32_t at = numbered[number];
        const struct cfg_block *block = &cfg->blocks.items[at];
        struct region *region = &regions[at], *outer = &regions[parent[at]];
        array_each (to, &block->successors) {
            if (only_exits(function, &cfg->blocks.items[*to])) continue;
            region->lowest = MIN(region->lowest, tree[*to].number);
            region->highest = MAX(region->highest, tree[*to].number);
        }
        region->size += block->end - block->first;
        bool is_closed = region->lowest == number && region->highest < number + tree[at].size;
        if ((is_closed && block->predecessors.count == 1) || only_exits(function, block)) sizes[at] = region->size;
        *outer = (struct region){MIN(outer->lowest, region->lowest), MAX(outer->highest, region->highest),
                                 outer->size + region->size};
    }
    free(regions);
    free(tree);
    free(numbered);
    free(parent);
    return sizes;
}

static void mark_reaching(const struct cfg *cfg, uint32_t block, bool *reaches_exit) {
    block_list pending = {0};
    array_push(&pending, block);
    reaches_exit[block] = true;
    while (pending.count) {
        const block_list *predecessors = &cfg->blocks.items[array_pop(&pending)].predecessors;
        array_each (from, predecessors) {
            if (!reaches_exit[*from]) array_push(&pending, *from);
            reaches_exit[*from] = true;
        }
    }
    array_free(&pending);
}

// Adds an edge that leads to the exit, unless the block has a way there.
static void lead_out(struct cfg *paths, uint32_t from, uint32_t to, bool *reaches_exit) {
    if (reaches_exit[from]) return;
    cfg_add_edge(paths, from, to);
    mark_reaching(paths, from, reaches_exit);
}

static int largest_first(const void *a, const void *b) {
    const struct dead_end *x = a, *y = b;
    return x->size != y->size   ? (x->size > y->size ? -1 : 1)
           : x->from != y->from ? (x->from > y->from ? -1 : 1)
                                : (x->to < y->to) - (x->to > y->to);
}

// Paths to a trap get no edge to the exit, so they keep no others apart either.
static bool *find_exiting(const struct ir_function *function, const struct cfg *cfg) {
    bool *exits = NEW_ARRAY(bool, cfg->blocks.count);
    for (uint32_t block = 0; block < cfg->blocks.count; block++)
        if (ends_in_exit(function, &cfg->blocks.items[block])) mark_reaching(cfg, block, exits);
    return exits;
}

struct meeting_paths find_meeting_paths(const struct ir_function *function, const struct cfg *cfg) {
    uint32_t exit = cfg->blocks.count, *sizes = measure_dead_ends(function, cfg);
    struct meeting_paths paths = {.has_dead_end = NEW_ARRAY(bool, exit)};
    bool *exits = find_exiting(function, cfg), *reaches_exit = NEW_ARRAY(bool, exit + 1);
    ARRAY(struct dead_end) dead_ends = {0};
    for (uint32_t block = 0; block <= exit; block++) array_push(&paths.cfg.blocks, {0});
    for (uint32_t block = 0; block < exit; block++) {
        const block_list *successors = &cfg->blocks.items[block].successors;
        if (ends_in_exit(function, &cfg->blocks.items[block])) cfg_add_edge(&paths.cfg, block, exit);
        array_each (to, successors) {
            bool is_dead_end = successors->count > 1 && sizes[*to] && exits[*to];
            paths.has_dead_end[block] |= is_dead_end;
            if (is_dead_end)
                array_push(&dead_ends, {block, *to, sizes[*to]});
            else
                cfg_add_edge(&paths.cfg, block, *to);
        }
    }
    mark_reaching(&paths.cfg, exit, reaches_exit);
    // Code that has only dead ends for ways out keeps the largest, as the way that most lanes go.
    if (dead_ends.count) qsort(dead_ends.items, dead_ends.count, sizeof(struct dead_end), largest_first);
    array_each (way, &dead_ends) lead_out(&paths.cfg, way->from, way->to, reaches_exit);
    // A loop that is left only by guarded exits gets a way out of its last block, so that the branches before it join.
    for (uint32_t block = exit; block-- > 0;)
        array_each (to, &cfg->blocks.items[block].successors)
            if (*to <= block) lead_out(&paths.cfg, block, exit, reaches_exit);
    array_free(&dead_ends);
    free(reaches_exit);
    free(exits);
    free(sizes);
    return paths;
}
