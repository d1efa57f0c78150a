// How cuDNN's OpenCL kernels find their elements. The kernels are built with this text too.
#pragma once

enum { MOST_RANK = 8, FORMS = 8, MOST_SIDES = 3 };

// Numbers that are linear in an element's indices: its offset in each tensor, and coordinates.
struct forms {
    int of[FORMS];
};

// Numbers the elements of a tensor. The dimension along which the first form moves least changes fastest.
struct walk {
    unsigned count, rank, extents[MOST_RANK];
    struct forms steps[MOST_RANK];
};

// A sum for each element of `kept`, over those of `summed`. Each of its parts goes to a team within one work-group.
struct shares {
    struct walk kept, summed;
    unsigned team_size, parts;
    int is_across; // neighbouring threads belong to different teams
};

// A result is alpha times the new value plus beta times the old, which is not read if beta is 0.
struct blend {
    double alpha, beta;
};

// How a window moves along one side of an image.
struct slide {
    int padding, end_padding, stride, dilation;
};
