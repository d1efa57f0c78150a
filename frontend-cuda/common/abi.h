// The types that programs pass to the CUDA runtime, laid out as in versions 12 and 13. A structure that grew at its end
// is declared as far as both agree. tests/api/cuda/abi.cu checks the layouts against the toolkit's headers.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum {
    CUDA_OK,
#define ERROR(constant, number, runtime_name, driver_name, text) CUDA_##constant = (number),
#include "frontend-cuda/common/errors.def"
#undef ERROR
} cuda_error;

enum { VERSION_12 = 12080, VERSION_13 = 13000 };

// A stream, event, graph or other object as the program names it. It may be stale or wild until it has been looked up.
typedef const void *cuda_handle;

#define LEGACY_STREAM ((cuda_handle)1)
#define PER_THREAD_STREAM ((cuda_handle)2)

struct dimensions {
    uint32_t x, y, z;
};

// Memory.

enum direction { HOST_TO_HOST, HOST_TO_DEVICE, DEVICE_TO_HOST, DEVICE_TO_DEVICE, ANY_DIRECTION };

// Across an array these count elements, and otherwise bytes.
struct extent {
    size_t width, height, depth;
};

struct position {
    size_t x, y, z;
};

struct pitched_pointer {
    const void *pointer;
    size_t pitch, row_bytes, rows;
};

// Either an array or a pointer.
struct copy_side {
    cuda_handle array;
    struct position position;
    struct pitched_pointer memory;
};

struct copy_description {
    struct copy_side from, to;
    struct extent extent;
    enum direction direction;
};

struct peer_copy_description {
    struct copy_side from;
    int from_device;
    struct copy_side to;
    int to_device;
    struct extent extent;
};

struct fill_description {
    const void *pointer;
    size_t pitch;
    uint32_t value, element_bytes;
    size_t width, height;
};

enum pointer_type { POINTER_UNKNOWN, POINTER_HOST, POINTER_DEVICE, POINTER_MANAGED };

struct pointer_attributes {
    enum pointer_type type;
    int device;
    const void *device_pointer, *host_pointer;
};

enum location_type { LOCATION_NONE, LOCATION_DEVICE, LOCATION_HOST, LOCATION_HOST_NODE, LOCATION_CURRENT_HOST_NODE };
enum { HOST_DEVICE_ID = -1, NO_DEVICE_ID = -2 };

struct location {
    enum location_type type;
    int id;
};

struct pool_access {
    struct location location;
    unsigned flags;
};

struct pool_properties {
    unsigned allocation_type, shareable_handle_types;
    struct location location;
    void *security_attributes;
    size_t max_bytes;
    uint16_t usage; // only the decompression engine would notice
    uint8_t reserved[54];
};

// Textures.

enum channel_kind { CHANNEL_SIGNED, CHANNEL_UNSIGNED, CHANNEL_FLOAT, CHANNEL_NONE };

struct channel_format {
    int bits[4];
    enum channel_kind kind;
};

enum resource_type { RESOURCE_ARRAY, RESOURCE_MIPMAPS, RESOURCE_LINEAR, RESOURCE_PITCHED };

struct resource_description {
    enum resource_type type;
    const void *memory; // an array or a pointer
    struct channel_format format;
    size_t width; // in bytes for a linear resource, and in elements for a pitched one
    size_t height, pitch;
};

// A texture has one level, so only the anisotropy can matter.
struct mipmapping {
    unsigned anisotropy, linear_filter;
    float bias, least_level, greatest_level;
};

struct sampling_description {
    unsigned address_mode[3], linear_filter, read_normalized, srgb;
    uint32_t border[4]; // the bits of floats
    unsigned normalized_coordinates;
    struct mipmapping mipmapping;
    unsigned exact_trilinear, seamless;
};

// Kernels.

enum cache_preference { PREFER_NONE, PREFER_SHARED, PREFER_L1, PREFER_EQUAL, LAST_CACHE_PREFERENCE = PREFER_EQUAL };
enum {
    NO_CARVEOUT = -1,
    LAST_BANK_PREFERENCE = 2,
    POLICY_BALANCES_LOAD = 2,
    LAST_CLUSTER_POLICY = POLICY_BALANCES_LOAD
};

enum {
    FUNCTION_MAX_DYNAMIC_SHARED = 8,
    FUNCTION_CARVEOUT,
    FUNCTION_CLUSTER_WIDTH = 11,
    FUNCTION_LARGE_CLUSTERS = 14,
    FUNCTION_CLUSTER_POLICY,
};

struct function_attributes {
    size_t shared_bytes, constant_bytes, local_bytes;
    int max_block_threads, registers, ptx_architecture, binary_architecture, caches_in_l1;
    int max_dynamic_shared_bytes, shared_carveout;
    int needs_cluster, cluster[3], cluster_policy, allows_large_clusters, reserved[16];
};

enum attribute_id {
    ATTRIBUTE_IGNORED,
    ATTRIBUTE_WINDOW,
    ATTRIBUTE_COOPERATIVE,
    ATTRIBUTE_WAIT_POLICY,
    ATTRIBUTE_CLUSTER,
    ATTRIBUTE_CLUSTER_POLICY,
    ATTRIBUTE_EARLY_START,
    ATTRIBUTE_PROGRAMMATIC_EVENT,
    ATTRIBUTE_PRIORITY,
    ATTRIBUTE_SYNC_DOMAIN_MAP,
    ATTRIBUTE_SYNC_DOMAIN,
    ATTRIBUTE_PREFERRED_CLUSTER,
    ATTRIBUTE_COMPLETION_EVENT,
    ATTRIBUTE_DEVICE_UPDATABLE,
    ATTRIBUTE_CARVEOUT,
    ATTRIBUTE_FAVOURS_LINKS = 16,
};

enum access_property { ACCESS_NORMAL, ACCESS_STREAMING, ACCESS_PERSISTING };

struct access_window {
    const void *start;
    size_t bytes;
    float hit_ratio;
    enum access_property hit, miss;
};

union attribute_value {
    uint64_t words[8];
    int number;
    struct dimensions cluster;
    struct access_window window;
    uint8_t domains[2];
    struct {
        cuda_handle event;
        unsigned flags;
        int triggers_at_start;
    } record;
};

struct launch_attribute {
    enum attribute_id id;
    union attribute_value value;
};

struct launch_configuration {
    struct dimensions grid, block;
    size_t shared_bytes;
    cuda_handle stream;
    const struct launch_attribute *attributes;
    unsigned attribute_count;
};

// Graphs.

enum node_type {
    NODE_KERNEL,
    NODE_COPY,
    NODE_FILL,
    NODE_HOST,
    NODE_GRAPH,
    NODE_EMPTY,
    NODE_WAIT_EVENT,
    NODE_RECORD_EVENT,
    NODE_ALLOCATE = 10,
    NODE_FREE,
    NODE_CONDITIONAL = 13,
    NODE_LAST = NODE_CONDITIONAL,
};

enum { PORT_PROGRAMMATIC = 1, PORT_STARTED, EDGE_PROGRAMMATIC = 1 };

// Zeros make an ordinary one.
struct edge {
    uint8_t from_port, to_port, type, reserved[5];
};

struct kernel_description {
    const void *function;
    struct dimensions grid, block;
    uint32_t shared_bytes;
    void **arguments, **extra;
};

struct host_description {
    void (*function)(void *data);
    void *data;
};

struct allocation_description {
    struct pool_properties pool;
    const struct pool_access *access;
    size_t access_count, bytes;
    const void *pointer;
};

struct conditional_description {
    uint64_t handle;
    unsigned type, body_count;
    cuda_handle *bodies; // CUDA's own list
};

struct node_description {
    enum node_type type;
    int reserved[3];
    union {
        uint64_t padding[30];
        struct kernel_description kernel;
        struct {
            int flags[4];
            struct copy_description description;
        } copy;
        struct fill_description fill;
        struct host_description host;
        cuda_handle handle; // a child graph, an event or the memory to free
        struct {
            cuda_handle graph;
            unsigned ownership;
        } child;
        struct allocation_description allocation;
        struct conditional_description conditional;
    };
};

enum instantiation_result {
    INSTANTIATION_DONE,
    INSTANTIATION_FAILED,
    INSTANTIATION_BAD_STRUCTURE,
    INSTANTIATION_BAD_NODE,
    INSTANTIATION_SEVERAL_DEVICES,
    INSTANTIATION_UNUSED_HANDLE,
};

struct instantiation {
    uint64_t flags;
    cuda_handle upload_stream, failed_node;
    enum instantiation_result result;
};

enum update_result {
    UPDATE_DONE,
    UPDATE_ERROR,
    UPDATE_TOPOLOGY_CHANGED,
    UPDATE_TYPE_CHANGED,
    UPDATE_PARAMETERS_CHANGED = 5,
    UPDATE_NOT_SUPPORTED,
    UPDATE_FUNCTION_CHANGED,
    UPDATE_ATTRIBUTES_CHANGED,
};

struct update_report {
    enum update_result result;
    cuda_handle node, from_node;
};

enum capture_mode { CAPTURE_GLOBAL, CAPTURE_THREAD_LOCAL, CAPTURE_RELAXED };
enum capture_status { CAPTURE_NONE, CAPTURE_ACTIVE, CAPTURE_INVALIDATED };
