#define CASE(name)                                                                                                     \
    kernel void name(global int *out, global int *in, global int *flags, global int *fresh, int faulty,                \
                     local int *dynamic)
#define GLOBAL global
#define SHARED local
#define THREAD (int)get_local_id(0)
#define BLOCK (int)get_group_id(0)
#define ID (int)get_global_id(0)
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define FENCE atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device)
#define BLOCK_FENCE mem_fence(CLK_LOCAL_MEM_FENCE)
#define ATOMIC_ADD atomic_add
#define ATOMIC_CAS atomic_cmpxchg
#define ATOMIC_EXCHANGE atomic_xchg

#include "common.h"
#include "opencl_async.h"
#include "opencl_only.h"
