// What bulk copies and wgmma have done to a block's shared memory. They move whole tiles, so each 16 bytes only point
// to the *transfer* that last wrote them, and to those that have read them since. A transfer is no thread's access: it
// comes before a thread only if a wait for it does.
#pragma once

#include "device/observers/check/findings.h"
#include "device/observers/race/order.h"
#include "ir/formats/warp_group.h"

enum { BLOCK_WARPS = 32 };

// Who has used a chunk. The products of one warp group end in their order, so its latest stands for all.
enum tile_use { COPIED_IN, COPIED_OUT, MULTIPLIED, TILE_USES = MULTIPLIED + BLOCK_WARPS / WARPS_IN_GROUP };

struct transfer {
    uint32_t references;
    struct witness issuer;
    enum { BY_MBARRIER, BY_COPY_GROUP, BY_PRODUCT_GROUP } awaited;
    uint32_t mbarrier;
    uint8_t phase;
    bool has_phase_ended;
    uint32_t group;
    uint64_t last_look; // the access that has last been compared with it

    uint32_t waiting_block, waited_warps;
    struct {
        uint32_t stamp, lanes;
    } waits[BLOCK_WARPS];
};

struct tiles {
    uint32_t chunk_count, uses; // the second has a bit for each that has occurred
    struct transfer **latest[TILE_USES];
    ARRAY(struct transfer *) awaitable;
    struct open_groups {
        uint32_t products, copies[WARP_LANES];
    } * groups; // by warp; NULL until one is needed
};

// These start a transfer that the block's threads can wait for.
struct transfer *tiles_expect(struct tiles *tiles, struct witness issuer, uint32_t mbarrier, unsigned phase);
struct transfer *tiles_add_to_group(struct tiles *tiles, struct witness issuer, bool is_product);
// A write makes the chunk forget its readers.
void tiles_note(struct tiles *tiles, uint32_t offset, enum tile_use use, struct transfer *transfer);

// The uses that conflict with a read, or with a write.
static inline uint32_t tiles_rivals(const struct tiles *tiles, bool writes) {
    return writes ? tiles->uses : tiles->uses & 1U << COPIED_IN;
}
// Or NULL.
static inline struct transfer *tiles_find(const struct tiles *tiles, uint32_t offset, enum tile_use use) {
    return offset / IR_CHUNK_BYTES < tiles->chunk_count ? tiles->latest[use][offset / IR_CHUNK_BYTES] : NULL;
}
bool transfer_precedes(const struct transfer *transfer, const struct block_order *block, unsigned warp, unsigned lane);

static inline bool is_group_control(enum ir_opcode opcode) {
    return opcode == IR_BULK_COMMIT || opcode == IR_BULK_WAIT || opcode == IR_WGMMA_COMMIT || opcode == IR_WGMMA_WAIT;
}
// For those instructions: ends a group, or waits.
void tiles_control(struct tiles *tiles, const struct block_order *order, const struct observed_step *step);
// These lanes of the span have seen a phase of their mbarriers end.
void tiles_pass(struct tiles *tiles, const struct block_order *order, unsigned warp, const struct exec_span *span,
                uint32_t lanes);
void tiles_free(struct tiles *tiles);
