// An SM's tensor memory accelerator (TMA), which makes its bulk copies. It takes them in the order of their issue, and
// sends a request for each line of each row. They pass L1 by, and share its way to the crossbar.
#pragma once

#include "timing/sm/sm.h"

// Marks the tags of its reads.
#define TMA_TAG (UINT32_C(1) << 31)

// Times the copies that the warp has just executed, or an instruction that groups or awaits them. A warp that must wait
// has `not_before` NEVER.
void tma_issue(struct sm *sm, unsigned slot);
// Sends the requests that are due, and sets the alarm for the next.
void tma_send(struct sm *sm);
void tma_receive(struct sm *sm, const struct packet *reply);
void tma_free(struct tma *tma);
