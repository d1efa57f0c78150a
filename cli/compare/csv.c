#include "cli/compare/formats.h"

#include "cli/analysis/figures.h"
#include "cli/records/csv.h"

#include <math.h>

static void begin(const struct pairing *pairing) {
    static const char *const headings[] = {"kernel_a", "kernel_b",   "id_a",  "id_b",       "launches",
                                           "results",  "time_ratio", "cause", "explanation"};
    (void)pairing;
    struct csv csv = {.out = stdout};
    for (size_t i = 0; i < COUNT_OF(headings); i++) csv_text(&csv, headings[i]);
    struct figures figures;
    list_figures(&figures, &(struct measures){0});
    for (size_t i = 0; i < 2 * figures.count; i++) {
        char *heading = must_format("%s_%c", figures.items[i / 2].key, "ab"[i % 2]);
        csv_text(&csv, heading);
        free(heading);
    }
    csv_end_row(&csv);
}

// A side that has no group is left empty.
static void print_row(const struct comparison *comparison) {
    const struct side *a = &comparison->a, *b = &comparison->b;
    struct csv csv = {.out = stdout};
    csv_text(&csv, a->group ? a->group->kernel : NULL);
    csv_text(&csv, b->group ? b->group->kernel : NULL);
    csv_number(&csv, a->group ? (double)comparison->pairs[0]->a->id : NAN);
    csv_number(&csv, b->group ? (double)comparison->pairs[0]->b->id : NAN);
    csv_number(&csv, (double)comparison->count);
    csv_text(&csv, agreement_names[comparison->results.agreement]);
    csv_number(&csv, comparison->time_ratio);
    csv_text(&csv, comparison->cause);
    csv_text(&csv, comparison->explanation);
    struct figures first, second;
    list_figures(&first, &a->measures);
    list_figures(&second, &b->measures);
    for (size_t i = 0; i < first.count; i++) {
        csv_number(&csv, a->group ? first.items[i].value : NAN);
        csv_number(&csv, b->group ? second.items[i].value : NAN);
    }
    csv_end_row(&csv);
}

static void end(const struct pairing *pairing) {
    array_each (kernel, &pairing->kernels) {
        if (kernel->a && kernel->b) continue;
        struct comparison alone = {.a.group = kernel->a,
                                   .b.group = kernel->b,
                                   .pairs = kernel->pairs.items,
                                   .count = kernel->pairs.count,
                                   .time_ratio = NAN,
                                   .cause = "unpaired",
                                   .results.agreement = RESULTS_UNKNOWN};
        array_each (pair, &kernel->pairs)
            measures_add(kernel->a ? &alone.a.measures : &alone.b.measures, &((*pair)->a ?: (*pair)->b)->measures);
        print_row(&alone);
    }
}

const struct compare_format csv_format = {begin, print_row, end};
