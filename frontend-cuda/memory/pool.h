// Stream-ordered allocation. A pool takes the device's memory in large steps, and backs its blocks with that. A block
// has addresses of its own, so that a stray access is noticed as in any other allocation. Once it is freed its memory
// can back other blocks, for work that is ordered after the free.
#pragma once

#include "frontend-cuda/common/work.h"

struct stream;

enum { ALLOCATION_PINNED = 1 };
enum { ACCESS_READ = 1, ACCESS_READ_WRITE = 3 };

struct block {
    struct handle handle;
    struct pool *pool; // NULL once the device has been reset
    uint64_t bytes;
    uint64_t backing; // what it has of the pool's memory
    bool in_use;
    bool is_listed;            // among the pool's spare blocks
    bool is_backed;            // though `backing` may be 0, where a graph lends it another block's
    bool is_wanted;            // by the launch that is being prepared
    bool is_settled;           // the host has waited for its last user
    struct tw_event *last_use; // or NULL
    uint64_t last_stream;
    size_t references; // from graph nodes, which keep its address
    struct block_in_graph {
        uint64_t owner;           // the id of the graph that allocates it
        ARRAY(uint64_t) freed_by; // likewise
        bool borrows;             // the memory of a block that the owner has freed before
        uint64_t lendable;        // bytes, once the owner has freed it
        size_t last_free;         // the index of the node that did
        ARRAY(struct pool_access) access;
    } graph;
};

extern const struct handle_type block_type;

// NULL unless the pointer is the start of a pool's block.
cuda_handle pool_of(const void *pointer);
cuda_error free_pool_memory(const void *pointer);
// For when the host has waited. Releases what each pool holds beyond its threshold.
void trim_pools(void);
// Waits for the pools to release all they can, if the device has fewer than `bytes` free.
void make_room(struct device *device, uint64_t bytes);

// For the memory of graphs.

struct pool *graph_pool(struct device *device);
cuda_error check_pool_properties(const struct pool_properties *properties);
struct pool_properties pool_properties_of(const struct device *device);
cuda_error set_pool_access(struct pool *pool, const struct pool_access *list, size_t count);
// It has addresses, and no memory yet.
cuda_error create_block(struct pool *pool, uint64_t bytes, struct block **block);
// Gives it that much of its pool's memory, for work in the stream.
cuda_error back_block(struct block *block, uint64_t bytes, const struct stream *stream);
// Marks it as allocated or freed by work that is being queued.
void set_block_in_use(struct block *block, bool in_use);
// Notes the latest work that may use it. Both may be NULL.
void set_block_user(struct block *block, const struct stream *stream, struct tw_event *event);
void block_retain(struct block *block);
void block_release(struct block *block);
