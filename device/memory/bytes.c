#include "device/memory/bytes.h"

#include "device/memory/address_space.h"

#include <string.h>

enum {
    HOST_PAGE_BYTES = 4096,
    LEAST_DISCARDED = 256 << 10, // for less, the system call and the later page faults cost more than they save
};

void clear_bytes(char *to, uint64_t bytes, bool discardable) {
    if (discardable && bytes >= LEAST_DISCARDED)
        memory_discard(to, bytes);
    else
        memset(to, 0, bytes);
}

void update_bytes(char *to, const char *from, uint64_t bytes) {
    for (uint64_t done = 0, part; done < bytes; done += part) {
        part = MIN(bytes - done, HOST_PAGE_BYTES - (uintptr_t)(to + done) % HOST_PAGE_BYTES);
        if (memcmp(to + done, from + done, part)) memmove(to + done, from + done, part);
    }
}

// Reading a page that was never written does not make the host back it.
static bool is_zero(const char *bytes, uint64_t count) { return !*bytes && !memcmp(bytes, bytes + 1, count - 1); }

// How many bytes from the start lie in pages that all hold only zeros, or all do not.
static uint64_t run_length(const char *from, uint64_t bytes, bool zero) {
    uint64_t length = 0;
    while (length < bytes && is_zero(from + length, MIN(bytes - length, HOST_PAGE_BYTES)) == zero)
        length += HOST_PAGE_BYTES;
    return MIN(length, bytes);
}

void move_bytes(char *to, const char *from, uint64_t bytes, bool discardable) {
    if (bytes < LEAST_DISCARDED ||
        ((uintptr_t)to < (uintptr_t)from + bytes && (uintptr_t)from < (uintptr_t)to + bytes)) {
        memmove(to, from, bytes);
        return;
    }
    for (uint64_t done = 0; done < bytes;) {
        uint64_t zeros = run_length(from + done, bytes - done, true);
        if (discardable)
            clear_bytes(to + done, zeros, true);
        else
            update_bytes(to + done, from + done, zeros);
        done += zeros;
        uint64_t others = run_length(from + done, bytes - done, false);
        memcpy(to + done, from + done, others);
        done += others;
    }
}
