// The forms of wgmma and setmaxnreg that are refused, and what the passes must leave in place around them.
#include "tests/unit/ir/build.h"

#define PRODUCT "wgmma.mma_async.sync.aligned."
#define SPARSE_PRODUCT "wgmma.mma_async.sp.sync.aligned."
#define SUMS " {%r0, %r1, %r2, %r3}, "
#define HALVES PRODUCT "m64n8k16.f32.f16.f16" SUMS

static const char *lowered(const char *body) {
    char *text = must_format(".version 8.0\n.target sm_90a\n.address_size 64\n.entry k(.param .u64 p) .maxnreg 64 {\n"
                             ".reg .pred %%p; .reg .b32 %%r<10>; .reg .b64 %%a; ld.param.u64 %%a, [p];\n%s\n}",
                             body);
    const char *result = build_units((const char *[]){text}, 1, "k", false);
    free(text);
    return result;
}

TEST(what_ptxas_refuses_is_refused_with_the_cause) {
    static const char *const cases[][2] = {
        {PRODUCT "m64n8k32.f32.f16.f16" SUMS "%a, %a, 1, 1, 1, 0, 0;", "no such combination"},
        {PRODUCT "m64n8k16.f32.f16.bf16" SUMS "%a, %a, 1, 1, 1, 0, 0;", "no such combination"},
        {PRODUCT "m64n8k16.f16.bf16.bf16" SUMS "%a, %a, 1, 1, 1, 0, 0;", "no such combination"},
        {PRODUCT "m64n40k32.s32.s8.s8" SUMS "%a, %a, 1;", "no such combination"},
        {PRODUCT "m64n8k64.s32.s4.s4" SUMS "%a, %a, 1;", "no such combination"},
        {PRODUCT "f32" SUMS "%a, %a, 1;", "no such combination"},
        {SPARSE_PRODUCT "m64n8k512.s32.b1.b1.and.popc" SUMS "%a, %a, %r4, 0, 1;", "no such combination"},
        {PRODUCT "m64n8k256.s32.b1.b1" SUMS "%a, %a, 1;", "modifiers do not fit"},
        {PRODUCT "m64n16k16.f32.f16.f16" SUMS "%a, %a, 1, 1, 1, 0, 0;", "operand 1 needs 8 registers"},
        {HALVES "{%r4, %r5}, %a, 1, 1, 1, 0;", "operand 2 needs 4 registers"},
        {HALVES "%a, %a, 1, 1, 1;", "too few operands"},
        {HALVES "{%r4, %r5, %r6, %r7}, %a, 1, 1, 1, 0, 0;", "too many operands"},
        {HALVES "%a, %a, 1, 0, 1, 0, 0;", "a scale must be -1 or 1"},
        {HALVES "%a, %a, 1, 1, 1, %r4, 0;", "transposing must be 0 or 1"},
        {HALVES "%a, %a, %r4, 1, 1, 0, 0;", "a predicate is needed"},
        {HALVES "%r4, %a, 1, 1, 1, 0, 0;", "wrong width"},
        {SPARSE_PRODUCT "m64n8k64.s32.s8.s8" SUMS "%a, %a, %r4, 1, 1;", "the selector must be 0"},
        {"wgmma.wait_group.sync.aligned %r0;", "a number is needed"},
        {"setmaxnreg.inc.sync.aligned.u32 100;", "a multiple of 8, from 24 to 256"},
        {"setmaxnreg.sync.aligned.u32 64;", ".inc or .dec"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) assert_contains(lowered(cases[i][0]), cases[i][1]);
}

// Left alone, the scheduler would start the long chain first, and the passes would merge the two loads.
TEST(no_use_of_the_sums_and_no_access_crosses_the_wait) {
    const char *code = lowered("ld.shared.b32 %r4, [0]; wgmma.fence.sync.aligned;" HALVES "%a, %a, 1, 1, 1, 0, 0;"
                               "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                               "ld.shared.b32 %r5, [4]; ex2.approx.f32 %r6, %r0; ex2.approx.f32 %r6, %r6;"
                               "st.shared.b32 [64], 0; st.global.v4.b32 [%a], {%r4, %r5, %r6, %r6};");
    const char *wait = strstr(code, "wgmma.wait_group");
    assert_non_null(wait);
    static const char *const later[] = {"ld.shared.b32 %r5", "ex2", "st.shared"};
    for (size_t i = 0; i < COUNT_OF(later); i++) assert_true(strstr(code, later[i]) > wait);
}

TEST(sums_that_are_not_added_are_not_read) {
    assert_contains(lowered(HALVES "%a, %a, 0, 1, 1, 0, 0;"), "0, 1, 1, 0, 0, 0xffffffff");
    assert_contains(lowered(HALVES "%a, %a, 1, 1, 1, 0, 0;"), "1, 1, 1, 0, 0, %r0 ... %r3, 0xffffffff");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_ptxas_refuses_is_refused_with_the_cause),
        cmocka_unit_test(no_use_of_the_sums_and_no_access_crosses_the_wait),
        cmocka_unit_test(sums_that_are_not_added_are_not_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
