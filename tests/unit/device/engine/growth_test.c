// Instructions and host memory grow no faster than the job.
#include "tests/unit/device/engine/bed.h"

#include <sys/resource.h>

// The first n lanes of each warp run the body, which adds one to word 32. %w is the warp's number and %all their count.
static uint64_t instructions_for(const char *body, uint32_t blocks, uint32_t lanes, unsigned host_threads) {
    char *text = must_format(
        ".version 8.0\n.target sm_90\n.address_size 64\n.entry k(.param .u64 data, .param .u32 n) {\n"
        ".reg .pred %%p; .reg .b32 %%r<3>, %%w, %%all; .reg .b64 %%data, %%own; ld.param.u64 %%data, [data];\n"
        "ld.param.u32 %%r0, [n]; mov.u32 %%r1, %%laneid; setp.ge.u32 %%p, %%r1, %%r0; @%%p exit;\n"
        "mov.u32 %%r0, %%tid.x; shr.u32 %%r0, %%r0, 5; mov.u32 %%w, %%ctaid.x; mad.lo.u32 %%w, %%w, 16, %%r0;\n"
        "mov.u32 %%all, %%nctaid.x; mul.lo.u32 %%all, %%all, 16; mad.wide.u32 %%own, %%w, 4, %%data;\n%s }",
        body);
    struct outcome outcome = run_cleanly((struct trial){
        .text = text, .kernel = "k", .blocks = blocks, .threads = 512, .n = lanes, .host_threads = host_threads});
    free(text);
    assert_int_equal(bed_data[32], blocks * 16 * lanes);
    return (uint64_t)metric_of(&outcome, "smsp__inst_executed.sum");
}

static void assert_linear(const char *body, uint32_t lanes) {
    uint64_t few = instructions_for(body, 4, lanes, 1), many = instructions_for(body, 32, lanes, 1);
    assert_in_range(many, few, 16 * few);
    assert_int_equal(instructions_for(body, 32, lanes, 3), many);
}

#define COUNT_ONE                                                                                                      \
    "membar.gl; ld.volatile.global.u32 %r1, [%data+128]; add.u32 %r1, %r1, 1;"                                         \
    "st.volatile.global.u32 [%data+128], %r1; membar.gl;"
#define TRY_LOCK "atom.global.cas.b32 %r0, [%data], 0, 1; setp.ne.u32 %p, %r0, 0; @%p bra again;"
#define UNLOCK "atom.global.exch.b32 %r0, [%data], 0;"
#define AWAIT(word, value) "again: ld.volatile.global.u32 %r0, " word "; setp.ne.u32 %p, %r0, " value "; @%p bra again;"

TEST(a_lock_that_is_tried_again_and_again) {
    assert_linear("again:" TRY_LOCK COUNT_ONE UNLOCK, 1);
    assert_linear("again:" TRY_LOCK COUNT_ONE UNLOCK, 3);
    assert_linear("again: nanosleep.u32 100;" TRY_LOCK COUNT_ONE "st.volatile.global.u32 [%data], 0;", 1);
}

TEST(a_lock_with_a_fence_or_a_pause_between_its_tries) {
    assert_linear("again: fence.sc.gpu;" TRY_LOCK COUNT_ONE UNLOCK, 1);
    assert_linear("again: mov.u32 %r1, %clock; pause: mov.u32 %r2, %clock; sub.u32 %r2, %r2, %r1;"
                  "setp.lt.u32 %p, %r2, 100; @%p bra pause;" TRY_LOCK COUNT_ONE UNLOCK,
                  1);
}

TEST(a_lock_that_is_read_before_it_is_tried) { assert_linear(AWAIT("[%data]", "0") TRY_LOCK COUNT_ONE UNLOCK, 1); }

TEST(a_lock_with_tickets) {
    static const char body[] =
        "atom.global.add.u32 %r2, [%data+256], 1;" AWAIT("[%data]", "%r2") COUNT_ONE "red.global.add.u32 [%data], 1;";
    assert_linear(body, 1);
    assert_linear(body, 3);
}

TEST(a_sum_by_compare_and_swap) {
    assert_linear("mov.u32 %r0, 0; again: mov.u32 %r1, %r0; add.u32 %r2, %r1, 1;"
                  "atom.global.cas.b32 %r0, [%data+128], %r1, %r2; setp.ne.u32 %p, %r0, %r1; @%p bra again;",
                  1);
}

TEST(a_chain_of_flags_from_the_last_warp_to_the_first) {
    assert_linear("add.u32 %r0, %w, 1; setp.eq.u32 %p, %r0, %all; @%p bra go;" AWAIT(
                      "[%own+1028]", "1") "go:" COUNT_ONE "st.volatile.global.u32 [%own+1024], 1;",
                  1);
}

TEST(a_barrier_of_the_whole_grid) {
    assert_linear("red.global.add.u32 [%data], 1;" AWAIT("[%data]", "%all") "red.global.add.u32 [%data+128], 1;", 1);
}

static long peak_megabytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss / 1024;
}

// Were they backed, the stacks of these 2,048 warps would take 512 MB or 4 GB.
TEST(a_stack_takes_host_memory_only_where_it_is_touched) {
    for (unsigned bytes = 8192; bytes <= 65536; bytes *= 8) {
        char *text = must_format(
            ".version 8.0\n.target sm_90\n.address_size 64\n"
            ".func deep(.param .u32 depth) { .reg .pred p; .reg .b32 r; .local .align 4 .b8 frame[64];\n"
            "ld.param.u32 r, [depth]; st.local.u32 [frame], r; setp.eq.u32 p, r, 0; sub.u32 r, r, 1; @!p call deep, "
            "(r); }\n"
            ".entry k(.param .u64 data, .param .u32 n) { .reg .b32 r; .reg .b64 a; .local .align 4 .b8 array[%u];\n"
            "ld.param.u64 a, [data]; st.volatile.local.u32 [array+20], 1; call deep, (3);\n"
            "ld.volatile.local.u32 r, [array+20]; red.global.add.u32 [a], r; }",
            bytes);
        long before = peak_megabytes();
        run_cleanly((struct trial){.text = text, .kernel = "k", .blocks = 128, .threads = 512, .timed = true});
        free(text);
        assert_int_equal(bed_data[0], 128 * 512);
        assert_in_range(peak_megabytes() - before, 0, 300);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stack_takes_host_memory_only_where_it_is_touched),
        cmocka_unit_test(a_lock_that_is_tried_again_and_again),
        cmocka_unit_test(a_lock_with_a_fence_or_a_pause_between_its_tries),
        cmocka_unit_test(a_lock_that_is_read_before_it_is_tried),
        cmocka_unit_test(a_lock_with_tickets),
        cmocka_unit_test(a_sum_by_compare_and_swap),
        cmocka_unit_test(a_chain_of_flags_from_the_last_warp_to_the_first),
        cmocka_unit_test(a_barrier_of_the_whole_grid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
