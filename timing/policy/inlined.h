// The default policies of the memory system, compiled into the model from their own files, which are the only copies.
//
// An inlined hook has no instance and is told of no request: to describe each would take longer than to serve it. The
// model passes absent() for those arguments. If an edit makes a hook read one, the model finds that out by itself, and
// calls all the defaults through their hooks, as it does any other policy.
#pragma once

#include "base/util.h"

// The compiler drops this while its result is unused. Otherwise it leaves a byte in a section of its own.
ALWAYS_INLINE void *absent(void) {
    void *nothing;
    __asm__(".pushsection reads_of_absent, \"aR\"\n.byte 1\n.popsection" : "=r"(nothing));
    return nothing;
}

// The linker defines a section's start only if there is such a section.
static inline bool absent_is_read(void) {
    extern const char section_start[] __asm__("__start_reads_of_absent") __attribute__((weak, visibility("hidden")));
    return section_start != NULL;
}

#define BUILTIN_POLICY __attribute__((unused)) static const struct tw_policy

// memory/dram.c includes its scheduler in the same way.
// NOLINTBEGIN(bugprone-suspicious-include)
#include "timing/policy/builtin/allocation.c"
#include "timing/policy/builtin/bypass.c"
#include "timing/policy/builtin/hashed.c"
#include "timing/policy/builtin/lru.c"
#include "timing/policy/builtin/no_prefetcher.c"
#include "timing/policy/builtin/writes.c"
// NOLINTEND(bugprone-suspicious-include)

ALWAYS_INLINE enum tw_write_policy inlined_write_policy(enum tw_level level) {
    return level == TW_L1 ? write_through_policy.on_write(absent(), absent())
                          : write_back_policy.on_write(absent(), absent());
}

// Without hooks, L1 has no way to write a line back, and no cache can fetch for a store, drop a line or await one.
static inline bool inlined_answers_need_no_hooks(void) {
    return inlined_write_policy(TW_L1) == TW_WRITE_THROUGH && inlined_write_policy(TW_L2) == TW_WRITE_LATER &&
           lazy_write_allocate.on_write_miss(absent(), absent()) == TW_ALLOCATE_LAZILY &&
           !on_miss_allocation.waits_for_fill(absent(), absent()) && !no_bypass.bypasses(absent(), absent());
}
