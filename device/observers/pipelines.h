// The part of --timeline that looks inside SMs: warps and their waits, bulk copies in flight, and the tensor cores.
#pragma once

#include "device/observers/observer.h"

extern const struct observer pipeline_tracer;
