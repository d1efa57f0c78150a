#include "frontend-opencl/api/context.h"

#include <stdarg.h>

cl_uint device_list_find(struct device_list list, cl_device_id device) {
    cl_uint index = 0;
    while (index < list.count && list.items[index] != device) index++;
    return index;
}

struct device_list device_list_copy(struct device_list list) {
    struct device_list copy = {NEW_ARRAY(cl_device_id, list.count), 0};
    for (cl_uint i = 0; i < list.count; i++)
        if (!device_list_has(copy, list.items[i])) copy.items[copy.count++] = list.items[i];
    return copy;
}

cl_int context_report(cl_context context, cl_int status, const char *format, ...) {
    struct reason why;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why.text, sizeof why.text, format, arguments);
    va_end(arguments);
    if (context->listener) context->listener(why.text, NULL, 0, context->user_data);
    return status;
}

static void destroy_context(void *object) {
    cl_context context = object;
    tw_queue_release(context->uploads);
    free(context->devices.items);
    array_each (fault, &context->faults) tw_event_release(fault->event);
    array_free(&context->faults);
}

static cl_int check_context(const cl_context_properties *given, struct device_list devices,
                            struct properties *properties) {
    static const cl_properties known[] = {CL_CONTEXT_PLATFORM, CL_CONTEXT_INTEROP_USER_SYNC, 0};
    REQUIRE(properties_read(properties, (const cl_properties *)given, known), CL_INVALID_PROPERTY);
    cl_properties platform = (uintptr_t)&the_platform;
    REQUIRE(properties_get(properties, CL_CONTEXT_PLATFORM, platform) == platform, CL_INVALID_PLATFORM);
    REQUIRE(properties_get(properties, CL_CONTEXT_INTEROP_USER_SYNC, CL_FALSE) <= CL_TRUE, CL_INVALID_PROPERTY);
    REQUIRE(devices.items && devices.count, CL_INVALID_VALUE);
    for (cl_uint i = 0; i < devices.count; i++) REQUIRE_A(devices.items[i], DEVICE);
    return CL_SUCCESS;
}

cl_context clCreateContext(const cl_context_properties *given, cl_uint device_count, const cl_device_id *devices,
                           context_listener listener, void *user_data, cl_int *error) {
    struct device_list list = {(cl_device_id *)devices, device_count};
    struct properties properties;
    cl_int status = user_data && !listener ? CL_INVALID_VALUE : check_context(given, list, &properties);
    if (status) return with_status(NULL, status, error);

    cl_context context = object_create(sizeof *context, CONTEXT, NULL, destroy_context);
    context->devices = device_list_copy(list);
    context->properties = properties;
    context->uploads = tw_queue_create(devices[0]->gpu, (struct tw_queue_options){.api = TW_OPENCL});
    context->listener = listener;
    context->user_data = user_data;
    return with_status(context, CL_SUCCESS, error);
}

cl_context clCreateContextFromType(const cl_context_properties *properties, cl_device_type type,
                                   context_listener listener, void *user_data, cl_int *error) {
    struct device_list devices;
    cl_int status = devices_of_type(type, &devices);
    if (status) return with_status(NULL, status, error);
    return clCreateContext(properties, devices.count, devices.items, listener, user_data, error);
}

cl_int clRetainContext(cl_context context) { return object_retain(context, CONTEXT); }
cl_int clReleaseContext(cl_context context) { return object_release(context, CONTEXT); }

cl_int clSetContextDestructorCallback(cl_context context, void(CL_CALLBACK *function)(cl_context, void *),
                                      void *user_data) {
    return object_add_destructor(context, CONTEXT, (struct destructor){.of_context = function, .user_data = user_data});
}

cl_int clGetContextInfo(cl_context context, cl_context_info name, size_t size, void *value, size_t *size_needed) {
    REQUIRE_A(context, CONTEXT);
    struct query query = {size, value, size_needed};
    switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT: return ANSWER(query, cl_uint, context->object.references);
    case CL_CONTEXT_NUM_DEVICES: return ANSWER(query, cl_uint, context->devices.count);
    case CL_CONTEXT_DEVICES:
        return answer_bytes(query, context->devices.items, context->devices.count * sizeof(cl_device_id));
    case CL_CONTEXT_PROPERTIES: return answer_properties(query, &context->properties);
    default: return CL_INVALID_VALUE;
    }
}
