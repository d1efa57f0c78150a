// A GPU's link to the others, as its kernels see it. Requests for a peer's memory pass L2 by, and the peer's own memory
// counts as part of the link's latency.
#pragma once

#include "timing/memory/crossbar/memory_port.h"

struct peer_link {
    double outbound_free, inbound_free; // the cycles at which each direction is
    struct memory_port port;
};

// Answers the requests at its port.
void peer_link_run(struct peer_link *link, const struct gpu_config *config);
