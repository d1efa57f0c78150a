// How much of a gap between the two APIs is the doing of their compilers.
#pragma once

#include "cli/gap/comparison.h"

// Fills the comparison's compilers_ns and compilers_text. All else of it is known.
void judge_compilers(struct comparison *comparison);
