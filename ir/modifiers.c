#include "ir/modifiers.h"

#include "ir/formats/numbers.h"

#include <string.h>

const struct ir_modifier_info ir_modifier_infos[IR_MODIFIER_COUNT] = {
#define MODIFIER(name, spelling, of, ...)                                                                              \
    [MOD_##name] = {.text = spelling, .length = sizeof(spelling) - 1, .kind = IR_##of, __VA_ARGS__},
#include "ir/modifiers.def"
#undef MODIFIER
};

enum ir_modifier ir_modifier_spelt(const enum ir_modifier *list, const char *text, size_t length) {
    for (; *list; list++) {
        const struct ir_modifier_info *info = &ir_modifier_infos[*list];
        if (info->length == length && info->text[0] == text[0] && !memcmp(info->text, text, length)) break;
    }
    return *list;
}

static size_t length_of(const enum ir_modifier *list) {
    size_t length = 0;
    while (list[length]) length++;
    return length;
}

static const char *spell(struct arena *arena, const enum ir_modifier *list) {
    size_t length = 0;
    for (const enum ir_modifier *at = list; *at; at++) length += 1 + ir_modifier_infos[*at].length;
    char *text = arena_alloc(arena, length + 1), *end = text;
    for (const enum ir_modifier *at = list; *at; at++) {
        *end++ = '.';
        end = stpcpy(end, ir_modifier_infos[*at].text);
    }
    return text;
}

const struct ir_modifiers *ir_join_modifiers(struct arena *arena, const enum ir_modifier *first,
                                             const enum ir_modifier *second, const enum ir_modifier *dropped) {
    size_t count = length_of(first), most = count + length_of(second);
    if (!most) return NULL;
    struct ir_modifiers *joined = arena_alloc(arena, sizeof *joined + (most + 1) * sizeof *first);
    memcpy(joined->list, first, count * sizeof *first);
    for (; *second; second++)
        if (!dropped || ir_modifier_index(dropped, *second) < 0) joined->list[count++] = *second;
    joined->list[count] = MOD_NONE;
    joined->text = spell(arena, joined->list);
    return count ? joined : NULL;
}

bool ir_same_modifiers(const struct ir_modifiers *a, const struct ir_modifiers *b) {
    const enum ir_modifier *x = ir_list_of(a), *y = ir_list_of(b);
    while (*x && *x == *y) x++, y++;
    return *x == *y;
}
