// Files in memory, through which processes share memory. Another process opens one by way of /proc.
#pragma once

#include "base/diag.h"

// It means the same in every process, for as long as its owner keeps the file open.
struct tw_shared_file {
    int32_t owner, descriptor;
    uint64_t inode; // as both numbers may be used again
};

// It reads as zero, and takes memory only where it is written.
EXPORT bool tw_shared_file_create(uint64_t bytes, struct tw_shared_file *file, struct reason *why);
// Maps all its bytes, in place of what is at `over` unless that is NULL. Gives NULL on failure.
EXPORT void *tw_shared_file_map(struct tw_shared_file file, void *over, uint64_t bytes, struct reason *why);

// Moves private pages to a new file. They keep their address and their contents.
bool shared_file_adopt(char *pages, uint64_t bytes, struct tw_shared_file *file, struct reason *why);
// Mappings of it stay.
void shared_file_close(struct tw_shared_file file);
