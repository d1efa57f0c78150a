// What an SM keeps of each request that is away, so that L2's policies can be told of it and packets need not grow.
// Meanwhile the packet's tag is the number of its origin. The memory side reads these while the SM does not run.
#pragma once

#include "base/pool.h"
#include "ir/exec/span.h"
#include "timing/memory/message.h"
#include "timing/policy/plugin.h"

// The warp and the instruction behind an access, which may have ended before its requests have.
struct sender {
    uint32_t requests; // that are away
    struct tw_warp warp;
};

struct origin {
    uint32_t tag;  // the packet's own
    uint32_t line; // physical
    uint32_t sender;
    uint32_t kind : 8, lines : 12, position : 12; // as in struct tw_request
};

struct origins {
    _Alignas(HOST_LINE_BYTES) POOL(struct origin) of_requests;
    POOL(struct sender) senders;
};

static inline void origins_free(struct origins *origins) {
    pool_free(&origins->of_requests);
    pool_free(&origins->senders);
}

ALWAYS_INLINE uint32_t origins_add_sender(struct origins *origins, const struct tw_warp *warp) {
    uint32_t sender = pool_take(&origins->senders);
    origins->senders.items[sender] = (struct sender){0, *warp};
    return sender;
}

ALWAYS_INLINE void origins_add(struct origins *origins, struct packet *request, struct origin origin) {
    origin.tag = request->tag;
    request->tag = pool_take(&origins->of_requests);
    origins->of_requests.items[request->tag] = origin;
    origins->senders.items[origin.sender].requests++;
}

// Gives a reply its own tag back.
ALWAYS_INLINE void origins_remove(struct origins *origins, struct packet *reply) {
    struct origin origin = origins->of_requests.items[reply->tag];
    pool_give(&origins->of_requests, reply->tag);
    if (!--origins->senders.items[origin.sender].requests) pool_give(&origins->senders, origin.sender);
    reply->tag = origin.tag;
}

// All but its cycle and its line, which depend on who sees it. `origins` are those of all SMs.
ALWAYS_INLINE struct tw_request describe_packet(const struct origins *origins, const struct packet *packet) {
    const struct origin *origin = &origins[packet->sm].of_requests.items[packet->tag];
    uint64_t address = (uint64_t)origin->line * TW_LINE_BYTES;
    return (struct tw_request){.kind = origin->kind,
                               .sectors = packet->sectors,
                               .address = address,
                               .lines = origin->lines,
                               .position = origin->position,
                               .is_local = address >= LOCAL_PHYSICAL,
                               .warp = &origins[packet->sm].senders.items[origin->sender].warp};
}

ALWAYS_INLINE void origins_prefetch_host(const struct origins *origins, const struct packet *packet) {
    host_prefetch(&origins[packet->sm].of_requests.items[packet->tag]);
}
