// cuFFT over VkFFT.
#pragma once

#include "libraries/fft/vkfft.h"

typedef enum {
    FFT_OK,
    FFT_INVALID_PLAN,
    FFT_ALLOCATION_FAILED,
    FFT_INVALID_TYPE,
    FFT_INVALID_VALUE,
    FFT_EXECUTION_FAILED = 6,
    FFT_SETUP_FAILED,
    FFT_INVALID_SIZE,
    FFT_NO_WORK_AREA = 13,
    FFT_NOT_SUPPORTED = 16,
} fft_status;

// X(NAME, cuFFT's number, precision, the input's form, the output's)
#define FFT_TYPES(X)                                                                                                   \
    X(C2C, 0x29, SINGLE, COMPLEX, COMPLEX)                                                                             \
    X(R2C, 0x2a, SINGLE, REAL, HALF_SPECTRUM)                                                                          \
    X(C2R, 0x2c, SINGLE, HALF_SPECTRUM, REAL)                                                                          \
    X(Z2Z, 0x69, DOUBLE, COMPLEX, COMPLEX)                                                                             \
    X(D2Z, 0x6a, DOUBLE, REAL, HALF_SPECTRUM)                                                                          \
    X(Z2D, 0x6c, DOUBLE, HALF_SPECTRUM, REAL)

struct fft_kind {
    enum fft_precision precision;
    enum fft_form from, to;
};

// What a plan is for. Whether it is in place, and a complex one's direction, are known only when it runs.
struct fft_job {
    struct fft_kind kind;
    struct fft_shape shape;
    bool has_layout;          // or else it has the basic one
    struct fft_side from, to; // only if it has
};

struct built_transform {
    struct transform core;
    unsigned gpu;
    struct vkfft *vkfft;
};

struct fft_plan {
    bool is_made;
    struct fft_job job;
    cuda_handle stream;
    bool program_gives_area, is_patient;
    char *work_area;
    void *own_area;
    ARRAY(struct built_transform) built; // as far as they have been needed
};

// These say so if there is none.
struct fft_plan *fft_find_plan(int handle, const char *call);
struct fft_plan *fft_find_made_plan(int handle, const char *call);

// The most that any execution needs.
size_t fft_work_bytes(const struct fft_job *job);
// Builds those of a new plan's kernels whose tables are made on the GPU, so that no execution is charged for that.
fft_status fft_prepare(struct fft_plan *plan);

fft_status cufftCreate(int *handle);
fft_status cufftDestroy(int handle);
