// An order among the ways of a set, in a byte for each: its rank. The newest has ways - 1, and the oldest 0, as has a
// way that was never used.
#pragma once

#include "timing/policy/plugin.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

typedef int8_t sixteen_ranks __attribute__((vector_size(16), may_alias));

static inline void make_newest(const struct tw_set *set, unsigned way) {
    int8_t *rank = set->state, old = rank[way];
    unsigned first = 0;
    do {
        sixteen_ranks *ranks = (sixteen_ranks *)(rank + first);
        *ranks += *ranks > old; // the newer ways close the gap, since a comparison of vectors gives -1
    } while ((first += 16) < set->ways);
    rank[way] = (int8_t)(set->ways - 1);
}

// The first way with that rank, which some way must have.
static inline unsigned way_ranked(const struct tw_set *set, unsigned rank) {
    unsigned way = 0;
#ifdef __SSE2__
    for (const sixteen_ranks *ranks = set->state;; ranks++, way += 16) {
        unsigned found = _mm_movemask_epi8((__m128i)(*ranks == (int8_t)rank));
        if (found || way + 16 >= set->ways) return way + __builtin_ctz(found);
    }
#else
    while (((const uint8_t *)set->state)[way] != rank) way++;
    return way;
#endif
}
