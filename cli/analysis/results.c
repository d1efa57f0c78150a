#include "cli/analysis/results.h"

#include "base/bits.h"
#include "cli/analysis/words.h"
#include "cli/records/record_fields.h"

#include <math.h>

enum { SAMPLE_DIGITS = 8 };

const char *const agreement_names[] = {
    [RESULTS_SAME] = "same", [RESULTS_UNKNOWN] = "unknown", [RESULTS_DIFFER] = "different"};

static bool same_buffer(const json_t *a, const json_t *b) {
    return record_count(a, "bytes") == record_count(b, "bytes") &&
           !strcmp(record_text(a, "digest", ""), record_text(b, "digest", ""));
}

// The first buffer of `own` that `other` lacks. Programs allocate in different orders, so the order does not count.
static const json_t *first_unmatched(const json_t *own, const json_t *other) {
    for (size_t i = 0; i < json_array_size(own); i++) {
        const json_t *buffer = json_array_get(own, i);
        long surplus = 0;
        for (size_t j = 0; j <= i; j++) surplus += same_buffer(buffer, json_array_get(own, j));
        for (size_t j = 0; j < json_array_size(other); j++) surplus -= same_buffer(buffer, json_array_get(other, j));
        if (surplus > 0) return buffer;
    }
    return NULL;
}

static double total_bytes(const json_t *buffers) {
    double bytes = 0;
    for (size_t i = 0; i < json_array_size(buffers); i++) bytes += record_number(json_array_get(buffers, i), "bytes");
    return bytes;
}

static uint32_t sample_at(const char *samples, size_t index) {
    char digits[SAMPLE_DIGITS + 1] = "";
    memcpy(digits, samples + SAMPLE_DIGITS * index, SAMPLE_DIGITS);
    return strtoul(digits, NULL, 16);
}

// Digests cannot tell a last bit from nonsense, but the samples give a hint.
static void describe_samples(struct results_verdict *verdict, const char *a, const char *b) {
    size_t count = MIN(strlen(a), strlen(b)) / SAMPLE_DIGITS, differing = 0;
    bool are_floats = true;
    double error = 0;
    for (size_t i = 0; i < count; i++) {
        if (sample_at(a, i) == sample_at(b, i)) continue;
        double x = bits_float(sample_at(a, i)), y = bits_float(sample_at(b, i));
        are_floats &= isnormal((float)x) && isnormal((float)y);
        error = fmax(error, fabs(x - y) / fmax(fabs(x), fabs(y)));
        differing++;
    }
    int length = snprintf(verdict->detail, sizeof verdict->detail, "%zu of %zu sampled words differ", differing, count);
    if (!differing)
        snprintf(verdict->detail, sizeof verdict->detail, "in few places, as all %zu sampled words agree", count);
    if (differing && are_floats && error < 1e-3)
        snprintf(verdict->detail + length, sizeof verdict->detail - length,
                 ", as floats by at most %.1g of their value, which may be rounding", error);
}

struct results_verdict compare_results(const json_t *a, const json_t *b) {
    if (!json_is_array(a) || !json_is_array(b)) return (struct results_verdict){RESULTS_UNKNOWN, ""};
    const json_t *first = first_unmatched(a, b), *second = first_unmatched(b, a);
    struct results_verdict verdict = {first || second ? RESULTS_DIFFER : RESULTS_SAME, ""};
    if (first && second && record_count(first, "bytes") == record_count(second, "bytes"))
        describe_samples(&verdict, record_text(first, "samples", ""), record_text(second, "samples", ""));
    else if (first || second)
        snprintf(verdict.detail, sizeof verdict.detail, "%s bytes were written in %zu allocations against %s in %zu",
                 QUANTITY(total_bytes(a), COUNT), json_array_size(a), QUANTITY(total_bytes(b), COUNT),
                 json_array_size(b));
    return verdict;
}
