#include "frontend-cuda/memory/pool.h"

#include "frontend-cuda/graphs/memory.h"
#include "frontend-cuda/memory/memory.h"
#include "frontend-cuda/runtime/stream.h"

enum { STEP_BYTES = 32 << 20 };

// The first three permit reuse in another stream. Only what has finished is reused there, so the others cannot forbid
// any.
enum pool_attribute {
    FOLLOW_EVENTS = 1,
    OPPORTUNISTIC,
    INTERNAL_DEPENDENCIES,
    RELEASE_THRESHOLD,
    RESERVED,
    RESERVED_HIGH,
    USED,
    USED_HIGH,
};

struct pool {
    struct handle handle;
    uint64_t values[USED_HIGH + 1];
    uint64_t backing;   // of the reserved bytes, those that blocks have
    uint64_t max_bytes; // 0 for no limit
    uint8_t access[MAX_DEVICES];
    ARRAY(struct block *) spare; // those that were freed; a graph's stay listed when they are allocated again
    uint64_t address_bytes;      // of all its blocks
    bool is_for_graphs;
    bool destroyed; // it lives on while it has blocks
};

static ARRAY(struct pool *) pools;

static uint64_t in_steps(uint64_t bytes) { return MAX(round_up(bytes, STEP_BYTES), bytes); }

static void set_count(struct pool *pool, enum pool_attribute current, uint64_t bytes) {
    pool->values[current] = bytes;
    pool->values[current + 1] = MAX(pool->values[current + 1], bytes);
}

static bool set_reserved(struct pool *pool, uint64_t bytes) {
    if (bytes == pool->values[RESERVED]) return true;
    if (tw_charge(pool->handle.device->gpu, (int64_t)(bytes - pool->values[RESERVED])) != TW_OK) return false;
    set_count(pool, RESERVED, bytes);
    return true;
}

static void shrink(struct pool *pool, uint64_t keep_bytes) {
    set_reserved(pool, MIN(pool->values[RESERVED], in_steps(MAX(pool->backing, keep_bytes))));
}

static void list_as_spare(struct block *block) {
    if (!block->is_listed) array_push(&block->pool->spare, block);
    block->is_listed = true;
}

void set_block_in_use(struct block *block, bool in_use) {
    struct pool *pool = block->pool;
    if (pool && block->in_use != in_use)
        set_count(pool, USED, pool->values[USED] + (in_use ? block->bytes : -block->bytes));
    block->in_use = in_use;
    if (pool) tw_describe(address_of(block->handle.key), (struct tw_purpose){.is_spare = !in_use});
}

void set_block_user(struct block *block, const struct stream *stream, struct tw_event *event) {
    if (event) tw_event_retain(event);
    if (block->last_use) tw_event_release(block->last_use);
    block->last_use = event;
    block->last_stream = stream ? stream->id : 0;
    block->is_settled = !event;
}

static void take_backing(struct block *block) {
    block->pool->backing -= block->backing;
    block->backing = 0;
    block->is_backed = false;
}

static void forget_block(struct block *block) {
    set_block_user(block, NULL, NULL);
    array_free(&block->graph.freed_by);
    array_free(&block->graph.access);
    free(block);
}

static void destroy_block(void *object) {
    struct block *block = object;
    struct pool *pool = block->pool;
    set_block_in_use(block, false);
    take_backing(block);
    if (block->is_listed) array_remove(&pool->spare, block);
    pool->address_bytes -= block->bytes;
    if (pool->destroyed) shrink(pool, 0);
    block->pool = NULL;
    tw_free(address_of(block->handle.key));
    handle_remove(&block->handle);
    if (!block->references) forget_block(block);
}

const struct handle_type block_type = {"stream-ordered memory", CUDA_INVALID_VALUE, destroy_block};

// The pool itself goes when it is next trimmed and has no blocks.
static void destroy_pool(void *object) {
    struct pool *pool = object;
    pool->destroyed = true;
    shrink(pool, 0);
    handle_remove(&pool->handle);
}

static const struct handle_type pool_type = {"a memory pool", CUDA_INVALID_VALUE, destroy_pool};

static struct pool *create_pool(struct device *device) {
    struct pool *pool = NEW(struct pool);
    pool->values[FOLLOW_EVENTS] = pool->values[OPPORTUNISTIC] = pool->values[INTERNAL_DEPENDENCIES] = 1;
    pool->access[device->index] = ACCESS_READ_WRITE;
    handle_add(&pool->handle, &pool_type, pool, device);
    array_push(&pools, pool);
    return pool;
}

static struct pool *default_pool(struct device *device) {
    return device->default_pool ?: (device->default_pool = create_pool(device));
}

static struct pool *current_pool(struct device *device) { return device->current_pool ?: default_pool(device); }

struct pool *graph_pool(struct device *device) {
    if (device->graph_pool) return device->graph_pool;
    struct pool *pool = create_pool(device);
    pool->is_for_graphs = true;
    pool->values[RELEASE_THRESHOLD] = UINT64_MAX;
    return device->graph_pool = pool;
}

static bool is_idle(const struct block *block) {
    return block->is_settled || tw_event_peek(block->last_use).stage == TW_FINISHED;
}

static bool can_reuse(const struct block *block, const struct stream *stream) {
    if (block->in_use || block->is_wanted) return false;
    return block->is_settled || block->last_stream == stream->id ||
           (block->pool->values[OPPORTUNISTIC] && is_idle(block));
}

// Releases the memory of idle blocks until the pool has only so much. A block without memory then goes, or if a graph
// keeps its address gives the host its pages back.
static void trim(struct pool *pool, uint64_t keep_bytes) {
    size_t kept = 0;
    array_each (item, &pool->spare) {
        struct block *block = *item;
        bool is_unwanted = !block->is_backed || !keep_bytes || pool->backing > in_steps(keep_bytes) ||
                           (pool->is_for_graphs && !block->references);
        if (block->in_use || block->is_wanted || !is_unwanted || !is_idle(block)) {
            pool->spare.items[kept++] = block;
            continue;
        }
        block->is_listed = false;
        take_backing(block);
        if (block->references)
            tw_discard(address_of(block->handle.key));
        else
            destroy_block(block);
    }
    pool->spare.count = kept;
    shrink(pool, keep_bytes);
}

void trim_pools(void) {
    size_t kept = 0;
    array_each (item, &pools) {
        struct pool *pool = *item;
        if (!pool->values[OPPORTUNISTIC])
            array_each (block, &pool->spare) (*block)->is_settled = is_idle(*block);
        trim(pool, pool->destroyed ? 0 : pool->values[RELEASE_THRESHOLD]);
        if (!pool->destroyed || pool->address_bytes) {
            pools.items[kept++] = pool;
            continue;
        }
        array_free(&pool->spare);
        free(pool);
    }
    pools.count = kept;
}

void make_room(struct device *device, uint64_t bytes) {
    if (tw_free_bytes(device->gpu) >= bytes) return;
    UNLOCKED(tw_run_queued_work());
    array_each (pool, &pools) trim(*pool, 0);
}

static cuda_error check_size(const struct pool *pool, uint64_t bytes) {
    uint64_t most = pool->handle.device->config->gpu_memory_bytes;
    if (bytes <= most) return CUDA_OK;
    return fail(CUDA_OUT_OF_MEMORY,
                "cannot allocate %" PRIu64 " bytes of the device's %" PRIu64 "; the key gpu.memory_bytes sets its size",
                bytes, most);
}

cuda_error create_block(struct pool *pool, uint64_t bytes, struct block **block) {
    TRY(check_size(pool, bytes));
    uint64_t address;
    if (tw_allocate_uncharged(pool->handle.device->gpu, bytes, &address) != TW_OK)
        return fail(CUDA_OUT_OF_MEMORY, "the device has no room for %" PRIu64 " more bytes", bytes);
    *block = NEW(struct block);
    **block = (struct block){.pool = pool, .bytes = bytes, .is_settled = true};
    handle_add(&(*block)->handle, &block_type, pointer_to(address), pool->handle.device);
    pool->address_bytes += bytes;
    return CUDA_OK;
}

// The last step may be a short one.
static bool grow(struct pool *pool, uint64_t bytes) {
    if (bytes <= pool->values[RESERVED] || set_reserved(pool, in_steps(bytes)) || set_reserved(pool, bytes))
        return true;
    array_each (other, &pools)
        if (*other != pool) trim(*other, 0);
    return set_reserved(pool, bytes);
}

cuda_error back_block(struct block *block, uint64_t bytes, const struct stream *stream) {
    struct pool *pool = block->pool;
    uint64_t more = bytes - MIN(bytes, block->backing);
    for (size_t i = 0; i < pool->spare.count && pool->backing + more > pool->values[RESERVED]; i++)
        if (pool->spare.items[i]->is_backed && can_reuse(pool->spare.items[i], stream))
            take_backing(pool->spare.items[i]);
    if (pool->max_bytes && pool->backing + more > pool->max_bytes)
        return fail(CUDA_OUT_OF_MEMORY, "%" PRIu64 " more bytes would take the pool past its maxSize", more);
    if (!grow(pool, pool->backing + more))
        return fail(CUDA_OUT_OF_MEMORY,
                    "cannot allocate %" PRIu64 " bytes with %" PRIu64
                    " free; the key gpu.memory_bytes sets the device's size",
                    more, tw_free_bytes(pool->handle.device->gpu));
    pool->backing += more;
    block->backing += more;
    block->is_backed = true;
    if (pool->is_for_graphs) list_as_spare(block);
    return CUDA_OK;
}

static struct block *take_spare(struct pool *pool, uint64_t bytes, const struct stream *stream) {
    for (size_t i = pool->spare.count; i--;) {
        struct block *block = pool->spare.items[i];
        if (block->bytes != bytes || !can_reuse(block, stream)) continue;
        array_erase(&pool->spare, &pool->spare.items[i]);
        block->is_listed = false;
        return block;
    }
    return NULL;
}

void block_retain(struct block *block) { block->references++; }

void block_release(struct block *block) {
    if (--block->references) return;
    if (block->pool)
        list_as_spare(block);
    else
        forget_block(block);
}

cuda_error check_pool_properties(const struct pool_properties *properties) {
    int device;
    TRY(resolve_location(properties->location, &device));
    if (device == HOST_DEVICE_ID || properties->allocation_type > ALLOCATION_PINNED)
        return unsupported("pools of host or managed memory");
    REQUIRE(properties->allocation_type == ALLOCATION_PINNED,
            "the allocation type must be cudaMemAllocationTypePinned");
    for (size_t i = 0; i < sizeof properties->reserved; i++)
        REQUIRE(!properties->reserved[i], "the reserved bytes of the pool's properties must be 0");
    return properties->shareable_handle_types ? unsupported("sharing a pool between processes") : CUDA_OK;
}

struct pool_properties pool_properties_of(const struct device *device) {
    return (struct pool_properties){.allocation_type = ALLOCATION_PINNED, .location = {LOCATION_DEVICE, device->index}};
}

// While any pool lets a device in, its kernels can reach all of the owner's memory: they are not told one pool from
// another.
static void update_pool_peers(struct device *device) {
    device->pool_peers = 0;
    array_each (pool, &pools)
        if ((*pool)->access[device->index]) device->pool_peers |= UINT64_C(1) << (*pool)->handle.device->index;
    update_peers(device);
}

cuda_error set_pool_access(struct pool *pool, const struct pool_access *list, size_t count) {
    if (count) REQUIRE_POINTER(list);
    for (size_t i = 0; i < count; i++) {
        int device;
        TRY(resolve_location(list[i].location, &device));
        REQUIRE(device != HOST_DEVICE_ID, "the host cannot access a pool of device memory");
        if (list[i].flags == ACCESS_READ || (!list[i].flags && pool->is_for_graphs))
            return fail(CUDA_NOT_SUPPORTED, "the access must be cudaMemAccessFlagsProtReadWrite");
        REQUIRE(!list[i].flags || list[i].flags == ACCESS_READ_WRITE, "the flags %#x are not valid", list[i].flags);
        if (!list[i].flags && device == pool->handle.device->index)
            return fail(CUDA_INVALID_DEVICE, "a pool's own device cannot lose its access");
    }
    for (size_t i = 0; i < count; i++) pool->access[list[i].location.id] = list[i].flags;
    for (size_t i = 0; i < count; i++) {
        if (!list[i].flags) wait_for_all_devices(); // queued kernels still have access
        update_pool_peers(&devices[list[i].location.id]);
    }
    return CUDA_OK;
}

static cuda_error allocate(struct pool *pool, uint64_t bytes, const struct stream *stream, const void **pointer) {
    struct block *block = take_spare(pool, bytes, stream);
    if (!block) {
        trim(pool, UINT64_MAX); // or blocks that have lost their memory would pile up in a program that never waits
        TRY(create_block(pool, bytes, &block));
    }
    cuda_error error = back_block(block, bytes, stream);
    set_block_in_use(block, !error);
    if (error)
        list_as_spare(block);
    else
        *pointer = block->handle.key;
    return error;
}

// What the pool can have for the stream without taking more of the device's memory.
static uint64_t room_for(const struct pool *pool, const struct stream *stream, uint64_t wanted) {
    uint64_t room = pool->values[RESERVED] - pool->backing;
    for (size_t i = pool->spare.count; i-- && room < wanted;)
        if (pool->spare.items[i]->backing && can_reuse(pool->spare.items[i], stream))
            room += pool->spare.items[i]->backing;
    return room;
}

// For what other streams have freed, where the pool cannot grow, or for the addresses of blocks that have lost their
// memory.
static bool must_wait(const struct pool *pool, uint64_t bytes, uint64_t lacking) {
    if (pool->address_bytes - pool->backing > pool->handle.device->config->gpu_memory_bytes) return true;
    return pool->max_bytes && pool->values[RESERVED] + lacking > pool->max_bytes &&
           pool->values[USED] + bytes <= pool->max_bytes;
}

API(cudaMallocFromPoolAsync, const void **pointer, size_t bytes, cuda_handle pool_key, cuda_handle stream_key) {
    ENTER();
    REQUIRE_POINTER(pointer);
    *pointer = NULL;
    struct pool *pool = FIND(pool, pool_key);
    struct stream *stream;
    TRY(find_stream(stream_key, &stream));
    if (!bytes) return CUDA_OK;
    if (stream->capture) return capture_allocation(stream, pool->handle.device, pool->access, bytes, pointer);
    TRY(forbid_during_capture() ?: check_size(pool, bytes));
    uint64_t lacking = bytes - MIN(bytes, room_for(pool, stream, bytes));
    if (must_wait(pool, bytes, lacking)) wait_for_all_devices();
    make_room(FIND(pool, pool_key)->handle.device, lacking);
    TRY(find_stream(stream_key, &stream));
    return allocate(FIND(pool, pool_key), bytes, stream, pointer);
}
PER_THREAD(cudaMallocFromPoolAsync, _ptsz, const void **, size_t, cuda_handle, cuda_handle);

API(cudaMallocAsync, const void **pointer, size_t bytes, cuda_handle key) {
    ENTER();
    struct stream *stream;
    TRY(find_stream(key, &stream));
    return api_cudaMallocFromPoolAsync(pointer, bytes, current_pool(primary_context(stream->handle.device)), key);
}
PER_THREAD(cudaMallocAsync, _ptsz, const void **, size_t, cuda_handle);

cuda_handle pool_of(const void *pointer) {
    const struct block *block = handle_find(&block_type, pointer);
    return block ? block->pool : NULL;
}

static cuda_error free_block(const void *pointer, struct stream *stream) {
    struct block *block = FIND(block, pointer);
    if (!block->in_use) tw_note_bad_free("stream-ordered memory has already been freed");
    REQUIRE(block->in_use, "%p has already been freed", pointer);
    struct tw_event *event = NULL;
    // cudaFree does not wait for a pool's memory, so whatever is queued may still use it.
    if (stream)
        TRY(mark_stream(stream, NULL, &event));
    else
        event = tw_cuda_tail(block->handle.device->gpu);
    set_block_user(block, stream, event);
    if (event) tw_event_release(event);
    set_block_in_use(block, false);
    list_as_spare(block);
    return CUDA_OK;
}

cuda_error free_pool_memory(const void *pointer) {
    TRY(forbid_during_capture());
    TRY(free_block(pointer, NULL));
    trim_pools();
    return device_fault(current_device());
}

API(cudaFreeAsync, const void *pointer, cuda_handle key) {
    ENTER();
    struct stream *stream;
    TRY(find_stream(key, &stream));
    if (!pointer) return CUDA_OK;
    if (!stream->capture && !pool_of(pointer)) return free_in_stream_order(pointer, stream);
    if (!stream->capture) return forbid_during_capture() ?: free_block(pointer, stream);
    struct work work;
    TRY(make_free(graph_of(stream->capture), pointer, &work));
    return submit(stream, &work, NULL);
}
PER_THREAD(cudaFreeAsync, _ptsz, const void *, cuda_handle);

API(cudaMemPoolCreate, cuda_handle *pool, const struct pool_properties *properties) {
    ENTER();
    REQUIRE_POINTER(pool);
    REQUIRE_POINTER(properties);
    TRY(check_pool_properties(properties));
    struct pool *created = create_pool(&devices[properties->location.id]);
    created->max_bytes = in_steps(properties->max_bytes);
    *pool = created;
    return CUDA_OK;
}

API(cudaMemPoolDestroy, cuda_handle key) {
    ENTER();
    struct pool *pool = FIND(pool, key);
    struct device *device = pool->handle.device;
    REQUIRE(pool != device->default_pool, "a device's default pool cannot be destroyed");
    if (device->current_pool == pool) device->current_pool = NULL;
    destroy_pool(pool);
    trim_pools();
    return CUDA_OK;
}

API(cudaDeviceGetDefaultMemPool, cuda_handle *pool, int device) {
    ENTER();
    REQUIRE_POINTER(pool);
    TRY(check_device(device));
    *pool = default_pool(&devices[device]);
    return CUDA_OK;
}

API(cudaDeviceGetMemPool, cuda_handle *pool, int device) {
    ENTER();
    REQUIRE_POINTER(pool);
    TRY(check_device(device));
    *pool = current_pool(&devices[device]);
    return CUDA_OK;
}

API(cudaDeviceSetMemPool, int device, cuda_handle key) {
    ENTER();
    TRY(check_device(device));
    struct pool *pool = FIND(pool, key);
    REQUIRE(pool->handle.device == &devices[device], "the pool belongs to device %d", pool->handle.device->index);
    devices[device].current_pool = pool;
    return CUDA_OK;
}

// CUDA 13 also names a device's pools by location.
static cuda_error check_pool_location(const struct location *location, unsigned allocation_type) {
    REQUIRE_POINTER(location);
    return check_pool_properties(&(struct pool_properties){.allocation_type = allocation_type, .location = *location});
}

API(cudaMemGetDefaultMemPool, cuda_handle *pool, const struct location *location, unsigned allocation_type) {
    ENTER();
    return check_pool_location(location, allocation_type) ?: api_cudaDeviceGetDefaultMemPool(pool, location->id);
}

API(cudaMemGetMemPool, cuda_handle *pool, const struct location *location, unsigned allocation_type) {
    ENTER();
    return check_pool_location(location, allocation_type) ?: api_cudaDeviceGetMemPool(pool, location->id);
}

API(cudaMemSetMemPool, const struct location *location, unsigned allocation_type, cuda_handle pool) {
    ENTER();
    return check_pool_location(location, allocation_type) ?: api_cudaDeviceSetMemPool(location->id, pool);
}

API(cudaMemPoolTrimTo, cuda_handle key, size_t keep_bytes) {
    ENTER();
    TRY(forbid_during_capture());
    trim(FIND(pool, key), keep_bytes);
    return CUDA_OK;
}

static bool is_switch(enum pool_attribute attribute) {
    return attribute == FOLLOW_EVENTS || attribute == OPPORTUNISTIC || attribute == INTERNAL_DEPENDENCIES;
}

static cuda_error check_attribute(enum pool_attribute attribute, const void *value, size_t *bytes) {
    REQUIRE_POINTER(value);
    REQUIRE(attribute >= FOLLOW_EVENTS && attribute <= USED_HIGH, "there is no such attribute");
    *bytes = is_switch(attribute) ? sizeof(int) : sizeof(uint64_t);
    return CUDA_OK;
}

API(cudaMemPoolGetAttribute, cuda_handle key, enum pool_attribute attribute, void *value) {
    ENTER();
    size_t bytes;
    TRY(check_attribute(attribute, value, &bytes));
    memcpy(value, &FIND(pool, key)->values[attribute], bytes);
    return CUDA_OK;
}

API(cudaMemPoolSetAttribute, cuda_handle key, enum pool_attribute attribute, const void *value) {
    ENTER();
    struct pool *pool = FIND(pool, key);
    size_t bytes;
    TRY(check_attribute(attribute, value, &bytes));
    uint64_t number = 0;
    memcpy(&number, value, bytes);
    if (is_switch(attribute)) number = number != 0;
    bool is_high_mark = attribute == RESERVED_HIGH || attribute == USED_HIGH;
    REQUIRE(is_switch(attribute) || attribute == RELEASE_THRESHOLD || (is_high_mark && !number),
            "a count of bytes cannot be set, and a high mark only to 0");
    pool->values[attribute] = is_high_mark ? pool->values[attribute == USED_HIGH ? USED : RESERVED] : number;
    return CUDA_OK;
}

API(cudaMemPoolSetAccess, cuda_handle key, const struct pool_access *list, size_t count) {
    ENTER();
    return set_pool_access(FIND(pool, key), list, count);
}

API(cudaMemPoolGetAccess, unsigned *flags, cuda_handle key, const struct location *location) {
    ENTER();
    REQUIRE_POINTER(flags);
    REQUIRE_POINTER(location);
    const struct pool *pool = FIND(pool, key);
    int device;
    TRY(resolve_location(*location, &device));
    *flags = device == HOST_DEVICE_ID ? 0 : pool->access[device];
    return CUDA_OK;
}

// NVIDIA's driver counts all that it holds for graphs as used.
static enum pool_attribute graph_attribute(unsigned attribute) {
    static const enum pool_attribute attributes[] = {RESERVED, RESERVED_HIGH, RESERVED, RESERVED_HIGH};
    return attribute < COUNT_OF(attributes) ? attributes[attribute] : 0;
}

API(cudaDeviceGetGraphMemAttribute, int device, unsigned attribute, void *value) {
    ENTER();
    TRY(check_device(device));
    return api_cudaMemPoolGetAttribute(graph_pool(&devices[device]), graph_attribute(attribute), value);
}

API(cudaDeviceSetGraphMemAttribute, int device, unsigned attribute, const void *value) {
    ENTER();
    TRY(check_device(device));
    return api_cudaMemPoolSetAttribute(graph_pool(&devices[device]), graph_attribute(attribute), value);
}

API(cudaDeviceGraphMemTrim, int device) {
    ENTER();
    TRY(check_device(device));
    trim(graph_pool(&devices[device]), 0);
    return CUDA_OK;
}
