#include "device/observers/race/tiles.h"

static void drop(struct transfer *transfer) {
    if (transfer && !--transfer->references) free(transfer);
}

static struct transfer *add(struct tiles *tiles, struct transfer start) {
    struct transfer *transfer = NEW(struct transfer);
    *transfer = start;
    transfer->references = 1;
    size_t kept = 0;
    array_each (earlier, &tiles->awaitable)
        if ((*earlier)->references > 1)
            tiles->awaitable.items[kept++] = *earlier;
        else
            drop(*earlier); // no chunk remembers it
    tiles->awaitable.count = kept;
    array_push(&tiles->awaitable, transfer);
    return transfer;
}

static struct open_groups *groups_of(struct tiles *tiles, unsigned warp) {
    if (!tiles->groups) tiles->groups = NEW_ARRAY(struct open_groups, BLOCK_WARPS);
    return &tiles->groups[warp];
}

struct transfer *tiles_expect(struct tiles *tiles, struct witness issuer, uint32_t mbarrier, unsigned phase) {
    return add(tiles, (struct transfer){.issuer = issuer, .mbarrier = mbarrier, .phase = phase});
}

struct transfer *tiles_add_to_group(struct tiles *tiles, struct witness issuer, bool is_product) {
    const struct open_groups *open = groups_of(tiles, issuer.thread / WARP_LANES);
    return add(tiles,
               (struct transfer){.issuer = issuer,
                                 .awaited = is_product ? BY_PRODUCT_GROUP : BY_COPY_GROUP,
                                 .group = is_product ? open->products : open->copies[issuer.thread % WARP_LANES]});
}

void tiles_note(struct tiles *tiles, uint32_t offset, enum tile_use use, struct transfer *transfer) {
    uint32_t chunk = offset / IR_CHUNK_BYTES;
    if (chunk >= tiles->chunk_count) return;
    if (UNLIKELY(!tiles->latest[use])) tiles->latest[use] = NEW_ARRAY(struct transfer *, tiles->chunk_count);
    tiles->uses |= 1U << use;
    transfer->references++;
    each_bit (replaced, use == COPIED_IN ? tiles->uses : 1U << use) {
        drop(tiles->latest[replaced][chunk]);
        tiles->latest[replaced][chunk] = NULL;
    }
    tiles->latest[use][chunk] = transfer;
}

bool transfer_precedes(const struct transfer *transfer, const struct block_order *block, unsigned warp, unsigned lane) {
    if (transfer->waiting_block == block->number && transfer->waits[warp].lanes >> lane & 1) return true;
    each_bit (waiter, transfer->waited_warps) {
        struct event wait = {transfer->waiting_block, transfer->waits[waiter].stamp, .warp = waiter};
        each_bit (waiting_lane, transfer->waits[waiter].lanes)
            if (is_ordered(block, warp, lane, &wait, waiting_lane)) return true;
    }
    return false;
}

static void note_wait(struct transfer *transfer, const struct block_order *order, unsigned warp, uint32_t lanes) {
    if (!lanes) return;
    if (!transfer->waits[warp].lanes) transfer->waits[warp].stamp = order->clock;
    transfer->waits[warp].lanes |= lanes;
    transfer->waited_warps |= 1U << warp;
    transfer->waiting_block = order->number;
}

// The lanes whose wait covers it. A product is complete for all its four warps once it is for one.
static uint32_t lanes_awaiting(const struct transfer *transfer, const struct open_groups *open,
                               const struct observed_step *step) {
    unsigned warp = transfer->issuer.thread / WARP_LANES, lane = transfer->issuer.thread % WARP_LANES;
    uint64_t ends_with = transfer->group + ir_sources(step->op->inst)->value;
    if (step->op->inst->opcode == IR_BULK_WAIT) {
        bool is_own = transfer->awaited == BY_COPY_GROUP && warp == step->warp->number;
        return is_own && ends_with < open->copies[lane] ? step->executed & 1U << lane : 0;
    }
    bool is_own = transfer->awaited == BY_PRODUCT_GROUP && warp / WARPS_IN_GROUP == step->warp->number / WARPS_IN_GROUP;
    return is_own && ends_with < open->products ? step->executed : 0;
}

void tiles_control(struct tiles *tiles, const struct block_order *order, const struct observed_step *step) {
    struct open_groups *open = groups_of(tiles, step->warp->number);
    switch (step->op->inst->opcode) {
    case IR_WGMMA_COMMIT: open->products++; break;
    case IR_BULK_COMMIT:
        each_bit (lane, step->executed) open->copies[lane]++;
        break;
    default:
        array_each (transfer, &tiles->awaitable)
            note_wait(*transfer, order, step->warp->number, lanes_awaiting(*transfer, open, step));
    }
}

void tiles_pass(struct tiles *tiles, const struct block_order *order, unsigned warp, const struct exec_span *span,
                uint32_t lanes) {
    bool is_uniform = span->shape == SPAN_UNIFORM;
    each_bit (lane, is_uniform ? lanes & -lanes : lanes)
        array_each (each, &tiles->awaitable) {
            struct transfer *transfer = *each;
            if (transfer->awaited != BY_MBARRIER || transfer->mbarrier != address_of_lane(span, lane)) continue;
            transfer->has_phase_ended |= exec_mbarrier_phase(span->host + span->offset[lane]) != transfer->phase;
            if (transfer->has_phase_ended) note_wait(transfer, order, warp, is_uniform ? lanes : 1U << lane);
        }
}

void tiles_free(struct tiles *tiles) {
    each_bit (use, tiles->uses) {
        for (uint32_t chunk = 0; chunk < tiles->chunk_count; chunk++) drop(tiles->latest[use][chunk]);
        free((void *)tiles->latest[use]);
    }
    array_each (transfer, &tiles->awaitable) drop(*transfer);
    array_free(&tiles->awaitable);
    free(tiles->groups);
}
