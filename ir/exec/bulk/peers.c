// What a bulk load takes to other blocks of its cluster. That waits in parcels until the copy has completed.
#include "ir/exec/bulk/runs.h"
#include "ir/exec/cluster/parcel.h"
#include "ir/formats/swizzle.h"

typedef ARRAY(struct exec_parcel) parcel_list;

static void reduce_on_landing(const struct exec_parcel *parcel, char *to) {
    exec_reduce(parcel->origin.op->reduction, to, parcel->payload, parcel->bytes);
}

struct packer {
    struct exec_core *core;
    const struct bulk_copy *copy;
    const char *image;
    parcel_list parcels;
};

// The copy has been checked, so this cannot fail.
static struct exec_parcel *pack(struct packer *packer, unsigned rank, uint32_t offset, uint32_t bytes) {
    const struct bulk_copy *copy = packer->copy;
    struct exec_parcel *parcel = array_add(&packer->parcels);
    parcel_open(packer->core, copy->op, copy->lane, rank, offset, bytes, parcel);
    if (bytes) memcpy(parcel->payload, packer->image + offset, bytes);
    parcel->is_multicast = copy->direction == BULK_TO_SHARED;
    parcel->land = copy->reduction.type ? reduce_on_landing : NULL;
    return parcel;
}

// Rows that are narrower than their swizzle leave gaps, which must keep what they hold.
static void pack_for(struct packer *packer, unsigned rank) {
    const struct bulk_copy *copy = packer->copy;
    const struct bulk_run *last = copy->runs + copy->run_count - 1;
    if (last->shared + last->bytes - copy->runs->shared == copy->bytes && copy->bytes % copy->swizzle == 0) {
        pack(packer, rank, copy->runs->shared, copy->bytes);
        return;
    }
    each_run(run, copy) for (uint32_t at = round_up(run->shared, IR_CHUNK_BYTES); at < run->shared + run->bytes;
                             at += IR_CHUNK_BYTES) pack(packer, rank, ir_swizzle(at, copy->swizzle), IR_CHUNK_BYTES);
}

void pack_for_peers(struct exec_core *core, struct bulk_copy *copy, const char *image) {
    struct packer packer = {.core = core, .copy = copy, .image = image};
    each_bit (rank, copy->bytes ? copy->peers : 0) {
        pack_for(&packer, rank);
        struct exec_parcel *signal = pack(&packer, rank, 0, 0);
        signal->mbarrier = copy->mbarrier;
        signal->change.transactions = -(int32_t)copy->bytes;
    }
    copy->parcels = packer.parcels.items;
    copy->parcel_count = packer.parcels.count;
}

void send_to_peers(struct exec_core *core, const struct bulk_copy *copy) {
    for (uint32_t i = 0; i < copy->parcel_count; i++) parcel_send(core, &copy->parcels[i]);
    free(copy->parcels);
}
