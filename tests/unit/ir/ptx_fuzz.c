// A libFuzzer target: each input is opened as a module, and its kernels are built. docs/ptx.md says how to run it.
#include "ir/kernel.h"

#include <string.h>

enum { MOST_KERNELS = 4, MOST_VARIABLE_BYTES = 1 << 20 };

static void initialise_variables(struct ir_module *module) {
    struct reason why;
    for (size_t i = 0; i < ir_module_variable_count(module); i++)
        ir_module_variable(module, i)->address = MOST_VARIABLE_BYTES * (i + 1);
    for (size_t i = 0; i < ir_module_variable_count(module); i++) {
        const struct ir_variable *variable = ir_module_variable(module, i);
        if (!variable->has_initialiser || variable->bytes > MOST_VARIABLE_BYTES) continue;
        void *bytes = must_calloc(variable->bytes, 1);
        ir_module_initialise(module, i, bytes, &why);
        free(bytes);
    }
}

static void build(struct ir_module *module, size_t index, bool skip_passes) {
    static const char own_fault[] = "a fault in twinwarp's pass";
    struct reason why;
    struct ir_kernel *kernel = ir_kernel_build(
        module, index, (struct ir_options){.isa = IR_ISA_BASELINE, .skip_optional_passes = skip_passes}, &why);
    if (!kernel && !strncmp(why.text, own_fault, strlen(own_fault))) {
        say_error("%s", why.text);
        abort();
    }
    ir_kernel_free(kernel);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct reason why;
    struct ir_module *module = ir_module_open(&(struct ir_text){(const char *)data, size}, 1, &why);
    if (!module) return 0;
    initialise_variables(module);
    for (size_t i = 0; i < MIN(ir_module_kernel_count(module), MOST_KERNELS); i++) {
        build(module, i, false);
        build(module, i, true);
    }
    ir_module_close(module);
    return 0;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

struct piece {
    size_t start, length;
};

static struct piece random_piece(const uint8_t *data, size_t size, const char *separators, unsigned *seed) {
    size_t start = rand_r(seed) % size, end = start;
    while (start && !strchr(separators, data[start - 1])) start--;
    while (end < size && !strchr(separators, data[end])) end++;
    return (struct piece){start, end - start};
}

// Changing bytes seldom leaves valid PTX. So most changes put one modifier, operand or statement in another's place.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    static const char *const separators[] = {". \t\n,;[]{}()", " \t\n,;[]{}()", ",;", ";", "\n"};
    size_t kind = rand_r(&seed) % (COUNT_OF(separators) + 2);
    if (!size || kind >= COUNT_OF(separators)) return LLVMFuzzerMutate(data, size, capacity);
    struct piece to = random_piece(data, size, separators[kind], &seed),
                 from = random_piece(data, size, separators[kind], &seed);
    if (size - to.length + from.length > capacity) return LLVMFuzzerMutate(data, size, capacity);
    uint8_t *copy = memcpy(must_calloc(size, 1), data, size);
    memcpy(mempcpy(data + to.start, copy + from.start, from.length), copy + to.start + to.length,
           size - to.start - to.length);
    free(copy);
    return size - to.length + from.length;
}
