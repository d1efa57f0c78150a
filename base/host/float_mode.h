// The host program may have changed its rounding, flushing or traps. None of that may reach a result, or be disturbed.
#pragma once

#include <fenv.h>

// Returns the host's mode, for fesetenv to put back.
static inline fenv_t enter_default_float_mode(void) {
    fenv_t host;
    fegetenv(&host);
    fesetenv(FE_DFL_ENV);
    return host;
}
