// The whole timed GPU: SMs and memory partitions, with the crossbar and the block dispatcher between them.
//
// An epoch is no longer than a trip across the crossbar and back. In it, first each SM runs alone. Then the memory side
// runs, ahead of the SMs by the one-way latency: it has every request that can arrive by then, and no reply that it
// makes can land before the next epoch.
#pragma once

#include "timing/dispatcher.h"
#include "timing/memory/crossbar.h"
#include "timing/memory/partition.h"
#include "timing/memory/peer_link.h"
#include "timing/sm/sm.h"

struct transfer {
    uint64_t first_line, lines;
    bool is_write;
};

// What the serial steps need of an SM. These lie side by side, so that those steps need not fetch every SM.
struct sm_news {
    uint64_t next_event;
    struct exec_core *core;
    // Of the last epoch:
    uint32_t steps, requests;
    struct exec_news executed;
    bool has_run;
    bool has_finished; // blocks, and the dispatcher has yet to hear
};

struct chip {
    const struct gpu_config *config;
    struct policies policies;
    const struct exec_host *host;
    const struct sm_watcher *watcher; // or NULL
    uint32_t code_lines;              // given to kernels so far
    struct sm **sms;                  // each is NULL until it gets a block
    struct sm_news *news;
    uint32_t sms_built; // no SM from here on exists
    struct partition *partitions;
    uint32_t partition_count;
    struct dispatcher dispatcher;
    struct peer_link peer_link;
    struct crossbar crossbar;
    uint64_t first_peer_reply;       // of the last epoch, or NEVER
    FIFO(struct transfer) transfers; // copies that L2 has yet to see
    uint64_t transfer_lines;
    struct warming *warming; // NULL until a fast-forwarded launch needs it
};

#define each_sm(sm, chip)                                                                                              \
    for (struct sm **at_ = (chip)->sms, *sm; at_ < (chip)->sms + (chip)->sms_built; at_++)                             \
        if ((sm = *at_))
#define each_partition(partition, chip)                                                                                \
    for (struct partition *partition = (chip)->partitions; partition < (chip)->partitions + (chip)->partition_count;   \
         partition++)

static inline struct partition *partition_of(const struct chip *chip, uint32_t channel) {
    return &chip->partitions[channel >> (chip->config->l2_sides - 1)];
}

struct chip *chip_create(const struct gpu_config *config, const struct exec_host *host, unsigned threads);
void chip_destroy(struct chip *chip);
uint64_t chip_epoch_cycles(const struct gpu_config *config);

// Builds it if need be.
struct sm *chip_sm(struct chip *chip, uint32_t number);
// Builds the memory side if need be, and gives the launch's code its addresses.
void chip_prepare(struct chip *chip, const struct timed_launch *launch);
// The caller then warms L2: see timing/memory/warming.h.
void chip_start(struct chip *chip, struct timed_launch *launch, uint64_t now, bool flush_caches);
void chip_drop_transfers(struct chip *chip);
void chip_flush_l2(struct chip *chip);
// When the launch ends, or NEVER while it has blocks or requests under way. Only one that is alone on the chip
// answers for DRAM's backlog.
uint64_t chip_end_of(const struct chip *chip, const struct timed_launch *launch, bool is_alone);

// The steps of the epoch from `start` to `end`. SMs can take theirs in parallel, and then partitions.
void chip_run_sm(struct chip *chip, uint32_t number, struct workbench *bench, unsigned worker, uint64_t start,
                 uint64_t end);
void chip_run_partition(struct chip *chip, uint32_t number, unsigned worker, uint64_t start, uint64_t end);
// The dispatcher and the link to other GPUs, which worker 0 can run beside the partitions. Returns the warps
// dispatched.
uint64_t chip_run_rest(struct chip *chip, uint64_t start, uint64_t end);
void chip_close_epoch(struct chip *chip);
// The last cycle at which the next epoch can start without missing anything, or NEVER.
uint64_t chip_next_event(const struct chip *chip);
void chip_note_transfer(struct chip *chip, uint64_t physical, uint64_t bytes, bool is_write);
