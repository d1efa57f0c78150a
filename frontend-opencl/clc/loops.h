// What the optimizer needs of LLVM's loops, which its C interface cannot reach.
#pragma once

#include <llvm-c/ExternC.h>
#include <llvm-c/Types.h>

LLVM_C_EXTERN_C_BEGIN

// Forbids the unrolling of each loop that holds another, unless the program asks for it.
void keep_outer_loops_rolled(LLVMValueRef function);

LLVM_C_EXTERN_C_END
