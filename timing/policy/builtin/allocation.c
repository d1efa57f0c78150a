// When a read that misses takes its line. Until it does, the line that it will evict can still hit.
#include "timing/policy/builtin/common/builtin.h"

CONSTANT_POLICY(on_miss_allocation, TW_ALLOCATION, "on-miss", bool, waits_for_fill, false);
CONSTANT_POLICY(on_fill_allocation, TW_ALLOCATION, "on-fill", bool, waits_for_fill, true);
