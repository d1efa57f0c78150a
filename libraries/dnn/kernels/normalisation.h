// What normalisation.cl shares with the host.
#pragma once

// The forms. A parameter is any of the tensors with a value for each channel. Backwards, the result is dx, and the
// addend dz.
enum { X, PARAMETER, RESULT, ADDEND, DY, Y };

enum { ITEMS_AT_ONCE = 4 }; // that a work-item loads before it uses any
