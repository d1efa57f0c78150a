// Pools of items that are known by number, so that nothing is allocated once a pool has grown to its working size.
#pragma once

#include "base/array.h"

#include <string.h>

// Unused items form a list through their first four bytes, in which numbers count from one.
#define POOL(type)                                                                                                     \
    struct {                                                                                                           \
        ARRAY_FIELDS(type);                                                                                            \
        uint32_t unused;                                                                                               \
    }

ALWAYS_INLINE uint32_t pool_unlink(uint32_t *unused, const void *items, size_t item_size) {
    uint32_t number = *unused - 1;
    memcpy(unused, (const char *)items + number * item_size, sizeof *unused);
    host_prefetch((const char *)items + (*unused - (*unused != 0)) * item_size);
    return number;
}

ALWAYS_INLINE void pool_link(uint32_t *unused, void *items, size_t item_size, uint32_t number) {
    memcpy((char *)items + number * item_size, unused, sizeof *unused);
    *unused = number + 1;
}

// The number of an uninitialised item. Taking one may move the others.
#define pool_take(pool)                                                                                                \
    (LIKELY((pool)->unused) ? pool_unlink(&(pool)->unused, (pool)->items, ITEM_SIZE(pool))                             \
                            : (uint32_t)((void)array_add(pool), (pool)->count - 1))
// The item must not be read afterwards.
#define pool_give(pool, number) pool_link(&(pool)->unused, (pool)->items, ITEM_SIZE(pool), number)
#define pool_free(pool) (array_free(pool), (pool)->unused = 0)
