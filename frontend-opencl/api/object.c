#include "frontend-opencl/api/object.h"

#include "base/host/lock.h"
#include "device/queues/queue.h"

#include <pthread.h>
#include <search.h>
#include <string.h>

// The loader reads a handle's dispatch pointer before we can check the handle, so the memory of the objects that died
// last is kept: a stale handle then gets its error code.
enum { GRAVES = 4096 };

static struct lock lock;
static void *living; // a search tree of objects
static struct object *graves[GRAVES];
static size_t deaths;

void lock_objects(void) { lock_take(&lock); }
void unlock_objects(void) { lock_release(&lock); }

__attribute__((constructor)) static void guard_fork(void) {
    pthread_atfork(lock_objects, unlock_objects, unlock_objects);
}

static int compare_addresses(const void *a, const void *b) {
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

void *object_create(size_t size, enum object_kind kind, cl_context context, void (*destroy)(void *object)) {
    struct object *object = must_calloc(1, size);
    *object = (struct object){
        .dispatch = &icd_dispatch, .kind = kind, .references = 1, .context = hold(context), .destroy = destroy};
    lock_objects();
    tsearch(object, &living, compare_addresses);
    unlock_objects();
    return object;
}

static bool is_living(const struct object *object, enum object_kind kind) {
    return tfind(object, &living, compare_addresses) && object->kind == kind;
}

bool is_a(const void *handle, enum object_kind kind) {
    lock_objects();
    bool valid = is_living(handle, kind);
    unlock_objects();
    return valid;
}

struct due_destructor {
    struct destructor destructor;
    void *object;
};

static void call_destructor(void *context, enum tw_status status __attribute__((unused))) {
    struct due_destructor due = *(struct due_destructor *)context;
    free(context);
    if (due.destructor.of_context)
        due.destructor.of_context(due.object, due.destructor.user_data);
    else
        due.destructor.of_memory(due.object, due.destructor.user_data);
}

// Gives up the lock, and destroys the object if nothing keeps it.
static void unlock_and_collect(struct object *object) {
    bool dead = !object->references && !object->holds;
    if (dead) tdelete(object, &living, compare_addresses);
    unlock_objects();
    if (!dead) return;

    // These come before those of the objects that it holds.
    while (object->destructors.count) {
        struct due_destructor *due = NEW(struct due_destructor);
        *due = (struct due_destructor){array_pop(&object->destructors), object};
        tw_call_back((struct tw_callback){call_destructor, due});
    }
    array_free(&object->destructors);
    if (object->destroy) object->destroy(object);
    drop(object->context);

    lock_objects();
    struct object **grave = &graves[deaths++ % GRAVES];
    free(*grave);
    *grave = object;
    unlock_objects();
}

cl_int object_retain(void *handle, enum object_kind kind) {
    struct object *object = handle;
    lock_objects();
    bool valid = is_living(object, kind);
    if (valid) object->references++;
    unlock_objects();
    return valid ? CL_SUCCESS : kind;
}

cl_int object_release(void *handle, enum object_kind kind) {
    struct object *object = handle;
    lock_objects();
    if (!is_living(object, kind) || !object->references) {
        unlock_objects();
        return kind;
    }
    object->references--;
    // The application may now wait for a destructor, behind commands that still use the object.
    bool is_awaited = !object->references && object->holds && object->destructors.count;
    unlock_and_collect(object);
    if (is_awaited) tw_flush();
    tw_settle();
    return CL_SUCCESS;
}

cl_int object_add_destructor(void *handle, enum object_kind kind, struct destructor destructor) {
    REQUIRE_A(handle, kind);
    REQUIRE(destructor.of_context || destructor.of_memory, CL_INVALID_VALUE);
    lock_objects();
    array_push(&((struct object *)handle)->destructors, destructor);
    unlock_objects();
    return CL_SUCCESS;
}

void *hold(void *object) {
    if (!object) return NULL;
    lock_objects();
    ((struct object *)object)->holds++;
    unlock_objects();
    return object;
}

void drop(void *object) {
    if (!object) return;
    lock_objects();
    ((struct object *)object)->holds--;
    unlock_and_collect(object);
}

cl_int answer_bytes(struct query query, const void *bytes, size_t size) {
    REQUIRE(!query.value || query.size >= size, CL_INVALID_VALUE);
    if (query.value && size) memcpy(query.value, bytes, size);
    if (query.size_needed) *query.size_needed = size;
    return CL_SUCCESS;
}

cl_int answer_text(struct query query, const char *text) {
    if (!text) text = "";
    return answer_bytes(query, text, strlen(text) + 1);
}

static const cl_properties *find_property(const struct properties *properties, cl_properties name) {
    for (size_t i = 0; i + 1 < properties->count; i += 2)
        if (properties->items[i] == name) return &properties->items[i + 1];
    return NULL;
}

bool properties_read(struct properties *properties, const cl_properties *given, const cl_properties *known) {
    *properties = (struct properties){0};
    if (!given) return true;
    for (; *given; given += 2) {
        const cl_properties *name = known;
        while (*name && *name != *given) name++;
        if (!*name || find_property(properties, *given)) return false;
        properties->items[properties->count++] = given[0];
        properties->items[properties->count++] = given[1];
    }
    properties->count++;
    return true;
}

cl_properties properties_get(const struct properties *properties, cl_properties name, cl_properties otherwise) {
    const cl_properties *value = find_property(properties, name);
    return value ? *value : otherwise;
}

cl_int answer_properties(struct query query, const struct properties *properties) {
    return answer_bytes(query, properties->items, properties->count * sizeof *properties->items);
}
