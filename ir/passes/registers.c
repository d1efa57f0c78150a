// Gives each register its rows by linear scan. A result never shares rows with a source of its instruction that dies
// there.
#include "ir/passes/analysis/lifetimes.h"
#include "ir/passes/passes.h"

bool allocate_registers(struct ir_function *function) {
    size_t count = function->registers.count;
    struct cfg cfg = cfg_build(function);
    struct lifetime *lifetimes = find_lifetimes(function, &cfg);
    sort_by_start(lifetimes, count);

    register_file rows = {0}, predicates = {0};
    for (size_t i = 0; i < count && lifetimes[i].first != UINT32_MAX; i++) {
        struct ir_register *reg = &function->registers.items[lifetimes[i].index];
        reg->place = reg->type == IR_PRED ? take_places(&predicates, &lifetimes[i], 1)
                                          : take_places(&rows, &lifetimes[i], ir_rows(reg->type));
    }
    function->row_count = rows.count;
    function->predicate_count = predicates.count;
    array_free(&rows);
    array_free(&predicates);
    free(lifetimes);
    cfg_free(&cfg);
    return false;
}
