#include "ir/exec/bulk/runs.h"

#include "ir/formats/numbers.h"
#include "ir/formats/swizzle.h"

enum { PREFETCH_AHEAD = 8 }; // runs

static bool refuse(const struct listing *listing, enum exec_fault_kind kind, const char *cause) {
    struct exec_fault *fault = exec_raise(listing->core, kind, listing->copy->op, listing->copy->lane);
    if (fault) fault->cause = cause;
    return false;
}

bool refuse_copy(const struct listing *listing, const char *cause) { return refuse(listing, FAULT_BAD_COPY, cause); }

bool refuse_place(const struct listing *listing, const char *cause) {
    return refuse(listing, FAULT_MISPLACED_COPY, cause);
}

bool check_shared(const struct listing *listing, uint32_t address, uint64_t bytes, unsigned alignment) {
    const struct bulk_copy *copy = listing->copy;
    enum exec_access access = bulk_is_load(copy) ? EXEC_WRITE : EXEC_READ;
    uint32_t base = listing->core->warp->block->shared_base, end = listing->core->warp->block->shared_bytes;
    struct exec_range range;
    if (!exec_locate(listing->core, copy->op, copy->lane, IR_SHARED, base + address, alignment, access, &range))
        return false;
    return address + bytes <= end ||
           exec_locate(listing->core, copy->op, copy->lane, IR_SHARED, base + end, IR_CHUNK_BYTES, access, &range);
}

// A prefetch of what is not there does nothing.
static bool locate_global(struct listing *listing, uint64_t address, unsigned bytes) {
    struct exec_core *core = listing->core;
    struct bulk_copy *copy = listing->copy;
    struct ir_region region;
    if (copy->direction == BULK_TO_L2 &&
        (!core->host->find_region(core->host->context, address, &region) || region.stray))
        return false;
    if (!exec_locate(core, copy->op, copy->lane, IR_GLOBAL, address, bytes, bulk_access(copy), &listing->range))
        return false;
    copy->filter |= log_filter_bit(listing->range.start);
    return true;
}

bool check_global_alignment(struct listing *listing, uint64_t address) {
    return address % IR_CHUNK_BYTES == 0 || locate_global(listing, address, IR_CHUNK_BYTES);
}

bool find_allocation(struct listing *listing, uint64_t address) { return locate_global(listing, address, 1); }

// The log keeps lines, so what goes through it goes in pieces of one line.
#define each_piece(done, bytes, run)                                                                                   \
    for (uint32_t done = 0, bytes = 0;                                                                                 \
         ((bytes) = MIN((run)->bytes - (done), LINE_BYTES - ((run)->address + (done)) % LINE_BYTES));                  \
         (done) += (bytes))

bool is_unsettled(struct exec_core *core, const struct bulk_copy *copy) {
    if (!(core->log.deferred_filter & copy->filter) || copy->reduction.type || copy->direction == BULK_TO_L2)
        return false;
    each_run(run, copy)
        each_piece(done, bytes, run) if (run->host && log_is_pending(&core->log, run->host + done)) return true;
    return false;
}

// Between packed bytes and their swizzled places from `at` on. `stride` is 0 to repeat one chunk.
ALWAYS_INLINE void swizzle_bytes(char *shared, uint32_t at, char *packed, uint32_t bytes, unsigned swizzle,
                                 unsigned stride, bool is_load) {
#define MOVE(count)                                                                                                    \
    (is_load ? memcpy(shared + ir_swizzle(at, swizzle), packed, count)                                                 \
             : memcpy(packed, shared + ir_swizzle(at, swizzle), count))
    uint32_t end = at + bytes, head = MIN(bytes, -at % IR_CHUNK_BYTES);
    if (UNLIKELY(head)) MOVE(head);
    packed += stride ? head : 0;
    for (at += head; at + IR_CHUNK_BYTES <= end; at += IR_CHUNK_BYTES, packed += stride) MOVE(IR_CHUNK_BYTES);
    if (UNLIKELY(at < end)) MOVE(end - at);
#undef MOVE
}

static void round_to_tf32(uint32_t *words, unsigned count) {
    enum { DROPPED_BITS = 13, HALF = 1 << (DROPPED_BITS - 1) };
    for (uint32_t *word = words; word < words + count; word++) {
        bool is_nan = bits_float(*word) != bits_float(*word);
        *word = (is_nan ? F32_NAN : *word + HALF - 1 + (*word >> DROPPED_BITS & 1)) & ~low_bits(DROPPED_BITS);
    }
}

void load_runs(const struct exec_core *core, const struct bulk_copy *copy, char *shared) {
    enum { OUT_OF_BOUNDS_NAN = 0x7ff7 }; // in every half, whatever the type
    uint16_t fill[IR_CHUNK_BYTES / 2];
    for (size_t i = 0; i < COUNT_OF(fill); i++) fill[i] = copy->fills_nan ? OUT_OF_BOUNDS_NAN : 0;
    bool is_plain = !copy->rounds_to_tf32 && !(core->log.stored_filter & copy->filter);
    unsigned swizzle = copy->swizzle;
    each_run(run, copy) {
        const struct bulk_run *later = run + MIN(PREFETCH_AHEAD, copy->runs + copy->run_count - run - 1);
        if (later->host) host_prefetch(later->host), host_prefetch(later->host + later->bytes - 1);
        if (!run->host) {
            swizzle_bytes(shared, run->shared, (char *)fill, run->bytes, swizzle, 0, true);
        } else if (is_plain) {
            swizzle_bytes(shared, run->shared, run->host, run->bytes, swizzle, IR_CHUNK_BYTES, true);
        } else {
            each_piece(done, bytes, run) {
                uint32_t piece[LINE_BYTES / 4];
                log_read_piece(&core->log, run->host + done, piece, bytes);
                if (copy->rounds_to_tf32) round_to_tf32(piece, bytes / 4);
                swizzle_bytes(shared, run->shared + done, (char *)piece, bytes, swizzle, IR_CHUNK_BYTES, true);
            }
        }
    }
}

void store_runs(struct exec_core *core, const struct bulk_copy *copy, const char *shared) {
    *(copy->reduction.type ? &core->log.deferred_filter : &core->log.stored_filter) |= copy->filter;
    each_run(run, copy) each_piece(done, bytes, run) {
        if (!run->host) break;
        char piece[LINE_BYTES];
        swizzle_bytes((char *)shared, run->shared + done, piece, bytes, copy->swizzle, IR_CHUNK_BYTES, false);
        if (copy->reduction.type)
            log_defer_piece(&core->log, core->warp, copy->reduction, run->host + done, piece, bytes);
        else
            log_store_piece(&core->log, run->host + done, piece, bytes);
    }
}
