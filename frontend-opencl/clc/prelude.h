// Comes before every program: clang's own header, less the macros in which NVIDIA's differs.
#pragma push_macro("MAX_WORK_DIM")
#pragma push_macro("__half")
#include <opencl-c-base.h>
#pragma pop_macro("MAX_WORK_DIM")
#pragma pop_macro("__half")

#undef NULL
#define NULL 0
