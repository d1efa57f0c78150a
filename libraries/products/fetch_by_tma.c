// The loop for plain matrices on Hopper. One thread has TMA fill a ring of stages, from which the warp groups multiply.
// Each stage has two mbarriers: one says that it is full, and the next that it is free.
#include "libraries/products/writer.h"

enum { FULL = 0, FREE = 8, PAIR_BYTES = 16 };

struct ring {
    reg step, slot, parity;
    const char *again, *end;
    reg barriers, stage; // of the slot
};

static struct ring begin_ring(struct writer *w, unsigned parity) {
    struct ring ring = {.again = new_label(w), .end = new_label(w)};
    ring.step = compute(w, B32, "mov.b32 $, %s", w->first_step);
    ring.slot = zero(w, B32);
    ring.parity = compute(w, B32, "mov.b32 $, %u", parity);
    place_label(w, ring.again);
    emit(w, "@%s bra %s", compute(w, PRED, "setp.ge.u32 $, %s, %s", ring.step, w->end_step), ring.end);
    ring.barriers = compute(w, B32, "mad.lo.s32 $, %s, %d, %s", ring.slot, PAIR_BYTES, w->barriers);
    ring.stage = compute(w, B32, "mad.lo.s32 $, %s, %u, %s", ring.slot, stage_bytes(w->variant->tile), w->tiles);
    return ring;
}

static void end_ring(struct writer *w, const struct ring *ring) {
    emit(w, "add.s32 %s, %s, 1", ring->step, ring->step);
    emit(w, "add.s32 %s, %s, 1", ring->slot, ring->slot);
    reg wraps = compute(w, PRED, "setp.eq.u32 $, %s, %u", ring->slot, w->variant->tile.stages);
    emit(w, "@%s mov.b32 %s, 0", wraps, ring->slot);
    emit(w, "@%s xor.b32 %s, %s, 1", wraps, ring->parity, ring->parity);
    emit(w, "bra %s", ring->again);
    place_label(w, ring->end);
}

static void await_slot(struct writer *w, const struct ring *ring, unsigned barrier) {
    const char *again = new_label(w);
    place_label(w, again);
    reg is_done =
        compute(w, PRED, "mbarrier.try_wait.parity.shared.b64 $, [%s+%u], %s", ring->barriers, barrier, ring->parity);
    emit(w, "@!%s bra %s", is_done, again);
}

static void copy_factor(struct writer *w, const struct ring *ring, enum axis side) {
    const struct variant *variant = w->variant;
    bool lies_across = variant->factors[side].lies_across;
    reg map = compute(w, B64, "cvta.param.u64 $, %s", compute(w, B64, "mov.b64 $, arguments"));
    map = compute(w, B64, "add.s64 $, %s, %zu", map, AT(maps[side]));
    reg depth = compute(w, B32, "mul.lo.s32 $, %s, %u", ring->step, step_depth(variant));
    for (unsigned done = 0; done < variant->tile.sides[side];
         done += lies_across ? ACROSS_SIDE : variant->tile.sides[side]) {
        reg index = plus(w, w->origins[side], done);
        reg coordinates[] = {lies_across ? index : depth, lies_across ? depth : index,
                             variant->factors[side].is_batched ? w->batch : zero(w, B32)};
        emit(w,
             "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%s+%u], [%s, %s], [%s+%d]",
             ring->stage, factor_offset(variant, side) + done * TILE_LINE_BYTES, map, listed(w, coordinates, 3),
             ring->barriers, FULL);
    }
}

// A new mbarrier counts as having ended the phase of parity 1, so every slot starts free.
static void produce(struct writer *w) {
    struct ring ring = begin_ring(w, 1);
    await_slot(w, &ring, FREE);
    emit(w, "mbarrier.arrive.expect_tx.shared.b64 _, [%s+%d], %u", ring.barriers, FULL, stage_bytes(w->variant->tile));
    for (enum axis side = ROWS; side <= COLUMNS; side++) copy_factor(w, &ring, side);
    end_ring(w, &ring);
}

// A stage is freed one turn late, so that the tensor cores always have the next to go on with.
static void consume(struct writer *w) {
    reg earlier = zero(w, B32), frees = compute(w, PRED, "mov.pred $, 0");
    struct ring ring = begin_ring(w, 0);
    await_slot(w, &ring, FULL);
    multiply_stage(w, ring.stage);
    await_stages(w, 1);
    emit(w, "@%s mbarrier.arrive.shared.b64 _, [%s+%d]", frees, earlier, FREE);
    emit(w, "mov.b32 %s, %s", earlier, ring.barriers);
    emit(w, "setp.eq.u32 %s, %s, 0", frees, w->lane);
    end_ring(w, &ring);
    await_stages(w, 0);
}

void sum_fetching_by_tma(struct writer *w) {
    unsigned threads = tile_threads(w->variant->tile);
    reg is_producer = compute(w, PRED, "setp.eq.u32 $, %s, %u", w->thread, threads);
    for (unsigned slot = 0; slot < w->variant->tile.stages; slot++) {
        emit(w, "@%s mbarrier.init.shared.b64 [%s+%u], 1", is_producer, w->barriers, slot * PAIR_BYTES + FULL);
        emit(w, "@%s mbarrier.init.shared.b64 [%s+%u], %u", is_producer, w->barriers, slot * PAIR_BYTES + FREE,
             threads / 32);
    }
    emit(w, "fence.proxy.async.shared::cta");
    emit(w, "bar.sync 0");
    const char *consumer = new_label(w);
    emit(w, "@%s bra %s", compute(w, PRED, "setp.lt.u32 $, %s, %u", w->thread, threads), consumer);
    emit(w, "@!%s exit", is_producer);
    produce(w);
    emit(w, "exit");
    place_label(w, consumer);
    consume(w);
    emit(w, "bar.sync 1, %u", threads);
}
