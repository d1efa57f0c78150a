#include "timing/memory/partition.h"

#include "timing/memory/partition_prefetch.h"
#include "timing/memory/persistence.h"
#include "timing/policy/adapters/hooks.h"

void partition_flush(struct partition *partition) {
    const struct gpu_config *config = partition->config;
    uint64_t set_bytes = (uint64_t)config->l2_ways * LINE_BYTES, sets = config->l2_bytes / set_bytes;
    for (uint32_t i = 0, count = partition->sides * partition->side_slices; i < count; i++) {
        uint32_t number =
            partition->number * count + i; // where the sets do not divide evenly, some slices get one more
        uint64_t own_sets = sets * (number + 1) / config->l2_slices - sets * number / config->l2_slices;
        cache_configure(&partition->slices[i].cache, own_sets * set_bytes, config->l2_ways);
        free(partition->slices[i].partial);
        partition->slices[i].partial = NULL;
    }
    persistence_clear(partition);
}

void partition_init(struct partition *partition, uint32_t number, const struct gpu_config *config,
                    const struct policies *policies) {
    partition->number = number;
    partition->config = config;
    partition->first_reply = NEVER;
    partition->counters = dense_alloc(MAX_LAUNCHES * sizeof(counters));
    misses_init(&partition->misses);
    partition->parked.is_dense = true;
    partition->policies = policies;
    partition->sides = config->l2_sides;
    partition->side_slices = config->l2_slices / config->dram_channels;
    partition->cycle = ticks_of(1, config->l2_clock_mhz, config);
    partition->sector = ticks_of(SECTOR_BYTES, config->l2_clock_mhz * config->l2_slice_bytes, config);
    partition->look_up = ticks_of(LINE_BYTES, config->l2_clock_mhz * MAX(config->l2_slice_bytes, LINE_BYTES), config);
    partition->latency = ticks_of(config->l2_latency, config->l2_clock_mhz, config);
    partition->far_latency = ticks_of(config->l2_far_latency, config->l2_clock_mhz, config);
    partition->slices = NEW_ARRAY(struct slice, partition->sides * partition->side_slices);
    for (uint32_t side = 0; side < partition->sides; side++) dram_init(&partition->channels[side], config, policies);
    for (uint32_t i = 0, count = partition->sides * partition->side_slices; i < count; i++) {
        partition->slices[i].channel = &partition->channels[i / partition->side_slices];
        if (partition->sides > 1) partition->slices[i].opposite = &partition->slices[(i + count / 2) % count];
    }
    partition_flush(partition);
}

void partition_free(struct partition *partition) {
    l2_hooks_free(partition);
    persistence_free(partition);
    for (uint32_t i = 0; i < partition->sides * partition->side_slices; i++) {
        cache_free(&partition->slices[i].cache);
        free(partition->slices[i].partial);
    }
    for (uint32_t side = 0; side < partition->sides; side++) dram_free(&partition->channels[side]);
    free(partition->slices);
    dense_free(partition->counters, MAX_LAUNCHES * sizeof(counters));
    misses_free(&partition->misses);
    pool_free(&partition->parked);
}

// One request on its way through the partition.
struct visit {
    struct partition *partition;
    const struct packet *packet;
    struct slice *near, *home; // its line's slices: on its SM's side, and on its channel's
    uint32_t key, sector_count;
    uint64_t arrival, time; // in ticks
    uint64_t *counters;
    uint32_t hits;  // sectors, in the last slice that it came to
    bool is_repeat; // it modifies the line that its slice modified last
    bool is_merged; // it rides on another read, so no slice sees it
};

static struct visit visit_for(struct partition *partition, const struct packet *packet, uint64_t time) {
    if (UNLIKELY(partition->hooks)) l2_hooks_visit(partition, packet, time);
    uint32_t key = key_of(partition, packet->channel, packet->line);
    return (struct visit){.partition = partition,
                          .packet = packet,
                          .near = slice_for(partition, packet->sm & side_bit(partition), key),
                          .home = slice_for(partition, home_of(partition, key), key),
                          .key = key,
                          .sector_count = sector_count(packet->sectors),
                          .arrival = time,
                          .time = time,
                          .counters = partition->counters[packet->launch]};
}

ALWAYS_INLINE struct line_state *use_in_slice(const struct partition *partition, struct slice *slice, uint32_t key,
                                              const struct packet *packet, struct eviction *evicted) {
    if (UNLIKELY(partition->persistence)) return persistence_use(partition, slice, key, packet, evicted);
    return slice_use(partition, slice, key, evicted);
}

static struct line_state *use_line(struct visit *visit, struct slice *slice) {
    struct eviction evicted;
    struct line_state *state = use_in_slice(visit->partition, slice, visit->key, visit->packet, &evicted);
    if (evicted.dirty) {
        dram_write(slice->channel, visit->arrival, line_of(visit->partition, evicted.line), evicted.dirty);
        visit->counters[DRAM_WRITE_BYTES] += SECTOR_BYTES * sector_count(evicted.dirty);
    }
    return state;
}

static void occupy_slice(struct visit *visit, struct slice *slice, uint64_t ticks, unsigned hit_sectors) {
    if (visit->is_merged) return;
    if (UNLIKELY(slice->cache.hooks)) l2_hooks_look_up(slice, hit_sectors);
    bool is_atomic = visit->packet->kind >= PACKET_ATOMIC; // there is one unit for those, wherever they come from
    uint64_t *free_at = &slice->free_at[(slice != visit->near) & !is_atomic & !visit->is_repeat];
    *free_at = MAX(*free_at, visit->arrival) + MAX(ticks, visit->partition->look_up);
    visit->time = MAX(visit->time, *free_at);
    unsigned hits =
        hit_sectors == ALL_SECTORS ? visit->sector_count : sector_count(visit->packet->sectors & hit_sectors);
    visit->counters[L2_SECTORS] += visit->sector_count;
    visit->counters[L2_HITS] += hits;
    slice->sectors += visit->sector_count;
    slice->hits += hits;
    visit->hits = hits;
}

static void reply(struct visit *visit, bool went_far) {
    struct partition *partition = visit->partition;
    struct packet *packet = array_add(&partition->replies[visit->packet->sm]);
    host_prefetch(packet + 3);
    *packet = *visit->packet;
    packet->time =
        divide_up(visit->time + partition->latency + (went_far ? partition->far_latency : 0), TICKS_PER_CYCLE) +
        partition->config->crossbar_latency;
    partition->first_reply = MIN(partition->first_reply, packet->time);
    partition->reply_count++;
    partition->reply_cycles += packet->time - visit->packet->time;
}

static void reply_from_home(struct visit *visit) {
    bool is_far = visit->near != visit->home;
    if (is_far && visit->packet->kind <= PACKET_READ) use_line(visit, visit->near)->valid |= visit->packet->sectors;
    reply(visit, is_far);
}

// Replies if the home line has the sectors. Otherwise fetches them, and parks the request.
static void reply_when_valid(struct visit *visit, struct line_state *state) {
    struct partition *partition = visit->partition;
    unsigned absent = visit->packet->sectors & ~state->valid, unasked = absent & ~state->pending;
    if (!absent) {
        reply_from_home(visit);
        return;
    }
    uint32_t waiter = pool_take(&partition->parked);
    unsigned misses =
        absent & state->pending ? misses_join(&partition->misses, visit->key, absent & state->pending, waiter) : 0;
    if (unasked) {
        unsigned fetched = widen_sectors(unasked, partition->fill_bytes);
        state->pending |= fetched;
        dram_read(visit->home->channel, visit->arrival, visit->packet->line, fetched,
                  misses_open(&partition->misses, visit->key, fetched, waiter));
        visit->counters[DRAM_READ_BYTES] += SECTOR_BYTES * sector_count(fetched);
    }
    partition->parked.items[waiter] = (struct parked){*visit->packet, misses + (unasked != 0)};
}

// An atomic or a partial write reads a sector and writes it back, so those to one line cannot overlap.
static void note_modification(struct visit *visit, struct slice *slice) {
    visit->is_repeat = slice->last_modified == visit->key + 1;
    slice->last_modified = visit->key + 1;
}

static uint64_t transfer_ticks(struct visit *visit, struct slice *slice) {
    const struct partition *partition = visit->partition;
    if (visit->packet->rounds) note_modification(visit, slice);
    uint64_t merging = visit->packet->rounds ? partition->cycle * partition->config->l2_partial_write_cycles : 0;
    return visit->sector_count * MAX(partition->sector, merging);
}

// Returns the read that this one has joined or, failing that, opened.
static struct open_read *join_read(struct visit *visit) {
    struct partition *partition = visit->partition;
    const struct packet *packet = visit->packet;
    uint32_t gpc = gpc_of(partition, packet);
    struct open_read *read = &partition->open_reads[open_read_for(visit->key, gpc)];
    visit->is_merged = read->key == visit->key && read->gpc == gpc && read->until > visit->arrival &&
                       !(packet->sectors & ~read->sectors) && read->reads < partition->config->crossbar_merged_reads;
    if (!visit->is_merged) *read = (struct open_read){.key = visit->key, .gpc = gpc, .sectors = packet->sectors};
    read->reads++;
    return read;
}

// Returns when the read is over. For one that waits for DRAM, that is the least that it can be.
static uint64_t look_up(struct visit *visit) {
    const struct partition *partition = visit->partition;
    unsigned sectors = visit->packet->sectors;
    if (visit->near != visit->home) {
        const struct line_state *copy = use_line(visit, visit->near);
        occupy_slice(visit, visit->near, transfer_ticks(visit, visit->near), copy->valid);
        if (!(sectors & ~copy->valid)) {
            reply(visit, false);
            return visit->time + partition->latency;
        }
    }
    struct line_state *state = use_line(visit, visit->home);
    occupy_slice(visit, visit->home, transfer_ticks(visit, visit->home), state->valid | state->pending);
    uint64_t dram = sectors & ~state->valid ? partition->channels->latency + partition->channels->cl : 0;
    reply_when_valid(visit, state);
    if (UNLIKELY(partition->hooks) && !visit->is_merged) l2_hooks_load(partition, visit->key);
    return visit->time + partition->latency + (visit->near != visit->home ? partition->far_latency : 0) + dram;
}

static void serve_read(struct visit *visit) {
    struct open_read *read = join_read(visit);
    if (visit->is_merged) {
        visit->time = MAX(visit->time, MIN(read->until - visit->partition->latency, visit->near->free_at[0]));
        look_up(visit);
        return;
    }
    visit->counters[L2_READ_SECTORS] += visit->sector_count;
    read->until = look_up(visit) + (uint64_t)visit->partition->config->crossbar_latency * TICKS_PER_CYCLE;
    visit->counters[L2_READ_HITS] += visit->hits;
}

ALWAYS_INLINE void drop_copy(const struct partition *partition, const struct slice *home, uint32_t key,
                             unsigned sectors) {
    struct line_state *copy = home->opposite ? slice_peek(partition, home->opposite, key) : NULL;
    if (copy) copy->valid &= ~sectors;
}

// A partly written line that has given up its place, with masks of its sectors.
struct displaced {
    uint32_t key;
    uint8_t incomplete, dirty;
};

// Keeps count of the bytes that sectors lack. `bytes` is as a packet's rounds.
ALWAYS_INLINE struct displaced note_written_bytes(const struct partition *partition, struct slice *slice, uint32_t key,
                                                  unsigned sectors, unsigned bytes, unsigned were_valid) {
    struct displaced displaced = {0};
    uint32_t count = partition->config->l2_partial_lines;
    unsigned fresh = bytes ? sectors & ~were_valid : 0;
    if (!count || (!fresh && !slice->partial)) return displaced;
    if (!slice->partial) slice->partial = NEW_ARRAY(struct partial_line, count);
    struct partial_line *line = &slice->partial[(uint64_t)(key * 0x9e3779b9) * count >> 32];
    if (line->key != key) {
        if (!fresh) return displaced;
        displaced.key = line->key;
        for (unsigned sector = 0; sector < LINE_SECTORS; sector++)
            displaced.incomplete |= (line->lacking[sector] != 0) << sector;
        struct line_state *state = displaced.incomplete ? slice_peek(partition, slice, line->key) : NULL;
        if (state) state->dirty &= ~(displaced.dirty = state->dirty & displaced.incomplete);
        *line = (struct partial_line){.key = key};
    }
    each_bit (sector, sectors) {
        unsigned lacking = fresh >> sector & 1 ? SECTOR_BYTES : line->lacking[sector];
        line->lacking[sector] = bytes ? lacking - MIN(lacking, bytes) : 0;
    }
    return displaced;
}

// DRAM takes only whole sectors, so the rest of each is read first. The write that needs the room waits for that.
static void complete_from_dram(struct visit *visit, struct displaced displaced) {
    struct partition *partition = visit->partition;
    struct dram_channel *channel = visit->home->channel;
    uint32_t waiter = pool_take(&partition->parked), line = line_of(partition, displaced.key);
    partition->parked.items[waiter] = (struct parked){*visit->packet, 1};
    dram_read(channel, visit->arrival, line, displaced.incomplete,
              misses_open(&partition->misses, displaced.key, 0, waiter));
    visit->counters[DRAM_READ_BYTES] += SECTOR_BYTES * sector_count(displaced.incomplete);
    if (!displaced.dirty) return;
    dram_write(channel, visit->arrival, line, displaced.dirty);
    visit->counters[DRAM_WRITE_BYTES] += SECTOR_BYTES * sector_count(displaced.dirty);
}

// Returns the sectors that needed nothing more from DRAM.
static unsigned mark_written(struct line_state *state, unsigned sectors) {
    unsigned were_valid = state->valid | state->pending;
    state->valid |= sectors;
    state->dirty |= sectors;
    return were_valid;
}

// A write counts as a hit.
static void serve_write(struct visit *visit) {
    unsigned sectors = visit->packet->sectors, bytes = visit->packet->rounds;
    visit->counters[L2_WRITE_SECTORS] += visit->sector_count;
    if (visit->near != visit->home) {
        use_line(visit, visit->near)->valid |= sectors;
        occupy_slice(visit, visit->near, transfer_ticks(visit, visit->near), ALL_SECTORS);
    } else {
        drop_copy(visit->partition, visit->home, visit->key, sectors);
    }
    unsigned were_valid = UNLIKELY(visit->partition->hooks)
                              ? l2_hooks_write(visit->partition, visit->key, sectors, bytes)
                              : mark_written(use_line(visit, visit->home), sectors);
    occupy_slice(visit, visit->home, transfer_ticks(visit, visit->home), ALL_SECTORS);
    struct displaced displaced =
        note_written_bytes(visit->partition, visit->home, visit->key, sectors, bytes, were_valid);
    if (displaced.incomplete)
        complete_from_dram(visit, displaced);
    else
        reply_from_home(visit);
}

static void serve_atomic(struct visit *visit) {
    const struct partition *partition = visit->partition;
    drop_copy(partition, visit->home, visit->key, visit->packet->sectors);
    struct line_state *state = use_line(visit, visit->home);
    state->dirty |= visit->packet->sectors;
    note_modification(visit, visit->home);
    uint32_t cycles = visit->is_repeat ? partition->config->l2_same_line_cycles : partition->config->l2_atomic_cycles;
    // An integer's sum is there for the next atomic a cycle later.
    cycles = visit->packet->rounds ? cycles * visit->packet->rounds : visit->is_repeat ? 1 : cycles;
    occupy_slice(visit, visit->home, partition->cycle * cycles, state->valid | state->pending);
    reply_when_valid(visit, state);
}

static __attribute__((noinline)) void warm_with_access(struct partition *partition, struct slice *home, uint32_t key,
                                                       struct touch touch, const struct timed_launch *cause) {
    const struct packet *packet =
        cause ? &(struct packet){.line = line_of(partition, key), .sectors = touch.sectors, .launch = cause->slot}
              : NULL;
    struct eviction evicted;
    if (touch.side != home_of(partition, key) && touch.kind != TOUCH_ATOMIC) {
        struct line_state *copy = use_in_slice(partition, home->opposite, key, packet, &evicted);
        if (touch.kind == TOUCH_READ && !(touch.sectors & ~copy->valid)) return;
        copy->valid |= touch.sectors;
    } else if (touch.kind != TOUCH_READ) {
        drop_copy(partition, home, key, touch.sectors);
    }
    if (touch.kind == TOUCH_WRITE) {
        unsigned were_valid = UNLIKELY(partition->hooks)
                                  ? l2_hooks_write(partition, key, touch.sectors, touch.bytes)
                                  : mark_written(use_in_slice(partition, home, key, packet, &evicted), touch.sectors);
        note_written_bytes(partition, home, key, touch.sectors, touch.bytes, were_valid);
        return;
    }
    struct line_state *state = use_in_slice(partition, home, key, packet, &evicted);
    if (touch.sectors & ~state->valid) dram_open_row(home->channel, line_of(partition, key));
    state->valid |= widen_sectors(touch.sectors & ~state->valid, partition->fill_bytes);
    state->dirty |= touch.kind == TOUCH_ATOMIC ? touch.sectors : 0;
    if (UNLIKELY(partition->hooks)) policy_cache_fill(home->cache.hooks, key);
}

void partition_warm(struct partition *partition, struct line_place place, struct touch touch,
                    const struct timed_launch *cause) {
    uint32_t key = key_of(partition, place.channel, place.line);
    struct slice *home = slice_for(partition, home_of(partition, key), key);
    if (!touch.is_transfer) {
        warm_with_access(partition, home, key, touch, cause);
        return;
    }
    struct eviction evicted;
    struct line_state *state = use_in_slice(partition, home, key, NULL, &evicted);
    state->valid = ALL_SECTORS;
    if (touch.kind != TOUCH_WRITE) return;
    state->dirty = ALL_SECTORS;
    drop_copy(partition, home, key, ALL_SECTORS);
}

static void finish_fill(struct partition *partition, uint32_t side, struct dram_request fill) {
    struct miss miss = misses_close(&partition->misses, fill.tag);
    if (UNLIKELY(partition->hooks)) l2_hooks_fill(partition, &miss, fill.time);
    const struct slice *slice = slice_for(partition, side, miss.line);
    struct line_state *state = slice_peek(partition, slice, miss.line);
    if (state) {
        state->valid |= miss.sectors;
        state->pending &= ~miss.sectors;
    }
    do {
        if (UNLIKELY(miss.waiter == NO_LINK)) continue; // L2 asked by itself
        struct parked *parked = &partition->parked.items[miss.waiter];
        if (--parked->misses) continue;
        struct visit visit = visit_for(partition, &parked->packet, fill.time);
        visit.time = MAX(fill.time, slice->free_at[0]);
        reply_from_home(&visit);
        pool_give(&partition->parked, miss.waiter);
    } while (misses_next_waiter(&partition->misses, &miss));
}

static uint64_t next_fill(const struct dram_channel *channel) {
    return fifo_length(&channel->served) ? fifo_front(&channel->served)->time : NEVER;
}

static uint64_t next_step(const struct dram_channel *channel) {
    return MIN(channel->next_decision, next_fill(channel));
}

// Takes the channels' steps before `time` in order, so that the result does not depend on how often this is called.
static void run_dram(struct partition *partition, uint64_t time) {
    for (;;) {
        uint32_t side = partition->sides > 1 && next_step(&partition->channels[1]) < next_step(&partition->channels[0]);
        struct dram_channel *channel = &partition->channels[side];
        if (next_step(channel) >= time) return;
        if (channel->next_decision < next_fill(channel)) {
            dram_decide(channel);
            continue;
        }
        if (!partition->is_warm) prefetch_fills(partition, &channel->served);
        struct dram_request fill = *fifo_front(&channel->served);
        fifo_drop(&channel->served, 1);
        finish_fill(partition, side, fill);
    }
}

HOT void partition_run(struct partition *partition, const packet_list *requests, packet_list *replies,
                       uint64_t horizon) {
    enum { PREFETCH_AHEAD = 5 };
    partition->replies = replies;
    partition->first_reply = NEVER;
    warm_partition(partition, requests->count);
    size_t cold = partition->is_warm ? 0 : requests->count;
    for (size_t i = 0; i < MIN(PREFETCH_AHEAD, cold); i++) prefetch_request(partition, &requests->items[i]);
    for (size_t i = 0; i < requests->count; i++) {
        const struct packet *packet = &requests->items[i];
        if (i + PREFETCH_AHEAD < cold) prefetch_request(partition, packet + PREFETCH_AHEAD);
        uint64_t arrival = (packet->time + partition->config->crossbar_latency) * TICKS_PER_CYCLE;
        run_dram(partition, arrival);
        struct visit visit = visit_for(partition, packet, arrival);
        if (packet->kind <= PACKET_READ)
            serve_read(&visit);
        else if (packet->kind == PACKET_WRITE)
            serve_write(&visit);
        else
            serve_atomic(&visit);
    }
    run_dram(partition, horizon * TICKS_PER_CYCLE);
}

uint64_t partition_next_event(const struct partition *partition) {
    uint64_t next = NEVER;
    for (uint32_t side = 0; side < partition->sides; side++) next = MIN(next, next_step(&partition->channels[side]));
    return next == NEVER ? NEVER : next / TICKS_PER_CYCLE;
}
