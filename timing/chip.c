#include "timing/chip.h"

#include "timing/address_map.h"
#include "timing/hooks/hooks.h"
#include "timing/partition_prefetch.h"

#define each_sm(sm, chip)                                                                                              \
    for (struct sm **at_ = (chip)->sms, *sm; at_ < (chip)->sms + (chip)->sms_built; at_++)                             \
        if ((sm = *at_))
#define each_partition(partition, chip)                                                                                \
    for (struct partition *partition = (chip)->partitions; partition < (chip)->partitions + (chip)->partition_count;   \
         partition++)

struct chip *chip_create(const struct gpu_config *config, const struct exec_host *host, unsigned threads) {
    struct chip *chip = NEW(struct chip);
    chip->config = config;
    policies_init(&chip->policies, config);
    chip->host = host;
    chip->sms = NEW_ARRAY(struct sm *, config->gpu_sms);
    chip->news = NEW_ARRAY(struct sm_news, config->gpu_sms);
    for (uint32_t i = 0; i < config->gpu_sms; i++) chip->news[i].next_event = NEVER;
    chip->first_peer_reply = NEVER;
    crossbar_init(&chip->crossbar, config, threads);
    dispatcher_init(&chip->dispatcher, config);
    return chip;
}

void chip_destroy(struct chip *chip) {
    policies_free(&chip->policies);
    each_sm (sm, chip) sm_destroy(sm);
    each_partition (partition, chip) partition_free(partition);
    dispatcher_free(&chip->dispatcher);
    crossbar_free(&chip->crossbar);
    fifo_free(&chip->transfers);
    dense_free(chip->partitions, chip->partition_count * sizeof *chip->partitions);
    free(chip->sms);
    free(chip->news);
    free(chip);
}

uint64_t chip_epoch_cycles(const struct gpu_config *config) {
    return config->gpu_epoch_cycles ? config->gpu_epoch_cycles : MIN(2 * config->crossbar_latency, MAX_EPOCH_CYCLES);
}

static struct partition *partition_of(const struct chip *chip, uint32_t channel) {
    return &chip->partitions[channel >> (chip->config->l2_sides - 1)];
}

// Only the last cacheful matters, and only to a timed launch, so copies wait here until one starts.
void chip_note_transfer(struct chip *chip, uint64_t physical, uint64_t bytes, bool is_write) {
    uint64_t first = physical / LINE_BYTES, lines = divide_up(physical + bytes, LINE_BYTES) - first;
    fifo_push(&chip->transfers, {first, lines, is_write});
    chip->transfer_lines += lines;
    for (uint64_t most = chip->config->l2_bytes / LINE_BYTES; chip->transfer_lines > most;) {
        struct transfer *oldest = fifo_front(&chip->transfers);
        uint64_t dropped = MIN(oldest->lines, chip->transfer_lines - most);
        oldest->first_line += dropped;
        oldest->lines -= dropped;
        chip->transfer_lines -= dropped;
        if (!oldest->lines) fifo_drop(&chip->transfers, 1);
    }
}

void chip_apply_transfers(struct chip *chip, const struct timed_launch *launch, uint64_t now, uint32_t part,
                          uint32_t parts) {
    enum { BATCH = 12 }; // lines whose sets the host fetches together
    for (size_t t = chip->transfers.first; t < chip->transfers.count; t++) {
        const struct transfer *transfer = &chip->transfers.items[t];
        for (uint64_t line = transfer->first_line, end = line + transfer->lines; line < end;) {
            struct line_place places[BATCH];
            uint64_t lines[BATCH];
            unsigned count = 0;
            for (; line < end && count < BATCH; line++) {
                places[count] = place_line(&chip->policies, lines[count] = line);
                struct partition *partition = partition_of(chip, places[count].channel);
                if (parts > 1 && (uint32_t)(partition - chip->partitions) % parts != part) continue;
                prefetch_sets(partition, key_of(partition, places[count].channel, places[count].line));
                count++;
            }
            for (unsigned i = 0; i < count; i++) {
                struct partition *partition = partition_of(chip, places[i].channel);
                if (UNLIKELY(partition->hooks)) l2_hooks_transfer(partition, lines[i], launch, now);
                partition_warm(partition, places[i], transfer->is_write);
            }
        }
    }
}

void chip_drop_transfers(struct chip *chip) {
    chip->transfer_lines = chip->transfers.first = chip->transfers.count = 0;
}

void chip_start(struct chip *chip, struct timed_launch *launch, uint64_t now, bool flush_caches) {
    const struct gpu_config *config = chip->config;
    if (!chip->partitions) {
        chip->partition_count = config->dram_channels / config->l2_sides;
        chip->partitions = dense_alloc(chip->partition_count * sizeof *chip->partitions);
        each_partition (partition, chip) {
            partition_init(partition, config, &chip->policies);
            l2_hooks_attach(partition, partition - chip->partitions, chip->sms);
        }
    }
    policies_resume(&chip->policies);
    if (flush_caches) {
        chip_drop_transfers(chip);
        each_partition (partition, chip) partition_flush(partition);
        each_sm (sm, chip) fetch_flush(&sm->fetch, config);
    }
    if (!launch->costs->first_line) {
        launch->costs->first_line = chip->code_lines + 1;
        chip->code_lines += launch->costs->lines;
    }
    launch->l1_bytes = config->l1_bytes - blocks_that_fit(config, (struct resources){0}, launch->block_needs) *
                                              launch->block_needs.shared_bytes;
    if (config->l1_max_cache_bytes) launch->l1_bytes = MIN(launch->l1_bytes, config->l1_max_cache_bytes);
    launch->is_cold = flush_caches;
    launch->last_done_at = now;
    launch->ready_at = now + config->launch_start_cycles;
    dispatcher_add(&chip->dispatcher, launch);
}

void chip_stop(struct chip *chip, struct timed_launch *launch, uint64_t now) {
    launch->is_stopped = true;
    launch->blocks = launch->blocks_started;
    dispatcher_remove(&chip->dispatcher, launch);
    each_sm (sm, chip) {
        sm_abandon(sm, launch, now);
        chip->news[sm->number].has_finished = sm->finished.count;
    }
}

uint64_t chip_end_of(const struct chip *chip, const struct timed_launch *launch) {
    if (launch->blocks_done < launch->blocks) return NEVER;
    uint64_t last = launch->last_done_at;
    each_sm (sm, chip) {
        const struct residency *residency = sm->residencies[launch->slot];
        if (!residency) continue;
        if (residency->requests) return NEVER;
        last = MAX(last, residency->last_reply + chip->config->crossbar_latency);
    }
    return last + chip->config->launch_finish_cycles;
}

static void take_counters(counters from, counters totals) {
    for (unsigned i = 0; i < COUNTER_COUNT; i++) totals[i] += from[i];
    memset(from, 0, sizeof(counters));
}

void chip_collect(struct chip *chip, const struct timed_launch *launch, counters totals) {
    each_sm (sm, chip) {
        struct residency *residency = sm->residencies[launch->slot];
        if (!residency || !residency->has_run) continue;
        take_counters(residency->counters, totals);
        *residency = (struct residency){0};
        if (sm->l1_owner == launch) sm->l1_owner = NULL;
    }
    each_partition (partition, chip) take_counters(partition->counters[launch->slot], totals);
}

void chip_run_sm(struct chip *chip, uint32_t number, struct workbench *bench, unsigned worker, uint64_t start,
                 uint64_t end) {
    struct sm *sm = chip->sms[number];
    struct sm_news *news = &chip->news[number];
    news->has_run = crossbar_has_replies(&chip->crossbar, number) || news->next_event < end;
    if (!news->has_run) return;
    host_touch(sm, offsetof(struct sm, residencies[1]));
    exec_core_resume(news->core, worker);
    inbox_open(&sm->inbox, &bench->replies, start, end);
    crossbar_take_replies(&chip->crossbar, sm, &bench->replies);
    sm_run(sm, bench, start, end);
    uint32_t requests = crossbar_send(&chip->crossbar, worker, sm, end);
    *news = (struct sm_news){sm_next_event(sm),      sm->core, sm->steps,         requests,
                             exec_news_of(sm->core), true,     sm->finished.count};
}

static void serve_peer_link(struct chip *chip, uint64_t start) {
    chip->first_peer_reply = NEVER;
    const packet_list *requests = crossbar_take_requests(&chip->crossbar, 0, chip->partition_count, start);
    array_each (request, requests) {
        struct packet reply = peer_link_serve(&chip->peer_link, chip->config, *request);
        chip->first_peer_reply = MIN(chip->first_peer_reply, reply.time);
        array_push(&crossbar_lists(&chip->crossbar.replies, 0)[reply.sm], reply);
    }
}

static uint64_t carry_blocks(struct chip *chip, uint64_t from, uint64_t horizon) {
    uint64_t warps = 0;
    struct dispatcher *dispatcher = &chip->dispatcher;
    for (uint32_t i = 0; i < chip->sms_built; i++) {
        if (!chip->news[i].has_finished) continue;
        array_each (done, &chip->sms[i]->finished) array_push(&dispatcher->done, *done);
        chip->sms[i]->finished.count = chip->news[i].has_finished = false;
    }
    dispatcher_run(dispatcher, from, horizon);
    array_each (dispatch, &dispatcher->dispatched) {
        struct sm **sm = &chip->sms[dispatch->sm];
        struct sm_news *news = &chip->news[dispatch->sm];
        if (!*sm) {
            news->core = exec_core_create(chip->host, dispatch->sm, chip->config->gpu_clock_mhz);
            *sm = sm_create(chip->config, &chip->policies, news->core, chip->watcher);
        }
        chip->sms_built = MAX(chip->sms_built, dispatch->sm + 1);
        fifo_push(&(*sm)->starts, dispatch->message);
        news->next_event = MIN(news->next_event, dispatch->message.time);
        warps += dispatch->message.launch->exec.block_warps;
    }
    dispatcher->dispatched.count = 0;
    return warps;
}

void chip_run_partition(struct chip *chip, uint32_t number, unsigned worker, uint64_t start, uint64_t end) {
    partition_run(&chip->partitions[number], crossbar_take_requests(&chip->crossbar, worker, number, start),
                  crossbar_lists(&chip->crossbar.replies, worker), end + chip->config->crossbar_latency);
}

uint64_t chip_run_rest(struct chip *chip, uint64_t start, uint64_t end) {
    serve_peer_link(chip, start);
    return carry_blocks(chip, start + chip->config->crossbar_latency, end + chip->config->crossbar_latency);
}

void chip_close_epoch(struct chip *chip) {
    if (UNLIKELY(chip->policies.roster->policies.count)) policies_report_blame(&chip->policies);
}

uint64_t chip_next_event(const struct chip *chip) {
    uint64_t next = dispatcher_next_event(&chip->dispatcher);
    each_partition (partition, chip) next = MIN(next, partition_next_event(partition));
    if (next != NEVER) next -= MIN(next, chip->config->crossbar_latency);
    next = MIN(next, chip->first_peer_reply);
    each_partition (partition, chip) next = MIN(next, partition->first_reply);
    for (const struct sm_news *news = chip->news; news < chip->news + chip->sms_built; news++)
        next = MIN(next, news->has_finished ? 0 : news->next_event);
    return next;
}
