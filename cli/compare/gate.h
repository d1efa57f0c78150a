// --fail-above: B passes only if it did A's work, and no slower than allowed.
#pragma once

#include "cli/compare/formats.h"

// Says on stderr why not.
bool passes_gate(const struct request *request, double percent);
