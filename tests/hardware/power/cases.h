// What the power recorder runs.
#pragma once
#include <functional>
#include <vector>

struct PowerCase {
    const char *name;
    std::function<void()> run;
};

std::vector<PowerCase> microbenchmarks();
