#include "libraries/handles.h"

#include "base/diag.h"

#include <pthread.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void handles_add(struct handles *handles, const void *object) {
    pthread_mutex_lock(&lock);
    array_push(&handles->live, object);
    pthread_mutex_unlock(&lock);
}

void handles_remove(struct handles *handles, const void *object) {
    pthread_mutex_lock(&lock);
    array_remove(&handles->live, object);
    pthread_mutex_unlock(&lock);
}

bool handles_have(const struct handles *handles, const void *object, const char *call) {
    bool is_live = false;
    pthread_mutex_lock(&lock);
    array_each (each, &handles->live) is_live |= *each == object;
    pthread_mutex_unlock(&lock);
    if (!is_live) say_error("%s: %p is not %s", call, object, handles->what);
    return is_live;
}
