#include "ir/passes/analysis/lifetimes.h"

#include "ir/passes/analysis/facts.h"

// Only kernels with thousands of values live at once go past these, and then get a near answer in linear time.
enum {
    FREE_STEPS = 64, // from block to block, for each register
    SHARED_STEPS = 1 << 20,
    SHARED_STEPS_PER_INSTRUCTION = 64,
    NEAR_PLACES = 1024,
    FAR_PLACES = 256,
};

static void extend(struct lifetime *lifetime, uint32_t position) {
    lifetime->first = MIN(lifetime->first, position);
    lifetime->last = MAX(lifetime->last, position);
}

static bool ends_with(const block_list *list, uint32_t block) { return list->count && array_last(list) == block; }

static void note_mentions(struct ir_function *function, const struct cfg *cfg, struct lifetime *lifetimes) {
    for (uint32_t position = 0; position < function->code.count; position++) {
        struct ir_inst *inst = &function->code.items[position];
        uint32_t block = cfg->block_of_inst[position];
        for (int i = -1; i < inst->source_count; i++) {
            if (read_at(inst, i)->kind != IR_REGISTER) continue;
            struct lifetime *lifetime = &lifetimes[read_at(inst, i)->index];
            extend(lifetime, position);
            if (!ends_with(&lifetime->killing, block) && !ends_with(&lifetime->exposed, block))
                array_push(&lifetime->exposed, block);
        }
        for (unsigned i = 0; i < inst->result_count; i++) {
            if (inst->operands[i].kind != IR_REGISTER) continue;
            struct lifetime *lifetime = &lifetimes[inst->operands[i].index];
            extend(lifetime, position);
            if ((!ir_is_guarded(inst) || inst->overwrites) && !ends_with(&lifetime->killing, block))
                array_push(&lifetime->killing, block);
        }
    }
}

struct walk {
    const struct cfg *cfg;
    uint32_t *killed_by, *live_in; // for each block, the last register that marked it
    uint64_t shared_steps;
    struct tangle {
        uint32_t first, last; // instructions
    } * tangles;              // for each block; NULL until needed
};

// A tangle is the code that overlapping backward branches span. No path that leaves it comes back.
static struct tangle *find_tangles(const struct cfg *cfg) {
    struct tangle *tangles = NEW_ARRAY(struct tangle, cfg->blocks.count);
    for (uint32_t first = 0, last; first < cfg->blocks.count; first = last + 1) {
        for (uint32_t block = last = first; block <= last; block++)
            array_each (from, &cfg->blocks.items[block].predecessors) last = MAX(last, *from);
        for (uint32_t block = first; block <= last; block++)
            tangles[block] = (struct tangle){cfg->blocks.items[first].first, cfg->blocks.items[last].end - 1};
    }
    return tangles;
}

static void extend_over_tangles(struct walk *walk, struct lifetime *lifetime) {
    if (!walk->tangles) walk->tangles = find_tangles(walk->cfg);
    lifetime->first = walk->tangles[walk->cfg->block_of_inst[lifetime->first]].first;
    lifetime->last = walk->tangles[walk->cfg->block_of_inst[lifetime->last]].last;
}

// Walks back from the reads to the writes.
static void follow_paths(struct walk *walk, struct lifetime *lifetime) {
    const struct cfg *cfg = walk->cfg;
    uint32_t mark = lifetime->index + 1, *killed_by = walk->killed_by, *live_in = walk->live_in;
    uint64_t steps_left = walk->shared_steps + FREE_STEPS;
    array_each (block, &lifetime->killing) killed_by[*block] = mark;
    array_each (block, &lifetime->exposed) live_in[*block] = mark;
    while (lifetime->exposed.count) {
        const struct cfg_block *block = &cfg->blocks.items[array_pop(&lifetime->exposed)];
        if (block->predecessors.count > steps_left) {
            extend_over_tangles(walk, lifetime);
            break;
        }
        steps_left -= block->predecessors.count;
        extend(lifetime, block->first);
        array_each (from, &block->predecessors) {
            extend(lifetime, cfg->blocks.items[*from].end - 1);
            if (killed_by[*from] == mark || live_in[*from] == mark) continue;
            live_in[*from] = mark;
            array_push(&lifetime->exposed, *from);
        }
    }
    walk->shared_steps = MIN(walk->shared_steps, steps_left);
    array_free(&lifetime->exposed);
    array_free(&lifetime->killing);
}

struct lifetime *find_lifetimes(struct ir_function *function, const struct cfg *cfg) {
    size_t count = function->registers.count;
    struct lifetime *lifetimes = NEW_ARRAY(struct lifetime, count);
    struct walk walk = {cfg, NEW_ARRAY(uint32_t, cfg->blocks.count), NEW_ARRAY(uint32_t, cfg->blocks.count),
                        SHARED_STEPS + SHARED_STEPS_PER_INSTRUCTION * function->code.count, NULL};
    for (uint32_t i = 0; i < count; i++) lifetimes[i] = (struct lifetime){.index = i, .first = UINT32_MAX};
    note_mentions(function, cfg, lifetimes);
    for (uint32_t i = 0; i < count; i++) follow_paths(&walk, &lifetimes[i]);
    free(walk.killed_by);
    free(walk.live_in);
    free(walk.tangles);
    return lifetimes;
}

static int by_start(const void *a, const void *b) {
    const struct lifetime *x = a, *y = b;
    return x->first != y->first ? (x->first < y->first ? -1 : 1) : (x->index < y->index ? -1 : 1);
}

void sort_by_start(struct lifetime *lifetimes, size_t count) { qsort(lifetimes, count, sizeof *lifetimes, by_start); }

// The end of the first run of `count` free places from `from` up to `limit`, or 0. All past the file's end are free.
static uint32_t find_run(const register_file *file, uint32_t from, uint32_t limit, uint32_t now, uint32_t count) {
    for (uint32_t run = 0; from < limit; from++) {
        run = from >= file->count || file->items[from] <= now ? run + 1 : 0;
        if (run == count) return from + 1;
    }
    return 0;
}

static uint32_t find_far_run(register_file *file, uint32_t now, uint32_t count) {
    if (file->rover < NEAR_PLACES || file->rover >= file->count) file->rover = MIN(NEAR_PLACES, file->count);
    uint32_t end = find_run(file, file->rover, file->rover + FAR_PLACES, now, count);
    file->rover = end ?: file->rover + FAR_PLACES;
    return end ?: file->count + count;
}

uint32_t take_places(register_file *file, const struct lifetime *lifetime, uint32_t count) {
    if (!count) return 0;
    uint32_t end = find_run(file, 0, NEAR_PLACES, lifetime->first, count) ?: find_far_run(file, lifetime->first, count);
    while (file->count < end) array_push(file, 0);
    for (uint32_t place = end - count; place < end; place++) file->items[place] = lifetime->last + 1;
    return end - count;
}
