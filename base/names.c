#include "base/names.h"

#include "base/alloc.h"

#include <string.h>

struct name_slot {
    const char *key; // NULL in an empty slot
    uint32_t length, number;
};

uint64_t names_hash(const char *key, size_t length) {
    uint64_t hash = 0xcbf29ce484222325; // FNV-1a
    for (size_t i = 0; i < length; i++) hash = (hash ^ (unsigned char)key[i]) * 0x100000001b3;
    return hash ^ hash >> 32;
}

static struct name_slot *slot_for(const struct names *names, const char *key, size_t length) {
    for (size_t i = names_hash(key, length);; i++) {
        struct name_slot *slot = &names->slots[i & (names->capacity - 1)];
        if (!slot->key || (slot->length == length && !memcmp(slot->key, key, length))) return slot;
    }
}

uint32_t names_find(const struct names *names, const char *key, size_t length) {
    if (!names->capacity) return NAME_ABSENT;
    const struct name_slot *slot = slot_for(names, key, length);
    return slot->key ? slot->number : NAME_ABSENT;
}

static void grow(struct names *names) {
    struct names old = *names;
    names->capacity = MAX(64, 2 * old.capacity);
    names->slots = NEW_ARRAY(struct name_slot, names->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key) *slot_for(names, old.slots[i].key, old.slots[i].length) = old.slots[i];
    free(old.slots);
}

void names_set(struct names *names, const char *key, size_t length, uint32_t number) {
    if (2 * names->count >= names->capacity) grow(names);
    struct name_slot *slot = slot_for(names, key, length);
    names->count += !slot->key;
    *slot = (struct name_slot){key, length, number};
}

void names_free(struct names *names) {
    free(names->slots);
    *names = (struct names){0};
}
