#include "tests/check.h"

#include "device/engine/printf.h"

#include <stdlib.h>

enum { FORMAT = 0x1000, ARGUMENTS = 0x2000, STRING = 0x3000 };

struct call {
    const char *format;
    const void *arguments;
    size_t argument_bytes;
};

static bool read_from(void *context, uint64_t address, void *to, size_t bytes) {
    const struct call *call = context;
    const char *const sources[] = {NULL, call->format, call->arguments, "text"};
    const size_t sizes[] = {0, strlen(call->format) + 1, call->argument_bytes, sizeof "text"};
    uint64_t index = address / 0x1000, offset = address % 0x1000;
    if (index >= COUNT_OF(sizes) || offset + bytes > sizes[index] || !sources[index]) return false;
    memcpy(to, sources[index] + offset, bytes);
    return true;
}

static void check(enum tw_api api, struct call call, const char *expected, int result) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    int returned = device_printf(out, api, (struct thread_memory){&call, read_from}, FORMAT, ARGUMENTS);
    fclose(out);
    assert_string_equal(text, expected);
    assert_int_equal(returned, result);
    free(text);
}

#define CALL(format, arguments) ((struct call){format, &(arguments), sizeof(arguments)})

TEST(scalars_lie_at_their_natural_alignment) {
    struct {
        int a;
        double b;
        int c;
        long d;
        int e, f;
        uint64_t g, h;
    } arguments = {-5, 1.5, 'x', -(1L << 40), 0x1ff80, -1, STRING, 0x1234};
    check(TW_CUDA, CALL("%d %.2f %c %lld %hhd %hu %s %p 100%%\n", arguments),
          "-5 1.50 x -1099511627776 -128 65535 text 0x1234 100%\n", 8);
    check(TW_OPENCL, CALL("%+04i|%-8.1e|%3c|%#lx", arguments), "-005|1.5e+00 |  x|0xffffff0000000000", 0);
}

TEST(widths_and_precisions_may_be_arguments) {
    struct {
        int width, precision;
        uint64_t text, null;
    } arguments = {-6, 2, STRING, 0};
    check(TW_CUDA, CALL("[%*.*s] %s", arguments), "[te    ] (null)", 4);
}

TEST(opencl_vectors_are_not_promoted) {
    struct {
        int8_t bytes[2];
        _Alignas(16) float three[4];
        uint16_t halves[2];
        _Alignas(16) double pair[2];
        int last;
    } arguments = {{-1, 2}, {1, 2, 3}, {0x3e00, 0xc000}, {0.25, 4}, 9};
    check(TW_OPENCL, CALL("%v2hhd %.1v3hlf %v2hg %v2lg %d", arguments), "-1,2 1.0,2.0,3.0 1.5,-2 0.25,4 9", 0);
}

TEST(what_is_no_conversion_is_printed_as_written) {
    int one = 1;
    check(TW_CUDA, CALL("%n %v4d %q %d %", one), "%n %v4d %q 1 %", 1);
    check(TW_OPENCL, CALL("%v5d", one), "%v5d", 0);
    check(TW_CUDA, (struct call){"plain", NULL, 0}, "plain", 0);
}

TEST(cuda_takes_at_most_32_arguments) {
    int zeros[33] = {0};
#define EIGHT "%d%d%d%d%d%d%d%d"
    check(TW_CUDA, CALL(EIGHT EIGHT EIGHT EIGHT "%d", zeros), "00000000000000000000000000000000%d", 32);
}

TEST(an_unreadable_argument_fails_the_call) {
    uint64_t wild = 0x9000;
    check(TW_CUDA, CALL("a%sb", wild), "a", -2);
    check(TW_OPENCL, CALL("%lx %d", wild), "9000 ", -1);
    assert_int_equal(device_printf(stdout, TW_CUDA, (struct thread_memory){0}, 0, 0), -1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalars_lie_at_their_natural_alignment),
        cmocka_unit_test(widths_and_precisions_may_be_arguments),
        cmocka_unit_test(opencl_vectors_are_not_promoted),
        cmocka_unit_test(what_is_no_conversion_is_printed_as_written),
        cmocka_unit_test(cuda_takes_at_most_32_arguments),
        cmocka_unit_test(an_unreadable_argument_fails_the_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
