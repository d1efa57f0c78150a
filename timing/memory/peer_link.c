#include "timing/memory/peer_link.h"

#include "timing/memory/cache.h"

static double cross(double *free_at, double start, double busy, double latency) {
    if (busy > 0) start = *free_at = MAX(*free_at, start) + busy;
    return start + latency;
}

struct packet peer_link_serve(struct peer_link *link, const struct gpu_config *config, struct packet request) {
    double cycles_per_ns = config->gpu_clock_mhz / 1e3, latency = config->peer_latency_ns * cycles_per_ns;
    double data = sector_count(request.sectors) * SECTOR_BYTES / config->peer_bandwidth * cycles_per_ns;
    double time = (double)(request.time + config->crossbar_latency);
    time = cross(&link->outbound_free, time, request.kind > PACKET_READ ? data : 0, latency);
    time = cross(&link->inbound_free, time, brings_data(&request) ? data : 0, latency);
    request.time = (uint64_t)time + 1 + config->crossbar_latency;
    return request;
}
