// Small kernels whose outcome on an H100 has been recorded. The same code describes them to the hardware, in
// record.cu, and to the simulator, in replay.c.
#pragma once

#include "ir/formats/texture.h"

// A texture or surface with tightly packed texels. Its descriptor needs no address, pitches or swizzle.
struct trial_image {
    struct ir_texture descriptor;
    const char *geometry; // as in PTX; "buffer" is plain memory
    const void *texels;
    bool is_surface;
};

// One block runs the body. It has registers %r, %d (64 bits), %h (16 bits) and %p with numbers, 16 KB of shared memory
// named `tile`, its thread's number in %t, the image in %image, and global addresses: %inputs and %outputs, which
// starts as zeros, and the thread's own records there in %in and %out.
struct trial {
    const char *name, *body;
    const char *functions; // or NULL
    unsigned threads;
    const void *inputs;
    unsigned input_bytes, output_bytes; // of each thread's record
    const struct trial_image *image;    // or NULL
};

void run_trial(struct trial trial);

void matrix_trials(void);
void warp_group_trials(void);
void texture_trials(void);
void async_trials(void);

// Like sprintf, into memory that lasts until the next trial has run.
const char *text(const char *format, ...) PRINTF_LIKE(1);
// A list such as {%r4, %r5}.
const char *registers(char kind, unsigned first, unsigned count);
// Moves registers from the thread's input record, or to its output record, at an offset.
const char *load_inputs(char kind, unsigned first, unsigned count, unsigned offset);
const char *store_outputs(char kind, unsigned first, unsigned count, unsigned offset);

// The numbers that follow depend only on the name, so that adding a trial changes no other.
void seed_with(const char *name);
uint32_t random_word(void);
// A floating-point number with a biased exponent from `least` to `most`.
uint64_t random_float(unsigned exponent_bits, unsigned fraction_bits, unsigned least, unsigned most);

// What the two sides provide. `execute` returns NULL, or the kind of fault; `conclude` gets that, or a digest.
const char *execute(const struct trial *trial, const char *ptx, void *outputs);
void conclude(const struct trial *trial, const char *result);
