#include "frontend-opencl/clc/loops.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Function.h>

using namespace llvm;

void keep_outer_loops_rolled(LLVMValueRef function) {
    DominatorTree dominators(*unwrap<Function>(function));
    LoopInfo loops(dominators);
    for (Loop *loop : loops.getLoopsInPreorder()) {
        bool is_asked =
            findOptionMDForLoop(loop, "llvm.loop.unroll.count") || findOptionMDForLoop(loop, "llvm.loop.unroll.enable");
        if (!loop->isInnermost() && !is_asked) loop->setLoopAlreadyUnrolled();
    }
}
