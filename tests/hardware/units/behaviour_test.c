// What a recording cannot show: timing that follows from the configuration, and what users are told of their mistakes.
#include "tests/unit/device/engine/bed.h"

#define TRIAL(name, ...) ((struct trial){.file = "behaviour.ptx", .kernel = name, __VA_ARGS__})

static double cycles_per_product(uint32_t threads, const char *settings) {
    double once = cycles_of(TRIAL("dependent_products", .threads = threads, .n = 50, .settings = settings));
    return (cycles_of(TRIAL("dependent_products", .threads = threads, .n = 100, .settings = settings)) - once) / 100;
}

TEST(a_chain_of_products_runs_at_their_latency) {
    assert_near(cycles_per_product(32, "tensor.latency=100 tensor.fp16_products=256"), 100 + 16 * 8 * 16 / 256.0, 0.01);
}

TEST(warps_share_a_sub_cores_tensor_core) {
    assert_near(cycles_per_product(4 * 4 * 32, "tensor.fp16_products=32"), 4 * 16 * 8 * 16 / 32.0, 0.01);
}

TEST(each_tile_of_ldmatrix_has_its_own_bank_conflicts) {
    const uint32_t strides[] = {16, 32, 80, 128}, passes[] = {1, 2, 1, 8};
    for (size_t i = 0; i < COUNT_OF(strides); i++) {
        struct outcome outcome = run_cleanly(TRIAL("strided_tiles", .threads = 32, .n = strides[i], .timed = true));
        assert_int_equal(metric_of(&outcome, "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum"), 4 * passes[i]);
    }
}

TEST(a_warp_waits_for_a_copy_only_where_it_says_so) {
    enum { ISSUED, NEWEST_GROUP, OLDER_GROUP, THROUGH_MBARRIER };
    run_cleanly(TRIAL("timed_copies", .threads = 1, .timed = true, .settings = "l2.latency=2000"));
    assert_in_range(bed_data[ISSUED], 1, 100);
    assert_in_range(bed_data[NEWEST_GROUP], 1, 100);
    assert_in_range(bed_data[OLDER_GROUP], 2000, 10000);
    assert_in_range(bed_data[THROUGH_MBARRIER], 2000, 10000);
}

TEST(a_fault_names_its_cause) {
    const struct {
        struct trial trial;
        enum tw_status status;
        const char *message;
    } cases[] = {
        {TRIAL("abandoned_mbarrier", .threads = 1), TW_DEADLOCK, "nothing that they read can change"},
        {TRIAL("mbarrier_in_global_memory", .threads = 1), TW_ILLEGAL_ADDRESS, "is not in shared memory"},
        {TRIAL("diverged_matrices", .threads = 32), TW_ILLEGAL_INSTRUCTION, "at different matrix instructions"},
        {TRIAL("large_alloca", .threads = 1, .n = 1 << 20), TW_STACK_OVERFLOW, "raise cudaLimitStackSize"},
        {TRIAL("data_as_texture", .threads = 1), TW_ILLEGAL_ADDRESS, "is not a texture or surface object"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct trial trial = cases[i].trial;
        each_variant (&trial) {
            struct outcome outcome = run_trial(trial);
            assert_contains(outcome.messages, cases[i].message);
            assert_int_equal(outcome.status, cases[i].status);
        }
    }
}

#define PAIR "{%r, %r}"
#define QUAD "{%r, %r, %r, %r}"

TEST(a_form_that_is_wrong_or_unsupported_is_refused_by_name) {
    static const char *const cases[][2] = {
        {"mma.sync.aligned.m16n8k4.row.col.f32.f16.f16.f32 " QUAD ", {%r}, {%r}, " QUAD, "no such combination"},
        {"mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 " QUAD ", {%r}, {%r}, " QUAD, "operand 2 needs 2 registers"},
        {"mma.sync.aligned.m16n8k8.col.row.f32.f16.f16.f32 " QUAD ", " PAIR ", {%r}, " QUAD, "needs .row.col"},
        {"mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 " PAIR ", " PAIR ", " PAIR ", " PAIR ", %r, 4",
         "a number below 4"},
        {"wmma.load.a.sync.aligned.col.m8n8k32.s4 {%r}, [%d]", "only one layout"},
        {"ldmatrix.sync.aligned.m8n8.x4.shared.b16 " PAIR ", [%r]", "needs 4 registers"},
        {"cp.async.ca.shared.global [%r], [%d], 12", "invalid or unsupported: cp.async"},
        {"cp.async.bulk.global.shared::cta.bulk_group.cp_mask [%d], [%r], 16, 1", "Blackwell's forms of bulk copies"},
        {"tex.2d.v4.f32.f32 " QUAD ", [%d, {%r}]", "needs 2 coordinates"},
        {"tex.2d.v4.f32.f32 " QUAD ", [%d, " PAIR "], %r", "depth comparison"},
        {"tex.2d.v4.f32.f32 " QUAD ", [%d, %d, " PAIR "]", "separate samplers"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) assert_refused("sm_90", cases[i][0], cases[i][1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chain_of_products_runs_at_their_latency),
        cmocka_unit_test(warps_share_a_sub_cores_tensor_core),
        cmocka_unit_test(each_tile_of_ldmatrix_has_its_own_bank_conflicts),
        cmocka_unit_test(a_warp_waits_for_a_copy_only_where_it_says_so),
        cmocka_unit_test(a_fault_names_its_cause),
        cmocka_unit_test(a_form_that_is_wrong_or_unsupported_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
