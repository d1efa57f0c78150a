// Copies without a tensor map, mbarriers, and copies within a cluster.
#include "trial.h"

#define TO_SHARED "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
#define TO_GLOBAL "cp.async.bulk.global.shared::cta.bulk_group"

static void try_body(const std::string &name, const std::string &body, int bytes = 0, unsigned threads = 1,
                     unsigned blocks = 1) {
    Trial trial = {name, body};
    trial.arguments[9] = bytes;
    trial.contents = RANDOM;
    trial.threads = threads;
    trial.blocks = blocks;
    run(trial);
}

void plain_copies() {
    for (int bytes : {0, 16, 112, 4112, 16384}) {
        try_body(text("load:%d", bytes), TO_SHARED " [%tile+48], [%data+80], %r9, [%barrier];" + await_bytes, bytes);
        try_body(text("store:%d", bytes), TO_GLOBAL " [%data+80], [%tile+48], %r9;" + await_group, bytes);
    }
    try_body("hints",
             "createpolicy.fractional.L2::evict_first.b64 %d0, 1.0; cp.async.bulk.prefetch.L2.global [%data], 512;\n"
             "cp.async.bulk.prefetch.L2.global.L2::cache_hint [%data+512], 64, %d0; prefetch.tensormap [%map];\n"
             "prefetch.param.tensormap [map]; cp.async.bulk.prefetch.tensor.2d.L2.global.tile [%map, {%r0, %r1}];\n"
             "cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes.L2::cache_hint [%tile], [%data], 256,"
             " [%barrier], %d0;\n"
             "cp.async.bulk.tensor.2d.shared::cta.global.mbarrier::complete_tx::bytes.L2::cache_hint [%tile+256],"
             " [%map, {%r0, %r1}], [%barrier], %d0;\n" TO_GLOBAL
             ".L2::cache_hint [%data+4096], [%tile+1024], 64, %d0;\n"
             "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" +
                 await_bytes,
             384);
    try_body("each-lane",
             "mad.lo.u32 %r10, %t, 64, %tile; mad.wide.u32 %d0, %t, 160, %data;" TO_SHARED
             " [%r10], [%d0], 48, [%barrier]; setp.ne.u32 %p0, %t, 0; @%p0 bra done;" +
                 await_bytes,
             40 * 48, 40);
    try_body("own-stores",
             "st.global.u32 [%data+20], 7; red.global.add.u32 [%data+300], 5;" TO_GLOBAL
             " [%data+512], [%tile+4096], 144;" +
                 await_group + "fence.proxy.async;" TO_SHARED " [%tile], [%data], 1024, [%barrier];" + await_bytes,
             1024);
    try_body("own-reductions",
             "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%data], [%tile], 256;" + await_group +
                 "ld.global.u32 %r0, [%data+8]; st.global.u32 [%data+1024], %r0; st.global.u32 [%data+12], 1;\n"
                 "fence.proxy.async; cp.reduce.async.bulk.global.shared::cta.bulk_group.xor.b32 [%data], [%tile], 64;" +
                 await_group + TO_GLOBAL " [%data+32], [%tile+512], 16;" + await_group +
                 TO_SHARED " [%tile+2048], [%data], 256, [%barrier];" + await_bytes,
             256);
    for (const char *form :
         {"add.u32",  "add.s32", "add.u64", "add.noftz.f16", "add.noftz.bf16", "add.f32", "add.f64", "min.u32",
          "min.s32",  "min.u64", "min.s64", "min.f16",       "min.bf16",       "max.u32", "max.s64", "max.f16",
          "max.bf16", "inc.u32", "dec.u32", "and.b32",       "or.b64",         "xor.b32"})
        try_body(form,
                 text("cp.reduce.async.bulk.global.shared::cta.bulk_group.%s [%%data+16], [%%tile+32], 8192;", form) +
                     await_group);
}

void mbarriers() {
#define BYTES(form, count) "mbarrier." form ".relaxed.cta.shared.b64 [%barrier], " #count ";"
    try_body("most-bytes", BYTES("expect_tx", 1048575) BYTES("complete_tx", 1048575) + await_bytes);
    try_body("too-many-bytes", BYTES("expect_tx", 1048575) BYTES("expect_tx", 16));
    try_body("bytes-first", BYTES("complete_tx", 48) + await_bytes, 48);
    try_body("bytes-missing", BYTES("complete_tx", 48) + await_bytes, 64);
    try_body("bytes-to-spare", BYTES("complete_tx", 48) + await_bytes, 32);
    try_body("arrival-while-bytes-are-due",
             "mbarrier.arrive.expect_tx.shared.b64 _, [%barrier], 16; mbarrier.arrive.shared.b64 _, [%barrier];");
}

void clusters() {
    const std::string rank =
        "mov.u32 %r20, %cluster_ctarank; setp.eq.u32 %p0, %r20, 1; xor.b32 %r21, %r20, 1;\n"
        "mapa.shared::cluster.u32 %r22, %tile, %r21; mapa.shared::cluster.u32 %r23, %barrier, %r21;\n";
    const std::string not_rank_2 = "setp.eq.u32 %p1, %r20, 2; @%p1 bra done;";
    try_body("multicast",
             rank +
                 "mov.b16 %h0, 11; @%p0 " TO_SHARED ".multicast::cluster [%tile+32], [%data], 1040, [%barrier], %h0;" +
                 not_rank_2 + await_bytes,
             1040, 1, 4);
    try_body("multicast:box",
             rank +
                 "mov.b16 %h0, 3; mad.lo.u32 %r10, %r20, 128, %tile; shl.b32 %r1, %r20, 2;\n"
                 "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
                 " [%r10], [%map, {%r0, %r1}], [%barrier], %h0;" +
                 await_bytes,
             256, 1, 2);
    try_body("multicast:peer-address",
             rank + "mov.b16 %h0, 3; @%p0 " TO_SHARED ".multicast::cluster [%r22], [%data], 64, [%r23], %h0;" +
                 await_bytes,
             64, 1, 2);
    try_body("global-to-peer",
             rank + "mad.wide.u32 %d0, %r20, 512, %data;" TO_SHARED " [%r22+16], [%d0], 256, [%r23];" + await_bytes,
             256, 1, 2);
    try_body("shared-to-peer",
             rank +
                 "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes"
                 " [%r22+4096], [%tile+16], 2064, [%r23];" +
                 await_bytes,
             2064, 1, 4);
    for (const char *form : {"add.u32", "add.u64", "min.s32", "max.u32", "inc.u32", "dec.u32", "xor.b32"})
        try_body(text("peer:%s", form),
                 rank +
                     text("cp.reduce.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes.%s"
                          " [%%r22+4096], [%%tile], 512, [%%r23];",
                          form) +
                     await_bytes,
                 512, 1, 2);
    try_body("shared-to-itself",
             rank +
                 "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes"
                 " [%tile+4096], [%tile], 64, [%barrier];" +
                 await_bytes,
             64, 1, 2);
    try_body("barrier-apart", rank + "@%p0 " TO_SHARED " [%r22], [%data], 64, [%barrier];" + await_bytes, 64, 1, 2);
    try_body("barrier-at-peer", rank + "@%p0 " TO_SHARED " [%tile], [%data], 64, [%r23];" + await_bytes, 64, 1, 2);
    try_body("shared:barrier-apart",
             rank +
                 "@%p0 cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes"
                 " [%r22+4096], [%tile], 64, [%barrier];" +
                 await_bytes,
             64, 1, 2);
    try_body("multicast:none",
             rank + "mov.b16 %h0, 0; @%p0 " TO_SHARED ".multicast::cluster [%tile], [%data], 64, [%barrier], %h0;" +
                 await_bytes,
             64, 1, 2);
    for (int row : {32, 128}) { // swizzled rows leave gaps, or do not
        Trial trial = {
            text("multicast:swizzled:%d", row),
            rank +
                "mov.b16 %h0, 5; mov.u32 %r1, 3; @%p0 cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::"
                "complete_tx::bytes.multicast::cluster [%tile+384], [%map, {%r0, %r1}], [%barrier], %h0;\n"
                "and.b32 %r20, %r20, 1; setp.eq.u32 %p0, %r20, 1; @%p0 bra done;" +
                await_bytes};
        trial.tensor.swizzle = 3;
        trial.tensor.box[0] = row / 2;
        trial.tensor.box[1] = 7;
        trial.arguments[9] = 7 * row;
        trial.blocks = 4;
        run(trial);
    }
    try_body("multicast:past-the-cluster",
             rank + "mov.b16 %h0, 7; @%p0 " TO_SHARED ".multicast::cluster [%tile], [%data], 64, [%barrier], %h0;" +
                 await_bytes,
             64, 1, 2);
}

void bad_copies() {
    auto load = [](const char *name, const char *operands, int bytes = 32) {
        try_body(text("load:%s", name),
                 text("mov.b64 %%d0, 0; mov.b16 %%h0, 1;" TO_SHARED "%s;", operands) + await_bytes, bytes);
    };
    load("size", " [%tile], [%data], %r9, [%barrier]", 24);
    try_body("load:huge-size",
             "add.u32 %r0, %r9, 0x100000;" TO_SHARED " [%tile], [%data], %r0, [%barrier];" + await_bytes, 32);
    load("source", " [%tile], [%data+8], %r9, [%barrier]");
    load("destination", " [%tile+8], [%data], %r9, [%barrier]");
    load("null", " [%tile], [%d0], %r9, [%barrier]");
    load("outside", " [%tile+16384], [%data], %r9, [%barrier]", 32768);
    load("misaligned-barrier", " [%tile], [%data], %r9, [%barrier+-4]");
    load("barrier-outside", " [%tile], [%data], %r9, [%barrier+65536]");
    load("multicast-alone", ".multicast::cluster [%tile], [%data], %r9, [%barrier], %h0");
    try_body("store:destination", TO_GLOBAL " [%data+8], [%tile], 32;" + await_group);
    try_body("store:outside", TO_GLOBAL " [%data], [%tile+16384], 32768;" + await_group);
    try_body("prefetch:null", "mov.b64 %d0, 0; cp.async.bulk.prefetch.L2.global [%d0], 64; prefetch.tensormap [%d0];");
    try_body("shared-to-shared-alone",
             "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes"
             " [%tile+4096], [%tile], 64, [%barrier];" +
                 await_bytes,
             64);
}
