// What thin.cl shares with the host.
#pragma once

// The forms: an offset in each operand, and then the left factor's coordinates.
enum operand_role { LEFT, RIGHT, OUTPUT, ADDEND, BIAS, OPERANDS };
enum { LEFT_COORDINATES = OPERANDS };

enum { BUNDLE = 4 }; // outputs, as a real4 holds

// Each summed item of the shares is a run of terms.
struct thin_product {
    struct shares shares;
    struct forms start, run_steps, bundle_steps;
    unsigned run, limits[MOST_SIDES];
    struct blend blend;
    int rectifies;
};
