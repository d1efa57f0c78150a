// The table of modifiers against the table of opcodes, and the lists that instructions hold.
#include "ir/ir.h"
#include "tests/check.h"

// Two rows with one text, or a modifier that no opcode takes, would be a row that the parser never gives.
TEST(each_modifier_can_be_read) {
    bool is_read[IR_MODIFIER_COUNT] = {[MOD_NONE] = true, [MOD_GRAD] = true}; // the parser adds that one itself
    for (const struct ir_op_info *op = ir_ops; op < ir_ops + IR_OPCODE_COUNT; op++)
        for (const enum ir_modifier *at = op->modifiers; *at; at++) {
            const struct ir_modifier_info *info = &ir_modifier_infos[*at];
            assert_int_equal(ir_modifier_spelt(op->modifiers, info->text, info->length), *at);
            is_read[*at] = true;
        }
    for (unsigned i = 0; i < IR_MODIFIER_COUNT; i++)
        if (!is_read[i]) fail_msg("no opcode takes .%s", ir_modifier_infos[i].text);
}

TEST(a_list_keeps_its_order_and_its_text) {
    struct arena arena = {0};
    struct ir_inst inst = {.modifiers = ir_join_modifiers(&arena, IR_MODIFIER_LIST(MOD_CG),
                                                          IR_MODIFIER_LIST(MOD_SHARED_CTA, MOD_CA, MOD_GLOBAL, MOD_V4),
                                                          IR_MODIFIER_LIST(MOD_CA))};
    assert_string_equal(ir_text_of(inst.modifiers), ".cg.shared::cta.global.v4");
    assert_int_equal(ir_meaning(&inst, IR_NAMES_SPACE)->value, IR_SHARED);
    assert_int_equal(ir_nth_modifier(&inst, IR_NAMES_SPACE, 1), MOD_GLOBAL);
    assert_int_equal(ir_choice(&inst, MOD_V4, MOD_CG), 1);
    assert_int_equal(ir_vector_length(&inst), 4);
    assert_false(ir_has(&inst, MOD_CA, MOD_SHARED));
    assert_null(IR_MODIFIERS(&arena, MOD_NONE));
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_modifier_can_be_read),
                                       cmocka_unit_test(a_list_keeps_its_order_and_its_text)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
