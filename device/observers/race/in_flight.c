#include "device/observers/race/in_flight.h"

#include "ir/exec/memory/access.h"

enum {
    GRANULE = 4 * MAX_ACCESS_WORDS, // accesses are aligned, so none lies in two
    LARGEST_KEPT = 1 << 12,         // slots of a table that has emptied
};

static uint64_t address_of(const struct claim *claim) { return claim->owner->address + claim->offset; }

static uint32_t digest_of(const struct visit *visit, unsigned lane) {
    uint32_t digest = 0;
    for (unsigned word = 0; visit->values && word < words_for(visit->bytes); word++) {
        digest = (digest ^ (visit->values->row[word][lane] & low_bits(8 * MIN(visit->bytes, 4)))) * 0x9e3779b1;
        digest ^= digest >> 15;
    }
    return digest;
}

static void **first_beside(struct in_flight *flying, const struct claim *claim) {
    return table_place(&flying->granules[claim->owner->writes], address_of(claim) / GRANULE);
}

void in_flight_add(struct in_flight *flying, struct async_access *access, const struct visit *visit, uint32_t lanes) {
    access->event = visit->event;
    access->address = visit->address;
    access->lanes = lanes;
    access->bytes = visit->bytes;
    access->writes = visit->writes;
    each_bit (lane, lanes) {
        struct claim *claim = &access->claims[lane];
        *claim = (struct claim){.owner = access, .offset = visit->offset[lane], .digest = digest_of(visit, lane)};
        void **first = first_beside(flying, claim);
        claim->next = *first;
        if (claim->next) claim->next->previous = claim;
        *first = claim;
    }
    flying->claim_count += count_lanes(lanes);
}

void in_flight_land(struct in_flight *flying, struct async_access *access, uint32_t lanes) {
    each_bit (lane, lanes) {
        const struct claim *claim = &access->claims[lane];
        if (claim->next) claim->next->previous = claim->previous;
        if (claim->previous)
            claim->previous->next = claim->next;
        else
            *first_beside(flying, claim) = claim->next;
    }
    access->lanes &= ~lanes;
    flying->claim_count -= count_lanes(lanes);
    if (!flying->claim_count && flying->granules[0].capacity + flying->granules[1].capacity > LARGEST_KEPT)
        in_flight_free(flying);
}

const struct claim *in_flight_conflict(const struct in_flight *flying, const struct visit *visit, unsigned lane,
                                       bool is_async) {
    uint64_t address = visit->address + visit->offset[lane];
    for (int writes = true; writes >= !visit->writes; writes--)
        for (const struct claim *claim = table_find(&flying->granules[writes], address / GRANULE); claim;
             claim = claim->next) {
            unsigned bytes = claim->owner->bytes;
            if (address_of(claim) >= address + visit->bytes || address >= address_of(claim) + bytes) continue;
            bool is_repeat =
                is_async && writes && visit->writes && bytes == visit->bytes && claim->digest == digest_of(visit, lane);
            if (!is_repeat) return claim;
        }
    return NULL;
}

void in_flight_free(struct in_flight *flying) {
    table_free(&flying->granules[0]);
    table_free(&flying->granules[1]);
}
