#include "cli/pairing/rules.h"

#include "device/config/text.h"

#include <string.h>

void read_rules_or_exit(struct pairing_rules *rules, const option_values *pairs, const option_values *stages,
                        const char *kernels) {
    *rules = (struct pairing_rules){.renames = pairs->items, .rename_count = pairs->count};
    compile_or_exit(&rules->kernels, "kernel", kernels);
    array_each (option, stages) {
        const char *sign = strchr(*option, '=');
        if (!sign || sign == *option || !sign[1]) {
            say_error("--stage is '%s'; give a name and the kernels that it takes, as in --stage 'fft=cuFFT|VkFFT'",
                      *option);
            exit(EXIT_USAGE);
        }
        array_push(&rules->stages, {.option = *option, .name = must_format("%.*s", (int)(sign - *option), *option)});
        compile_or_exit(&array_last(&rules->stages).kernels, "stage", sign + 1);
    }
}

void rules_free(struct pairing_rules *rules) {
    array_each (stage, &rules->stages) {
        free(stage->name);
        regfree(&stage->kernels);
    }
    array_free(&rules->stages);
    regfree(&rules->kernels);
}

static bool takes(const struct stage *stage, const struct kernel_group *group) {
    return matches(&stage->kernels, group->kernel) || (group->library && matches(&stage->kernels, group->library));
}

const struct stage *stage_of(const struct pairing_rules *rules, const struct kernel_group *group) {
    array_each (stage, &rules->stages)
        if (group && takes(stage, group)) return stage;
    return NULL;
}

static bool takes_any(const struct stage *stage, const struct recording *runs, size_t count) {
    for (const struct recording *run = runs; run < runs + count; run++)
        array_each (group, &run->groups)
            if (takes(stage, group)) return true;
    return false;
}

static const struct kernel_group *group_named(const struct recording *recording, const char *name, size_t length) {
    array_each (group, &recording->groups)
        if (strlen(group->kernel) == length && !memcmp(group->kernel, name, length)) return group;
    return NULL;
}

// A C++ name may hold an '=' itself, so each is tried.
bool split_rename(const char *text, const struct recording *a, const struct recording *b, struct rename *rename) {
    for (const char *sign = strchr(text, '='); sign; sign = strchr(sign + 1, '=')) {
        const struct kernel_group *first = group_named(a, text, sign - text),
                                  *second = group_named(b, sign + 1, strlen(sign + 1));
        if (!first || !second) continue;
        *rename = (struct rename){{first->kernel, second->kernel}};
        return true;
    }
    return false;
}

static bool check_rename(const char *rename, const struct recording *a, const struct recording *b, struct reason *why) {
    const char *sign = strchr(rename, '=');
    if (split_rename(rename, a, b, &(struct rename){0})) return true;
    if (!sign) return because(why, "--pair is '%s'; give a kernel of each file, as in --pair 'gemm<16>=gemm'", rename);
    bool first_is_known = group_named(a, rename, sign - rename);
    const struct recording *lacking = first_is_known ? b : a;
    char *name = first_is_known ? must_strdup(sign + 1) : must_format("%.*s", (int)(sign - rename), rename);
    struct nearest nearest = {.typed = name};
    array_each (group, &lacking->groups) nearest_offer(&nearest, group->kernel);
    because(why, "--pair %s: %s has no kernel '%s'%s%s%s", rename, lacking->path, name,
            nearest.name ? "; did you mean '" : "", nearest.name ?: "", nearest.name ? "'?" : "");
    free(name);
    return false;
}

bool check_rules(const struct pairing_rules *rules, const struct recording *runs, size_t count, struct reason *why) {
    if (count < 2 && (rules->rename_count || rules->stages.count))
        return because(why, "--%s needs two files to compare", rules->rename_count ? "pair" : "stage");
    for (size_t i = 0; i < rules->rename_count; i++) {
        bool fits = false;
        for (size_t other = 1; other < count && !fits; other++)
            fits = check_rename(rules->renames[i], runs, &runs[other], why);
        if (!fits) return false;
    }
    array_each (stage, &rules->stages)
        if (!takes_any(stage, runs, count)) return because(why, "--stage %s: no kernel matches", stage->option);
    return true;
}
