// Follows each load instruction of each warp. Once it has moved by the same number of lines twice running, reads the
// same sectors of the next prefetch_degree lines on its way.
#include "timing/policy/plugin.h"

enum { STREAM_BITS = 8 };

struct stream {
    uint64_t owner;        // the SM, slot and instruction, plus one
    uint64_t line, stride; // the second wraps round for a stream that goes down
};

struct streams {
    unsigned degree;
    struct stream table[1 << STREAM_BITS];
};

static const struct tw_counter counters[] = {{"prefetches", "Requests that the prefetcher made"}, {0}};

static void start(struct tw_self *self) {
    ((struct streams *)self->state)->degree = (unsigned)tw_number(self, "prefetch_degree");
}

static void on_load(struct tw_self *self, const struct tw_request *request, unsigned hits) {
    (void)hits;
    struct streams *streams = self->state;
    const struct tw_warp *warp = request->warp;
    uint64_t owner = ((uint64_t)warp->instruction->pc << 32 | warp->sm * TW_WARP_SLOTS | warp->slot) + 1;
    // Each line of an instruction that touches several is a stream of its own.
    owner += (uint64_t)request->position << 24;
    struct stream *stream = &streams->table[owner * 0x9e3779b97f4a7c15 >> (64 - STREAM_BITS)];
    uint64_t stride = stream->owner == owner ? request->line - stream->line : 0;
    if (stream->owner == owner && !stride) return;
    for (unsigned ahead = 1; stride && stride == stream->stride && ahead <= streams->degree; ahead++)
        tw_count(self, 0, tw_prefetch(self, request->line + ahead * stride, request->sectors));
    *stream = (struct stream){owner, request->line, stride};
}

const struct tw_policy stride_prefetcher = {TW_PREFETCHER, "stride",       sizeof(struct streams),
                                            counters,      .start = start, .on_load = on_load};
