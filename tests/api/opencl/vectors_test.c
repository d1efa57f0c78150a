// The built-ins that move or join the elements of vectors, and that they touch no element but their own.
// `vectors_test all` tries every type.
#include "tests/api/opencl/fixture.h"

static bool tries_all;

// A kernel notes the line of each expectation that fails. Each instance of `body` has a type S, and vectors T of N.
#define PRELUDE                                                                                                        \
    "#define EXPECT(...) if (!(__VA_ARGS__)) *failed = __LINE__ * 1000 + N * 10 + sizeof(S)\n"                         \
    "#define JOIN(a, b) a##b\n#define JOINED(a, b) JOIN(a, b)\n#define WIDE(name) JOINED(name, N)\n"                   \
    "#define T WIDE(S)\n#define EACH(i, count) _Pragma(\"nounroll\") for (int i = 0; i < (count); i++)\n"              \
    "#define LANE(v, i) ((S *)&v)[i]\n#define STEP (N + (N == 3))\n"

static void check_instances(const char *const *types, const char *body, const size_t *group) {
    static const int widths[] = {2, 3, 4, 8, 16};
    for (; *types; types += 2) {
        char *text = NULL;
        size_t size = 0;
        FILE *source = open_memstream(&text, &size);
        fprintf(source, PRELUDE "#define S %s\n#define U %s\n", *types, types[1]);
        fputs("kernel void test(global int *failed, global S *far, constant S *fixed) {\n"
              "local S near[1024] __attribute__((aligned(128))); int zero = failed[1];\n",
              source);
        for (size_t i = 0; i < COUNT_OF(widths); i++)
            fprintf(source, "#undef N\n#define N %d\n{\n#line 1\n%s}\n", widths[i], body);
        fputs("}", source);
        fclose(source);
        cl_kernel kernel = kernel_of(text, "");
        free(text);
        cl_mem failed = buffer_of(NULL, 2 * sizeof(int)), memory = buffer_of(NULL, 1 << 16);
        SET(kernel, 0, cl_mem, failed);
        SET(kernel, 1, cl_mem, memory);
        SET(kernel, 2, cl_mem, buffer_of(NULL, 1024));
        OK(clEnqueueNDRangeKernel(queue, kernel, 3, NULL, group, group, NO_EVENTS));
        int code = 0;
        read_buffer(failed, &code, sizeof code);
        if (code) fail_msg("line %d fails for %s%d", code / 1000, *types, code % 1000 / 10);
    }
}

// Each with the unsigned type of its size.
static const char *const *each_type(void) {
    static const char *const types[] = {"uchar", "uchar",  "ushort", "ushort", "int",    "uint",  "uint",
                                        "uint",  "long",   "ulong",  "ulong",  "ulong",  "char",  "uchar",
                                        "short", "ushort", "float",  "uint",   "double", "ulong", NULL};
    return tries_all ? types : types + 12;
}

static const size_t alone[] = {1, 1, 1};

TEST(loads_and_stores_need_only_an_elements_alignment_and_keep_to_their_own) {
    check_instances(each_type(),
                    "S own[64];\n"
                    "#define IN(memory) EACH(i, 64) memory[i] = i; { T v = WIDE(vload)(1 + zero, memory + 1 + zero); "
                    "EACH(i, N) EXPECT(LANE(v, i) == N + 1 + i); WIDE(vstore)(v + (S)50, 2 + zero, memory + 3 + zero); "
                    "EACH(i, 64) EXPECT(memory[i] == (i < 2 * N + 3 || i >= 3 * N + 3 ? i : i - N + 48)); }\n"
                    "IN(own)\nIN(near)\nIN(far)\n"
                    "T v = WIDE(vload)(1 + zero, fixed + 1 + zero); EACH(i, N) EXPECT(LANE(v, i) == 0);\n",
                    alone);
}

TEST(halves_keep_to_their_own) {
    static const char *const reals[] = {"float", "uint", "double", "ulong", NULL};
    check_instances(
        reals,
        "ushort own[64] __attribute__((aligned(32)));\n"
        "#define ONE(space, memory, load, store, step, skip) { space half *p = (space half *)memory; "
        "EACH(i, 64) ((space ushort *)p)[i] = 0x6400 + i; WIDE(float) v = WIDE(load)(1 + zero, p + skip); "
        "EACH(i, N) EXPECT(((float *)&v)[i] == 1024 + step + skip + i); "
        "store(JOINED(convert_, T)(v) + (S)100, 2 + zero, p + skip); EACH(i, 64) EXPECT(vload_half(i, p) == "
        "1024 + (i < 2 * step + skip || i >= 2 * step + skip + N ? i : i - step + 100)); }\n"
        "#define IN(space, memory, mode) ONE(space, memory, vload_half, JOINED(WIDE(vstore_half), mode), N, 1 + zero) "
        "ONE(space, memory, vloada_half, JOINED(WIDE(vstorea_half), mode), STEP, 0)\n"
        "IN(private, own, _rtp)\nIN(local, near, _rtz)\nIN(global, far, )\nIN(global, far, _rtn)\n",
        alone);
}

TEST(shuffles_use_the_low_bits_of_their_masks) {
    check_instances(each_type(),
                    "#if N != 3\n"
                    "T x, y; EACH(i, N) LANE(x, i) = i + 1 + zero, LANE(y, i) = i + 1 + N;\n"
                    "#define TO(M) { JOINED(U, M) mask; EACH(i, M) ((U *)&mask)[i] = (U)(zero - 7 * i - 1); "
                    "JOINED(S, M) one = shuffle(x, mask), two = shuffle2(x, y, mask); "
                    "EACH(i, M) EXPECT(LANE(one, i) == ((U *)&mask)[i] % N + 1 && LANE(two, i) == ((U *)&mask)[i] % (2 "
                    "* N) + 1); }\n"
                    "TO(2)\nTO(4)\nTO(8)\nTO(16)\n"
                    "#endif\n",
                    alone);
}

TEST(any_and_all_read_the_signs) {
    static const char *const signed_types[] = {"char", "uchar", "short", "ushort", "int",
                                               "uint", "long",  "ulong", NULL};
    check_instances(signed_types,
                    "EACH(i, N) { T x = (T)(S)(127 + zero); EXPECT(!any(x) && !all(x) && all(~x) == 1);\n"
                    "LANE(x, i) = -2; EXPECT(any(x) == 1 && !all(x) && any(~x) == 1 && !all(~x));\n"
                    "EXPECT(any(LANE(x, i)) == 1 && all(LANE(x, i)) == 1 && !any((S)~LANE(x, i))); }\n",
                    alone);
}

// A vector of three is copied as one of four.
TEST(a_group_of_any_shape_copies_only_the_elements_asked_for) {
    check_instances(
        each_type(),
        "bool leads = !(get_local_id(0) | get_local_id(1) | get_local_id(2));\n"
        "#define THEN(...) barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); if (leads) { __VA_ARGS__; } "
        "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n"
        "#define COPIED(call, ...) THEN(EACH(i, 64 * STEP) far[i] = i / STEP, near[i] = 64 + i / STEP) "
        "{ event_t e = call; wait_group_events(1, &e); } "
        "if (get_local_id(1) == 1) EACH(j, 64 * STEP) { int i = j / STEP; EXPECT(j % STEP == N || (__VA_ARGS__)); }\n"
        "local T *l = (local T *)near + 1; global T *g = (global T *)far + 2; prefetch(g, 9);\n"
        "COPIED(async_work_group_copy(l, g, 29, 0), near[j] == (i < 1 || i > 29 ? 64 + i : i + 1))\n"
        "COPIED(async_work_group_copy(g, l, 5, 0), far[j] == (i < 2 || i > 6 ? i : 63 + i))\n"
        "COPIED(async_work_group_strided_copy(l, g, 19, 3, 0), near[j] == (i < 1 || i > 19 ? 64 + i : 3 * i - 1))\n"
        "COPIED(async_work_group_strided_copy(g, l, 19, 3, 0), far[j] == (i % 3 != 2 || i > 56 ? i : 65 + i / 3))\n",
        (size_t[]){3, 2, 2});
}

TEST(second_results_fill_only_their_vector) {
    static const char *const reals[] = {"float", "uint", "double", "ulong", NULL};
    check_instances(
        reals,
        "T x; EACH(i, N) LANE(x, i) = zero - i - (S)0.25;\n"
        "#define ONE(space, memory, E, name, expected) EACH(i, 48) ((space E *)memory)[i] = 77; "
        "name(x, (space WIDE(E) *)memory + 1); EACH(j, 48) { int i = j - STEP; "
        "EXPECT((N == 3 && i == 3) || ((space E *)memory)[j] == (i < 0 || i >= N ? 77 : expected)); }\n"
        "#define IN(space, memory) ONE(space, memory, S, fract, -i - 1) ONE(space, memory, S, modf, -i) "
        "ONE(space, memory, int, lgamma_r, i % 2 * 2 - 1) ONE(space, memory, int, frexp, ilogb(i + 0.25f) + 1)\n"
        "IN(local, near)\nIN(global, far)\n",
        alone);
}

TEST(products_of_vectors) {
    static const char *const reals[] = {"float", "uint", "double", "ulong", NULL};
    check_instances(reals,
                    "#if N <= 4\n"
                    "T x, y; S sum = 0; EACH(i, N) sum += (LANE(x, i) = zero + i + 1) * (LANE(y, i) = 7 - i * i * i);\n"
                    "EXPECT(dot(x, y) == sum && dot(x.y, y.y) == 12);\n"
                    "EXPECT(dot(x * (S)0x1p-70, y * (S)0x1p-70) == ldexp(sum, -140));\n"
                    "#endif\n#if N == 3 || N == 4\n"
                    "T z = cross(x, y); EXPECT(z.x == -20 && z.y == 22 && z.z == -8 && (N == 3 || LANE(z, 3) == 0));\n"
                    "#endif\n",
                    alone);
}

TEST(a_flag_is_won_once) {
    const char *source = OPENCL_C(kernel void test(global atomic_int * out) {
        local atomic_flag near;
        global atomic_flag *far = (global atomic_flag *)out;
        if (!get_local_id(0)) atomic_flag_clear_explicit(&near, memory_order_relaxed, memory_scope_work_group);
        barrier(CLK_LOCAL_MEM_FENCE);
        int won = !atomic_flag_test_and_set_explicit(&near, memory_order_relaxed, memory_scope_work_group);
        won += 100 * !atomic_flag_test_and_set_explicit(far, memory_order_relaxed, memory_scope_work_group);
        atomic_fetch_add_explicit(out + 1, won, memory_order_relaxed, memory_scope_work_group);
        barrier(CLK_GLOBAL_MEM_FENCE);
        atomic_flag_clear_explicit(far, memory_order_relaxed, memory_scope_work_group);
    });
    assert_holds(run(kernel_of(source, "-cl-std=CL3.0"), 64, 8), int, 0, 101);
}

TEST(an_atomic_address_moves_by_a_difference) {
    const char *source = OPENCL_C(kernel void test(global atomic_uintptr_t * out) {
        atomic_fetch_add_explicit(out, (ptrdiff_t)-3, memory_order_relaxed, memory_scope_work_group);
        atomic_fetch_sub_explicit(out, (ptrdiff_t)-5, memory_order_relaxed, memory_scope_work_group);
    });
    assert_holds(run(kernel_of(source, "-cl-std=CL3.0"), 8, 8), uint64_t, 16);
}

int main(int argc, char **argv __attribute__((unused))) {
    tries_all = argc > 1;
    setenv("TWINWARP_MODE", "functional", true);
    return RUN_TESTS(CASE(loads_and_stores_need_only_an_elements_alignment_and_keep_to_their_own),
                     CASE(halves_keep_to_their_own), CASE(shuffles_use_the_low_bits_of_their_masks),
                     CASE(any_and_all_read_the_signs), CASE(a_group_of_any_shape_copies_only_the_elements_asked_for),
                     CASE(second_results_fill_only_their_vector), CASE(products_of_vectors), CASE(a_flag_is_won_once),
                     CASE(an_atomic_address_moves_by_a_difference));
}
