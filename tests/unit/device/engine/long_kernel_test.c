#include "tests/unit/device/engine/bed.h"

enum { VALUES = 2500, TURNS = 3 };

// So many values live across so many blocks that the allocator estimates their lifetimes. Each is carried round a loop,
// and its address comes from one chain of additions.
static char *write_kernel(void) {
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    fprintf(out,
            ".version 8.0\n.target sm_90\n.address_size 64\n.entry k(.param .u64 data, .param .u32 n) {\n"
            ".reg .pred p; .reg .b32 t, left, v<%d>; .reg .b64 a<%d>;\n"
            "ld.param.u64 a0, [data]; ld.param.u32 left, [n]; mov.u32 t, %%tid.x;\n",
            VALUES, VALUES + 1);
    for (int i = 0; i < VALUES; i++) fprintf(out, "add.u32 v%d, t, %d;\n", i, i);
    fputs("again:\n", out);
    for (int i = 0; i < VALUES; i++)
        fprintf(out,
                "add.s64 a%2$d, a%1$d, 4; setp.eq.u32 p, t, %2$d; @p bra skip%1$d; bar.warp.sync 1;\n"
                "skip%1$d: add.u32 v%1$d, v%1$d, left; st.global.u32 [a%2$d+-4], v%1$d;\n",
                i, i + 1);
    fputs("sub.u32 left, left, 1; setp.ne.u32 p, left, 0; @p bra again; }", out);
    fclose(out);
    return text;
}

TEST(thousands_of_live_values_keep_their_places) {
    char *text = write_kernel();
    for (int is_off = 0; is_off < 2; is_off++) {
        setenv("TWINWARP_PASSES", is_off ? "off" : "on", true);
        run_cleanly((struct trial){.text = text, .kernel = "k", .n = TURNS});
        for (uint32_t i = 0; i < VALUES; i++) assert_int_equal(bed_data[i], i + TURNS * (TURNS + 1) / 2);
    }
    free(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(thousands_of_live_values_keep_their_places)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
