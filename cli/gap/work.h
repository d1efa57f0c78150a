// Whether two runs did different work, so that the gap in their times says nothing of their speed. Better code may
// launch other threads, execute less and move less, so this takes only what a change of the input explains best.
#pragma once

#include "cli/gap/comparison.h"

// Fills the comparison's work_text, if there is something to say. Its measures and results are known.
void judge_work(struct comparison *comparison);
// A sentence, for the caller to free, if the runs made the same copies with different sizes. Otherwise NULL.
char *judge_copies(const struct pairing *pairing);
