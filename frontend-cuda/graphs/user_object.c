// User objects: counted references to the program's own resources, which graphs keep alive.
#include "frontend-cuda/graphs/graph.h"

#include <stdatomic.h>

enum { NO_DESTRUCTOR_SYNC = 1, MOVE_REFERENCES = 1 };

struct user_object {
    struct handle handle;
    struct host_description destructor;
    uint64_t references; // the program's and its graphs'
    atomic_size_t holds; // one while it has references, and one for each launch that has outlived its graph's
};

static const struct handle_type user_object_type = {"a user object, or has been destroyed", CUDA_INVALID_VALUE, NULL};

// Runs on the thread for callbacks, as the destructor must, and without the runtime's lock.
static void drop_hold(void *context, enum tw_status status) {
    (void)status;
    struct user_object *object = context;
    if (--object->holds) return;
    call_host_function(object->destructor);
    free(object);
}

static void release(struct user_object *object, uint64_t count) {
    object->references -= MIN(count, object->references);
    if (object->references) return;
    handle_remove(&object->handle);
    tw_call_back((struct tw_callback){drop_hold, object});
}

static struct user_object *create(struct host_description destructor, uint64_t references) {
    struct user_object *object = NEW(struct user_object);
    *object = (struct user_object){.destructor = destructor, .references = references, .holds = 1};
    handle_add(&object->handle, &user_object_type, object, NULL);
    return object;
}

void add_user_object(struct graph *graph, struct host_description destructor) {
    array_push(&graph->user_objects, {create(destructor, 1), 1});
}

// A program that releases more than it owns destroys an object under its graphs.
static bool is_alive(const struct user_references *held) { return handle_find(&user_object_type, held->object); }

void keep_user_objects(const struct graph *graph, struct tw_event *until) {
    if (!until || tw_event_peek(until).stage == TW_FINISHED) return;
    array_each (held, &graph->user_objects) {
        if (!is_alive(held)) continue;
        held->object->holds++;
        tw_event_notify(until, TW_FINISHED, (struct tw_callback){drop_hold, held->object});
    }
    array_each (node, &graph->nodes) each_inner_graph(inner, &(*node)->work) keep_user_objects(*inner, until);
}

void retain_user_objects(struct graph *clone, const struct graph *graph) {
    array_each (held, &graph->user_objects) {
        if (!is_alive(held)) continue;
        held->object->references += held->count;
        array_push(&clone->user_objects, *held);
    }
}

void release_user_objects(struct graph *graph) {
    array_each (held, &graph->user_objects)
        if (is_alive(held)) release(held->object, held->count);
    array_free(&graph->user_objects);
}

static struct user_references *references_in(const struct graph *graph, const struct user_object *object) {
    array_each (held, &graph->user_objects)
        if (held->object == object) return held;
    return NULL;
}

#define REQUIRE_COUNT(count) REQUIRE((count) > 0 && (count) <= INT32_MAX, "the count cannot be %u", count)

API(cudaUserObjectCreate, cuda_handle *result, void *data, void (*destructor)(void *), unsigned count, unsigned flags) {
    ENTER();
    REQUIRE_POINTER(result);
    REQUIRE_POINTER(destructor);
    REQUIRE_COUNT(count);
    REQUIRE(flags == NO_DESTRUCTOR_SYNC, "the flags must be cudaUserObjectNoDestructorSync");
    *result = create((struct host_description){destructor, data}, count);
    return CUDA_OK;
}

API(cudaUserObjectRetain, cuda_handle key, unsigned count) {
    ENTER();
    REQUIRE_COUNT(count);
    FIND(user_object, key)->references += count;
    return CUDA_OK;
}

API(cudaUserObjectRelease, cuda_handle key, unsigned count) {
    ENTER();
    REQUIRE_COUNT(count);
    release(FIND(user_object, key), count);
    return CUDA_OK;
}

API(cudaGraphRetainUserObject, cuda_handle graph_key, cuda_handle key, unsigned count, unsigned flags) {
    ENTER();
    REQUIRE_COUNT(count);
    REQUIRE_FLAGS(flags, MOVE_REFERENCES);
    struct graph *graph = FIND(graph, graph_key);
    struct user_object *object = FIND(user_object, key);
    if (!flags) object->references += count;
    struct user_references *held = references_in(graph, object);
    if (held)
        held->count += count;
    else
        array_push(&graph->user_objects, {object, count});
    return CUDA_OK;
}

API(cudaGraphReleaseUserObject, cuda_handle graph_key, cuda_handle key, unsigned count) {
    ENTER();
    REQUIRE_COUNT(count);
    struct graph *graph = FIND(graph, graph_key);
    struct user_object *object = FIND(user_object, key);
    struct user_references *held = references_in(graph, object);
    REQUIRE(held && held->count >= count, "the graph holds only %" PRIu64 " references to the object",
            held ? held->count : 0);
    held->count -= count;
    if (!held->count) array_erase(&graph->user_objects, held);
    release(object, count);
    return CUDA_OK;
}
