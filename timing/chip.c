#include "timing/chip.h"

#include "timing/memory/address_map.h"
#include "timing/memory/persistence.h"
#include "timing/memory/warming.h"
#include "timing/policy/adapters/hooks.h"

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
    warming_free(chip->warming);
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

void chip_drop_transfers(struct chip *chip) {
    chip->transfer_lines = chip->transfers.first = chip->transfers.count = 0;
}

void chip_flush_l2(struct chip *chip) {
    chip_drop_transfers(chip);
    each_partition (partition, chip) partition_flush(partition);
}

struct sm *chip_sm(struct chip *chip, uint32_t number) {
    if (chip->sms[number]) return chip->sms[number];
    chip->news[number].core = exec_core_create(chip->host, number, chip->config->gpu_clock_mhz);
    chip->sms_built = MAX(chip->sms_built, number + 1);
    return chip->sms[number] = sm_create(chip->config, &chip->policies, chip->news[number].core, chip->watcher);
}

void chip_prepare(struct chip *chip, const struct timed_launch *launch) {
    if (!chip->partitions) {
        chip->partition_count = chip->config->dram_channels / chip->config->l2_sides;
        chip->partitions = dense_alloc(chip->partition_count * sizeof *chip->partitions);
        each_partition (partition, chip) {
            partition_init(partition, partition - chip->partitions, chip->config, &chip->policies);
            l2_hooks_attach(partition, chip->sms);
        }
    }
    policies_resume(&chip->policies);
    describe_kernel(launch);
    each_partition (partition, chip) persistence_start(partition, launch);
    if (launch->costs->first_line) return;
    launch->costs->first_line = chip->code_lines + 1;
    chip->code_lines += launch->costs->lines;
}

void chip_start(struct chip *chip, struct timed_launch *launch, uint64_t now, bool flush_caches) {
    const struct gpu_config *config = chip->config;
    chip_prepare(chip, launch);
    if (flush_caches) {
        chip_flush_l2(chip);
        each_sm (sm, chip) fetch_flush(&sm->fetch, config);
    }
    struct resources needs = launch->block_needs;
    launch->l1_bytes = l1_cache_bytes(
        config, needs.carveout ?: blocks_that_fit(config, (struct resources){0}, needs) * needs.shared_bytes);
    launch->is_cold = flush_caches;
    launch->last_done_at = now;
    launch->ready_at = now + config->launch_start_cycles;
    dispatcher_add(&chip->dispatcher, launch);
}

// DRAM's queues have no bound here, where hardware's would hold the stores up. Without this wait, the time of a
// launch's writes would count for the next.
static uint64_t end_of_write_backlog(const struct chip *chip) {
    uint64_t last = 0;
    each_partition (partition, chip)
        for (const struct dram_channel *channel = partition->channels; channel < partition->channels + partition->sides;
             channel++) {
            if (fifo_length(&channel->writes) >= 2 * chip->config->dram_write_batch) return NEVER;
            if (channel->was_writing) last = MAX(last, channel->bus_free / TICKS_PER_CYCLE);
        }
    return last;
}

uint64_t chip_end_of(const struct chip *chip, const struct timed_launch *launch, bool is_alone) {
    if (launch->blocks_done < launch->blocks) return NEVER;
    uint64_t last = launch->last_done_at;
    each_sm (sm, chip) {
        const struct residency *residency = sm->residencies[launch->slot];
        if (!residency) continue;
        if (residency->requests) return NEVER;
        last = MAX(last, residency->last_reply + chip->config->crossbar_latency);
    }
    uint64_t written = is_alone && !launch->is_stopped ? end_of_write_backlog(chip) : 0;
    return MAX(last + chip->config->launch_finish_cycles, written);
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
        struct sm *sm = chip_sm(chip, dispatch->sm);
        struct sm_news *news = &chip->news[dispatch->sm];
        fifo_push(&sm->starts, dispatch->message);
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
