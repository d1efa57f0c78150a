// What is slow to make, kept under the user's cache folder. An entry is renamed into place, so parallel runs see all of
// it or none. A cache that cannot be written is no error.
#pragma once

#include "base/util.h"

struct disk_cache {
    const char *folder;  // within twinwarp's
    uint64_t most_bytes; // past which the entries used longest ago go; 0 turns it off
};

// The entry's file, or -1.
int disk_cache_open(struct disk_cache cache, uint64_t hash);
void disk_cache_store(struct disk_cache cache, uint64_t hash, const void *bytes, size_t count);
