// Seeded random programs, with nested branches, loops, early exits, memory and calls. Each runs here on one plain
// thread at a time, which is what every mode, pass and instruction set must agree with.
#include "base/array.h"
#include "tests/unit/device/engine/bed.h"
#include "tests/unit/device/seeded.h"

#include <stdio.h>

enum { VALUES = 28, CELLS = 4, THREADS = 48, PROGRAMS = 150, WORDS_PER_THREAD = 32 };
enum kind {
    ADD,
    SUB,
    MUL,
    XOR,
    MIN_SIGNED,
    SHIFT,
    MOVE,
    CONSTANT,
    WIDE,
    CALL,
    LOAD,
    STORE,
    GUARDED,
    EXIT,
    BREAK,
    IF,
    LOOP,
    KINDS
};
enum space { SHARED, LOCAL, GLOBAL, GENERIC_SHARED, SPACES };

struct statement {
    enum kind kind;
    unsigned to, a, b;
    uint32_t number;
    size_t loop;        // the innermost LOOP around it, plus one
    size_t middle, end; // of the statements within an IF, whose "else" starts at the middle, or a LOOP
};
typedef ARRAY(struct statement) program;

// Values 0 to 3 are assigned again and again. The others once, which is what the passes look for.
static void generate(program *code, unsigned depth, size_t loop, unsigned *next_fresh) {
    for (unsigned count = 1 + random_below(depth ? 5 : 14); count--;) {
        enum kind kind = random_below(depth < 3 ? KINDS + 2 : IF);
        size_t at = code->count;
        struct statement statement = {MIN(kind, KINDS) == KINDS ? LOAD : kind,
                                      random_below(4),
                                      random_below(*next_fresh),
                                      random_below(*next_fresh),
                                      random_below(1 << 20),
                                      loop,
                                      0,
                                      0};
        if (!depth && statement.kind <= LOAD && *next_fresh < VALUES && random_below(2)) statement.to = (*next_fresh)++;
        array_push(code, statement);
        if (statement.kind >= IF) generate(code, depth + 1, statement.kind == LOOP ? at + 1 : loop, next_fresh);
        code->items[at].middle = code->count;
        if (statement.kind == IF && random_below(2)) generate(code, depth + 1, loop, next_fresh);
        code->items[at].end = code->count;
    }
}

struct thread {
    uint32_t value[VALUES], cell[SPACES][CELLS];
    bool has_exited, is_breaking;
};

static uint32_t *cell_of(struct thread *thread, const struct statement *s) {
    enum space space = s->number % SPACES;
    return &thread->cell[space == GENERIC_SHARED ? SHARED : space][s->number / SPACES % CELLS];
}

static void interpret(const program *code, size_t at, size_t end, struct thread *thread) {
    for (; at < end && !thread->has_exited && !thread->is_breaking; at = code->items[at].end) {
        const struct statement *s = &code->items[at];
        uint32_t a = thread->value[s->a], b = thread->value[s->b], *to = &thread->value[s->to];
        switch (s->kind) {
        case ADD: *to = a + b; break;
        case SUB: *to = a - b; break;
        case MUL: *to = a * b + a; break;
        case XOR: *to = a ^ b ^ s->number; break;
        case MIN_SIGNED: *to = MIN((int32_t)a, (int32_t)b); break;
        case SHIFT: *to = (a << s->number % 9) + b; break;
        case MOVE: *to = a; break;
        case CONSTANT: *to = s->number; break;
        case WIDE: *to = (uint64_t)((int64_t)(int32_t)a * 8 + b) >> 7; break;
        case CALL: *to = a & 1 ? a + 3 : a ^ b; break;
        case LOAD: *to = *cell_of(thread, s); break;
        case STORE: *cell_of(thread, s) = a; break;
        case GUARDED: *to = a < b ? *to : a + 1; break;
        case EXIT: thread->has_exited = a % 16 == 5; break;
        case BREAK: thread->is_breaking = s->loop && a % 3 == 0; break;
        case IF: interpret(code, a < b ? at + 1 : s->middle, a < b ? s->middle : s->end, thread); break;
        default:
            for (uint32_t turns = a % 4 + 1; turns--;) interpret(code, at + 1, s->end, thread);
            thread->is_breaking = false;
        }
    }
}

static void write_statements(FILE *out, const program *code, size_t at, size_t end);

static void write_control(FILE *out, const program *code, size_t at) {
    const struct statement *s = &code->items[at];
    if (s->kind == IF)
        fprintf(out, "setp.lt.u32 p, a, b; not.pred q, p; @q bra other%zu;\n", at);
    else
        fprintf(out, "and.b32 turns%zu, a, 3;\nloop%zu:\n", at, at);
    write_statements(out, code, at + 1, s->middle);
    if (s->kind == IF) {
        fprintf(out, "bra end%zu;\nother%zu:\n", at, at);
        write_statements(out, code, s->middle, s->end);
        fprintf(out, "end%zu:\n", at);
    } else {
        fprintf(out, "sub.s32 turns%zu, turns%zu, 1; setp.ge.s32 q, turns%zu, 0; @q bra loop%zu;\n", at, at, at, at);
        fprintf(out, "after%zu:\n", at);
    }
}

static void write_statements(FILE *out, const program *code, size_t at, size_t end) {
    static const char *const spaces[] = {".shared", ".local", ".global", ""};
    static const char *const texts[KINDS] = {
        [ADD] = "add.u32 d, a, b;",
        [SUB] = "sub.u32 d, a, b;",
        [MUL] = "mul.lo.u32 t, a, b; add.u32 d, t, a;",
        [XOR] = "xor.b32 t, a, b; xor.b32 d, t, k;",
        [MIN_SIGNED] = "min.s32 d, a, b;",
        [SHIFT] = "shl.b32 t, a, count; add.u32 d, b, t;",
        [MOVE] = "mov.u32 d, a;",
        [CONSTANT] = "add.u32 d, k, 0;",
        [WIDE] =
            "cvt.s64.s32 w, a; shl.b64 x, w, 3; cvt.u64.u32 y, b; add.s64 z, y, x; shr.u64 z, z, 7; cvt.u32.u64 d, z;",
        [CALL] = "call (d), helper, (a, b);",
        [GUARDED] = "setp.lt.u32 p, a, b; @!p add.u32 d, a, 1;",
        [EXIT] = "and.b32 t, a, 15; setp.eq.u32 p, t, 5; @p bra leave;",
    };
    for (; at < end; at = code->items[at].end) {
        const struct statement *s = &code->items[at];
        unsigned space = s->number % SPACES, offset = 4 * (s->number / SPACES % CELLS);
        fprintf(out, "{ .reg .b32 a, b, d, t, k, count, turns%zu; .reg .b64 w, x, y, z; .reg .pred p, q;\n", at);
        fprintf(out, "mov.u32 a, v%u; mov.u32 b, v%u; mov.u32 k, %u; mov.u32 count, %u;\n", s->a, s->b, s->number,
                s->number % 9);
        if (s->kind == GUARDED) fprintf(out, "mov.u32 d, v%u; ", s->to);
        if (s->kind == LOAD) fprintf(out, "add.u64 w, base%u, %u; ld%s.u32 d, [w];", space, offset, spaces[space]);
        if (s->kind == STORE) fprintf(out, "st%s.u32 [base%u+%u], a;", spaces[space], space, offset);
        if (s->kind == BREAK && s->loop)
            fprintf(out, "rem.u32 t, a, 3; setp.eq.u32 p, t, 0; @p bra after%zu;", s->loop - 1);
        if (s->kind >= IF) write_control(out, code, at);
        if (texts[s->kind]) fputs(texts[s->kind], out);
        if (s->kind <= LOAD || s->kind == GUARDED) fprintf(out, " mov.u32 v%u, d;", s->to);
        fputs(" }\n", out);
    }
}

// Every third program starts with more values than its registers hold, so that some spill.
static unsigned first_values(unsigned number) { return number % 3 ? 4 : 20; }

static char *write_ptx(const program *code, unsigned number, unsigned values) {
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    fprintf(
        out,
        ".version 8.0\n.target sm_90\n.address_size 64\n"
        ".func (.reg .b32 d) helper(.reg .b32 a, .reg .b32 b) { .reg .pred p; .reg .b32 t;\n"
        "and.b32 t, a, 1; setp.ne.u32 p, t, 0; add.u32 d, a, 3; @p ret; xor.b32 d, a, b; ret; }\n"
        ".entry random(.param .u64 data, .param .u32 n) .maxnreg 24 {\n"
        ".reg .b32 v<%d>, id; .reg .b64 base<4>, data_, cells_; .shared .align 16 .b8 cells[%d]; .local .align 16 .b8 "
        "own[16];\n"
        "mov.u32 id, %%tid.x; ld.param.u64 data_, [data]; mad.wide.u32 base2, id, %d, data_;\n"
        "mov.u64 cells_, cells; mad.wide.u32 base0, id, 16, cells_; mov.u64 base1, own; cvta.shared.u64 base3, base0;\n"
        "st.shared.v4.u32 [base0], {0, 0, 0, 0}; st.local.v4.u32 [base1], {0, 0, 0, 0};\n"
        "mov.u32 v0, id; mul.lo.u32 v1, id, 0x9e3779b9; ld.param.u32 v2, [n]; xor.b32 v3, id, 21;\n",
        VALUES, 16 * THREADS, 4 * WORDS_PER_THREAD);
    for (unsigned i = 4; i < first_values(number); i++) fprintf(out, "mul.lo.u32 v%u, v1, %u;\n", i, i);
    write_statements(out, code, 0, code->count);
    for (unsigned i = 0; i < values; i++) fprintf(out, "st.global.u32 [base2+%u], v%u;\n", 4 * (CELLS + i), i);
    fputs("leave: ret; }\n", out);
    fclose(out);
    return text;
}

static void check_program(const program *code, unsigned values, char *text) {
    uint32_t expected[THREADS][WORDS_PER_THREAD] = {0};
    for (uint32_t id = 0; id < THREADS; id++) {
        struct thread thread = {.value = {id, id * 0x9e3779b9, 17, id ^ 21}};
        for (unsigned i = 4; i < VALUES; i++) thread.value[i] = thread.value[1] * i;
        interpret(code, 0, code->count, &thread);
        memcpy(expected[id], thread.cell[GLOBAL], sizeof thread.cell[GLOBAL]);
        if (!thread.has_exited) memcpy(expected[id] + CELLS, thread.value, values * sizeof(uint32_t));
    }
    struct trial trial = {.text = text, .kernel = "random", .threads = THREADS, .n = 17, .keeps_data = true};
    each_variant (&trial) {
        memset(bed_data, 0, sizeof expected);
        run_cleanly(trial);
        if (memcmp(bed_data, expected, sizeof expected) != 0) fail_msg("this program gave other results:\n%s", text);
    }
}

TEST(random_programs_compute_what_one_thread_would) {
    for (unsigned number = 1; number <= PROGRAMS; number++) {
        program code = {0};
        unsigned values = first_values(number);
        generate(&code, 0, 0, &values);
        char *text = write_ptx(&code, number, values);
        check_program(&code, values, text);
        free(text);
        array_free(&code);
    }
}

// A loop that may be unrolled. Its lanes take different numbers of turns, close to where the counter wraps.
struct counted_loop {
    const char *test;
    bool is_signed;
    unsigned bits;
    int64_t step;
    uint64_t bound;
};

static bool goes_on(const struct counted_loop *loop, uint64_t counter) {
    uint64_t sign = (uint64_t)loop->is_signed << (loop->bits - 1), mask = UINT64_MAX >> (64 - loop->bits);
    uint64_t a = (counter ^ sign) & mask, b = (loop->bound ^ sign) & mask;
    return a == b ? loop->test[0] != 'n' && loop->test[1] == 'e' : loop->test[0] != (a < b ? 'g' : 'l');
}

static void check_loop(const struct counted_loop *loop) {
    int64_t spacing = loop->test[0] == 'n' ? loop->step : loop->step > 0 ? 1 : -1;
    uint64_t first = loop->bound + (loop->test[0] == 'n' ? -spacing : 3 * spacing);
    char type[4];
    snprintf(type, sizeof type, "%c%u", loop->is_signed ? 's' : 'u', loop->bits);
    char *text =
        must_format(".version 8.0\n.target sm_90\n.address_size 64\n.entry loop(.param .u64 data, .param .u32 n) {\n"
                    ".reg .b32 id, sum, x, y; .reg .b64 base, at, wide; .reg .%s i; .reg .pred p;\n"
                    "ld.param.u64 base, [data]; mov.u32 id, %%tid.x; mov.u32 sum, 0; add.u64 at, base, 1024;\n"
                    "cvt.u64.u32 wide, id; mad.lo.u64 wide, wide, %ld, %ld; cvt.u%u.u64 i, wide;\n"
                    "again: ld.global.u32 x, [at]; add.u64 at, at, 4; cvt.u32.u%u y, i; mad.lo.u32 sum, sum, x, y;\n"
                    "add.%s i, i, %ld; setp.%s.%s p, i, %ld; @p bra again;\n"
                    "mad.wide.u32 at, id, 8, base; st.global.v2.u32 [at], {sum, x}; }",
                    type, -spacing, (int64_t)first, loop->bits, loop->bits, type, loop->step, loop->test, type,
                    loop->bits == 32 ? (int64_t)(uint32_t)loop->bound : (int64_t)loop->bound);
    struct trial trial = {.text = text, .kernel = "loop", .threads = THREADS, .keeps_data = true};
    each_variant (&trial) {
        for (uint32_t i = 0; i < 512; i++) bed_data[i] = 2 * i + 1;
        run_cleanly(trial);
        for (size_t id = 0; id < THREADS; id++) {
            uint32_t sum = 0, *at = bed_data + 256;
            uint64_t counter = first - id * spacing;
            do sum = sum * *at++ + (uint32_t)counter;
            while (goes_on(loop, counter += loop->step));
            if (bed_data[2 * id] != sum || bed_data[2 * id + 1] != at[-1]) fail_msg("thread %zu of:\n%s", id, text);
        }
    }
    free(text);
}

TEST(counted_loops_take_each_of_their_turns_once) {
    for (unsigned number = 0; number < 60; number++) {
        static const char *const tests[] = {"ne", "lt", "le", "ne", "gt", "ge"};
        int64_t direction = number % 6 < 3 ? 1 : -1;
        struct counted_loop loop = {tests[number % 6], random_below(2), 32 << random_below(2),
                                    direction * (1 + random_below(4)), 0};
        uint64_t wrap = (uint64_t)loop.is_signed << (loop.bits - 1);
        loop.bound = random_below(2) ? wrap - 9 * direction : wrap + 60 * direction;
        check_loop(&loop);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_programs_compute_what_one_thread_would),
        cmocka_unit_test(counted_loops_take_each_of_their_turns_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
