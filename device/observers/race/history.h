// Who has lately accessed each byte of an address space. For each kind of access, a granule of memory remembers the
// latest and, of the earlier ones that are not ordered before it, the one furthest away. Under barriers, whatever races
// with a forgotten access races with one of those two. Only pages that are touched take room.
#pragma once

#include "device/observers/race/order.h"
#include "device/observers/race/roles.h"

enum { HISTORY_PAGE = 4096 }; // bytes; a lane's access lies within one

struct history {
    struct table pages;
    ARRAY(struct event) events; // the first is unused
    size_t cell_count, collect_at;
    bool has_narrow_atomics; // whose scope is a block
};

// Lanes of one step that read or write so many bytes each.
struct visit {
    const struct block_order *block;
    unsigned warp; // whose knowledge counts; the event's, unless that is an agent's
    struct event event;
    enum strength strength;
    bool writes, is_narrow;
    uint64_t address;
    const int32_t *offset;
    uint32_t lanes;
    unsigned bytes;
    const struct lane_words *values; // of a write that is not atomic: threads may race to write the same
    void (*conflict)(const struct visit *visit, unsigned lane, uint64_t address, const struct event *other,
                     unsigned other_lane, bool other_writes); // or NULL, only to remember
    void *context;
};

// Calls back for each remembered access that conflicts and is not ordered before, and then remembers these.
void history_visit(struct history *history, const struct visit *visit);
// Only calls back.
void history_check(struct history *history, const struct visit *visit);
// Calls back for the remembered writes to some bytes, and perhaps the reads, whether they are ordered or not. Returns
// whether there were any.
bool history_recall(const struct history *history, uint64_t address, uint64_t bytes, bool with_reads,
                    void (*found)(void *context, uint64_t address, const struct event *event, unsigned lane,
                                  bool writes),
                    void *context);
void history_erase(struct history *history, uint64_t address, uint64_t bytes);
// Leaves it empty and usable.
void history_free(struct history *history);
