// Where a run's elapsed time went, with each moment counted once.
#pragma once

struct recording;

// The first is the sum of the others. What the GPU spends only on launches that are functional, or outside the chosen
// ranges, is in none of them.
struct elapsed {
    double total_ns;
    double kernels_ns; // while any runs
    double copies_ns;  // while a copy or fill runs, and no kernel
    double idle_ns;
};

// Puts the processes on one clock, and gives each launch its part of the kernels' time and its time beside others.
void find_elapsed(struct recording *recording);
