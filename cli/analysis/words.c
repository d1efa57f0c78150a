#include "cli/analysis/words.h"

#include <math.h>
#include <string.h>

static struct short_text format_count(double value) {
    struct short_text digits, grouped = {""};
    size_t length = snprintf(digits.text, sizeof digits.text, value >= 0 && value < 1e18 ? "%.0f" : "%.3g", value);
    if (strspn(digits.text, "0123456789") < length) return digits;
    char *end = grouped.text;
    for (size_t i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0) *end++ = ',';
        *end++ = digits.text[i];
    }
    return grouped;
}

// Three digits, under the SI prefix that suits them.
static struct short_text format_scaled(double value, const char *unit) {
    static const char *const prefixes[] = {"n", "u", "m", "", "k", "M", "G", "T", "P"};
    size_t prefix = 3;
    for (; value >= 999.5 && prefix + 1 < COUNT_OF(prefixes); prefix++) value /= 1000;
    for (; value > 0 && value < 0.9995 && prefix; prefix--) value *= 1000;
    struct short_text scaled;
    snprintf(scaled.text, sizeof scaled.text, "%.3g %s%s", value, prefixes[prefix], unit);
    return scaled;
}

struct short_text format_quantity(double value, enum unit unit) {
    struct short_text quantity = {"-"};
    if (!isfinite(value)) return quantity;
    switch (unit) {
    case COUNT: return format_count(value);
    case NANOSECONDS: return format_duration(value);
    case BYTES: return format_scaled(value, "B");
    case BYTES_PER_NS: return format_scaled(value * 1e9, "B/s");
    case WATTS: return format_scaled(value, "W");
    case JOULES: return format_scaled(value, "J");
    case RATIO: snprintf(quantity.text, sizeof quantity.text, "%.*f", value < 9.995 ? 2 : 1, value); break;
    case PERCENT: snprintf(quantity.text, sizeof quantity.text, "%.*f%%", value > 0 && value < 9.95, value); break;
    }
    return quantity;
}

struct short_text format_factor(double factor) {
    struct short_text text;
    int decimals = fabs(factor - 1) < 0.005 || factor < 0.1 ? 3 : factor < 1.15 ? 2 : factor < 19.95 ? 1 : 0;
    snprintf(text.text, sizeof text.text, "%.*f×", decimals, factor);
    return text;
}

struct short_text format_change(double a, double b) {
    return b / a > 1e-3 && b / a < 1e3 && fabs(b / a - 1) >= 0.01 ? format_factor(b / a) : (struct short_text){""};
}

struct short_text format_gap(double value, enum unit unit) {
    struct short_text size = format_quantity(fabs(value), unit), gap;
    if (!strpbrk(size.text, "123456789")) return size;
    snprintf(gap.text, sizeof gap.text, "%c%.30s", value < 0 ? '-' : '+', size.text);
    return gap;
}

struct short_text format_counts(size_t a, size_t b) {
    struct short_text text;
    snprintf(text.text, sizeof text.text, a == b ? "%zu" : "%zu / %zu", a, b);
    return text;
}

const char *const resource_words[RESOURCE_COUNT] = {
    [ISSUE] = "instruction issue",
    [ALU] = "the integer pipeline",
    [FMA] = "the FP32 pipeline",
    [FP64] = "the FP64 pipeline",
    [SFU] = "the special-function pipeline",
    [TENSOR] = "the tensor-core pipeline",
    [SHARED] = "shared memory",
    [L1] = "L1",
    [CROSSBAR] = "the crossbar",
    [L2] = "L2",
    [DRAM] = "DRAM",
    [DISPATCH] = "block dispatch",
};

const struct dialect *dialect_of(const char *api) {
    static const struct dialect cuda = {"CUDA", "block", "thread", "shared memory", "local memory"},
                                opencl = {"OpenCL", "work-group", "work-item", "local memory", "private memory"};
    return strcmp(api, "opencl") ? &cuda : &opencl;
}
