// Where NVIDIA's compiler and LLVM's back end choose different PTX for one operation, this takes NVIDIA's choice. Above
// all, float division and square roots are approximate unless a program asks for exact ones.
#include "frontend-opencl/clc/clc.h"

// LLVM's note of the error that an operation may have. It outlasts inlining and the optimizer's rewriting.
#define ALLOWED_ERROR "fpmath"
#define DIVISION_ULPS 2.5

static unsigned allowed_error_kind(LLVMValueRef value) {
    return LLVMGetMDKindIDInContext(context_of(value), ALLOWED_ERROR, strlen(ALLOWED_ERROR));
}

static bool divides_floats(LLVMValueRef instruction) {
    if (LLVMGetInstructionOpcode(instruction) != LLVMFDiv) return false;
    LLVMTypeRef type = LLVMTypeOf(instruction);
    if (LLVMGetTypeKind(type) == LLVMVectorTypeKind) type = LLVMGetElementType(type);
    return LLVMGetTypeKind(type) == LLVMFloatTypeKind;
}

static void allow_error(LLVMValueRef instruction) {
    LLVMContextRef context = context_of(instruction);
    LLVMValueRef ulps = LLVMConstReal(LLVMFloatTypeInContext(context), DIVISION_ULPS);
    LLVMSetMetadata(instruction, allowed_error_kind(instruction), LLVMMDNodeInContext(context, &ulps, 1));
}

void allow_approximations(LLVMModuleRef module) {
    each_definition (function, module) {
        if (divides_exactly(function)) continue;
        each_instruction (instruction, function) {
            if (divides_floats(instruction)) allow_error(instruction);
            if (LLVMIsACallInst(instruction)) REDIRECT_CALL(instruction, "native_", "sqrt");
        }
    }
}

// One instruction of PTX, whose one or two sources have the type of its result.
static LLVMValueRef build_ptx(LLVMBuilderRef builder, const char *opcode, LLVMValueRef first, LLVMValueRef second) {
    LLVMTypeRef word = LLVMTypeOf(first);
    unsigned count = second ? 2 : 1;
    LLVMTypeRef type = LLVMFunctionType(word, (LLVMTypeRef[]){word, word}, count, false);
    char kind = LLVMGetTypeKind(word) == LLVMFloatTypeKind ? 'f' : 'r';
    char *text = must_format("%s $0, $1%s;", opcode, second ? ", $2" : "");
    char *constraints = must_format("=%c,%c,%c", kind, kind, kind);
    LLVMValueRef assembly = LLVMGetInlineAsm(type, text, strlen(text), constraints, 2 + 2 * count, false, false,
                                             LLVMInlineAsmDialectATT, false);
    return LLVMBuildCall2(builder, type, assembly, (LLVMValueRef[]){first, second}, count, "");
}

static bool is_one(LLVMValueRef value) {
    return LLVMIsAConstantFP(value) && LLVMConstRealGetDouble(value, &(LLVMBool){0}) == 1;
}

static LLVMValueRef build_quotient(LLVMBuilderRef builder, LLVMValueRef dividend, LLVMValueRef divisor, bool flush) {
    LLVMTypeRef type = LLVMTypeOf(divisor);
    if (LLVMGetTypeKind(type) == LLVMVectorTypeKind) {
        LLVMValueRef quotients = LLVMGetPoison(type);
        for (unsigned i = 0; i < LLVMGetVectorSize(type); i++) {
            LLVMValueRef lane = LLVMConstInt(LLVMInt32TypeInContext(context_of(divisor)), i, false);
            LLVMValueRef quotient = build_quotient(builder, LLVMBuildExtractElement(builder, dividend, lane, ""),
                                                   LLVMBuildExtractElement(builder, divisor, lane, ""), flush);
            quotients = LLVMBuildInsertElement(builder, quotients, quotient, lane, "");
        }
        return quotients;
    }
    if (!is_one(dividend)) return build_ptx(builder, flush ? "div.full.ftz.f32" : "div.full.f32", dividend, divisor);
    if (starts_with(callee_name(divisor), "llvm.nvvm.sqrt.approx"))
        return build_ptx(builder, flush ? "rsqrt.approx.ftz.f32" : "rsqrt.approx.f32", LLVMGetOperand(divisor, 0),
                         NULL);
    return build_ptx(builder, flush ? "rcp.approx.ftz.f32" : "rcp.approx.f32", divisor, NULL);
}

// NULL to leave it to the back end.
static LLVMValueRef build_replacement(LLVMBuilderRef builder, LLVMValueRef instruction, bool flush) {
    LLVMPositionBuilderBefore(builder, instruction);
    // The back end would make abs(a - b) a minimum, a maximum and a subtraction, and convert bytes twice on the way.
    if (!strcmp(callee_name(instruction), "llvm.abs.i32"))
        return build_ptx(builder, "abs.s32", LLVMGetOperand(instruction, 0), NULL);
    // Under relaxed maths, it does make a division approximate.
    if (divides_floats(instruction) && LLVMGetMetadata(instruction, allowed_error_kind(instruction)) &&
        !(LLVMGetFastMathFlags(instruction) & LLVMFastMathApproxFunc))
        return build_quotient(builder, LLVMGetOperand(instruction, 0), LLVMGetOperand(instruction, 1), flush);
    return NULL;
}

void choose_instructions(LLVMModuleRef module) {
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
    bool flush = flushes_denormals(module);
    each_definition (function, module)
        each_instruction (instruction, function) {
            LLVMValueRef replacement = build_replacement(builder, instruction, flush);
            if (replacement) LLVMReplaceAllUsesWith(instruction, replacement);
        }
}
