// A GPU's link to the others, as its kernels see it. Requests for a peer's memory pass L2 by, and the peer's own memory
// counts as part of the link's latency.
#pragma once

#include "timing/memory/message.h"

struct peer_link {
    double outbound_free, inbound_free; // the cycles at which each direction is
};

// Gives the reply to a request. Requests come in the order of their times.
struct packet peer_link_serve(struct peer_link *link, const struct gpu_config *config, struct packet request);
