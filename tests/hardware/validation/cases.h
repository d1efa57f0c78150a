// A validation program is a list of cases. Each launches one kernel, once, and is named after it.
#pragma once
#include "../workloads/workload.h"
#include <algorithm>
#include <cstring>
#include <initializer_list>
#include <random>

// Seeded afresh for each case, so that a case has the same input alone as after others.
inline std::mt19937 generator;

inline int pick(int limit) { return int(generator() % limit); }
inline float between(float low, float high) { return float(low + double(high - low) * pick(1 << 24) / (1 << 24)); }

template <class T, class Make> T *device_array(size_t n, Make make) {
    std::vector<T> values(n);
    for (size_t i = 0; i < n; i++) values[i] = make(int(i));
    return to_device(values);
}

template <class T> T *device_reals(size_t n, float low = 0, float high = 1) {
    return device_array<T>(n, [=](int) { return T(between(low, high)); });
}

template <class T> T *device_below(size_t n, int limit) {
    return device_array<T>(n, [=](int) { return T(pick(limit)); });
}

struct Case {
    const char *name;
    void (*run)();
};

// clang-format off
#define CASE(kernel) Case{#kernel, run_##kernel}
// clang-format on

// Runs the case that the first argument names, or all.
inline int run_cases(int argc, char **argv, std::initializer_list<Case> cases) {
    bool found = false;
    for (const Case &each : cases) {
        if (argc > 1 && strcmp(argv[1], each.name) != 0) continue;
        generator.seed();
        each.run();
        found = true;
    }
    if (found) return 0;
    fprintf(stderr, "no case is named '%s'; choose from:", argv[1]);
    for (const Case &each : cases) fprintf(stderr, " %s", each.name);
    fprintf(stderr, "\n");
    return 2;
}
