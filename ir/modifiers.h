// The modifiers of modifiers.def, and the lists of them that instructions hold.
#pragma once

#include "base/arena.h"

enum __attribute__((packed)) ir_modifier {
    MOD_NONE, // ends a list
#define MODIFIER(name, ...) MOD_##name,
#include "ir/modifiers.def"
#undef MODIFIER
    IR_MODIFIER_COUNT
};
#define IR_MODIFIER_LIST(...) ((const enum ir_modifier[]){__VA_ARGS__, MOD_NONE})

// Each is a bit, so that one question can ask for several.
enum ir_modifier_kind {
    IR_NO_KIND = 0,
    IR_ROUNDS = 1 << 0,          // value: an enum rounding
    IR_ROUNDS_TO_WHOLE = 1 << 1, // likewise
    IR_COMPARES = 1 << 2,        // value: the outcomes for which it holds
    IR_NAMES_SPACE = 1 << 3,     // value: an enum ir_space
    IR_NAMES_VECTOR = 1 << 4,    // value: its elements
    IR_NAMES_SHAPE = 1 << 5,     // shape
    IR_NAMES_GEOMETRY = 1 << 6,  // geometry
    IR_NAMES_LAYOUT = 1 << 7,
    IR_RANKS_IN_L1 = 1 << 8,
};

// The outcomes of comparing two numbers.
enum { IS_LESS = 1, IS_EQUAL = 2, IS_GREATER = 4, IS_UNORDERED = 8 };

// Of a matrix product: A is m by k, B is k by n, and the addend C and the result D are m by n.
struct ir_shape {
    uint8_t m, n;
    uint16_t k;
};

// How the coordinates of a texture or surface instruction are laid out.
struct ir_geometry {
    uint8_t axes; // coordinates after the layer
    bool is_layered, is_cube;
};

// That of MOD_NONE is all zeros.
extern const struct ir_modifier_info {
    char text[31];
    uint8_t length;
    enum ir_modifier_kind kind;
    union {
        unsigned value;
        struct ir_shape shape;
        struct ir_geometry geometry;
    };
} ir_modifier_infos[IR_MODIFIER_COUNT];

// Never empty and never changed, so instructions share them.
struct ir_modifiers {
    const char *text;        // such as ".rn.ftz", for people and plug-ins
    enum ir_modifier list[]; // in the order written
};

// The member of a list that is spelt so, or MOD_NONE.
enum ir_modifier ir_modifier_spelt(const enum ir_modifier *list, const char *text, size_t length);

// Its position in the list, or -1.
static inline int ir_modifier_index(const enum ir_modifier *list, enum ir_modifier modifier) {
    for (int index = 0; list[index]; index++)
        if (list[index] == modifier) return index;
    return -1;
}

static inline const enum ir_modifier *ir_list_of(const struct ir_modifiers *modifiers) {
    static const enum ir_modifier empty[] = {MOD_NONE};
    return modifiers ? modifiers->list : empty;
}
static inline const char *ir_text_of(const struct ir_modifiers *modifiers) { return modifiers ? modifiers->text : ""; }

// One list and then another, less the second's members that are in `dropped`. NULL if that leaves none.
const struct ir_modifiers *ir_join_modifiers(struct arena *arena, const enum ir_modifier *first,
                                             const enum ir_modifier *second, const enum ir_modifier *dropped);
static inline const struct ir_modifiers *ir_make_modifiers(struct arena *arena, const enum ir_modifier *list) {
    return ir_join_modifiers(arena, list, ir_list_of(NULL), NULL);
}
#define IR_MODIFIERS(arena, ...) ir_make_modifiers(arena, IR_MODIFIER_LIST(__VA_ARGS__))
bool ir_same_modifiers(const struct ir_modifiers *a, const struct ir_modifiers *b);
