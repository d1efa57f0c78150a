// The window of virtual addresses has a twin among the host's. Each piece of memory is a shared mapping of the host's,
// which can appear at several places in that twin. So the backing of neighbouring mappings is contiguous, as copies
// need, and memory that is mapped twice is one.
#include "device/memory/virtual.h"

#include "base/alloc.h"
#include "device/config/settings.h"
#include "device/host/lock.h"
#include "device/memory/address_space.h"
#include "device/observers/events.h"

#include <string.h>
#include <sys/mman.h>

struct tw_physical {
    struct tw_gpu *gpu;
    struct span place; // its physical addresses
    char *host;
    void *owner;
    unsigned references;    // mappings included
    uint64_t first_address; // at which it was mapped, or 0
};

struct mapping {
    struct span span;
    struct tw_physical *physical;
    uint8_t access[MAX_GPUS];
    bool is_usable; // by some GPU
};

static struct {
    char *twin;
    struct span_pool unreserved;
    struct span_set ranges, mappings;
    struct span_pool runs; // of neighbouring usable mappings
} window;

static char *twin_of(uint64_t address) { return window.twin + (address - VIRTUAL_WINDOW); }

static char *map_nothing(char *at, uint64_t bytes) {
    return mmap(at, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0), -1, 0);
}

static bool open_window(void) {
    if (window.twin) return true;
    char *twin = map_nothing(NULL, VIRTUAL_WINDOW_BYTES);
    if (twin == MAP_FAILED) return memory_explain_refusal(VIRTUAL_WINDOW_BYTES);
    window.twin = twin;
    span_pool_give(&window.unreserved, (struct span){VIRTUAL_WINDOW, VIRTUAL_WINDOW_BYTES});
    return true;
}

static struct mapping *mapping_at(uint64_t address) {
    return (struct mapping *)span_set_search(&window.mappings, address).holder;
}

// The first that lies wholly or partly from `start` up to `end`, or NULL.
static struct mapping *first_mapping(uint64_t start, uint64_t end) {
    struct span_search around = span_set_search(&window.mappings, start);
    struct span *first = around.holder ?: around.above;
    return first && MAX(start, first->start) < end ? (struct mapping *)first : NULL;
}

// Whether the set has no gap in the span.
static bool covers(const struct span_set *set, struct span span) {
    if (span.bytes > VIRTUAL_WINDOW_BYTES || !is_virtual_address(span.start)) return false;
    for (uint64_t at = span.start; at < span_end(&span);) {
        const struct span *part = span_set_search(set, at).holder;
        if (!part) return false;
        at = span_end(part);
    }
    return true;
}

enum tw_status tw_virtual_reserve(uint64_t bytes, uint64_t alignment, uint64_t *address) {
    WITH_DEVICE_LOCK;
    alignment = MAX(alignment, TW_VIRTUAL_GRANULE);
    if (bytes > VIRTUAL_WINDOW_BYTES || alignment > VIRTUAL_WINDOW_BYTES || !open_window()) return TW_OUT_OF_MEMORY;
    struct span range = {*address, bytes};
    if (range.start % alignment || !covers(&window.unreserved.by_address, range)) {
        struct span room = {.bytes = bytes + alignment - TW_VIRTUAL_GRANULE};
        if (!span_pool_take(&window.unreserved, room.bytes, &room.start)) return TW_OUT_OF_MEMORY;
        span_pool_give(&window.unreserved, room);
        range.start = round_up(room.start, alignment);
    }
    span_pool_withdraw(&window.unreserved, range);
    struct span *kept = NEW(struct span);
    *kept = range;
    span_set_add(&window.ranges, kept);
    *address = range.start;
    return TW_OK;
}

bool tw_virtual_free(uint64_t address, uint64_t bytes, struct reason *why) {
    WITH_DEVICE_LOCK;
    struct span *range = span_set_search(&window.ranges, address).holder;
    if (!range || range->start != address) return because(why, "no reserved range starts at %#lx", address);
    if (range->bytes != bytes) return because(why, "the range has %lu bytes, not %lu", range->bytes, bytes);
    if (first_mapping(address, address + bytes)) return because(why, "the range is still mapped; unmap it first");
    span_set_remove(&window.ranges, range);
    span_pool_give(&window.unreserved, *range);
    free(range);
    return true;
}

bool tw_virtual_find(uint64_t address, struct tw_virtual_place *place) {
    WITH_DEVICE_LOCK;
    const struct span *range = span_set_search(&window.ranges, address).holder;
    if (!range) return false;
    const struct mapping *mapping = mapping_at(address) ?: &(struct mapping){0};
    *place = (struct tw_virtual_place){range->start, range->bytes, mapping->span.start, mapping->span.bytes,
                                       mapping->physical};
    return true;
}

enum tw_status tw_physical_create(struct tw_gpu *gpu, uint64_t bytes, void *owner, struct tw_physical **created) {
    WITH_DEVICE_LOCK;
    struct span place = {.bytes = bytes};
    if (!memory_take_physical(gpu, &place)) return TW_OUT_OF_MEMORY;
    char *host = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (host == MAP_FAILED) {
        memory_explain_refusal(bytes);
        memory_give_physical(gpu, place);
        return TW_OUT_OF_MEMORY;
    }
    *created = NEW(struct tw_physical);
    **created = (struct tw_physical){gpu, place, host, owner, .references = 1};
    return TW_OK;
}

void *tw_physical_owner(const struct tw_physical *physical) { return physical->owner; }

void tw_physical_retain(struct tw_physical *physical) {
    WITH_DEVICE_LOCK;
    physical->references++;
}

static void release(struct tw_physical *physical) {
    if (--physical->references) return;
    munmap(physical->host, physical->place.bytes);
    memory_give_physical(physical->gpu, physical->place);
    free(physical->owner);
    free(physical);
}

void tw_physical_release(struct tw_physical *physical) {
    WITH_DEVICE_LOCK;
    release(physical);
}

static struct tw_allocation describe(struct span span, const struct mapping *mapping) {
    return (struct tw_allocation){span.start,          span.bytes,        TW_MEMORY_DEVICE, mapping->physical->gpu,
                                  twin_of(span.start), .is_virtual = true};
}

// The checkers follow addresses. So they cannot tell what has been written in memory that has had several.
static void show_to_observers(const struct mapping *mapping) {
    struct tw_allocation made = describe(mapping->span, mapping);
    observe_allocation(&made);
    struct tw_physical *physical = mapping->physical;
    if (!physical->first_address) {
        physical->first_address = made.address;
        return;
    }
    const struct mapping *first = mapping_at(physical->first_address);
    if (first && first->physical == physical)
        observe_purpose(first->span.start, &(struct tw_purpose){.is_runtimes = true});
    observe_purpose(made.address, &(struct tw_purpose){.is_runtimes = true});
}

static bool is_free_to_map(struct span span, struct reason *why) {
    if (!covers(&window.ranges, span))
        return because(why, "the %lu bytes at %#lx are not all reserved", span.bytes, span.start);
    const struct mapping *other = first_mapping(span.start, span_end(&span));
    return !other || because(why, "other memory is mapped at %#lx", other->span.start);
}

enum tw_status tw_virtual_map(uint64_t address, struct tw_physical *physical, struct reason *why) {
    WITH_DEVICE_LOCK;
    struct span span = {address, physical->place.bytes};
    if (!is_free_to_map(span, why)) return TW_INVALID_VALUE;
    // With an old size of 0, the pages appear at the new place and stay at the old.
    if (mremap(physical->host, 0, span.bytes, MREMAP_MAYMOVE | MREMAP_FIXED, twin_of(address)) == MAP_FAILED) {
        because(why, "the host refused to map it: %m");
        return TW_OUT_OF_MEMORY;
    }
    struct mapping *mapping = NEW(struct mapping);
    *mapping = (struct mapping){span, .physical = physical};
    physical->references++;
    span_set_add(&window.mappings, &mapping->span);
    show_to_observers(mapping);
    return TW_OK;
}

static bool splits_no_mapping(uint64_t address, uint64_t bytes, struct reason *why) {
    const uint64_t edges[] = {address, address + bytes};
    for (size_t i = 0; i < COUNT_OF(edges); i++) {
        const struct mapping *mapping = mapping_at(edges[i]);
        if (mapping && mapping->span.start != edges[i])
            return because(why, "the range holds only part of the mapping of %lu bytes at %#lx", mapping->span.bytes,
                           mapping->span.start);
    }
    return true;
}

static void update_runs(struct mapping *mapping) {
    bool was_usable = mapping->is_usable;
    mapping->is_usable = false;
    for (unsigned gpu = 0; gpu < MAX_GPUS; gpu++) mapping->is_usable |= mapping->access[gpu] != TW_MAY_NOT_USE;
    if (mapping->is_usable && !was_usable) span_pool_give(&window.runs, mapping->span);
    if (was_usable && !mapping->is_usable) span_pool_withdraw(&window.runs, mapping->span);
    memory_note_change();
}

bool tw_virtual_unmap(uint64_t address, uint64_t bytes, struct reason *why) {
    WITH_DEVICE_LOCK;
    if (!covers(&window.ranges, (struct span){address, bytes}))
        return because(why, "the %lu bytes at %#lx are not all reserved", bytes, address);
    if (!splits_no_mapping(address, bytes, why)) return false;
    for (struct mapping *mapping; (mapping = first_mapping(address, address + bytes));) {
        struct tw_allocation freed = describe(mapping->span, mapping);
        observe_free(&freed);
        memset(mapping->access, TW_MAY_NOT_USE, sizeof mapping->access);
        update_runs(mapping);
        map_nothing(freed.backing, freed.bytes);
        span_set_remove(&window.mappings, &mapping->span);
        release(mapping->physical);
        free(mapping);
    }
    return true;
}

bool tw_virtual_set_access(uint64_t address, uint64_t bytes, const struct tw_gpu *gpu, enum tw_permission access,
                           struct reason *why) {
    WITH_DEVICE_LOCK;
    if (!covers(&window.mappings, (struct span){address, bytes}))
        return because(why, "the %lu bytes at %#lx are not all mapped", bytes, address);
    if (!splits_no_mapping(address, bytes, why)) return false;
    for (uint64_t at = address; at < address + bytes;) {
        struct mapping *mapping = mapping_at(at);
        mapping->access[tw_gpu_index(gpu)] = access;
        update_runs(mapping);
        at += mapping->span.bytes;
    }
    return true;
}

enum tw_permission tw_virtual_access(uint64_t address, const struct tw_gpu *gpu) {
    WITH_DEVICE_LOCK;
    return virtual_access(address, gpu);
}

enum tw_permission virtual_access(uint64_t address, const struct tw_gpu *gpu) {
    const struct mapping *mapping = mapping_at(address);
    return mapping ? mapping->access[tw_gpu_index(gpu)] : TW_MAY_NOT_USE;
}

bool virtual_find(uint64_t address, struct tw_allocation *found) {
    const struct span *run = span_set_search(&window.runs.by_address, address).holder;
    if (run) *found = describe(*run, mapping_at(address));
    return run;
}

bool virtual_find_region(uint64_t address, struct ir_region *region) {
    const struct mapping *mapping = mapping_at(address);
    if (!mapping) return false;
    *region = (struct ir_region){.address = mapping->span.start,
                                 .bytes = mapping->span.bytes,
                                 .host = twin_of(mapping->span.start),
                                 .physical = mapping->physical->place.start};
    return true;
}
