#include "cli/gap/work.h"

#include "cli/analysis/figures.h"

static const double SAME_INSTRUCTIONS = 1.02, SAME_SIZE = 1.05, IN_PROPORTION = 1.1;

static bool are_apart(double ratio, double factor) { return ratio > factor || ratio < 1 / factor; }
static bool go_together(double ratio, double other) {
    return !are_apart(ratio / other, IN_PROPORTION) && fabs(log(ratio / other)) < fabs(log(ratio)) / 2;
}

static double ratio_of(const struct comparison *comparison, enum measure measure) {
    return comparison->b.measures.of[measure] / comparison->a.measures.of[measure];
}

// On another GPU, a loop that waits or retries takes another number of turns.
static bool runs_same_code_otherwise(const struct comparison *comparison) {
    json_t *settings = differing_settings(comparison->a.group, comparison->b.group);
    bool same_gpu = !json_object_size(settings);
    json_decref(settings);
    return comparison->has_same_code && same_gpu && ratio_of(comparison, M_THREADS) == 1 &&
           are_apart(ratio_of(comparison, M_THREAD_INSTRUCTIONS), SAME_INSTRUCTIONS);
}

static bool has_more_threads_alike(const struct comparison *comparison) {
    double threads = ratio_of(comparison, M_THREADS);
    bool does_nothing = !comparison->a.measures.of[M_IDEAL_SECTORS] && !comparison->b.measures.of[M_IDEAL_SECTORS];
    return !does_nothing && are_apart(threads, SAME_SIZE) &&
           go_together(threads, ratio_of(comparison, M_THREAD_INSTRUCTIONS)) &&
           !are_apart(ratio_of(comparison, M_IDEAL_SECTORS) / threads, IN_PROPORTION);
}

// Better code seldom saves loads and stores in the same proportion.
static bool has_more_data(const struct comparison *comparison) {
    double data = ratio_of(comparison, M_IDEAL_SECTORS), loads = ratio_of(comparison, M_LOAD_SECTORS);
    return are_apart(data, SAME_SIZE) && go_together(data, ratio_of(comparison, M_STORE_SECTORS)) &&
           (isnan(loads) || go_together(data, loads)) &&
           (data > 1) == (ratio_of(comparison, M_THREAD_INSTRUCTIONS) > 1);
}

void judge_work(struct comparison *comparison) {
    enum agreement results = comparison->results.agreement;
    if (comparison->a.group->error || comparison->b.group->error || results == RESULTS_SAME ||
        results == RESULTS_REORDERED || results == RESULTS_ROUNDED)
        return;
    char *text = comparison->work_text;
    size_t size = sizeof comparison->work_text;
    const char *label = comparison->b.label;
    if (has_more_threads_alike(comparison))
        snprintf(text, size, "The work differs: %s runs %s the %ss, and each does as much.", label,
                 format_factor(ratio_of(comparison, M_THREADS)).text, dialect_of(comparison->b.group->api)->thread);
    else if (has_more_data(comparison))
        snprintf(text, size, "The work differs: %s reads and writes %s the data.", label,
                 format_factor(ratio_of(comparison, M_IDEAL_SECTORS)).text);
    else if (runs_same_code_otherwise(comparison))
        snprintf(text, size, "The work differs: the code is the same, yet %s executes %s the instructions.", label,
                 format_factor(ratio_of(comparison, M_THREAD_INSTRUCTIONS)).text);
}

char *judge_copies(const struct pairing *pairing) {
    static const char *const directions[] = {"host-to-device", "device-to-host"};
    for (size_t i = 0; i < COUNT_OF(directions); i++) {
        double copies[2] = {0}, bytes[2] = {0};
        for (int side = 0; side < 2; side++)
            array_each (transfer, &pairing->runs[side]->transfers) {
                if (strcmp(transfer->kind, directions[i])) continue;
                copies[side]++;
                bytes[side] += transfer->bytes;
            }
        if (copies[0] == copies[1] && are_apart(bytes[1] / bytes[0], SAME_SIZE))
            return must_format("The work differs: the %s copies move %s in %s and %s in %s.", directions[i],
                               QUANTITY(bytes[0], BYTES), pairing->letters[0], QUANTITY(bytes[1], BYTES),
                               pairing->letters[1]);
    }
    return NULL;
}
