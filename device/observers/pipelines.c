// Only kernels with bulk copies or wgmma are shown, and only on the SMs that get their first blocks, since each takes
// an event for every tile.
#include "device/observers/pipelines.h"

#include "device/observers/check/checks.h"
#include "device/observers/perfetto.h"
#include "device/output/records.h"
#include "ir/formats/warp_group.h"
#include "ir/source.h"
#include "timing/chip.h"

enum {
    SHOWN_BLOCKS = 4,
    SHORTEST_WAIT = 48, // cycles; a test of an mbarrier that passes at once takes fewer
    LONGEST_BREAK = 8,  // instructions within one wait: between two tests of an mbarrier, or two products
};
enum { TENSOR_ROW = CORE_WARPS, FIRST_COPY_ROW };
enum { COPIES = 1, MULTIPLIES = 2 };

struct stretch {
    enum { LIFE, WAIT, PRODUCTS, COPY } kind;
    const char *name;
    const struct exec_op *op; // or NULL
    uint64_t start, end;      // in cycles
    uint64_t amount;          // of products, or of a copy's bytes
    uint32_t block[3];
    uint8_t slot, warp;
};

struct warp_course {
    uint64_t first_issue, last_issue;
    unsigned roles;
    struct stretch wait; // its latest, if that has an `op`
    unsigned since_wait; // instructions
};

struct sm_course {
    struct warp_course warps[CORE_WARPS];
    struct stretch products;     // those that a group has run without a break, if it has an `op`
    ARRAY(struct stretch) ended; // in this epoch
};

static void *launch_starting(void *context, const struct observed_launch *launch) {
    (void)context;
    if (!launch->launch->timed || !uses_async_proxy(launch->exec->kernel)) return NULL;
    return (void *)NEW_ARRAY(struct sm_course *, launch->chip->config->gpu_sms);
}

static struct sm_course **course_of(void *courses, const struct sm *sm) {
    return (struct sm_course **)courses + sm->number;
}

static struct stretch stretch_of(const struct sm *sm, unsigned slot, struct stretch stretch) {
    memcpy(stretch.block, sm->warps[slot].block->id, sizeof stretch.block);
    stretch.slot = slot;
    stretch.warp = sm->warps[slot].number;
    return stretch;
}

// Or NULL.
static const char *name_of_wait(const struct ir_inst *inst) {
    switch (inst->opcode) {
    case IR_WGMMA: return "issue wgmma";
    case IR_WGMMA_WAIT: return "wait for wgmma";
    case IR_BULK_WAIT:
    case IR_CP_ASYNC_WAIT:
    case IR_CP_ASYNC_WAIT_ALL: return "wait for copies";
    case IR_CLUSTER_WAIT: return "wait for cluster";
    case IR_BAR_SYNC:
    case IR_BAR_RED: return "wait at barrier";
    default: return ir_is(inst, IR_ON_MBARRIER | IR_LOADS) ? "wait at mbarrier" : NULL;
    }
}

static void end_wait(struct sm_course *course, const struct warp_course *warp) {
    if (warp->wait.op && warp->wait.end >= warp->wait.start + SHORTEST_WAIT) array_push(&course->ended, warp->wait);
}

static bool is_shown(const struct timed_block *block) {
    const uint32_t *grid = block->launch->exec.grid;
    return ((uint64_t)block->id[2] * grid[1] + block->id[1]) * grid[0] + block->id[0] < SHOWN_BLOCKS;
}

// A wait lasts until its warp's next instruction.
static void issuing(void *courses, const struct sm *sm, unsigned slot) {
    const struct timed_warp *timed = &sm->warps[slot];
    struct sm_course **course = course_of(courses, sm);
    if (!*course && !is_shown(timed->block)) return;
    if (!*course) *course = NEW(struct sm_course);
    struct warp_course *warp = &(*course)->warps[slot];
    const struct exec_op *op = &timed->block->launch->exec.kernel->ops.items[next_pc_of(timed)];
    warp->first_issue = warp->first_issue ?: sm->now;
    warp->last_issue = sm->now;
    if (!warp->since_wait++) warp->wait.end = sm->now;
    const char *name = name_of_wait(op->inst);
    if (!name) return;
    bool goes_on = op == warp->wait.op || (op->inst->opcode == IR_WGMMA && name == warp->wait.name);
    if (!goes_on || warp->since_wait > LONGEST_BREAK) {
        end_wait(*course, warp);
        warp->wait = stretch_of(sm, slot, (struct stretch){WAIT, name, op, .start = sm->now});
    }
    warp->since_wait = 0;
}

static void end_products(struct sm_course *course) {
    if (course->products.op) array_push(&course->ended, course->products);
    course->products.op = NULL;
}

static void multiplying(void *courses, const struct sm *sm, const struct timed_product *product) {
    static const char *const names[] = {"wgmma, group 0", "wgmma, group 1", "wgmma, group 2", "wgmma, group 3",
                                        "wgmma, group 4", "wgmma, group 5", "wgmma, group 6", "wgmma, group 7"};
    struct sm_course *course = *course_of(courses, sm);
    if (!course) return;
    unsigned slot = __builtin_ctzll(product->warps);
    each_bit (member, product->warps) course->warps[member].roles |= MULTIPLIES;
    struct stretch *run = &course->products;
    if (!run->op || run->slot != slot || run->end != product->starts_at) {
        end_products(course);
        *run = stretch_of(sm, slot,
                          (struct stretch){PRODUCTS, names[sm->warps[slot].number / WARPS_IN_GROUP],
                                           &product->block->launch->exec.kernel->ops.items[product->pc],
                                           .start = product->starts_at});
    }
    run->end = product->ends_at;
    run->amount++;
}

static void copied(void *courses, const struct sm *sm, unsigned slot, const struct bulk_copy *copy, uint64_t issued,
                   uint64_t completed) {
    static const char *const names[] = {
        [BULK_TO_SHARED] = "load", [BULK_TO_GLOBAL] = "store", [BULK_WITHIN_CLUSTER] = "copy to a peer"};
    struct sm_course *course = *course_of(courses, sm);
    if (!course || copy->direction == BULK_TO_L2) return;
    if (bulk_is_load(copy)) course->warps[slot].roles |= COPIES;
    const char *name = copy->direction == BULK_TO_SHARED && copy->peers ? "multicast" : names[copy->direction];
    array_push(&course->ended,
               stretch_of(sm, slot, (struct stretch){COPY, name, copy->op, issued, completed, .amount = copy->bytes}));
}

static void block_left(void *courses, const struct sm *sm, const struct timed_block *block) {
    static const char *const names[] = {"warp", [COPIES] = "producer", [MULTIPLIES] = "consumer",
                                        [COPIES | MULTIPLIES] = "producer and consumer"};
    struct sm_course *course = *course_of(courses, sm);
    if (!course) return;
    end_products(course);
    each_bit (slot, block->warps) {
        struct warp_course *warp = &course->warps[slot];
        if (warp->first_issue)
            array_push(&course->ended, stretch_of(sm, slot,
                                                  (struct stretch){LIFE, names[warp->roles], .start = warp->first_issue,
                                                                   .end = warp->last_issue + 1}));
        end_wait(course, warp);
        *warp = (struct warp_course){0};
    }
}

static const struct perfetto_row *row_for(unsigned gpu, unsigned sm, const struct stretch *stretch,
                                          struct perfetto_time time) {
    struct perfetto_place place = {gpu, PERFETTO_PIPELINES, sm, TENSOR_ROW, "tensor cores"};
    char label[16];
    if (stretch->kind == PRODUCTS) return perfetto_row_at(place);
    if (stretch->kind == COPY)
        return perfetto_free_row((struct perfetto_place){gpu, PERFETTO_PIPELINES, sm, FIRST_COPY_ROW, "copies"}, time);
    snprintf(label, sizeof label, "warp slot %u", stretch->slot);
    place.row = stretch->slot;
    place.label = label;
    return perfetto_row_at(place);
}

static void write_source(FILE *out, const struct ir_inst *inst) {
    const struct ir_source *source = ir_own_source(inst);
    fprintf(out, ",\"ptx_line\":%u", inst->ptx_line);
    if (!source) return;
    json_t *file = record_text_value(source->file);
    fprintf(out, ",\"line\":%u,\"file\":", source->line);
    json_dumpf(file, out, JSON_ENCODE_ANY);
    json_decref(file);
}

static void write_stretch(const struct observed_launch *launch, unsigned sm, const struct stretch *stretch) {
    static const char *const categories[] = {[LIFE] = "warp", [WAIT] = "wait", [PRODUCTS] = "wgmma", [COPY] = "bulk"};
    const struct gpu_config *config = launch->chip->config;
    struct perfetto_time time = {picoseconds_at(config, stretch->start), picoseconds_at(config, stretch->end)};
    char name[32];
    snprintf(name, sizeof name, "\"%s\"", stretch->name);
    FILE *out = perfetto_begin(row_for(launch->launch->gpu, sm, stretch, time), categories[stretch->kind], name, time);
    fprintf(out, "\"launch\":%lu,\"block\":[%u,%u,%u],\"warp\":%u,\"cycles\":%lu", launch->launch->number,
            stretch->block[0], stretch->block[1], stretch->block[2], stretch->warp, stretch->end - stretch->start);
    if (stretch->amount) fprintf(out, ",\"%s\":%lu", stretch->kind == COPY ? "bytes" : "products", stretch->amount);
    if (stretch->op) write_source(out, stretch->op->inst);
    fputs("}}", out);
}

static void write_ended(void *state, const struct observed_launch *launch, uint64_t cycle) {
    (void)cycle;
    struct sm_course **courses = state;
    for (uint32_t sm = 0; sm < launch->chip->config->gpu_sms; sm++) {
        if (!courses[sm]) continue;
        array_each (stretch, &courses[sm]->ended) write_stretch(launch, sm, stretch);
        courses[sm]->ended.count = 0;
    }
}

static void launch_ended(void *state, const struct observed_launch *launch) {
    struct sm_course **courses = state;
    write_ended(state, launch, launch->end_cycle);
    for (uint32_t sm = 0; sm < launch->chip->config->gpu_sms; sm++) {
        if (courses[sm]) array_free(&courses[sm]->ended);
        free(courses[sm]);
    }
    free(state);
}

const struct observer pipeline_tracer = {.is_per_sm = true,
                                         .launch_starting = launch_starting,
                                         .issuing = issuing,
                                         .multiplying = multiplying,
                                         .copied = copied,
                                         .block_left = block_left,
                                         .epoch_ended = write_ended,
                                         .launch_ended = launch_ended};
