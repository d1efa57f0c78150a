// An SM's part in its clusters: its port to the network (network.h), and the waits at a cluster's barrier.
#pragma once

#include "timing/sm/sm.h"

// Sends a span of IR_PEER. Its reply counts towards the load that `access` waits for, if the instruction has a result.
void peers_access(struct sm *sm, struct timed_warp *warp, uint64_t *op_counters, const struct buffered_span *span,
                  struct l1_access *access, bool has_result);
// Gives the parcels that the core has sent before a cycle their times of arrival.
void peers_post(struct sm *sm, uint64_t before);
// Takes the first message of the inbox, whose time it is.
void peers_receive(struct sm *sm);
// Times an instruction of KIND_CLUSTER.
void peers_synchronise(struct sm *sm, struct timed_warp *warp);
// The warp's segment has ended at its cluster's barrier.
void peers_wait(struct sm *sm, unsigned slot);
// Comes when the core has opened such a barrier.
void peers_wake(struct sm *sm);
void peers_free(struct sm *sm);
