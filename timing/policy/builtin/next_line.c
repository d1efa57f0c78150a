// On a miss, reads the next prefetch_degree lines too.
#include "timing/policy/plugin.h"

static const struct tw_counter counters[] = {{"prefetches", "Requests that the prefetcher made"}, {0}};

static void start(struct tw_self *self) { *(unsigned *)self->state = (unsigned)tw_number(self, "prefetch_degree"); }

static void on_load(struct tw_self *self, const struct tw_request *request, unsigned hits) {
    for (unsigned ahead = 1; hits != request->sectors && ahead <= *(unsigned *)self->state; ahead++)
        tw_count(self, 0, tw_prefetch(self, request->line + ahead, TW_WHOLE_LINE));
}

const struct tw_policy next_line_prefetcher = {TW_PREFETCHER, "next-line",    sizeof(unsigned),
                                               counters,      .start = start, .on_load = on_load};
