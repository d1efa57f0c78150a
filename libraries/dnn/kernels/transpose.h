// What transpose.cl shares with the host.
#pragma once

enum { TRANSPOSED_SIDE = 32 }; // of a work-group's square

// Of packed matrices, one after another.
struct transposition {
    unsigned rows, columns;
};
