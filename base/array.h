// Growable arrays. A zeroed array is empty, and growing one moves its items. One that is marked `is_dense` while it is
// empty takes them from base/dense.h.
#pragma once

#include "base/alloc.h"
#include "base/dense.h"

#define ARRAY_FIELDS(type)                                                                                             \
    type *items;                                                                                                       \
    size_t count, capacity;                                                                                            \
    bool is_dense
#define ARRAY(type)                                                                                                    \
    struct {                                                                                                           \
        ARRAY_FIELDS(type);                                                                                            \
    }

void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size, bool is_dense)
    __attribute__((returns_nonnull));

static inline void array_release(void *items, size_t bytes, bool is_dense) {
    if (is_dense)
        dense_free(items, bytes);
    else
        free(items);
}

#define ITEM_SIZE(array) sizeof(__typeof__(*(array)->items))
#define array_reserve(array, wanted)                                                                                   \
    (LIKELY((array)->items && (wanted) <= (array)->capacity)                                                           \
         ? (array)->items                                                                                              \
         : ((array)->items =                                                                                           \
                array_grow((array)->items, &(array)->capacity, (wanted), ITEM_SIZE(array), (array)->is_dense)))
// Appends an uninitialised item and gives its address.
#define array_add(array) (array_reserve(array, (array)->count + 1), &(array)->items[(array)->count++])
#define array_push(array, ...)                                                                                         \
    do {                                                                                                               \
        __typeof__(*(array)->items) pushed_ = __VA_ARGS__;                                                             \
        *array_add(array) = pushed_;                                                                                   \
    } while (0)
#define array_touch(array) host_touch((array)->items, (array)->count *ITEM_SIZE(array))
#define array_pop(array) ((array)->items[--(array)->count])
#define array_last(array) ((array)->items[(array)->count - 1])
#define array_free(array)                                                                                              \
    (array_release((array)->items, (array)->capacity * ITEM_SIZE(array), (array)->is_dense), (array)->items = NULL,    \
     (array)->count = (array)->capacity = 0)
// Points `item` at each element in turn. The array must not grow meanwhile.
#define array_each(item, array)                                                                                        \
    for (__typeof__(*(array)->items) *item = (array)->items; (item) && (item) < (array)->items + (array)->count;       \
         (item)++)
// Takes the item at a pointer out of an array, and keeps the order of the rest.
#define array_erase(array, item)                                                                                       \
    memmove(item, (item) + 1, (--(array)->count - ((item) - (array)->items)) * sizeof(__typeof__(*(item))))
// Likewise the first item equal to `value`.
#define array_remove(array, value)                                                                                     \
    array_each (removed_, array) {                                                                                     \
        if (*removed_ != (value)) continue;                                                                            \
        array_erase(array, removed_);                                                                                  \
        break;                                                                                                         \
    }
