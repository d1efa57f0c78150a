// Work-item functions return size_t, and most kernels keep the result in an int. LLVM computes such an index in 64 bits
// and cuts it afterwards, which takes several times the instructions of CUDA's 32-bit indices. This pass cuts first.
#include "frontend-opencl/clc/clc.h"

#include <fnmatch.h>
#include <string.h>

// Bounds the search of an expression, whose parts may be shared.
enum { MAX_DEPTH = 8 };

#define GLOBAL_ID "_Z13get_global_idj"
#define NARROW_GLOBAL_ID "__twinwarp_global_id_32"

// Whether the low bits of the result depend only on the low bits of the operands.
static bool is_modular(LLVMValueRef value) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    return opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul;
}

static bool comes_from_work_item(LLVMValueRef value, int depth) {
    if (!is_modular(value)) return !fnmatch("_Z*get_*j", callee_name(value), 0);
    return depth && (comes_from_work_item(LLVMGetOperand(value, 0), depth - 1) ||
                     comes_from_work_item(LLVMGetOperand(value, 1), depth - 1));
}

static LLVMValueRef narrow(LLVMBuilderRef builder, LLVMValueRef value, int depth) {
    LLVMTypeRef narrow_type = LLVMInt32TypeInContext(LLVMGetTypeContext(LLVMTypeOf(value)));
    if (depth && is_modular(value)) {
        LLVMValueRef left = narrow(builder, LLVMGetOperand(value, 0), depth - 1);
        LLVMValueRef right = narrow(builder, LLVMGetOperand(value, 1), depth - 1);
        return LLVMBuildBinOp(builder, LLVMGetInstructionOpcode(value), left, right, "");
    }
    if (strcmp(callee_name(value), GLOBAL_ID) != 0 || !LLVMIsDeclaration(LLVMGetCalledValue(value)))
        return LLVMBuildTrunc(builder, value, narrow_type, "");
    LLVMModuleRef module = LLVMGetGlobalParent(LLVMGetCalledValue(value));
    LLVMTypeRef type = LLVMFunctionType(narrow_type, &narrow_type, 1, false);
    LLVMValueRef function = LLVMGetNamedFunction(module, NARROW_GLOBAL_ID), dimension = LLVMGetOperand(value, 0);
    return LLVMBuildCall2(builder, type, function ? function : LLVMAddFunction(module, NARROW_GLOBAL_ID, type),
                          &dimension, 1, "");
}

static void narrow_block(LLVMBuilderRef builder, LLVMBasicBlockRef block) {
    for (LLVMValueRef cut = LLVMGetFirstInstruction(block); cut; cut = LLVMGetNextInstruction(cut)) {
        if (!LLVMIsATruncInst(cut) || LLVMTypeOf(cut) != LLVMInt32TypeInContext(LLVMGetTypeContext(LLVMTypeOf(cut))) ||
            !comes_from_work_item(LLVMGetOperand(cut, 0), MAX_DEPTH))
            continue;
        LLVMPositionBuilderBefore(builder, cut);
        LLVMReplaceAllUsesWith(cut, narrow(builder, LLVMGetOperand(cut, 0), MAX_DEPTH));
    }
}

void narrow_indices(LLVMModuleRef module) {
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
    each_function (function, module)
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block))
            narrow_block(builder, block);
}
