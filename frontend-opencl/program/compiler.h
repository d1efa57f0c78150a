// Builds, through twinwarp-clc or from the disk cache.
#pragma once

#include "frontend-opencl/program/protocol.h"

// Fills the empty `reply`, whose outcome says how it went, and returns the log as a new string.
char *compiler_run(const struct bundle *request, struct bundle *reply);

// A key is a request and all else that decides its reply, but for the files that the reply names.
// A hit fills the empty `reply` and returns the log as a new string; a miss returns NULL.
char *cache_find(const struct bundle *key, struct bundle *reply);
void cache_store(const struct bundle *key, const struct bundle *reply, const char *log);

// A whole number from the environment. One that is malformed or above `most` gets a warning and the default.
uint64_t number_from_environment(const char *variable, uint64_t otherwise, uint64_t most);
