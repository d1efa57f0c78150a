#include "ir/exec/texture/srgb.h"

#include "base/util.h"

#include <math.h>

static double to_linear(uint8_t code) {
    double value = (double)code / UINT8_MAX;
    return value <= 0.04045 ? value / 12.92 : pow(1 - (1 - value) / 1.055, 2.4);
}

// Eight codes in a row share an exponent.
double srgb_last_place(uint8_t code) { return ldexp(1, MAX(ilogb(to_linear(code | 7)) - 7, -14)); }

double srgb_decode(uint8_t code) {
    double unit = srgb_last_place(code);
    return round(to_linear(code) / unit) * unit;
}

uint8_t srgb_encode(double value) {
    if (!(value > 0)) return 0;
    return lround(UINT8_MAX * (value <= 0.0031308 ? 12.92 * value : 1.055 * pow(MIN(value, 1), 1 / 2.4) - 0.055));
}
