#include "cli/command.h"

#include "device/metrics/metrics.h"

#include <string.h>

enum { WIDTH = 100 };

static void print_wrapped(int indent, const char *text) {
    while (*text) {
        size_t room = WIDTH - indent, length = strnlen(text, room + 1);
        const char *space = length > room ? memrchr(text, ' ', length) : NULL;
        if (space) length = space - text;
        printf("%*s%.*s\n", indent, "", (int)length, text);
        text += length + (space != NULL);
    }
}

static int list_metrics(const struct arguments *arguments) {
    regex_t wanted;
    compile_or_exit(&wanted, NULL, arguments->operands[0]);
    size_t listed = 0;
    for (enum metric_topic topic = 0; topic < TOPIC_COUNT; topic++) {
        size_t before = listed;
        for (const struct metric_form *form = metric_forms; form < metric_forms + METRIC_COUNT; form++) {
            if (form->topic != topic || !(matches(&wanted, form->name) || matches(&wanted, form->meaning))) continue;
            if (listed++ == before) {
                printf("%s%s\n", before ? "\n" : "", topic_forms[topic].title);
                print_wrapped(0, topic_forms[topic].introduction);
            }
            printf("\n  %s (%s%s)\n", form->name, form->unit, form->needs_timing ? "" : "; also in functional mode");
            print_wrapped(6, form->meaning);
        }
    }
    regfree(&wanted);
    if (!listed) say_error("no metric matches '%s'; `twinwarp metrics` lists them all", arguments->operands[0]);
    return listed ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct cli_command metrics_command = {
    .name = "metrics",
    .summary = "say what each metric means, and give its unit",
    .operands = "[REGEX]",
    .details = "Lists the metrics of a launch's record, or those whose name or meaning matches REGEX.\n"
               "`twinwarp show --metric REGEX STATS` prints their values. The counters of policies and plug-ins are\n"
               "in `twinwarp config`.",
    .most_operands = 1,
    .run = list_metrics,
};
