#include "cli/pairing/steps.h"

#include "cli/pairing/period.h"

#include <math.h>

// The longest row of timed launches that one process made one after another, with their families.
struct row {
    const struct recording *run;
    const struct recorded_launch *launches;
    uint32_t *families;
    size_t length;
};

static bool follows(const struct recorded_launch *launch) {
    return launch->activity.process == launch[-1].activity.process && launch->id == launch[-1].id + 1;
}

static struct row longest_row(const struct recording *run, const uint32_t *family_of_group) {
    struct row row = {.run = run, .launches = run->launches.items};
    size_t length = 0;
    array_each (launch, &run->launches) {
        bool has_times = group_of(run, launch)->timed && launch->activity.end_ns > launch->activity.start_ns;
        length = !has_times ? 0 : length && follows(launch) ? length + 1 : 1;
        if (length <= row.length) continue;
        row.length = length;
        row.launches = launch + 1 - length;
    }
    row.families = NEW_ARRAY(uint32_t, row.length + 1);
    for (size_t i = 0; i < row.length; i++) row.families[i] = family_of_group[row.launches[i].group];
    return row;
}

static double last_end_ns(const struct row *row, size_t first, size_t end) {
    double ns = -INFINITY;
    for (size_t i = first; i < end; i++) ns = fmax(ns, row->launches[i].activity.end_ns);
    return ns;
}

// A step lasts until the first start of a later step's launch. The last has the copies that follow it without a break,
// for as long as those after the step before it took.
static double *find_boundaries(const struct row *row, const size_t *starts, size_t count) {
    double *ns = NEW_ARRAY(double, count + 1), earliest = INFINITY;
    for (size_t step = count; step-- > 0;) {
        for (size_t i = starts[step]; i < starts[step + 1]; i++)
            earliest = fmin(earliest, row->launches[i].activity.start_ns);
        ns[step] = earliest;
    }
    double end = last_end_ns(row, starts[count - 1], starts[count]);
    double latest = end + ns[count - 1] - last_end_ns(row, starts[count - 2], starts[count - 1]);
    array_each (transfer, &row->run->transfers)
        if (transfer->activity.process == row->launches->activity.process && transfer->activity.start_ns <= end + 1 &&
            transfer->activity.end_ns <= latest + 1)
            end = fmax(end, transfer->activity.end_ns);
    ns[count] = end;
    return ns;
}

static int by_value(const void *left, const void *right) {
    return COMPARE(*(const double *)left, *(const double *)right);
}

static void time_steps(struct steps *steps, const struct row *row, const struct period *period) {
    double *boundaries = find_boundaries(row, period->starts.items, steps->count);
    double *usual = NEW_ARRAY(double, steps->count), others_ns = 0;
    for (size_t step = 0; step < steps->count; step++) {
        double ns = boundaries[step + 1] - boundaries[step];
        if (period->is_usual[step]) {
            usual[steps->usual_count++] = ns;
            steps->usual_launches = period->starts.items[step + 1] - period->starts.items[step];
        } else {
            others_ns += ns;
        }
    }
    qsort(usual, steps->usual_count, sizeof *usual, by_value);
    steps->usual_ns = steps->usual_count ? usual[steps->usual_count / 2] : NAN;
    steps->unusual_ns = others_ns / (double)(steps->count - steps->usual_count);
    steps->from_ns = boundaries[0];
    steps->to_ns = boundaries[steps->count];
    free(boundaries);
    free(usual);
}

// What is known of a kernel that the usual step lacks.
struct extra {
    double ns;
    size_t steps, last_step, interval;
};

static void note_extra(struct extra *extra, size_t step, double ns) {
    extra->ns += ns;
    if (extra->steps && step == extra->last_step) return;
    size_t interval = step - extra->last_step;
    if (extra->steps) extra->interval = extra->steps == 1 || extra->interval == interval ? interval : 0;
    extra->steps++;
    extra->last_step = step;
}

static void name_extra(struct steps *steps, const struct row *row, const struct period *period, size_t family_count) {
    struct extra *extras = NEW_ARRAY(struct extra, family_count), *most = NULL;
    for (size_t step = 0; step < steps->count; step++)
        for (size_t i = period->starts.items[step]; i < period->starts.items[step + 1]; i++) {
            if (period->usual[row->families[i]]) continue;
            const struct recorded_launch *launch = &row->launches[i];
            struct extra *extra = &extras[row->families[i]];
            note_extra(extra, step, launch->activity.end_ns - launch->activity.start_ns);
            if (most && extra->ns <= most->ns) continue;
            most = extra;
            steps->extra_kernel = group_of(row->run, launch)->kernel;
        }
    steps->extra_interval = most ? most->interval : 0;
    free(extras);
}

bool find_steps(const struct pairing *pairing, struct steps steps[2]) {
    size_t family_count = pairing->families.likeness.count;
    struct row rows[2];
    struct sequence sequences[2];
    struct period periods[2];
    for (int side = 0; side < 2; side++) {
        rows[side] = longest_row(pairing->runs[side], pairing->families.of_group[side]);
        sequences[side] = (struct sequence){rows[side].families, rows[side].length};
    }
    bool repeats = find_periods(sequences, family_count, periods);
    for (int side = 0; side < 2; side++) {
        if (repeats) {
            steps[side] = (struct steps){.count = periods[side].starts.count - 1};
            time_steps(&steps[side], &rows[side], &periods[side]);
            name_extra(&steps[side], &rows[side], &periods[side], family_count);
        }
        period_free(&periods[side]);
        free(rows[side].families);
    }
    return repeats;
}
