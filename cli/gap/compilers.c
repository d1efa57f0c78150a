// The same lines, run by the same threads on the same GPU for the same work, can differ only in the code that was made
// of them.
#include "cli/gap/compilers.h"

#include "base/words.h"
#include "cli/analysis/figures.h"

// The causes that a compiler can have. The others lie in the launch, the data's layout or the neighbours.
#define CAUSES_IN_CODE                                                                                                 \
    "more-instructions special-functions double-precision divergence registers local-memory more-accesses stalls "     \
    "unknown"

static const double SAME_AMOUNT = 1.1, LEAST_SHARED = 0.5, LEAST_PART = 0.1;
static const double MOST_REWRITTEN = 1.5; // the factor by which other code for the same results may change the FLOPs

static bool are_within(double a, double b, double factor) { return a <= b * factor && b <= a * factor; }

// Results also differ for another layout, or for errors that earlier kernels made. The arithmetic must then agree.
static bool has_same_work(const struct comparison *comparison) {
    const double *a = comparison->a.measures.of, *b = comparison->b.measures.of;
    if (a[M_BLOCKS] != b[M_BLOCKS] || a[M_THREADS] != b[M_THREADS] || *comparison->work_text) return false;
    enum agreement results = comparison->results.agreement;
    double flops[] = {a[M_FP32_FLOPS] + a[M_FP64_FLOPS], b[M_FP32_FLOPS] + b[M_FP64_FLOPS]};
    if (are_same(results) || results == RESULTS_ROUNDED) return are_within(flops[0], flops[1], MOST_REWRITTEN);
    return (flops[0] > 0 || results == RESULTS_UNKNOWN) && are_within(flops[0], flops[1], SAME_AMOUNT) &&
           are_within(a[M_IDEAL_SECTORS], b[M_IDEAL_SECTORS], SAME_AMOUNT);
}

static bool may_be_in_code(const struct comparison *comparison) {
    const struct kernel_group *a = comparison->a.group, *b = comparison->b.group;
    if (!strcmp(a->api, b->api) || a->library || b->library ||
        word_index(CAUSES_IN_CODE, (struct word){comparison->cause, strlen(comparison->cause)}) < 0)
        return false;
    json_t *settings = timing_settings(comparison);
    bool same_gpu = !json_object_size(settings);
    json_decref(settings);
    return same_gpu && has_same_work(comparison);
}

void judge_compilers(struct comparison *comparison) {
    if (!may_be_in_code(comparison)) return;
    struct source_lines source = source_lines_of(comparison);
    double shared[2] = {0}, shared_gap_ns = 0;
    array_each (line, &source.lines) {
        if (!is_in_both(line)) continue;
        for (int side = 0; side < 2; side++) shared[side] += line->of[side].instructions;
        shared_gap_ns += line_gap_ns(line);
    }
    source_lines_free(&source);
    const double *a = comparison->a.measures.of, *b = comparison->b.measures.of;
    char *text = comparison->compilers_text;
    size_t size = sizeof comparison->compilers_text;
    if (fmax(shared[0] / a[M_INSTRUCTIONS], shared[1] / b[M_INSTRUCTIONS]) < LEAST_SHARED) {
        snprintf(text, size,
                 "Both do the same work, so if their source is the same, the gap comes from the compilers' code.");
        return;
    }
    double gap_ns = b[M_NANOSECONDS] - a[M_NANOSECONDS], part = fmax(0, fmin(1, shared_gap_ns / gap_ns));
    comparison->compilers_ns = part * gap_ns;
    if (part < LEAST_PART)
        snprintf(text, size, "The gap lies in source lines that differ, and not in the compilers' code.");
    else
        snprintf(text, size, "%s of the gap comes from the compilers' code for source lines that are the same.",
                 QUANTITY(100 * part, PERCENT));
}
