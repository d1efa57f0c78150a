// Runs a script of accesses on one warp of a tiny GPU, and tells what each level saw, in the same notation.
// A word is a letter and a line's number. The warp has 8 lanes, so an access covers the line's first sector.
//   In both:     r load, w store, a atomic
//   In a script: p a store by one lane; v a volatile load; s a load of 8 lines; l a store to the stack;
//                t six loads by one instruction, so many lines apart. After a !, the next word follows at once.
//   Seen:        f a cache's own read; b a write-back. A + marks a load that hit.
#pragma once

#include "device/observers/events.h"
#include "tests/unit/device/engine/bed.h"

#include <stdio.h>

// L1 and L2 each have 8 lines.
#define TINY_GPU                                                                                                       \
    "gpu.sms=1 sm.shared_bytes=0 block.shared_bytes=0 block.shared_optin_bytes=0 block.reserved_shared_bytes=0 "       \
    "l1.bytes=1024 l1.ways=8 l1.index=linear l2.bytes=1024 l2.ways=8 l2.index=linear l2.sides=1 l2.slices=1 "          \
    "l2.fill_bytes=32 crossbar.merged_reads=1 dram.channels=1 dram.write_batch=1 "

static struct {
    char words[LEVEL_COUNT][16384];
    struct tw_visit in_dram[64];
    unsigned dram_visits;
    struct outcome outcome;
} seen;

static void note_visit(void *state, const struct tw_visit *visit) {
    (void)state;
    const struct tw_request *request = visit->request;
    char *words = seen.words[visit->level];
    sprintf(words + strlen(words), "%s%c%lu%s", *words ? " " : "", "rwafb"[request->kind],
            request -> is_local ? 0 : request -> address / TW_LINE_BYTES,
            request -> kind == TW_LOAD && visit -> hits == request -> sectors ? "+" : "");
    if (visit->level == TW_DRAM && seen.dram_visits < COUNT_OF(seen.in_dram)) seen.in_dram[seen.dram_visits++] = *visit;
}

static int watch_visits(void **state) {
    (void)state;
    static const struct observer observer = {.levels = (1 << LEVEL_COUNT) - 1, .visited = note_visit};
    struct reason why;
    return setenv("TWINWARP_PASSES", "off", true) || !observer_attach(&observer, NULL, &why);
}

static void write_access(FILE *out, char letter, unsigned offset, unsigned number) {
    if (letter == 'r') fprintf(out, "ld.global.u32 %%v%u, [%%own+%u];\n", number, offset);
    if (letter == 'v') fprintf(out, "ld.volatile.global.u32 %%v%u, [%%own+%u];\n", number, offset);
    if (letter == 's') fprintf(out, "ld.global.u32 %%v%u, [%%apart+%u];\n", number, offset);
    if (letter == 'w') fprintf(out, "st.global.u32 [%%own+%u], %%t;\n", offset);
    if (letter == 'p') fprintf(out, "@%%first st.global.u32 [%%own+%u], %%t;\n", offset);
    if (letter == 'a') fprintf(out, "red.global.add.u32 [%%own+%u], 1;\n", offset);
    if (letter == 'l') fprintf(out, "st.local.u32 [stack], %%t;\n");
    if (letter == 't')
        fprintf(out,
                "mov.u32 %%n, 6; again: ld.global.u32 %%v%u, [%%own]; nanosleep.u32 5000; add.u64 %%own, %%own, %u;\n"
                "sub.u32 %%n, %%n, 1; setp.ne.u32 %%more, %%n, 0; @%%more bra again;\n",
                number, offset);
}

static char *kernel_for(const char *script) {
    enum { REGISTERS = 8 };
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    fputs(".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry script(.param .u64 data, .param .u32 n) {\n"
          ".reg .pred %first, %more; .reg .b32 %v<8>, %t, %n; .reg .b64 %data, %own, %apart; .local .b32 stack;\n"
          "ld.param.u64 %data, [data]; mov.u32 %t, %tid.x; setp.eq.u32 %first, %t, 0;\n"
          "mad.wide.u32 %own, %t, 4, %data; mad.wide.u32 %apart, %t, 128, %data;\n",
          out);
    for (unsigned i = 0; i < REGISTERS; i++) fprintf(out, "mov.u32 %%v%u, 0;\n", i);
    unsigned number = 0;
    for (char *at = (char *)script; *at; at += strspn(at, "! ")) {
        char letter = *at;
        write_access(out, letter, TW_LINE_BYTES * strtoul(at + 1, &at, 10), number++ % REGISTERS);
        if (*at != '!') fputs("nanosleep.u32 5000;\n", out);
    }
    // Each load has a register of its own, or it would wait for the one before.
    for (unsigned i = 0; i < REGISTERS; i++) fprintf(out, "add.u32 %%t, %%t, %%v%u;\n", i);
    fputs("ret;\n}\n", out);
    fclose(out);
    return text;
}

// An @ in the settings stands for the section.
static void run_script_in(const char *section, const char *settings, const char *script) {
    char all[1024] = TINY_GPU, *end = all + strlen(all), *text = kernel_for(script);
    for (; *settings; settings++) end = *settings == '@' ? stpcpy(end, section) : mempcpy(end, settings, 1);
    memset(&seen, 0, sizeof seen);
    seen.outcome =
        run_cleanly((struct trial){.text = text, .kernel = "script", .threads = 8, .timed = true, .settings = all});
    free(text);
}

static inline const char *seen_by(enum tw_level level, const char *settings, const char *script) {
    run_script_in("", settings, script);
    return seen.words[level];
}
