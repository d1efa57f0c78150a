// write_page metrics|keys: prints that page of the manual, from the tables that declare its facts.
#include "device/config/config_file.h"
#include "device/metrics/metrics.h"
#include "timing/policy/policy.h"

#include <stdlib.h>
#include <string.h>

#define POLICY(name, meaning) extern const struct tw_policy name;
#include "timing/policy/builtin/policies.def"
#undef POLICY

static const struct described_policy {
    const struct tw_policy *policy;
    const char *meaning;
} policies[] = {
#define POLICY(name, meaning) {&(name), meaning},
#include "timing/policy/builtin/policies.def"
#undef POLICY
};

#define each_policy_of(row, key)                                                                                       \
    for (const struct described_policy *row = policies; row < policies + COUNT_OF(policies); row++)                    \
        if ((key)->kind == CONFIG_POLICY && row->policy->kind == (key)->policy_kind)
#define each_key(key) for (const struct config_key *key = config_keys; key < config_keys + config_key_count; key++)

static void print_title(const char *title, const char *table) {
    printf("<!-- Made from %s by `cmake --build build --target reference`. Edit that, and not this. -->\n# %s\n\n",
           table, title);
}

// What looks like code, such as "sm.subcores" or "__syncthreads()", is marked so.
static void print_prose(const char *text) {
    while (*text) {
        size_t length = strcspn(text, " "), word = length;
        while (word && strchr(".,;:", text[word - 1])) word--;
        const char *mark = strcspn(text, "._") < word ? "`" : "";
        length += text[length] == ' ';
        printf("%s%.*s%s%.*s", mark, (int)word, text, mark, (int)(length - word), text + word);
        text += length;
    }
}

static void end_row(const char *meaning) {
    print_prose(meaning);
    puts(" |");
}

static void print_topic(enum metric_topic topic) {
    printf("\n## %s\n\n", topic_forms[topic].title);
    print_prose(topic_forms[topic].introduction);
    puts("\n\n| Metric | Unit | Modes | Total | Meaning |\n|---|---|---|---|---|");
    static const char *const totals[] = {[TOTAL_NONE] = "none", [TOTAL_SUM] = "sum", [TOTAL_MEAN] = "mean"};
    for (const struct metric_form *form = metric_forms; form < metric_forms + METRIC_COUNT; form++) {
        if (form->topic != topic) continue;
        printf("| `%s` | %s | %s | %s | ", form->name, form->unit, form->needs_timing ? "timing" : "both",
               totals[form->total]);
        end_row(form->meaning);
    }
}

static void print_metrics(void) {
    print_title("Metrics", "device/metrics/metrics.def");
    puts("A metric is one number that twinwarp records about a kernel's launch. Most have the name and the meaning\n"
         "that NVIDIA's profiler, Nsight Compute, gives them.\n\n"
         "```sh\n"
         "twinwarp run --stats run.jsonl ./app\n"
         "twinwarp show --metric hit_rate run.jsonl   # their values in that run\n"
         "twinwarp metrics hit_rate                   # what this page says of them\n"
         "```\n\n"
         "A name starts with a part of the GPU: `sm` is an SM, `smsp` one of its sub-cores, `l1tex` L1 and shared\n"
         "memory, and `lts` a slice of L2. `.sum` adds up all parts of that kind, and `.avg` is their average.\n\n"
         "In the tables, *Modes* says whether only a timed launch has the metric, or a functional one too. *Total* "
         "says\n"
         "how a [study](studies.md) combines a program's launches. A mean is weighted: that of a ratio comes out as "
         "the\n"
         "ratio of the sums, and any other is a mean over time.");
    for (enum metric_topic topic = 0; topic < TOPIC_COUNT; topic++) print_topic(topic);
    puts("\n## Counters of policies\n\n"
         "A timed launch has these if its GPU's [configuration](keys.md) chooses the policy. A\n"
         "[plug-in](extending.md) can add its own.\n\n"
         "| Metric | Meaning |\n|---|---|");
    each_key(key) each_policy_of(row, key) {
        for (const struct tw_counter *counter = row->policy->counters; counter && counter->name; counter++) {
            printf("| `%s.%s.%s` | ", key->section, row->policy->name, counter->name);
            end_row(counter->meaning);
        }
    }
}

static const char *introduction_of(const char *section) {
#define SECTION(name, introduction)                                                                                    \
    if (!strcmp(section, #name)) return introduction;
#include "timing/config/sections.def"
#undef SECTION
    fprintf(stderr, "timing/config/sections.def lacks the section %s\n", section);
    exit(EXIT_FAILURE);
}

// Both caches choose among the same policies, which are listed once.
static const struct config_key *first_of_kind(const struct config_key *key) {
    const struct config_key *first = config_keys;
    while (first->kind != CONFIG_POLICY || first->policy_kind != key->policy_kind) first++;
    return first;
}

static void print_key(const struct gpu_config *config, const struct config_key *key) {
    printf("| `%s` | ", key->path);
    if (key->kind == CONFIG_POLICY) {
        const struct config_key *first = first_of_kind(key);
        printf("`%s` | a [policy](#%s%s) | ", config_text(config, key), first->section, first->name);
    } else if (key->kind == CONFIG_TEXT) {
        printf("%s | text | ", config_text(config, key));
    } else {
        printf("%.15g%s%s | %.15g to %.15g | ", config_number(config, key), *key->unit ? " " : "", key->unit,
               key->least, key->most);
    }
    end_row(key->meaning);
}

static void print_choices(const struct config_key *first) {
    printf("\n### `%s`\n\n%s.", first->path, first->meaning);
    each_key(key) {
        if (key != first && key->kind == CONFIG_POLICY && first_of_kind(key) == first)
            printf(" `%s` has the same choices.", key->path);
    }
    puts("\n\n| Policy | What it does |\n|---|---|");
    each_policy_of(row, first) {
        printf("| `%s` | ", row->policy->name);
        end_row(row->meaning);
    }
}

static void print_keys(void) {
    struct gpu_config config;
    struct reason why;
    if (!config_load(&config, DEFAULT_PRESET, &why)) {
        say_error("%s", why.text);
        exit(EXIT_FAILURE);
    }
    print_title("Configuration keys", "timing/config/config.def");
    puts("A key is one number or choice that describes the simulated GPU. A preset gives every key a value, and you "
         "can\n"
         "change any of them for a run.\n\n"
         "```sh\n"
         "twinwarp run --set gpu.sms=66 --set l2.replacement=rrip ./app\n"
         "twinwarp config a100 > mine.ini   # every key of another preset, as a file to edit\n"
         "twinwarp run --gpu mine.ini ./app\n"
         "```\n\n"
         "The tables give the values of the default preset, `" DEFAULT_PRESET
         "`. A cycle is one of the SM clock, unless the unit\n"
         "names another. Some keys choose one of the [policies](#policies) that end this page.");
    each_key(key) {
        if (key == config_keys || strcmp(key->section, key[-1].section)) {
            printf("\n## `%s`\n\n", key->section);
            print_prose(introduction_of(key->section));
            puts("\n\n| Key | " DEFAULT_PRESET " | Range | Meaning |\n|---|---|---|---|");
        }
        print_key(&config, key);
    }
    puts("\n## Policies\n\n"
         "A policy is a rule by which a part of the GPU chooses. Its parameters are ordinary keys, in the section of "
         "the\n"
         "key that chose it. A [plug-in](extending.md) can add policies and keys.");
    each_key(key) {
        if (key->kind == CONFIG_POLICY && first_of_kind(key) == key) print_choices(key);
    }
}

int main(int count, char **words) {
    if (count == 2 && !strcmp(words[1], "metrics"))
        print_metrics();
    else if (count == 2 && !strcmp(words[1], "keys"))
        print_keys();
    else
        return fputs("usage: write_page metrics|keys\n", stderr), EXIT_FAILURE;
    return EXIT_SUCCESS;
}
