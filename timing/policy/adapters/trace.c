// Access traces. Each site gathers its rows through an epoch, so their order does not depend on the host's threads.
#include "timing/policy/policy.h"

struct traced_access *trace_access(struct site *site, enum tw_level level, uint32_t unit) {
    struct traced_access *row = array_add(&site->trace);
    const struct tw_warp *warp = site->request->warp;
    *row = (struct traced_access){.level = level, .unit = unit, .launch = site->launch, .what.request = *site->request};
    if (warp) row->what.warp = *warp;
    return row;
}

// One level's rows for one unit lie in one array, in the order in which they came.
static int by_time(const void *first, const void *second) {
    const struct traced_access *a = *(struct traced_access *const *)first, *b = *(struct traced_access *const *)second;
    if (a->level != b->level) return a->level < b->level ? -1 : 1;
    if (a->what.request.cycle != b->what.request.cycle) return a->what.request.cycle < b->what.request.cycle ? -1 : 1;
    if (a->unit != b->unit) return a->unit < b->unit ? -1 : 1;
    return (a > b) - (a < b);
}

void policies_take_accesses(const struct policies *policies,
                            void (*take)(const void *context, unsigned launch, const struct tw_visit *visit),
                            const void *context) {
    struct roster *roster = policies->roster;
    roster->sorted.count = 0;
    array_each (site, &roster->sites) {
        array_each (row, &(*site)->trace) array_push(&roster->sorted, row);
        (*site)->trace.count = 0;
    }
    if (roster->sorted.count)
        qsort(roster->sorted.items, roster->sorted.count, sizeof(struct traced_access *), by_time);
    array_each (at, &roster->sorted) {
        struct traced_access *row = *at;
        if (row->what.request.warp) row->what.request.warp = &row->what.warp;
        take(context, row->launch,
             &(struct tw_visit){row->level, row->unit, &row->what.request, row->hits, row->bank, row->row});
    }
}
