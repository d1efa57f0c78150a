#include "cli/compare/formats.h"

#include "cli/analysis/words.h"

#include <math.h>
#include <string.h>

enum { OPTION_PAIR, OPTION_KERNEL, OPTION_EACH, OPTION_JSON, OPTION_CSV, OPTION_FAIL_ABOVE };

// What --fail-above has found so far.
struct gate {
    double percent; // NaN without the option
    size_t timed, failures;
};

static bool read_percent(const char *text, double *percent) {
    char *end = NULL;
    *percent = text ? strtod(text, &end) : NAN;
    if (!text || (end > text && (!*end || !strcmp(end, "%")) && *percent >= 0 && isfinite(*percent))) return true;
    say_error("--fail-above is '%s'; give a percentage of 0 or more, such as 2.5", text);
    return false;
}

static void check_times(struct gate *gate, const char *what, double a_ns, double b_ns) {
    if (!(b_ns * 100 > a_ns * (100 + gate->percent))) return;
    say_error("%s takes %.2f%% longer in B than in A, which is above %g%%", what, 100 * (b_ns / a_ns - 1),
              gate->percent);
    gate->failures++;
}

static void check_comparison(struct gate *gate, const struct comparison *comparison) {
    const struct side *a = &comparison->a, *b = &comparison->b;
    if (isnan(gate->percent)) return;
    if (isnan(comparison->time_ratio) && (a->group->timed || b->group->timed || b->group->error)) {
        say_error("--fail-above cannot judge %s: %s", b->group->kernel, comparison->explanation);
        gate->failures++;
    }
    if (isnan(comparison->time_ratio)) return;
    gate->timed++;
    check_times(gate, b->group->kernel, a->measures.of[M_NANOSECONDS], b->measures.of[M_NANOSECONDS]);
}

// The total catches a kernel that is new in B, or launched more often.
static bool passes(struct gate *gate, const struct pairing *pairing) {
    if (isnan(gate->percent)) return true;
    if (!gate->failures && !gate->timed) {
        say_error("--fail-above has nothing to judge: no pair of launches was timed");
        return false;
    }
    if (!gate->failures) check_times(gate, "the sum of all launches", pairing->a_ns, pairing->b_ns);
    return !gate->failures;
}

static int print_comparisons(const struct arguments *arguments, const struct pairing *pairing, struct gate gate) {
    static const char *const letters[] = {"A", "B"};
    const struct compare_format *format = arguments->values[OPTION_JSON]  ? &json_format
                                          : arguments->values[OPTION_CSV] ? &csv_format
                                                                          : &text_format;
    format->begin(pairing);
    array_each (kernel, &pairing->kernels) {
        size_t together = arguments->values[OPTION_EACH] ? 1 : kernel->pairs.count;
        for (size_t first = 0; kernel->a && kernel->b && first < kernel->pairs.count; first += together) {
            struct comparison comparison;
            compare_pairs(&comparison, kernel, kernel->pairs.items + first, together, letters);
            format->compared(&comparison);
            check_comparison(&gate, &comparison);
        }
    }
    format->end(pairing);
    return passes(&gate, pairing) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int compare(const struct arguments *arguments) {
    struct gate gate = {0};
    if (!read_percent(arguments->values[OPTION_FAIL_ABOVE], &gate.percent)) return EXIT_USAGE;
    if (arguments->values[OPTION_JSON] && arguments->values[OPTION_CSV]) {
        say_error("--json and --csv both print to stdout; choose one");
        return EXIT_USAGE;
    }
    regex_t kernels;
    compile_or_exit(&kernels, "kernel", arguments->values[OPTION_KERNEL]);
    struct pairing_rules rules = {arguments->all_values[OPTION_PAIR].items, arguments->all_values[OPTION_PAIR].count,
                                  &kernels};
    struct recording a = {0}, b = {0};
    struct reason why;
    int status = EXIT_FAILURE;
    bool ok = recording_load(&a, arguments->operands[0], false, &why) &&
              recording_load(&b, arguments->operands[1], false, &why);
    for (size_t i = 0; ok && i < rules.rename_count; i++) {
        ok = check_rename(rules.renames[i], &a, &b, &why);
        status = EXIT_USAGE;
    }
    if (ok) {
        struct pairing pairing;
        pair_launches(&pairing, &a, &b, rules);
        status = print_comparisons(arguments, &pairing, gate);
        pairing_free(&pairing);
    } else {
        say_error("%s", why.text);
    }
    recording_free(&a);
    recording_free(&b);
    regfree(&kernels);
    return status;
}

const struct cli_command compare_command = {
    .name = "compare",
    .summary = "say how the kernels of two runs differ, and why",
    .operands = "A B",
    .details = "Pairs the launches of two statistics files by name and order, shows their counters side by side and\n"
               "explains the gap. If both runs had --profile, it says whether they wrote the same results.",
    .least_operands = 2,
    .most_operands = 2,
    .options =
        {
            [OPTION_PAIR] = {"pair", "NAME=NAME", "pair a kernel of A with one of another name in B; repeatable"},
            [OPTION_KERNEL] = {"kernel", "REGEX", "only the kernels that match"},
            [OPTION_EACH] = {"each", NULL, "compare each pair of launches, in place of each kernel's sum"},
            [OPTION_JSON] = {"json", NULL, "print JSON"},
            [OPTION_CSV] = {"csv", NULL, "print CSV"},
            [OPTION_FAIL_ABOVE] = {"fail-above", "PERCENT", "exit 1 if B is slower than A by more than this"},
        },
    .run = compare,
};
