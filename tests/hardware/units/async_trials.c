// Asynchronous copies, mbarriers, the stack, and the rest of data movement and synchronisation.
#include "tests/hardware/units/trial.h"

enum { THREADS = 128, RECORD = 64 };

// %r60 is the thread's 64 bytes of the tile, which start as ones. %r61 is a place for mbarriers, and %d30 likewise.
static void try_functions(const char *name, const char *functions, const char *code) {
    static uint32_t inputs[THREADS * RECORD / 4];
    seed_with(name);
    for (size_t i = 0; i < COUNT_OF(inputs); i++) inputs[i] = random_word();
    const char *start = "mov.u32 %r61, tile; mad.lo.u32 %r60, %t, 64, %r61; add.u32 %r61, %r61, 8192;\n"
                        "cvt.u64.u32 %d30, %r61; cvta.shared.u64 %d30, %d30; setp.eq.u32 %p7, %t, 0;\n";
    for (unsigned at = 0; at < RECORD; at += 8) start = text("%sst.shared.b64 [%%r60+%u], -1;\n", start, at);
    run_trial((struct trial){name, text("%s%s", start, code), functions, THREADS, inputs, RECORD, RECORD, NULL});
}

static void try_code(const char *name, const char *code) { try_functions(name, NULL, code); }

// Gives out the part of the tile that belongs to a thread of another warp.
static const char *then_copy_out(const char *code) {
    code = text("%s\nxor.b32 %%r59, %%t, 33; mov.u32 %%r58, tile; mad.lo.u32 %%r59, %%r59, 64, %%r58;\n", code);
    for (unsigned at = 0; at < RECORD; at += 16)
        code = text("%sld.shared.v4.b32 %s, [%%r59+%u];\n%s", code, registers('r', 0, 4), at,
                    store_outputs('r', 0, 4, at));
    return code;
}

static void try_copy(const char *name, const char *code) {
    try_code(name, then_copy_out(text("%s cp.async.wait_all; bar.sync 0;", code)));
}

static void copy_trials(void) {
    try_copy("cp.async:sizes", "cp.async.ca.shared.global [%r60+4], [%in+8], 4;\n"
                               "cp.async.ca.shared::cta.global.L2::128B [%r60+8], [%in+24], 8;\n"
                               "cp.async.ca.shared.global [%r60+16], [%in], 16;\n"
                               "cp.async.cg.shared.global [%r60+48], [%in+32], 16;");
    try_copy("cp.async:source-size", "rem.u32 %r0, %t, 17; cp.async.cg.shared.global [%r60], [%in], 16, %r0;\n"
                                     "rem.u32 %r0, %t, 5; cp.async.ca.shared.global [%r60+16], [%in+4], 4, %r0;\n"
                                     "cp.async.ca.shared.global [%r60+32], [%in+8], 8, 3;");
    try_copy("cp.async:ignore-source", "and.b32 %r0, %t, 2; setp.eq.u32 %p0, %r0, 0; selp.b64 %d0, 0, %in, %p0;\n"
                                       "cp.async.cg.shared.global [%r60], [%d0], 16, %p0;\n"
                                       "selp.b32 %r0, 0, 8, %p0; cp.async.ca.shared.global [%r60+16], [%d0], 8, %r0;\n"
                                       "@%p0 cp.async.ca.shared.global [%r60+32], [%in], 8;");
    try_copy("cp.async:policy", "createpolicy.fractional.L2::evict_last.L2::evict_unchanged.b64 %d0, 0.5;\n"
                                "cp.async.cg.shared.global.L2::cache_hint [%r60], [%in], 16, %d0;\n"
                                "createpolicy.range.L2::evict_first.b64 %d1, [%inputs], 1024, 4096;\n"
                                "cp.async.cg.shared.global.L2::cache_hint [%r60+16], [%in], 16, 5, %d1;");
    try_copy("cp.async:own-stores", "st.global.u32 [%in+4], %t; red.global.add.u32 [%in+40], %t; bar.sync 0;\n"
                                    "cp.async.ca.shared.global [%r60], [%in], 16;\n"
                                    "cp.async.cg.shared.global [%r60+16], [%in+32], 16;");
    try_code("cp.async:groups",
             "mov.u32 %r0, 0; mov.u32 %r2, 0; cp.async.commit_group; cp.async.wait_group 0;\n"
             "cp.async.ca.shared.global [%r60], [%in], 4; cp.async.commit_group;\n"
             "again: add.u32 %r1, %r60, %r0; cvt.u64.u32 %d0, %r0; add.u64 %d0, %d0, %in;\n"
             "cp.async.ca.shared.global [%r1+4], [%d0+4], 4; cp.async.commit_group; cp.async.wait_group 1;\n"
             "ld.shared.u32 %r3, [%r1]; mad.lo.u32 %r2, %r2, 3, %r3;\n"
             "add.u32 %r0, %r0, 4; setp.lt.u32 %p0, %r0, 60; @%p0 bra again; st.global.u32 [%out], %r2;");
    try_copy("cp.async:misaligned-source", "cp.async.cg.shared.global [%r60], [%in+8], 16;");
    try_copy("cp.async:misaligned-destination", "cp.async.ca.shared.global [%r60+4], [%in], 8;");
    try_copy("cp.async:null-source",
             "cvt.u64.u32 %d0, %t; shl.b64 %d0, %d0, 4; cp.async.cg.shared.global [%r60], [%d0], 16;");
    try_copy("cp.async:outside", "cp.async.cg.shared.global [%r60+400000], [%in], 16;");
}

#define INIT(count) "@%p7 mbarrier.init.shared.b64 [%r61], " #count "; bar.sync 0;\n"
#define AWAIT_PHASE_0 "spin: mbarrier.try_wait.parity.shared::cta.b64 %p0, [%r61], 0; @!%p0 bra spin;\n"
// Gives out whether the phase of each parity has completed.
#define NOTE_PHASE(at)                                                                                                 \
    "mbarrier.test_wait.parity.shared.b64 %p1, [%r61], 0; mbarrier.test_wait.parity.shared.b64 %p2, [%r61], 1;\n"      \
    "selp.u32 %r9, 1, 0, %p1; selp.u32 %r10, 2, 0, %p2; or.b32 %r9, %r9, %r10; st.global.u32 [%out+" #at "], %r9;\n"
#define ONE_THREAD "@!%p7 exit;\n"

static void mbarrier_trials(void) {
    try_code(
        "mbarrier:rounds",
        INIT(128) "mov.u32 %r0, 0; mov.u32 %r2, %t; xor.b32 %r3, %r60, 0; xor.b32 %r4, %t, 37; mov.u32 %r5, tile;\n"
                  "mad.lo.u32 %r4, %r4, 64, %r5;\n"
                  "again: st.shared.u32 [%r3], %r2; mbarrier.arrive.release.cta.b64 %d0, [%d30];\n"
                  "spin: mbarrier.test_wait.acquire.cta.b64 %p0, [%d30], %d0; @!%p0 bra spin;\n"
                  "ld.shared.u32 %r6, [%r4]; mad.lo.u32 %r2, %r2, 5, %r6; add.u32 %r3, %r3, 4; add.u32 %r4, %r4, 4;\n"
                  "add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 9; @%p0 bra again;\n"
                  "st.global.u32 [%out], %r2; bar.sync 0; @%p7 mbarrier.inval.shared.b64 [%r61];");
    try_code(
        "mbarrier:within-a-warp",
        INIT(
            1) "setp.eq.u32 %p1, %t, 77; @%p1 bra produce;\n"
               "spin: mbarrier.try_wait.parity.shared.b64 %p0, [%r61], 0, 1000; @!%p0 bra spin; bra consume;\n"
               "produce: ld.global.u32 %r0, [%in]; st.shared.u32 [%r61+8], %r0; mbarrier.arrive.shared.b64 _, [%r61];\n"
               "consume: ld.shared.u32 %r0, [%r61+8]; st.global.u32 [%out], %r0;");
    try_code("mbarrier:counts",
             INIT(9) ONE_THREAD NOTE_PHASE(
                 0) "mbarrier.arrive.noComplete.shared.b64 %d0, [%r61], 2;\n"
                    "mbarrier.pending_count.b64 %r0, %d0; mbarrier.arrive_drop.noComplete.shared.b64 %d0, "
                    "[%r61], 3;\n"
                    "mbarrier.pending_count.b64 %r1, %d0; mbarrier.arrive.shared.b64 %d0, [%r61], "
                    "3;\n" NOTE_PHASE(4) "mbarrier.arrive_drop.shared.b64 %d0, [%r61];\n" NOTE_PHASE(
                        8) "mbarrier.arrive.noComplete.shared.b64 %d0, [%r61], 4; mbarrier.pending_count.b64 "
                           "%r2, %d0;\n" NOTE_PHASE(12) "mbarrier.arrive.shared.b64 %d0, "
                                                        "[%r61];\n" NOTE_PHASE(16) "st.global.v4.b32 "
                                                                                   "[%out+32], {%r0, %r1, "
                                                                                   "%r2, %r2};");
    try_code("mbarrier:transactions", INIT(1) ONE_THREAD
             "mbarrier.expect_tx.relaxed.cta.shared.b64 [%r61], 100;\n"
             "mbarrier.arrive.expect_tx.shared.b64 %d0, [%r61], "
             "28;\n" NOTE_PHASE(0) "mbarrier.complete_tx.relaxed.cta."
                                   "shared.b64 [%r61], 64;\n" NOTE_PHASE(
                                       4) "mbarrier.complete_tx.relaxed.cta.shared.b64 [%r61], "
                                          "64;\n" NOTE_PHASE(8) "mbarrier.complete_tx.relaxed."
                                                                "cta.shared.b64 [%r61], "
                                                                "16;\n" NOTE_PHASE(12) "mbarrier."
                                                                                       "arrive."
                                                                                       "expect_"
                                                                                       "tx."
                                                                                       "shared."
                                                                                       "b64 %d0, "
                                                                                       "[%r61], "
                                                                                       "16;"
                                                                                       "\n" NOTE_PHASE(16));
    try_code("mbarrier:one-each",
             "rem.u32 %r0, %t, 3; add.u32 %r0, %r0, 1; mov.u32 %r61, %r60; mbarrier.init.shared.b64 [%r61], %r0;\n"
             "mbarrier.arrive.shared.b64 %d0, [%r61];\n" NOTE_PHASE(
                 0) "mbarrier.arrive.shared.b64 %d0, [%r61];\n" NOTE_PHASE(4));
    try_code("cp.async.mbarrier.arrive",
             then_copy_out(
                 INIT(128) "cp.async.cg.shared.global [%r60], [%in], 16; cp.async.mbarrier.arrive.shared.b64 [%r61];\n"
                           "mbarrier.arrive.shared.b64 %d0, [%r61];\n" AWAIT_PHASE_0));
    try_code("cp.async.mbarrier.arrive.noinc",
             then_copy_out(INIT(128) "cp.async.cg.shared.global [%r60], [%in], 16;\n"
                                     "cp.async.mbarrier.arrive.noinc.b64 [%d30];\n" AWAIT_PHASE_0));
    try_code(
        "cp.async.mbarrier.arrive:producer",
        then_copy_out(INIT(
            32) "setp.ge.u32 %p1, %t, 32; @%p1 bra spin;\n"
                "cp.async.cg.shared.global [%r60], [%in], 16; cp.async.cg.shared.global [%r60+4096], [%in+4096], 16;\n"
                "cp.async.mbarrier.arrive.noinc.shared.b64 [%r61];\n" AWAIT_PHASE_0));
    try_code("mbarrier:misaligned", "mbarrier.init.shared.b64 [%r61+4], 1;");
    try_code("mbarrier:outside", "mbarrier.init.shared.b64 [%r61+400000], 1;");
    try_code("mbarrier:too-many-arrivals",
             INIT(2) ONE_THREAD "mbarrier.arrive.shared.b64 %d0, [%r61], 5;\n" NOTE_PHASE(0));
}

static void stack_trials(void) {
    // sum(n) fills n words from alloca, calls sum(n - 1), and then adds them up.
    static const char sum[] =
        ".func (.param .b32 result) sum(.param .b32 count) {\n"
        ".reg .b32 %r<6>; .reg .b64 %d<4>; .reg .pred %p; .local .align 4 .b8 fixed[8];\n"
        "ld.param.b32 %r0, [count]; mov.u32 %r3, 0; setp.eq.u32 %p, %r0, 0; @%p bra done;\n"
        "st.local.u32 [fixed+4], %r0; mul.wide.u32 %d0, %r0, 4; alloca.u64 %d1, %d0, 16; mov.u32 %r1, 0;\n"
        "fill: mad.wide.u32 %d2, %r1, 4, %d1; mad.lo.u32 %r2, %r1, 7, %r0; st.local.u32 [%d2], %r2;\n"
        "add.u32 %r1, %r1, 1; setp.lt.u32 %p, %r1, %r0; @%p bra fill;\n"
        "{ .param .b32 in; .param .b32 out; sub.u32 %r2, %r0, 1; st.param.b32 [in], %r2; call (out), sum, (in);\n"
        "ld.param.b32 %r3, [out]; }\n"
        "read: sub.u32 %r1, %r1, 1; mad.wide.u32 %d2, %r1, 4, %d1; ld.local.u32 %r2, [%d2]; mad.lo.u32 %r3, %r3, 3, "
        "%r2;\n"
        "setp.ne.u32 %p, %r1, 0; @%p bra read; ld.local.u32 %r2, [fixed+4]; add.u32 %r3, %r3, %r2;\n"
        "done: st.param.b32 [result], %r3; ret; }";
    try_functions(
        "alloca:recursion", sum,
        "mov.u32 %r2, 0; again: rem.u32 %r0, %t, 6;\n"
        "{ .param .b32 in; .param .b32 out; st.param.b32 [in], %r0; call (out), sum, (in); ld.param.b32 %r1, [out]; }\n"
        "add.u32 %r2, %r2, 1; setp.lt.u32 %p0, %r2, 20; @%p0 bra again; st.global.u32 [%out], %r1;");
    try_code(
        "alloca:save-and-restore",
        "and.b32 %r0, %t, 7; mad.wide.u32 %d0, %r0, 8, 8; alloca.u64 %d1, %d0; st.local.u32 [%d1], %t; mov.u32 %r1, "
        "0;\n"
        "again: stacksave.u64 %d2; alloca.u64 %d3, 200, 64; st.local.u32 [%d3+196], %r1; cvta.local.u64 %d4, %d3;\n"
        "ld.u32 %r2, [%d4+196]; stackrestore.u64 %d2; add.u32 %r1, %r2, 1; setp.lt.u32 %p0, %r1, 50; @%p0 bra again;\n"
        "ld.local.u32 %r2, [%d1]; cvt.u32.u64 %r3, %d3; and.b32 %r3, %r3, 63; st.global.v4.b32 [%out], {%r1, %r2, %r3, "
        "%r3};");
}

static void try_specials(const char *name, const char *const *specials, unsigned count) {
    const char *code = "";
    for (unsigned i = 0; i < count; i++) code = text("%smov.u32 %%r%u, %%%s;\n", code, i, specials[i]);
    try_code(name, text("%s%s", code, store_outputs('r', 0, count, 0)));
}

static void other_trials(void) {
    static const char *const clusters[] = {"clusterid.x",     "clusterid.z",     "nclusterid.x",     "nclusterid.y",
                                           "cluster_ctaid.x", "cluster_ctaid.y", "cluster_nctaid.x", "cluster_nctaid.z",
                                           "cluster_ctarank", "cluster_nctarank"};
    try_specials("cluster:registers", clusters, COUNT_OF(clusters));
    try_code(
        "cluster:barrier",
        then_copy_out(
            "mov.pred %p0, %is_explicit_cluster; selp.u32 %r0, 1000, 0, %p0; add.u32 %r0, %r0, %t;\n"
            "st.shared.u32 [%r60], %r0; barrier.cluster.arrive.release.aligned; barrier.cluster.wait.acquire.aligned;\n"
            "st.shared.u32 [%r60+4], %r0; barrier.cluster.arrive; fence.acq_rel.cluster; barrier.cluster.wait;"));
    try_code(
        "cluster:own-block",
        then_copy_out(
            "mapa.shared::cluster.u32 %r0, %r60, 0; st.shared::cluster.u32 [%r0], %t;\n"
            "getctarank.shared::cluster.u32 %r1, %r0; red.shared::cluster.add.u32 [%r0+4], %r1;\n"
            "mapa.u64 %d0, %d30, 0; isspacep.shared::cluster %p0, %d0; getctarank.u64 %r1, %d0;\n"
            "selp.u32 %r1, %r1, 9, %p0; st.shared.u32 [%r60+8], %r1; barrier.cluster.arrive; barrier.cluster.wait;"));
    try_code(
        "hints",
        "griddepcontrol.wait; fence.proxy.alias; fence.proxy.async; fence.proxy.async.global; membar.proxy.alias;\n"
        "fence.proxy.async.shared::cta; fence.mbarrier_init.release.cluster; griddepcontrol.launch_dependents;\n"
        "fence.acquire.sync_restrict::shared::cluster.cluster; fence.release.sync_restrict::shared::cta.cluster;\n"
        "createpolicy.fractional.L2::evict_first.b64 %d0; createpolicy.cvt.L2.b64 %d1, %d0;\n"
        "applypriority.global.L2::evict_normal [%inputs], 128; prefetch.global.L2::evict_last [%in];\n"
        "ld.global.L2::cache_hint.u32 %r0, [%in], %d0; st.global.u32 [%out], %r0; bar.sync 0;\n"
        "discard.global.L2 [%inputs], 128;");
}

void async_trials(void) {
    copy_trials();
    mbarrier_trials();
    stack_trials();
    other_trials();
}
