// Clusters of blocks. It also runs on a GPU.
#include "check.cuh"

#include <cooperative_groups.h>
#include <cuda.h>
#include <set>
#include <vector>

namespace cg = cooperative_groups;

#include "clusters/common.cuh"

#include "clusters/faults.cuh"
#include "clusters/launch.cuh"
#include "clusters/memory.cuh"
#include "clusters/signals.cuh"
