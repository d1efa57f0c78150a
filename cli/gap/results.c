// Two programs may take their arguments in different orders, or allocate in different orders, so a buffer is known by
// either. A kernel that swaps its outputs is wrong by both.
#include "cli/gap/results.h"

#include "base/hash.h"
#include "cli/analysis/words.h"

#include <math.h>
#include <stdarg.h>

const char *const agreement_names[AGREEMENT_COUNT] = {
    [RESULTS_NONE] = "same",        [RESULTS_SAME] = "same",         [RESULTS_REORDERED] = "same",
    [RESULTS_UNKNOWN] = "unknown",  [RESULTS_ROUNDED] = "different", [RESULTS_UNLIKE] = "different",
    [RESULTS_DIFFER] = "different",
};

static const struct float_form {
    const char *type, *words;
    int bits, fraction_bits;
    double rounding; // the largest relative difference that may be that
} float_forms[] = {
    {"f16", "halves", 16, 10, 1e-2},
    {"bf16", "bfloat16", 16, 7, 4e-2},
    {"f32", "floats", 32, 23, 1e-3},
    {"f64", "doubles", 64, 52, 1e-9},
};
// What is left of numbers that cancel has their error, so one below this share of the mean is judged as if it were
// that.
static const double CANCELLED = 0.01;

PRINTF_LIKE(2)
static struct results_verdict verdict(enum agreement agreement, const char *format, ...) {
    struct results_verdict made = {agreement, ""};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made.detail, sizeof made.detail, format, arguments);
    va_end(arguments);
    return made;
}

// A kernel that only moves its numbers does not show their type, so one side's word is enough.
static const struct float_form *form_of(const json_t *a, const json_t *b) {
    const struct float_form *found = NULL;
    for (const struct float_form *form = float_forms; form < float_forms + COUNT_OF(float_forms); form++) {
        if (strcmp(record_text(a, "type", ""), form->type) && strcmp(record_text(b, "type", ""), form->type)) continue;
        if (found) return NULL;
        found = form;
    }
    return found;
}

static double decode(const struct float_form *form, uint64_t bits) {
    int exponent_bits = form->bits - 1 - form->fraction_bits, bias = (int)low_bits(exponent_bits - 1);
    int exponent = (int)(bits >> form->fraction_bits & low_bits(exponent_bits));
    if (exponent == (int)low_bits(exponent_bits)) return NAN;
    double digits = (double)((bits & low_bits(form->fraction_bits)) | (uint64_t)(exponent > 0) << form->fraction_bits);
    return ldexp(bits >> (form->bits - 1) ? -digits : digits, MAX(exponent, 1) - bias - form->fraction_bits);
}

static uint64_t sample_at(const char *samples, size_t index, size_t digits) {
    char text[17] = "";
    memcpy(text, samples + digits * index, digits);
    return strtoull(text, NULL, 16);
}

// Infinite if either is no finite number.
static double relative_difference(double x, double y, double least) {
    return isfinite(x - y) ? fabs(x - y) / fmax(fmax(fabs(x), fabs(y)), least) : INFINITY;
}

// Digests cannot tell a last bit from nonsense, but the samples give a hint.
static struct results_verdict judge_samples(const json_t *a, const json_t *b) {
    const struct float_form *form = form_of(a, b);
    const char *first = record_text(a, "samples", ""), *second = record_text(b, "samples", "");
    size_t digits = form ? form->bits / 4 : 8, count = strlen(first) / digits, differing = 0;
    if (!count || strlen(first) != strlen(second)) return verdict(RESULTS_DIFFER, "their digests are not the same");
    double magnitudes[] = {record_number(a, "magnitude"), record_number(b, "magnitude")}, error = 0;
    double least = CANCELLED * fmax(magnitudes[0], magnitudes[1]) / (2 * record_number(a, "bytes") / (double)digits);
    for (size_t i = 0; i < count; i++) {
        uint64_t x = sample_at(first, i, digits), y = sample_at(second, i, digits);
        differing += x != y;
        if (form && x != y) error = fmax(error, relative_difference(decode(form, x), decode(form, y), least));
    }
    if (!differing)
        return verdict(RESULTS_DIFFER, "in few words or in where they lie, as all %zu sampled words agree", count);
    if (!form || error >= form->rounding)
        return verdict(RESULTS_DIFFER, "%zu of %zu sampled words differ", differing, count);
    bool sums_agree =
        isnan(magnitudes[0] + magnitudes[1]) || relative_difference(magnitudes[0], magnitudes[1], 0) < form->rounding;
    if (!sums_agree || record_count(a, "not_finite") != record_count(b, "not_finite"))
        return verdict(RESULTS_DIFFER, "the sampled words are close, but others are far apart");
    return verdict(RESULTS_ROUNDED,
                   "%zu of %zu sampled words differ, as %s by at most %.1g of their value, which may be rounding",
                   differing, count, form->words, error);
}

static uint64_t hash_of(const json_t *buffer) {
    const char *digest = record_text(buffer, "digest", "");
    return hash_bytes(record_count(buffer, "bytes"), digest, strlen(digest));
}

static struct results_verdict judge_buffers(const json_t *a, const json_t *b) {
    if (hash_of(a) == hash_of(b)) return (struct results_verdict){RESULTS_SAME, ""};
    if (record_count(a, "bytes") == record_count(b, "bytes")) return judge_samples(a, b);
    return verdict(RESULTS_UNLIKE, "%s bytes of a buffer were written against %s",
                   QUANTITY(record_number(a, "bytes"), COUNT), QUANTITY(record_number(b, "bytes"), COUNT));
}

struct placed_buffer {
    const json_t *buffer;
    double place; // infinite for one that no argument points to
    size_t position;
};

static int by_place(const void *left, const void *right) {
    const struct placed_buffer *a = left, *b = right;
    return COMPARE(a->place, b->place) ?: COMPARE(a->position, b->position);
}

static struct placed_buffer *in_order_of(const json_t *buffers, const char *field) {
    size_t count = json_array_size(buffers);
    struct placed_buffer *placed = NEW_ARRAY(struct placed_buffer, count);
    for (size_t i = 0; i < count; i++) {
        const json_t *buffer = json_array_get(buffers, i);
        placed[i] = (struct placed_buffer){buffer, fmin(record_number(buffer, field), INFINITY), i};
    }
    qsort(placed, count, sizeof *placed, by_place);
    return placed;
}

// Where the kernels take different numbers of pointers, only the order of their buffers can agree.
static struct results_verdict judge_in_order(const struct recorded_launch *a, const struct recorded_launch *b,
                                             const char *field) {
    struct placed_buffer *first = in_order_of(a->results, field), *second = in_order_of(b->results, field);
    struct results_verdict worst = {RESULTS_SAME, ""};
    for (size_t i = 0; i < json_array_size(a->results); i++) {
        struct results_verdict one = a->pointers == b->pointers && first[i].place != second[i].place
                                         ? verdict(RESULTS_DIFFER, "they went to different buffers")
                                         : judge_buffers(first[i].buffer, second[i].buffer);
        if (one.agreement > worst.agreement) worst = one;
    }
    free(first);
    free(second);
    return worst;
}

static uint64_t hash_in_any_order(const json_t *buffers) {
    uint64_t sum = 0;
    for (size_t i = 0; i < json_array_size(buffers); i++) sum += hash_of(json_array_get(buffers, i));
    return sum;
}

struct results_verdict compare_results(const struct recorded_launch *a, const struct recorded_launch *b) {
    if (!json_is_array(a->results) || !json_is_array(b->results)) return (struct results_verdict){RESULTS_UNKNOWN, ""};
    size_t count = json_array_size(a->results);
    if (count != json_array_size(b->results))
        return verdict(RESULTS_UNLIKE, "%zu buffer%s written against %zu", count, count == 1 ? " was" : "s were",
                       json_array_size(b->results));
    if (!count) return (struct results_verdict){RESULTS_NONE, ""};
    struct results_verdict by_argument = judge_in_order(a, b, "argument"),
                           by_address = judge_in_order(a, b, "allocation");
    if (by_argument.agreement == RESULTS_SAME && by_address.agreement == RESULTS_SAME) return by_argument;
    if (by_argument.agreement == RESULTS_SAME)
        return verdict(RESULTS_REORDERED, "argument for argument, but to buffers that were allocated in another order");
    if (by_address.agreement == RESULTS_SAME)
        return verdict(RESULTS_REORDERED, "buffer for buffer, but through arguments that stand in another order");
    if (hash_in_any_order(a->results) != hash_in_any_order(b->results))
        return by_address.agreement < by_argument.agreement ? by_address : by_argument;
    if (a->pointers && b->pointers)
        return verdict(RESULTS_DIFFER, "the same bytes went to other buffers, as if swapped");
    return verdict(RESULTS_UNKNOWN, "the same bytes went to buffers that were swapped, or allocated in another order");
}
