#include "ir/kernel.h"

#include "ir/exec/decode.h"
#include "ir/passes/passes.h"
#include "ir/passes/ranks.h"
#include "ir/ptx/parse.h"

static void separate_registers(struct ir_function *function) {
    function->row_count = function->predicate_count = 0;
    array_each (reg, &function->registers) {
        reg->place = reg->type == IR_PRED ? function->predicate_count++ : function->row_count;
        function->row_count += ir_rows(reg->type);
    }
}

struct ir_kernel *ir_kernel_build(struct ir_module *module, size_t index, struct ir_options options,
                                  struct reason *why) {
    struct ir_kernel *kernel = NEW(struct ir_kernel);
    bool parsed = ptx_parse_kernel(module, index, kernel, why);
    if (parsed) add_ranks_to_addresses(kernel);
    bool lowered = parsed && ir_lower(kernel, options, why);
    array_each (function, &kernel->functions)
        if (options.keeps_registers) separate_registers(*function);
    kernel->isa = options.isa;
    if (lowered && exec_decode(kernel, options.isa, why)) return kernel;
    ir_kernel_free(kernel);
    return NULL;
}

void ir_kernel_free(struct ir_kernel *kernel) {
    if (!kernel) return;
    array_each (function, &kernel->functions) {
        array_free(&(*function)->code);
        array_free(&(*function)->registers);
    }
    array_free(&kernel->functions);
    array_free(&kernel->parameters);
    array_free(&kernel->objects);
    array_free(&kernel->ops);
    array_free(&kernel->constants);
    arena_free(&kernel->arena);
    free(kernel);
}

void ir_kernel_print(const struct ir_kernel *kernel, FILE *out) {
    for (size_t i = 0; i < kernel->functions.count; i++) {
        const struct ir_function *function = kernel->functions.items[i];
        if (!function->code.count) continue;
        if (i) fprintf(out, "function%zu: ", i);
        ir_print_function(out, function);
    }
}

uint32_t ir_kernel_rows(const struct ir_kernel *kernel) {
    uint32_t rows = 0;
    array_each (function, &kernel->functions) rows = MAX(rows, (*function)->row_count);
    return rows;
}
