// Seeded random products on four GPUs, against a plain sum. Their values are small integers, so every sum is exact.
#include "libraries/products/plan.h"
#include "libraries/runtime.h"
#include "tests/check.h"

#include "base/hash.h"

#include <math.h>
#include <string.h>

cuda_error cudaSetDevice(int device);
cuda_error cudaMallocManaged(void **pointer, size_t bytes, unsigned flags);

enum { GPUS = 4, SLACK = 64 };

static uint64_t seed;
static ARRAY(void *) allocations;

static unsigned below(unsigned limit) { return (seed = hash_word(seed, 1)) / 16 % limit; }
static bool one_in(unsigned count) { return !below(count); }
#define ONE_OF(type, ...) ((type[]){__VA_ARGS__}[below(COUNT_OF(((type[]){__VA_ARGS__})))])

static const struct {
    int exponent_bits, fraction_bits;
} small_floats[] = {[NUMBER_F16] = {5, 10}, [NUMBER_BF16] = {8, 7}, [NUMBER_E4M3] = {4, 3}, [NUMBER_E5M2] = {5, 2}};

static double read_number(enum number_type type, const char *at) {
    if (type == NUMBER_F64) return *(const double *)at;
    if (type == NUMBER_F32) return *(const float *)at;
    if (type == NUMBER_S32) return *(const int32_t *)at;
    if (type == NUMBER_S8) return *(const int8_t *)at;
    int bits = number_bytes(type) == 2 ? *(const uint16_t *)at : *(const uint8_t *)at;
    int fraction_bits = small_floats[type].fraction_bits, top = 1 << small_floats[type].exponent_bits;
    int exponent = bits >> fraction_bits & (top - 1),
        digits = (bits & ((1 << fraction_bits) - 1)) | !!exponent << fraction_bits;
    return ldexp(bits >> fraction_bits & top ? -digits : digits, MAX(exponent, 1) - (top / 2 - 1) - fraction_bits);
}

// From -3 to 3.
static void write_number(enum number_type type, char *at, int value) {
    int64_t bits = value;
    if (type == NUMBER_F64) {
        memcpy(&bits, &(double){value}, sizeof(double));
    } else if (type == NUMBER_F32) {
        memcpy(&bits, &(float){(float)value}, sizeof(float));
    } else if (value && type != NUMBER_S32 && type != NUMBER_S8) {
        int fraction_bits = small_floats[type].fraction_bits, top = 1 << small_floats[type].exponent_bits;
        bits = ((value < 0 ? top : 0) + top / 2 - (abs(value) == 1)) << fraction_bits | (abs(value) == 3)
                                                                                            << (fraction_bits - 1);
    }
    memcpy(at, &bits, number_bytes(type));
}

static char *allocate(size_t bytes) {
    void *memory = NULL;
    assert_int_equal(cudaMallocManaged(&memory, bytes, 1), CUDA_OK);
    array_push(&allocations, memory);
    return memory;
}

// Over two axes, of which either may be AXES for none. `is_neat` keeps it aligned.
static struct tensor random_tensor(const struct product *product, enum number_type type, enum axis one, enum axis other,
                                   bool is_neat) {
    struct tensor tensor = {.type = type};
    bool is_turned = one_in(2);
    const enum axis order[] = {is_turned ? other : one, is_turned ? one : other};
    int64_t span = is_neat || !one_in(8) ? 1 : 2;
    for (const enum axis *axis = order; axis < order + 2; axis++)
        for (unsigned i = 0; *axis < AXES && i < product->axes[*axis].count; i++) {
            tensor.strides[*axis][i] = span;
            span = (int64_t)round_up(span * MAX(product->axes[*axis].extents[i], 1), is_neat ? 16 : 1);
        }
    tensor.batch_stride = span;
    size_t bytes = number_bytes(type), count = span * product->batches + SLACK;
    char *memory = allocate(count * bytes);
    for (size_t i = 0; i < count && type != NUMBER_BIT; i++) write_number(type, memory + i * bytes, (int)below(7) - 3);
    for (size_t i = 0; i < count && type == NUMBER_BIT; i++) memory[i] = (char)below(256);
    tensor.address = (uintptr_t)memory + (is_neat || type == NUMBER_BIT ? 0 : below(2) * bytes);
    if (is_neat || type == NUMBER_BIT || !one_in(4)) return tensor;
    uint64_t *list = (uint64_t *)allocate(product->batches * sizeof *list);
    for (uint32_t i = 0; i < product->batches; i++)
        list[i] = tensor.address + (product->batches - 1 - i) * span * bytes;
    tensor.address = (uintptr_t)list;
    tensor.is_listed = true;
    return tensor;
}

struct point {
    uint32_t batch, digits[AXES][MOST_DIGITS];
};

// Counts on, and tells whether it came round.
static bool advance(const struct product *product, struct point *point, enum axis axis) {
    for (unsigned i = 0; i < product->axes[axis].count; i++) {
        if (++point->digits[axis][i] < product->axes[axis].extents[i]) return false;
        point->digits[axis][i] = 0;
    }
    return true;
}

static int64_t offset_of(const struct tensor *tensor, const struct point *point) {
    int64_t offset = tensor->is_listed ? 0 : point->batch * tensor->batch_stride;
    for (enum axis axis = 0; axis < AXES; axis++)
        for (unsigned i = 0; i < MOST_DIGITS; i++) offset += point->digits[axis][i] * tensor->strides[axis][i];
    return offset;
}

static double element(const struct tensor *tensor, const struct point *point, double if_absent) {
    if (!tensor->address) return if_absent;
    const char *start = tensor->is_listed ? ((char **)tensor->address)[point->batch] : (char *)tensor->address;
    int64_t offset = offset_of(tensor, point);
    if (tensor->type == NUMBER_BIT) return start[offset / 8] >> offset % 8 & 1;
    return read_number(tensor->type, start + offset * number_bytes(tensor->type));
}

static double factor_element(const struct factor *factor, const struct point *point) {
    for (const struct window *window = factor->windows; window < factor->windows + factor->window_count; window++) {
        int64_t coordinate = window->start;
        for (enum axis axis = 0; axis < AXES; axis++)
            for (unsigned i = 0; i < MOST_DIGITS; i++)
                coordinate += (int64_t)point->digits[axis][i] * window->steps[axis][i];
        if (coordinate < 0 || coordinate >= window->limit) return 0;
    }
    return element(&factor->values, point, 0);
}

struct expected {
    double activated, output, saved;
};

static double gelu(double x) { return x / 2 * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))); }

static struct expected work_out(const struct product *product, struct point point) {
    double sum = 0, terms[TERMS];
    for (bool is_done = !index_count(&product->axes[DEPTH]); !is_done; is_done = advance(product, &point, DEPTH))
        sum += factor_element(&product->factors[ROWS], &point) * factor_element(&product->factors[COLUMNS], &point);
    for (enum term term = 0; term < TERMS; term++)
        terms[term] = element(&product->terms[term], &point, term != TERM_ADDEND && term != TERM_BIAS);
    double x = product->alpha * terms[TERM_ALPHA] * terms[TERM_LEFT_SCALE] * terms[TERM_RIGHT_SCALE] * sum +
               product->beta * terms[TERM_BETA] * terms[TERM_ADDEND_SCALE] * terms[TERM_ADDEND] + terms[TERM_BIAS];
    double saved = terms[TERM_SAVED], slope = (gelu(saved + 1e-6) - gelu(saved - 1e-6)) / 2e-6;
    double results[] = {
        x, [RELU] = fmax(x, 0), [GELU] = gelu(x), [RELU_GRADIENT] = x * saved, [GELU_GRADIENT] = x * slope};
    double activated = results[product->activation];
    return (struct expected){activated, activated * terms[TERM_OUTPUT_SCALE],
                             product->activation == RELU   ? x >= 0
                             : product->activation == GELU ? x
                                                           : saved};
}

static void assert_stored(const struct product *product, enum term term, const struct point *point, double wanted) {
    enum number_type type = product->terms[term].type;
    double most = type == NUMBER_E4M3 ? 448 : type == NUMBER_S8 ? 127 : INFINITY;
    wanted = fmax(fmin(wanted, most), type == NUMBER_S8 ? -128 : -most);
    bool is_small = type < COUNT_OF(small_floats) && small_floats[type].fraction_bits;
    double slack = is_small ? ldexp(fabs(wanted), -small_floats[type].fraction_bits - 1) : 0;
    if (product->activation == GELU || product->activation == GELU_GRADIENT) slack += 2e-3 + 1e-3 * fabs(wanted);
    double got = element(&product->terms[term], point, wanted);
    if (!(fabs(got - wanted) <= slack))
        fail_msg("term %d of row %u, column %u is %g, not %g", term, point->digits[ROWS][0], point->digits[COLUMNS][0],
                 got, wanted);
}

// Checks about so many elements, and the last.
static void check(const struct product *product, unsigned samples) {
    struct sample {
        struct point point;
        struct expected expected;
    };
    ARRAY(struct sample) wanted = {0};
    uint64_t count = product->batches * index_count(&product->axes[ROWS]) * index_count(&product->axes[COLUMNS]);
    struct point point = {0};
    double largest = 0;
    for (uint64_t i = 0; i < count; i++) {
        if (i + 1 == count || one_in(count / samples + 1)) {
            array_push(&wanted, {point, work_out(product, point)});
            largest = fmax(largest, fabs(array_last(&wanted).expected.activated));
        }
        point.batch += advance(product, &point, COLUMNS) && advance(product, &point, ROWS);
    }
    static struct stand_in tester = {.name = "test"};
    struct call call = call_begin(&tester, __func__, NULL, false);
    product_run(&call, product);
    assert_int_equal(call_end(&call), CALL_OK);
    assert_int_equal(cudaStreamSynchronize(NULL), CUDA_OK);
    array_each (sample, &wanted) {
        assert_stored(product, TERM_OUTPUT, &sample->point, sample->expected.output);
        assert_stored(product, TERM_SAVED, &sample->point, sample->expected.saved);
    }
    double found = element(&product->terms[TERM_LARGEST], &(struct point){0}, largest);
    assert_true(found >= 0.99 * largest - 0.01 && (count >= samples || found <= 1.01 * largest + 0.01));
    array_free(&wanted);
    array_each (memory, &allocations) cudaFree(*memory);
    array_free(&allocations);
}

static void add_factors(struct product *product, bool is_neat) {
    enum number_type type =
        ONE_OF(enum number_type, NUMBER_F32, NUMBER_F32, NUMBER_F64, NUMBER_F16, NUMBER_BF16, NUMBER_E4M3, NUMBER_S8);
    product->factors[ROWS].values = random_tensor(product, type, ROWS, DEPTH, is_neat);
    product->factors[COLUMNS].values =
        random_tensor(product, type == NUMBER_E4M3 && one_in(2) ? NUMBER_E5M2 : type, COLUMNS, DEPTH, is_neat);
    product->allows_tf32 = one_in(2);
    product->allows_short_sum = one_in(2);
    product->scale_type = type == NUMBER_F64 ? type : type == NUMBER_S8 && one_in(2) ? NUMBER_S32 : NUMBER_F32;
    product->alpha = 1;
    product->terms[TERM_OUTPUT] =
        random_tensor(product, one_in(2) ? type : product->scale_type, ROWS, COLUMNS, is_neat);
}

static struct tensor random_term(const struct product *product, enum number_type type) {
    return random_tensor(product, type, one_in(2) ? ROWS : AXES, one_in(2) ? COLUMNS : AXES, one_in(2));
}

static void add_epilogue(struct product *product) {
    struct tensor *terms = product->terms;
    product->alpha = (int)below(4) - 1;
    product->beta = below(3);
    for (enum term term = 0; term <= TERM_OUTPUT_SCALE; term++)
        if (term != TERM_SAVED && one_in(4)) terms[term] = random_term(product, product->scale_type);
    if (one_in(2)) terms[TERM_ADDEND] = terms[TERM_OUTPUT];
    if (product->scale_type != NUMBER_F32 || terms[TERM_OUTPUT].type == NUMBER_S8) return;
    product->activation = below(GELU_GRADIENT + 1);
    bool is_relu = product->activation == RELU || product->activation == RELU_GRADIENT;
    if (product->activation)
        terms[TERM_SAVED] = random_tensor(product, is_relu ? NUMBER_BIT : NUMBER_F32, ROWS, COLUMNS, one_in(2));
    if (one_in(2)) terms[TERM_LARGEST].address = (uintptr_t)memset(allocate(sizeof(float)), 0, sizeof(float));
}

static struct product matrices(uint32_t rows, uint32_t columns, uint32_t depth, uint32_t batches) {
    return (struct product){{{1, {rows}}, {1, {columns}}, {1, {depth}}}, .batches = batches};
}

static uint32_t side_up_to(uint32_t most) { return one_in(2) ? 1 + below(most) : 16 * (1 + below(most / 16)); }

static void on_each_gpu(unsigned trials, void (*trial)(void)) {
    for (unsigned i = 0; i < trials; i++) {
        seed = i;
        assert_int_equal(cudaSetDevice(i % 2 ? 0 : i / 2 % GPUS), CUDA_OK);
        trial();
    }
}

static void try_layout(void) {
    uint32_t rows = one_in(8) ? 1 : side_up_to(300), columns = one_in(8) ? 1 : side_up_to(300);
    struct product product = matrices(rows, columns, one_in(16) ? 0 : side_up_to(400), 1 + below(3));
    add_factors(&product, one_in(2));
    check(&product, 200);
}

static void try_epilogue(void) {
    struct product product = matrices(side_up_to(80), side_up_to(80), side_up_to(one_in(4) ? 1600 : 48), 1 + below(2));
    add_factors(&product, one_in(2));
    add_epilogue(&product);
    check(&product, 200);
}

static void try_digits(void) {
    struct product product = {.batches = 1 + below(2)};
    for (struct digits *axis = product.axes; axis < product.axes + AXES; axis++) {
        axis->count = 1 + below(MOST_DIGITS);
        for (unsigned i = 0; i < axis->count; i++) axis->extents[i] = i ? 1 + below(3) : side_up_to(32);
    }
    add_factors(&product, one_in(2));
    for (enum axis side = ROWS; side <= COLUMNS; side++) {
        struct factor *factor = &product.factors[side];
        factor->window_count = below(MOST_WINDOWS + 1);
        for (struct window *window = factor->windows; window < factor->windows + factor->window_count; window++) {
            *window = (struct window){-(int32_t)below(2), .limit = 4 + below(30)};
            window->steps[side][below(product.axes[side].count)] = 1 + (int32_t)below(2);
            window->steps[DEPTH][below(product.axes[DEPTH].count)] = one_in(4) ? -1 : 1;
        }
    }
    check(&product, 200);
}

static void try_long_sum(void) {
    struct product product = matrices(side_up_to(64), side_up_to(64), 3000 + side_up_to(3000), 1);
    add_factors(&product, one_in(2));
    product.allows_short_sum = false;
    check(&product, 20);
}

static void try_large(void) {
    struct product product = matrices(400 + side_up_to(300), 400 + side_up_to(300), side_up_to(500), 1);
    add_factors(&product, !one_in(4));
    check(&product, 300);
}

TEST(every_type_and_layout) { on_each_gpu(160, try_layout); }
TEST(every_epilogue) { on_each_gpu(160, try_epilogue); }
TEST(indices_of_several_digits_within_windows) { on_each_gpu(120, try_digits); }
TEST(long_sums_are_split) { on_each_gpu(32, try_long_sum); }
TEST(large_tiles) { on_each_gpu(40, try_large); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_and_layout),
        cmocka_unit_test(every_epilogue),
        cmocka_unit_test(indices_of_several_digits_within_windows),
        cmocka_unit_test(long_sums_are_split),
        cmocka_unit_test(large_tiles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
