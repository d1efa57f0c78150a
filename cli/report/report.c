#include "cli/report/parts.h"

EMBED_TEXT(charts_script, "cli/report/charts.js");
EMBED_TEXT(timeline_script, "cli/report/timeline.js");
EMBED_TEXT(kernel_script, "cli/report/kernel.js");
EMBED_TEXT(comparison_script, "cli/report/comparison.js");
EMBED_TEXT(report_script, "cli/report/report.js");

enum { OPTION_OUTPUT, OPTION_PAIR, OPTION_STAGE, OPTION_RANGE, OPTION_BY_RANGE };
enum { MOST_FILES = 26 }; // each gets a letter

struct report {
    const struct recording *recordings;
    size_t count;
    const struct pairing_rules *rules;
};

static void write_data(FILE *out, const void *context) {
    const struct report *report = context;
    page_open_list(out, 0, json_pack("{so}", "headings", figure_headings()), "files");
    for (size_t i = 0; i < report->count; i++)
        write_file_part(out, i, &report->recordings[i], (char[]){(char)('A' + i), 0});
    page_next_list(out, "comparisons");
    for (size_t i = 1; i < report->count; i++) {
        struct pairing pairing;
        char letter[] = {(char)('A' + i), 0};
        pair_launches(&pairing, report->recordings, &report->recordings[i], letter, report->rules);
        write_comparison_part(out, i - 1, &pairing);
        pairing_free(&pairing);
    }
    page_close_list(out);
}

static bool write_report(struct report report, const char *path, struct reason *why) {
    char *script = must_format("%s\n%s\n%s\n%s\n%s", charts_script, timeline_script, kernel_script, comparison_script,
                               report_script);
    bool written = page_write(path, (struct page){"twinwarp report", script, write_data, &report}, why);
    free(script);
    return written;
}

static int report(const struct arguments *arguments) {
    const char *path = arguments->values[OPTION_OUTPUT] ?: "report.html";
    struct pairing_rules rules;
    read_rules_or_exit(&rules, &arguments->all_values[OPTION_PAIR], &arguments->all_values[OPTION_STAGE], NULL);
    struct range_view view;
    range_view_or_exit(&view, arguments->values[OPTION_RANGE], arguments->values[OPTION_BY_RANGE]);
    struct recording recordings[MOST_FILES] = {0};
    struct reason why;
    int status =
        spares_programs("--output", path, &why) && claim_output("--output", path, &why) ? EXIT_SUCCESS : EXIT_USAGE;
    for (size_t i = 0; !status && i < arguments->operand_count; i++)
        if (!recording_load(&recordings[i], arguments->operands[i], &view, &why)) status = EXIT_FAILURE;
    if (!status && !check_rules(&rules, recordings, arguments->operand_count, &why)) status = EXIT_USAGE;
    if (!status && !write_report((struct report){recordings, arguments->operand_count, &rules}, path, &why))
        status = EXIT_FAILURE;
    if (status) say_error("%s", why.text);
    if (!status && !arguments->values[OPTION_OUTPUT]) say_note("wrote %s", path);
    for (size_t i = 0; i < arguments->operand_count; i++) recording_free(&recordings[i]);
    range_view_free(&view);
    rules_free(&rules);
    return status;
}

const struct cli_command report_command = {
    .name = "report",
    .summary = "make a page that shows why each kernel takes its time",
    .operands = "STATS...",
    .details = "Writes one HTML page, which works offline, from up to 26 statistics files. Those after the first are\n"
               "compared with it. Runs with --profile add each kernel's course over time, and its source lines.",
    .least_operands = 1,
    .most_operands = MOST_FILES,
    .options =
        {
            [OPTION_OUTPUT] = {"output", "FILE", "the page to write (default report.html)"},
            [OPTION_PAIR] = {"pair", "NAME=NAME",
                             "pair a kernel of the first file with one of another name; repeatable"},
            [OPTION_STAGE] = STAGE_OPTION,
            [OPTION_RANGE] = RANGE_OPTION,
            [OPTION_BY_RANGE] = BY_RANGE_OPTION,
        },
    .short_forms = {[OPTION_OUTPUT] = "-o"},
    .run = report,
};
