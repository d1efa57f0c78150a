#include "cli/gap/rows.h"

#include <math.h>

static const double NOTABLE_SHARE = 0.01; // of a part's time

static void add_unusual_steps(time_rows *rows, const struct steps steps[2]) {
    array_push(rows, {"usual_step_ns", "", true, {steps[0].usual_ns, steps[1].usual_ns}});
    snprintf(array_last(rows).label, sizeof rows->items->label, "usual steps (%s)",
             format_counts(steps[0].usual_count, steps[1].usual_count).text);
    array_push(rows, {"unusual_step_ns", "", true, {steps[0].unusual_ns, steps[1].unusual_ns}});
    FILE *label = fmemopen(array_last(rows).label, sizeof rows->items->label - 1, "w");
    fprintf(label, "others (%s)",
            format_counts(steps[0].count - steps[0].usual_count, steps[1].count - steps[1].usual_count).text);
    const struct steps *named = &steps[!steps[0].extra_kernel];
    if (named->extra_kernel) fprintf(label, ", as with %.40s", named->extra_kernel);
    if (named->extra_interval) fprintf(label, " once in %zu", named->extra_interval);
    fclose(label);
}

time_rows time_rows_of(const struct overview *overview) {
    time_rows rows = {0};
    if (!has_times(overview)) return rows;
    const struct elapsed *a = &overview->pairing->runs[0]->elapsed, *b = &overview->pairing->runs[1]->elapsed;
    array_push(&rows, {"elapsed_ns", "elapsed GPU time", false, {a->total_ns, b->total_ns}});
    array_push(&rows, {"kernels_ns", "kernels", true, {a->kernels_ns, b->kernels_ns}});
    array_push(&rows, {"copies_ns", "copies and fills", true, {a->copies_ns, b->copies_ns}});
    array_push(&rows, {"idle_ns", "idle", true, {a->idle_ns, b->idle_ns}});
    if (!overview->has_steps) return rows;
    const struct steps *steps = overview->steps;
    array_push(&rows, {"setup_ns",
                       "set-up and end",
                       false,
                       {a->total_ns - (steps[0].to_ns - steps[0].from_ns),
                        b->total_ns - (steps[1].to_ns - steps[1].from_ns)}});
    array_push(&rows, {"step_ns", "", false, {mean_step_ns(&steps[0]), mean_step_ns(&steps[1])}});
    snprintf(array_last(&rows).label, sizeof rows.items->label, "a step, in the mean of %s",
             format_counts(steps[0].count, steps[1].count).text);
    if (steps[0].usual_count < steps[0].count || steps[1].usual_count < steps[1].count) add_unusual_steps(&rows, steps);
    return rows;
}

struct part_figures figures_of_part(const struct overview *overview, const struct part *part) {
    const struct part_side *a = &part->of[0], *b = &part->of[1];
    struct part_figures figures = {COUNT, {a->instructions, b->instructions}, b->instructions - a->instructions, NAN};
    if (has_times(overview))
        figures = (struct part_figures){NANOSECONDS,
                                        {a->own_ns ?: NAN, b->own_ns ?: NAN},
                                        b->elapsed_ns - a->elapsed_ns,
                                        overview->has_steps ? b->step_ns - a->step_ns : NAN};
    for (int side = 0; side < 2; side++)
        if (!part->of[side].launches) figures.own[side] = NAN;
    return figures;
}

const char *heading_of_parts(const struct overview *overview) {
    bool by_range = overview->parts.count && overview->parts.items->kind == PART_RANGE;
    if (has_times(overview)) return by_range ? "range" : "kernel";
    return by_range ? "instructions by range" : "instructions by kernel";
}

char *remark_on_part(const struct overview *overview, const struct part *part) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    const char *separator = "";
    for (int side = 0; side < 2; side++)
        if (!part->of[!side].launches) fprintf(out, "only in %s", overview->labels[side]), separator = "; ";
    if (part->kind == PART_STAGE) fprintf(out, "%sa stage", separator), separator = "; ";
    if (part->library)
        fprintf(out, "%s%sstand-in", separator, part->kind == PART_STAGE || part->kind == PART_RANGE ? "has a " : "");
    fclose(out);
    return text;
}

char *remark_on_overlap(const struct overview *overview, const struct part *part) {
    double hidden[] = {part->of[0].own_ns - part->of[0].elapsed_ns, part->of[1].own_ns - part->of[1].elapsed_ns};
    double more_ns = fabs(hidden[1] - hidden[0]);
    if (overview->ranking != BY_ELAPSED || more_ns < fabs(part->gap) / 2 ||
        more_ns < NOTABLE_SHARE * part->of[0].own_ns)
        return NULL;
    return must_format("In %s, %s more of its time is hidden beside other launches.",
                       overview->labels[hidden[1] > hidden[0]], QUANTITY(more_ns, NANOSECONDS));
}

char *remark_on_pairing(const struct comparison *comparison) {
    if (!is_paired(comparison->kernel)) return NULL;
    const char *difference = likeness_of_pair(comparison->pairing, comparison->kernel)->difference;
    return difference
               ? must_format("%s with %s, which differ in %s", comparison->a.name, comparison->b.name, difference)
               : NULL;
}
