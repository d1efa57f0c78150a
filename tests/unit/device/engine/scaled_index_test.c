// A constant factor that is a power of two has a handler of its own, which the recorded forms, all on registers, miss.
#include "tests/unit/device/engine/bed.h"
#include "tests/unit/device/seeded.h"

#include <stdio.h>

enum { THREADS = 45 };

static void check_factor(bool is_signed, uint32_t factor) {
    char text[512];
    snprintf(text, sizeof text,
             ".version 8.0 .target sm_90 .address_size 64 .visible .entry scale(.param .u64 data, .param .u32 n) {\n"
             ".reg .b32 index; .reg .b64 at, sum; ld.param.u64 at, [data]; mov.u32 index, %%tid.x;\n"
             "mad.wide.u32 at, index, 16, at; ld.global.u64 sum, [at]; ld.global.u32 index, [at + 8];\n"
             "mad.wide.%c32 sum, index, %#x, sum; st.global.u64 [at], sum; }",
             is_signed ? 's' : 'u', factor);
    struct trial trial = {.text = text, .kernel = "scale", .threads = THREADS, .keeps_data = true};
    each_variant (&trial) {
        uint64_t expected[THREADS];
        for (size_t i = 0; i < THREADS; i++) {
            uint32_t *words = bed_data + 4 * i;
            for (unsigned j = 0; j < 3; j++) words[j] = random_below(1 << 16) << 16 | random_below(1 << 16);
            uint64_t product =
                is_signed ? (uint64_t)((int64_t)(int32_t)words[2] * (int32_t)factor) : (uint64_t)words[2] * factor;
            expected[i] = (words[0] | (uint64_t)words[1] << 32) + product;
        }
        run_cleanly(trial);
        for (size_t i = 0; i < THREADS; i++)
            assert_int_equal(bed_data[4 * i] | (uint64_t)bed_data[4 * i + 1] << 32, expected[i]);
    }
}

TEST(an_index_keeps_its_sign_and_carries_into_the_high_word) {
    for (unsigned shift = 0; shift < 32; shift++) {
        check_factor(false, 1U << shift);
        check_factor(true, 1U << shift);
        check_factor(true, -(1U << shift));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_index_keeps_its_sign_and_carries_into_the_high_word)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
