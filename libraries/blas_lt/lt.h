// cuBLASLt. A program may keep a descriptor in memory of its own, so each fits the size that NVIDIA's header gives it.
#pragma once

#include "libraries/blas/status.h"
#include "libraries/blas/typed.h"
#include "libraries/blas_lt/attributes.def"

enum { FILL_ALL = 2, LIKE_OUTPUT = -1 };
enum {
    EPILOGUE_PLAIN = 1,
    EPILOGUE_RELU = 2,
    EPILOGUE_BIAS = 4,
    EPILOGUE_RELU_GRADIENT = 8,
    EPILOGUE_SUMS_OUTPUT = 16, // into the bias, along the columns
    EPILOGUE_GELU = 32,
    EPILOGUE_GELU_GRADIENT = 64,
    EPILOGUE_SAVED = 128,
    EPILOGUE_SUMS_A = 256, // into the bias, along the depth
    EPILOGUE_SUMS_B = 512,
};

#define FIELD(number, type, field, start) type field;
// clang-format off
struct layout { LAYOUT_ATTRIBUTES(FIELD) };
struct matmul { MATMUL_ATTRIBUTES(FIELD) };
struct preference { PREFERENCE_ATTRIBUTES(FIELD) };
struct algorithm { ALGORITHM_ATTRIBUTES(FIELD) };
// clang-format on
#undef FIELD

struct problem {
    const struct matmul *matmul;
    const struct layout *a, *b, *c, *d;
};

// Says what is wrong, if anything.
blas_status check_problem(const char *call, const void *handle, struct problem problem);
