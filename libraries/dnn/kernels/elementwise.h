// What elementwise.cl shares with the host. The numbers are cuDNN's.
#pragma once

enum operation { ADD, MULTIPLY, MINIMUM, MAXIMUM, SQUARE_ROOT, COMPLEMENT, OPERATIONS };

struct operation_form {
    int operation, data_type, propagates_nan;
};
