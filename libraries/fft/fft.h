// cuFFT over clFFT.
#pragma once

#include "libraries/call.h"

typedef enum {
    FFT_OK,
    FFT_INVALID_PLAN,
    FFT_INVALID_TYPE = 3,
    FFT_INVALID_VALUE,
    FFT_EXECUTION_FAILED = 6,
    FFT_SETUP_FAILED,
    FFT_INVALID_SIZE,
    FFT_NOT_SUPPORTED = 16,
} fft_status;

enum fft_type { FFT_R2C = 0x2a, FFT_C2R = 0x2c, FFT_C2C = 0x29, FFT_D2Z = 0x6a, FFT_Z2D = 0x6c, FFT_Z2Z = 0x69 };
enum { AXES = 3, FORWARD = -1, INVERSE = 1 };

// In elements of that side's own type. It is all zeros for the basic layout, which depends on whether the transform
// is in place.
struct fft_layout {
    long steps[AXES], distance;
};

struct fft_plan {
    enum fft_type type; // 0 until the plan is made
    long sizes[AXES];   // with ones in front
    long batches;
    struct fft_layout in, out;
    cuda_handle stream;
    size_t baked; // clFFT's plan, or 0
    unsigned baked_gpu;
};

extern struct stand_in fft_stand_in;
// Says so if there is none.
struct fft_plan *fft_find_made_plan(int handle, const char *call);
void fft_drop_baked(struct fft_plan *plan);
