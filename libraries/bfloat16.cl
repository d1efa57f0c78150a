// OpenCL has no bfloat16, so kernels keep one in a ushort.

static float from_bfloat16(ushort bits) { return as_float((uint)bits << 16); }

// To the nearest, and to an even one from a tie.
static ushort to_bfloat16(float value) {
    uint bits = as_uint(value);
    return isnan(value) ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}
