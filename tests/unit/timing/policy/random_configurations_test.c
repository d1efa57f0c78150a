// Each random configuration is refused with a reason or runs to the right results, and none hangs.
// For a longer search, give the number of draws as an argument.
#include "device/config/config_file.h"
#include "device/config/config_keys.h"
#include "device/config/text.h"
#include "tests/unit/device/seeded.h"
#include "tests/unit/timing/policy/mixed.h"
#include "timing/policy/policy.h"

#include <math.h>
#include <signal.h>
#include <unistd.h>

enum { BLOCKS = 5, HANG_SECONDS = 30 };

static uint64_t draws = 300;
static char settings[16384];

// A bound, a power of two, a number near the preset's, or any in the range with each magnitude as likely.
static double draw_number(const struct config_key *key, double usual) {
    double any = key->least - 1 + exp(log(key->most - key->least + 1) * (double)random_below(1001) / 1000);
    double choices[] = {key->least, key->most, exp2(round(log2(any + 0.1))), usual + 1, usual / 2, usual * 2, any, any};
    double value = choices[random_below(COUNT_OF(choices))];
    if (random_below(100))
        value = fmin(fmax(value, key->least), key->most);
    else
        value = key->most + 1;
    return key->kind == CONFIG_REAL ? value : round(value);
}

static void draw_value(const struct gpu_config *config, const struct config_key *key, char *value) {
    if (key->kind == CONFIG_POLICY) {
        size_t count = 1;
        while (policy_name(key->policy_kind, count)) count++;
        sprintf(value, "%s", policy_name(key->policy_kind, random_below(count)));
    } else if (key->kind == CONFIG_TEXT) {
        for (uint64_t left = 1 + random_below(40); left--;) *value++ = "RBCS0"[random_below(5)];
        *value = 0;
    } else {
        sprintf(value, "%.15g", draw_number(key, config_number(config, key)));
    }
}

// Changes a few keys or many, and in most draws the policies too. Returns false, with the reason, if that is refused.
static bool draw_settings(struct reason *why) {
    struct gpu_config config;
    size_t preset_count = 1;
    while (presets[preset_count].name) preset_count++;
    const char *preset = presets[random_below(preset_count)].name;
    assert_true(config_load(&config, preset, why));
    uint64_t changes = 2 << random_below(5);
    bool changes_policies = random_below(4), is_stubborn = random_below(4);
    char *end = settings + sprintf(settings, "preset=%s ", preset), value[CONFIG_TEXT_BYTES];
    for (const struct config_key *key = config_keys; key < config_keys + config_key_count; key++) {
        bool is_drawn =
            key->kind == CONFIG_POLICY ? changes_policies && random_below(2) : random_below(config_key_count) < changes;
        if (!is_drawn) continue;
        draw_value(&config, key, value);
        struct gpu_config changed = config;
        bool is_set = config_set(&changed, key, value, why);
        // Otherwise nearly every draw with many changes would be refused.
        if (is_stubborn && !(is_set && gpu_config_is_consistent(&changed, why))) continue;
        end += sprintf(end, "%s=%s ", key->path, value);
        if (!is_set) return false;
        config = changed;
    }
    return gpu_config_is_consistent(&config, why);
}

static bool names_a_key(const char *text) {
    for (size_t i = 0; i < config_key_count; i++)
        if (strstr(text, config_keys[i].path)) return true;
    return false;
}

// To stdout, since the bed holds stderr while a kernel runs.
static void report_hang(int signal) {
    static const char heading[] = "this configuration hangs: ";
    _exit(write(STDOUT_FILENO, heading, sizeof heading - 1) + write(STDOUT_FILENO, settings, strlen(settings)) ? signal
                                                                                                               : 1);
}

TEST(each_is_refused_or_runs_to_the_right_results) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = report_hang}, NULL);
    uint64_t ran = 0;
    for (uint64_t i = 0; i < draws; i++) {
        struct reason why = {""};
        if (!draw_settings(&why)) {
            if (!names_a_key(why.text)) fail_msg("%s is refused with '%s'", settings, why.text);
            continue;
        }
        alarm(HANG_SECONDS);
        struct outcome outcome = run_mixed(settings, BLOCKS, 1);
        alarm(0);
        if (!outcome.launch.end_ps && outcome.status != TW_OK && *outcome.messages) continue; // the block does not fit
        if (outcome.status != TW_OK || *outcome.messages || !mixed_is_right(BLOCKS))
            fail_msg("%s goes wrong: %s", settings, outcome.messages);
        for (size_t m = 0; m < outcome.launch.metric_count; m++) {
            const struct metric *metric = &outcome.launch.metrics[m];
            if (!(metric->value >= 0 && metric->value < 1e18))
                fail_msg("%s gives %s = %g", settings, metric->name, metric->value);
        }
        ran++;
    }
    print_message("%lu of %lu configurations ran\n", ran, draws);
    assert_in_range(ran, draws * 2 / 3, draws - 1);
}

int main(int count, char **words) {
    if (count > 1 && !parse_whole(words[1], &draws)) return EXIT_FAILURE;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_is_refused_or_runs_to_the_right_results),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
