#include "ir/exec/memory/stale.h"

#include "ir/exec/core.h"

#include <string.h>

enum { KEPT_BYTES = 4 * MAX_ACCESS_WORDS }; // at a time: a sector, which no access crosses

struct stale_copy {
    uint8_t bytes[KEPT_BYTES];
    bool is_read;
};

struct stale_window stale_window_create(uint64_t address, uint32_t bytes, uint32_t cores) {
    return (struct stale_window){address - address % KEPT_BYTES, bytes, cores, NEW_ARRAY(struct stale_copy *, cores)};
}

void stale_window_free(struct stale_window *window) {
    for (uint32_t core = 0; core < window->cores; core++) free(window->copies[core]);
    free(window->copies);
}

void stale_overlay(const struct stale_window *window, const struct exec_core *core, const struct exec_span *span,
                   struct lane_words *words) {
    struct stale_copy **sectors = &window->copies[core->number];
    each_bit (lane, span->lanes) {
        uint64_t at = span->address + span->offset[lane] - window->address;
        if (at >= window->bytes) continue;
        if (!*sectors) *sectors = NEW_ARRAY(struct stale_copy, divide_up(window->bytes, KEPT_BYTES));
        struct stale_copy *sector = &(*sectors)[at / KEPT_BYTES];
        unsigned start = at % KEPT_BYTES;
        if (!sector->is_read)
            log_read_piece(&core->log, span->host + span->offset[lane] - start, sector->bytes, KEPT_BYTES);
        sector->is_read = true;
        for (unsigned word = 0; word < words_for(span->bytes); word++)
            memcpy(&words->row[word][lane], sector->bytes + start + 4 * word, MIN(span->bytes, 4));
    }
}
