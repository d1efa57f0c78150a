// The flags, attributes and descriptors of the runtime API, and the rules of its graphs.
#include "check.cuh"
#include "rules/common.cuh"

#include <cooperative_groups.h>
#include <cuda.h>
#include <vector>

#include "rules/graph_memory.cuh"
#include "rules/graph_update.cuh"
// These use the helpers of those above.
#include "rules/graph_building.cuh"
#include "rules/options.cuh"
#include "rules/sampling.cuh"
#include "rules/timed.cuh"
