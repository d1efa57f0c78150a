#include "cli/report/parts.h"

#include "cli/analysis/pairing.h"

EMBED_TEXT(charts_script, "cli/report/charts.js");
EMBED_TEXT(timeline_script, "cli/report/timeline.js");
EMBED_TEXT(kernel_script, "cli/report/kernel.js");
EMBED_TEXT(report_script, "cli/report/report.js");

enum { OPTION_OUTPUT, OPTION_PAIR };
enum { MOST_FILES = 26 }; // each gets a letter

struct report {
    const struct arguments *arguments;
    const struct recording *recordings;
};

static bool check_renames(const struct arguments *arguments, const struct recording *recordings, struct reason *why) {
    array_each (rename, &arguments->all_values[OPTION_PAIR]) {
        bool fits = false;
        because(why, "--pair needs two files to compare");
        for (size_t i = 1; i < arguments->operand_count && !fits; i++)
            fits = check_rename(*rename, recordings, &recordings[i], why);
        if (!fits) return false;
    }
    return true;
}

static void write_data(FILE *out, const void *context) {
    const struct report *report = context;
    const struct arguments *arguments = report->arguments;
    page_open_list(out, 0, json_pack("{so}", "headings", figure_headings()), "files");
    for (size_t i = 0; i < arguments->operand_count; i++)
        write_file_part(out, i, &report->recordings[i], (char[]){(char)('A' + i), 0});
    page_next_list(out, "comparisons");
    for (size_t i = 1; i < arguments->operand_count; i++)
        write_comparison_part(out, i - 1, report->recordings, &report->recordings[i],
                              (const char *[]){"A", (char[]){(char)('A' + i), 0}},
                              arguments->all_values[OPTION_PAIR].items, arguments->all_values[OPTION_PAIR].count);
    page_close_list(out);
}

static bool write_report(struct report report, const char *path, struct reason *why) {
    char *script = must_format("%s\n%s\n%s\n%s", charts_script, timeline_script, kernel_script, report_script);
    bool written = page_write(path, (struct page){"twinwarp report", script, write_data, &report}, why);
    free(script);
    return written;
}

static int report(const struct arguments *arguments) {
    const char *path = arguments->values[OPTION_OUTPUT] ?: "report.html";
    struct recording recordings[MOST_FILES] = {0};
    struct reason why;
    int status =
        spares_programs("--output", path, &why) && claim_output("--output", path, &why) ? EXIT_SUCCESS : EXIT_USAGE;
    for (size_t i = 0; !status && i < arguments->operand_count; i++)
        if (!recording_load(&recordings[i], arguments->operands[i], true, &why)) status = EXIT_FAILURE;
    if (!status && !check_renames(arguments, recordings, &why)) status = EXIT_USAGE;
    if (!status && !write_report((struct report){arguments, recordings}, path, &why)) status = EXIT_FAILURE;
    if (status) say_error("%s", why.text);
    if (!status && !arguments->values[OPTION_OUTPUT]) say_note("wrote %s", path);
    for (size_t i = 0; i < arguments->operand_count; i++) recording_free(&recordings[i]);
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
        },
    .short_forms = {[OPTION_OUTPUT] = "-o"},
    .run = report,
};
