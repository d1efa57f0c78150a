#include "cli/compare/gate.h"

#include <math.h>
#include <string.h>

enum {
    OPTION_DETAILS,
    OPTION_KERNEL,
    OPTION_EACH,
    OPTION_PAIR,
    OPTION_STAGE,
    OPTION_RANGE,
    OPTION_BY_RANGE,
    OPTION_JSON,
    OPTION_CSV,
    OPTION_FAIL_ABOVE,
};

// NaN without the option.
static bool read_percent(const char *text, double *percent) {
    char *end = NULL;
    *percent = text ? strtod(text, &end) : NAN;
    if (!text || (end > text && (!*end || !strcmp(end, "%")) && *percent >= 0 && isfinite(*percent))) return true;
    say_error("--fail-above is '%s'; give a percentage of 0 or more, such as 2.5", text);
    return false;
}

static bool are_compatible(const char *const *values) {
    if (values[OPTION_JSON] && values[OPTION_CSV])
        say_error("--json and --csv both print to stdout; choose one");
    else if (values[OPTION_STAGE] && values[OPTION_BY_RANGE])
        say_error("--stage and --by-range both group the launches; choose one");
    else
        return true;
    return false;
}

void each_comparison(const struct request *request, comparison_visitor *visit, void *context) {
    const struct pairing *pairing = request->overview->pairing;
    array_each (kernel, &pairing->kernels) {
        if (!is_paired(kernel)) continue;
        if (!request->wants_each) {
            visit(context, &request->overview->comparisons[kernel - pairing->kernels.items]);
            continue;
        }
        array_each (pair, &kernel->pairs) {
            struct comparison comparison;
            compare_pairs(&comparison, pairing, kernel, pair, 1);
            visit(context, &comparison);
        }
    }
}

static int compare_runs(const char *const *values, const struct recording runs[2], const struct pairing_rules *rules,
                        double percent) {
    struct pairing pairing;
    pair_launches(&pairing, &runs[0], &runs[1], "B", rules);
    struct overview overview;
    make_overview(&overview, &pairing);
    struct request request = {.overview = &overview,
                              .is_whole = !values[OPTION_KERNEL],
                              .wants_details = values[OPTION_DETAILS] || values[OPTION_KERNEL] || values[OPTION_EACH],
                              .wants_each = values[OPTION_EACH]};
    (values[OPTION_JSON] ? print_json : values[OPTION_CSV] ? print_csv : print_text)(&request);
    bool passes = isnan(percent) || passes_gate(&request, percent);
    overview_free(&overview);
    pairing_free(&pairing);
    return passes ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int compare(const struct arguments *arguments) {
    const char *const *values = arguments->values;
    double percent = NAN;
    if (!read_percent(values[OPTION_FAIL_ABOVE], &percent) || !are_compatible(values)) return EXIT_USAGE;
    struct pairing_rules rules;
    read_rules_or_exit(&rules, &arguments->all_values[OPTION_PAIR], &arguments->all_values[OPTION_STAGE],
                       values[OPTION_KERNEL]);
    struct range_view view;
    range_view_or_exit(&view, values[OPTION_RANGE], values[OPTION_BY_RANGE]);
    struct recording runs[2] = {0};
    struct reason why;
    int status = !recording_load(&runs[0], arguments->operands[0], &view, &why) ||
                         !recording_load(&runs[1], arguments->operands[1], &view, &why)
                     ? EXIT_FAILURE
                 : !check_rules(&rules, runs, 2, &why) ? EXIT_USAGE
                                                       : EXIT_SUCCESS;
    if (status)
        say_error("%s", why.text);
    else
        status = compare_runs(values, runs, &rules, percent);
    recording_free(&runs[0]);
    recording_free(&runs[1]);
    range_view_free(&view);
    rules_free(&rules);
    return status;
}

const struct cli_command compare_command = {
    .name = "compare",
    .summary = "say which of two runs is faster, in which kernels, and why",
    .operands = "A B",
    .details =
        "Gives each run's elapsed GPU time, the step that it repeats, and the kernels ranked by their part of the "
        "gap.\n"
        "It pairs launches by name and order, also where names differ by an API's suffix or by template arguments. If\n"
        "both runs had --profile, it says whether they wrote the same results, and what is due to the compilers.",
    .least_operands = 2,
    .most_operands = 2,
    .options =
        {
            [OPTION_DETAILS] = {"details", NULL, "add every kernel's counters and source lines, side by side"},
            [OPTION_KERNEL] = {"kernel", "REGEX", "only the kernels that match, in detail"},
            [OPTION_EACH] = {"each", NULL, "the details of each pair of launches, in place of each kernel's sum"},
            [OPTION_PAIR] = {"pair", "NAME=NAME", "pair a kernel of A with one of another name in B; repeatable"},
            [OPTION_STAGE] = STAGE_OPTION,
            [OPTION_RANGE] = RANGE_OPTION,
            [OPTION_BY_RANGE] = BY_RANGE_OPTION,
            [OPTION_JSON] = {"json", NULL, "print JSON"},
            [OPTION_CSV] = {"csv", NULL, "print CSV"},
            [OPTION_FAIL_ABOVE] = {"fail-above", "PERCENT",
                                   "exit 1 if B is slower by more than this, or did other work"},
        },
    .run = compare,
};
