// The board's power while a launch repeats back to back: an energy for each event, and static and constant power.
#pragma once

#include "timing/launch.h"

// The components, each with its key in the section "power".
#define POWER_COMPONENTS(X)                                                                                            \
    X(constant)                                                                                                        \
    X(static)                                                                                                          \
    X(issue) X(registers) X(alu) X(imad) X(fp16) X(fp32) X(fp64) X(sfu) X(tensor) X(shared) X(l1) X(l2) X(dram)

enum power_component {
#define ENUMERATE(name) POWER_##name,
    POWER_COMPONENTS(ENUMERATE)
#undef ENUMERATE
        POWER_COMPONENT_COUNT
};

struct power_events {
    uint64_t cycles;
    const uint64_t *counters;
    const uint64_t *unit_threads; // by enum hardware_unit: those that pass their guards
    uint64_t tensor_cycles;
};

// Returns their sum.
double power_watts(const struct gpu_config *config, const struct power_events *events,
                   double watts[POWER_COMPONENT_COUNT]);
