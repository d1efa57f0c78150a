#include "frontend-opencl/builtins/abi.h"
#include "frontend-opencl/memory/memory.h"

// The API and OpenCL C list the addressing modes in the same order.
uint64_t sampler_bits(cl_sampler sampler) {
    return (sampler->normalized ? SAMPLER_NORMALIZED : 0) |
           (sampler->addressing - CL_ADDRESS_NONE) * SAMPLER_CLAMP_TO_EDGE |
           (sampler->filter == CL_FILTER_LINEAR ? SAMPLER_LINEAR : SAMPLER_NEAREST);
}

static cl_sampler create_sampler(cl_context context, cl_properties normalized, cl_properties addressing,
                                 cl_properties filter, cl_int *error) {
    if (!is_a(context, CONTEXT)) return with_status(NULL, CL_INVALID_CONTEXT, error);
    if (normalized > CL_TRUE || addressing < CL_ADDRESS_NONE || addressing > CL_ADDRESS_MIRRORED_REPEAT ||
        (filter != CL_FILTER_NEAREST && filter != CL_FILTER_LINEAR))
        return with_status(NULL, CL_INVALID_VALUE, error);
    cl_sampler sampler = object_create(sizeof *sampler, SAMPLER, context, NULL);
    sampler->normalized = normalized;
    sampler->addressing = addressing;
    sampler->filter = filter;
    return with_status(sampler, CL_SUCCESS, error);
}

cl_sampler clCreateSampler(cl_context context, cl_bool normalized, cl_addressing_mode addressing, cl_filter_mode filter,
                           cl_int *error) {
    return create_sampler(context, normalized, addressing, filter, error);
}

cl_sampler clCreateSamplerWithProperties(cl_context context, const cl_sampler_properties *given, cl_int *error) {
    static const cl_properties known[] = {CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE,
                                          CL_SAMPLER_FILTER_MODE, 0};
    struct properties properties;
    if (!properties_read(&properties, given, known)) return with_status(NULL, CL_INVALID_VALUE, error);
    cl_sampler sampler = create_sampler(context, properties_get(&properties, CL_SAMPLER_NORMALIZED_COORDS, CL_TRUE),
                                        properties_get(&properties, CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_CLAMP),
                                        properties_get(&properties, CL_SAMPLER_FILTER_MODE, CL_FILTER_NEAREST), error);
    if (sampler) sampler->properties = properties;
    return sampler;
}

cl_int clRetainSampler(cl_sampler sampler) { return object_retain(sampler, SAMPLER); }
cl_int clReleaseSampler(cl_sampler sampler) { return object_release(sampler, SAMPLER); }

cl_int clGetSamplerInfo(cl_sampler sampler, cl_sampler_info name, size_t size, void *value, size_t *size_needed) {
    REQUIRE_A(sampler, SAMPLER);
    struct query query = {size, value, size_needed};
    switch (name) {
    case CL_SAMPLER_REFERENCE_COUNT: return ANSWER(query, cl_uint, sampler->object.references);
    case CL_SAMPLER_CONTEXT: return ANSWER(query, cl_context, sampler->object.context);
    case CL_SAMPLER_NORMALIZED_COORDS: return ANSWER(query, cl_bool, sampler->normalized);
    case CL_SAMPLER_ADDRESSING_MODE: return ANSWER(query, cl_addressing_mode, sampler->addressing);
    case CL_SAMPLER_FILTER_MODE: return ANSWER(query, cl_filter_mode, sampler->filter);
    case CL_SAMPLER_PROPERTIES: return answer_properties(query, &sampler->properties);
    default: return CL_INVALID_VALUE;
    }
}
