// The names of errors in both APIs, whose codes agree wherever both have one.
#include "frontend-cuda/driver/driver.h"

static const struct error_words {
    cuda_error error;
    const char *runtime_name, *driver_name, *text;
} error_words[] = {
    {CUDA_OK, "cudaSuccess", "CUDA_SUCCESS", "no error"},
#define ERROR(constant, number, runtime_name, driver_name, text)                                                       \
    {CUDA_##constant, "cudaError" #runtime_name, sizeof #driver_name > 1 ? "CUDA_ERROR_" #driver_name : NULL, text},
#include "frontend-cuda/common/errors.def"
#undef ERROR
};

static struct error_words words_for(cuda_error error) {
    for (size_t i = 0; i < COUNT_OF(error_words); i++)
        if (error_words[i].error == error) return error_words[i];
    return (struct error_words){error, "unrecognized error code", NULL, "unrecognized error code"};
}

API_RETURNING(const char *, cudaGetErrorName, cuda_error error) { return words_for(error).runtime_name; }
API_RETURNING(const char *, cudaGetErrorString, cuda_error error) { return words_for(error).text; }

cuda_error as_driver_error(cuda_error error) {
    if (error == CUDA_INVALID_FUNCTION) return CUDA_INVALID_HANDLE;
    return words_for(error).driver_name ? error : CUDA_INVALID_VALUE;
}

DRIVER(cuGetErrorName, cuda_error error, const char **name) {
    REQUIRE_POINTER(name);
    *name = words_for(error).driver_name;
    return *name ? CUDA_OK : CUDA_INVALID_VALUE;
}

DRIVER(cuGetErrorString, cuda_error error, const char **text) {
    REQUIRE_POINTER(text);
    *text = words_for(error).driver_name ? words_for(error).text : NULL;
    return *text ? CUDA_OK : CUDA_INVALID_VALUE;
}
