#include "ir/formats/matrix.h"

#include <stdlib.h>
#include <string.h>

// The opcode table has let only real shapes through, and no other modifier of these instructions starts with m.
struct ir_shape ir_shape_of(const struct ir_inst *inst) {
    char *rest = strstr(inst->modifiers, ".m");
    if (!rest) return (struct ir_shape){0};
    struct ir_shape shape = {.m = strtoul(rest + 2, &rest, 10)};
    shape.n = strtoul(rest + 1, &rest, 10);
    shape.k = strtoul(rest + 1, &rest, 10);
    return shape;
}
