// A hash table from addresses to pointers. A zeroed table is empty.
#pragma once

#include "base/alloc.h"

struct table {
    struct table_slot {
        uint64_t key; // the address plus one, or 0
        void *value;
    } * slots;
    size_t count, capacity;
};

static inline struct table_slot *table_slot_for(const struct table *table, uint64_t address) {
    size_t at = address * 0x9e3779b97f4a7c15 >> 32 & (table->capacity - 1);
    while (table->slots[at].key && table->slots[at].key != address + 1) at = (at + 1) & (table->capacity - 1);
    return &table->slots[at];
}

// Or NULL.
static inline void *table_find(const struct table *table, uint64_t address) {
    return table->count ? table_slot_for(table, address)->value : NULL;
}

#define table_each(slot, table)                                                                                        \
    for (struct table_slot *slot = (table)->slots; (slot) && (slot) < (table)->slots + (table)->capacity; (slot)++)    \
        if ((slot)->value)

// Where the value is kept, until the next one is added. A new one is NULL.
static inline void **table_place(struct table *table, uint64_t address) {
    if (2 * table->count >= table->capacity) {
        struct table grown = {.capacity = MAX(8, 2 * table->capacity), .count = table->count};
        grown.slots = NEW_ARRAY(struct table_slot, grown.capacity);
        table_each (old, table) *table_slot_for(&grown, old->key - 1) = *old;
        free(table->slots);
        *table = grown;
    }
    struct table_slot *slot = table_slot_for(table, address);
    table->count += !slot->key;
    slot->key = address + 1;
    return &slot->value;
}

// Gives the value, or NULL, and leaves none.
static inline void *table_take(struct table *table, uint64_t address) {
    void *value = table_find(table, address);
    if (value) table_slot_for(table, address)->value = NULL;
    return value;
}

static inline void table_free(struct table *table) {
    free(table->slots);
    *table = (struct table){0};
}
