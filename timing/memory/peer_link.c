#include "timing/memory/peer_link.h"

static double cross(double *free_at, double start, double busy, double latency) {
    if (busy > 0) start = *free_at = MAX(*free_at, start) + busy;
    return start + latency;
}

void peer_link_run(struct peer_link *link, const struct gpu_config *config) {
    array_each (request, link->port.requests) {
        double cycles_per_ns = config->gpu_clock_mhz / 1e3, latency = config->peer_latency_ns * cycles_per_ns;
        double data = sector_count(request->sectors) * SECTOR_BYTES / config->peer_bandwidth * cycles_per_ns;
        double time = (double)memory_port_arrival(&link->port, request->time) / TICKS_PER_CYCLE;
        time = cross(&link->outbound_free, time, is_read(request->kind) ? 0 : data, latency);
        time = cross(&link->inbound_free, time, brings_data(request) ? data : 0, latency);
        memory_port_reply(&link->port, request, ((uint64_t)time + 1) * TICKS_PER_CYCLE);
    }
}
