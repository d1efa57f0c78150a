#pragma once

#include "timing/sm/sm.h"

void FOR_THIS_ISA(run_ahead)(struct sm *sm, unsigned slot);
// Executes the next instruction, now, of a warp that has issued all that it executed.
void FOR_THIS_ISA(execute_at_issue)(struct sm *sm, unsigned slot);
unsigned FOR_THIS_ISA(list_lines)(const struct exec_span *span, struct line_access *lines);
