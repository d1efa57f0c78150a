// What activation.cl shares with the host. The numbers are cuDNN's.
#pragma once

enum activation_mode { SIGMOID, RECTIFIER, TANH, CLIPPED_RECTIFIER, ELU, IDENTITY, SWISH, ACTIVATION_MODES };

struct activation_form {
    int mode, propagates_nan;
    double coefficient; // the clip, or ELU's alpha
    double swish_beta;
};

enum softmax_algorithm { FAST_SOFTMAX, ACCURATE_SOFTMAX, LOG_SOFTMAX, SOFTMAX_ALGORITHMS };
