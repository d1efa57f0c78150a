// Draws GPGPU-Sim configurations. Each must be refused with a reason, or run a kernel to the right results.
#include "base/sanitizers.h"
#include "device/config/config_file.h"
#include "device/config/text_file.h"
#include "device/gpgpu_sim/values.h"
#include "tests/unit/device/engine/bed.h"
#include "tests/unit/device/seeded.h"

#include <sys/mman.h>
#include <unistd.h>

enum { DRAWS = HAS_ASAN ? 100 : 400, THREADS = 64, BLOCKS = 12, WORDS = 4096, HANG_SECONDS = 120 };

#define ONE_OF(...) one_of((const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})))
static const char *one_of(const char *const *choices, size_t count) { return choices[random_below(count)]; }

static char letter_of(const char *letters) { return letters[random_below(strlen(letters))]; }

// The ends of the range, powers of two, and numbers of every magnitude.
static uint64_t number_within(uint64_t least, uint64_t most) {
    uint64_t power = UINT64_C(1) << random_below(64 - __builtin_clzll(most)), kind = random_below(8);
    uint64_t number = kind == 0 ? least : kind == 1 ? most : kind < 5 ? power : power + random_below(power);
    return MIN(MAX(number, least), most);
}

static void write_cache(FILE *out, const char *name) {
    if (!random_below(8)) {
        fprintf(out, "-gpgpu_cache:%s none\n", name);
        return;
    }
    fprintf(out, "-gpgpu_cache:%s %s%lu:", name, ONE_OF("", "N:", "S:"), number_within(1, 256));
    fprintf(out, "%s:", ONE_OF("32", "64", "128", "128", "256"));
    fprintf(out, "%lu", number_within(1, 128));
    static const char *const policies[] = {"LF", "RBTEL", "mfs", "NWFL", "LHPXC"};
    for (size_t i = 0; i < COUNT_OF(policies); i++) fprintf(out, "%c%c", i ? ':' : ',', letter_of(policies[i]));
    fprintf(out, ",A:%lu:4,8\n", number_within(1, 512));
}

static void write_gpgpu_sims(FILE *out) {
    static const struct {
        const char *name;
        uint64_t most;
    } options[] = {
#define OPTION(id, name, form, fallback) {name, FORM_##form <= FORM_POSITIVE ? 256 : FORM_##form == FORM_FLAG},
#include "device/gpgpu_sim/options.def"
#undef OPTION
    };
    fprintf(out, "-config ../../../tools/cli/gpgpu_sim/version%c.config\n", letter_of("34"));
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (options[i].most && !random_below(10))
            fprintf(out, "%s %lu\n", options[i].name, number_within(0, options[i].most));
    fprintf(out, "-gpgpu_scheduler %s\n",
            ONE_OF("lrr", "gto", "rrr", "old", "two_level_active:1:0:1", "warp_limiting:2:1"));
    fputs("-gpgpu_clock_domains ", out);
    for (int i = 0; i < 4; i++) fprintf(out, "%lu%c", number_within(1, 4000), i < 3 ? ':' : '\n');
    write_cache(out, "dl1");
    write_cache(out, "dl2");
    write_cache(out, "il1");
}

static bool has_right_results(void) {
    uint32_t total = 0;
    for (uint32_t i = 0; i < BLOCKS * THREADS; i++) {
        uint32_t j = i ^ 5, sum = 0;
        for (uint32_t k = 0; k <= j % 4; k++) sum += bed_data[(33 * j + 160 * k) % WORDS];
        if (bed_data[WORDS + i] != sum) return false;
        total += sum;
    }
    return bed_data[2 * WORDS] == total;
}

// Returns whether it ran.
static bool try_file(const char *path, const char *text) {
    struct gpu_config config;
    struct reason why = {""};
    if (!config_load(&config, path, &why) || !gpu_config_is_consistent(&config, &why)) {
        if (!*why.text) fail_msg("no reason for refusing:\n%s", text);
        return false;
    }
    for (uint32_t i = 0; i <= 2 * WORDS; i++) bed_data[i] = i < WORDS ? 1 + i * i % 1000 : 0;
    alarm(HANG_SECONDS);
    struct outcome outcome = run_trial((struct trial){.file = "random_configs.ptx",
                                                      .kernel = "everything",
                                                      .blocks = BLOCKS,
                                                      .threads = THREADS,
                                                      .n = WORDS,
                                                      .timed = true,
                                                      .config = &config,
                                                      .keeps_data = true});
    alarm(0);
    bool is_refused = outcome.status != TW_OK && !outcome.launch.blocks && *outcome.messages;
    if (!is_refused && (outcome.status != TW_OK || !has_right_results()))
        fail_msg("status %d or wrong results: %s\n%s", outcome.status, outcome.messages, text);
    return !is_refused;
}

TEST(each_is_refused_or_runs_to_the_right_results) {
    unsigned ran = 0;
    for (unsigned draw = 0; draw < DRAWS; draw++) {
        FILE *file = fdopen(memfd_create("config", 0), "w+");
        char *path = must_format("/proc/self/fd/%d", fileno(file));
        write_gpgpu_sims(file);
        fflush(file);
        struct reason why;
        char *text = read_text_file(path, "configuration", &why);
        assert_non_null(text);
        ran += try_file(path, text);
        free(text);
        free(path);
        fclose(file);
    }
    assert_in_range(ran, DRAWS / 4, DRAWS - 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_is_refused_or_runs_to_the_right_results)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
