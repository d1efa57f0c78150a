// The loops for any layout. The threads load the next step into registers, multiply this one meanwhile, and then store
// the next into the other of two stages. Whole chunks that need no conversion can instead be copied, further ahead.
#include "libraries/products/writer.h"

enum { MOST_CHUNKS = 8, MOST_ELEMENTS = CHUNK_BYTES }; // of a thread in one factor, and of a chunk

// A row, a column or a depth, as one factor sees it.
struct share {
    reg address;
    reg coordinates[MOST_WINDOWS];
    reg elements_left; // of a depth: until its first digit ends
};

struct chunk {
    unsigned side_offset, depth_offset; // from the thread's first chunk
    struct share side;
    reg place; // in a stage
    reg values[MOST_ELEMENTS];
};

// What one thread fetches of one factor.
struct fetcher {
    enum axis side;
    const struct factor_form *form;
    size_t tensor; // the argument
    reg first_depth;
    reg copied_stage; // where this step goes, if it is copied
    unsigned count;
    struct chunk chunks[MOST_CHUNKS];
};

static size_t window_at(const struct fetcher *fetcher, unsigned window) {
    return AT(factors[fetcher->side].windows[window]);
}

static struct share advance(struct writer *w, const struct fetcher *fetcher, struct share share,
                            const struct index_digits *position) {
    share.address = advance_address(w, share.address, fetcher->tensor, position);
    for (unsigned i = 0; i < fetcher->form->window_count; i++)
        share.coordinates[i] = advance_coordinate(w, share.coordinates[i], window_at(fetcher, i), position);
    return share;
}

// What lies past the last row or column repeats it. Those sums are not written.
static struct share side_share(struct writer *w, const struct fetcher *fetcher, reg index) {
    struct share start = {.address = batch_address(w, fetcher->tensor, fetcher->form->is_listed)};
    for (unsigned i = 0; i < fetcher->form->window_count; i++)
        start.coordinates[i] = argument_at(w, B32, window_at(fetcher, i) + offsetof(struct window, start));
    reg last = compute(w, B32, "sub.s32 $, %s, %u", ARGUMENT_32(w, totals[fetcher->side]),
                       fetcher->form->lies_across ? chunk_elements(w->variant) : 1);
    struct index_digits position = position_of(w, fetcher->side, compute(w, B32, "min.u32 $, %s, %s", index, last));
    return advance(w, fetcher, start, &position);
}

static struct share depth_share(struct writer *w, const struct fetcher *fetcher, reg index) {
    struct index_digits position = position_of(w, DEPTH, index);
    struct share share = advance(w, fetcher, (struct share){"0", {"0", "0", "0"}, NULL}, &position);
    share.elements_left = compute(w, B32, "sub.s32 $, %s, %s", ARGUMENT_32(w, first_depth_extent), position.digits[0]);
    if (w->variant->digits[DEPTH] > 1)
        share.elements_left = compute(w, B32, "selp.b32 $, %s, 0, %s", share.elements_left,
                                      compute(w, PRED, "setp.lt.u32 $, %s, %s", index, ARGUMENT_32(w, totals[DEPTH])));
    return share;
}

// Neighbouring threads take what is contiguous in memory, if anything is.
static void prepare(struct writer *w, struct fetcher *fetcher, enum axis side) {
    const struct variant *variant = w->variant;
    const struct factor_form *form = &variant->factors[side];
    unsigned lines = variant->tile.sides[side], threads = tile_threads(variant->tile), run = chunk_elements(variant);
    unsigned fastest = form->reads_across ? lines : LINE_CHUNKS;
    reg fast = remainder_of(w, w->thread, fastest);
    reg slow = quotient_of(w, w->thread, fastest);
    reg line = form->reads_across ? fast : slow, chunk = form->reads_across ? slow : fast;
    reg along = compute(w, B32, "mul.lo.s32 $, %s, %u", chunk, run);
    reg first_index = compute(w, B32, "add.s32 $, %s, %s", w->origins[side], form->lies_across ? along : line);
    *fetcher = (struct fetcher){side, form, AT(factors[side].values), form->lies_across ? line : along,
                                .count = lines * LINE_CHUNKS / threads};
    for (unsigned i = 0; i < fetcher->count; i++) {
        struct chunk *own = &fetcher->chunks[i];
        unsigned further = i * threads / fastest;
        unsigned more_lines = form->reads_across ? 0 : further, more_chunks = further - more_lines;
        own->depth_offset = form->lies_across ? more_lines % ACROSS_SIDE : more_chunks * run;
        own->side_offset = form->lies_across ? more_lines - own->depth_offset : more_lines;
        own->place = swizzled(w, plus(w, line, more_lines), plus(w, chunk, more_chunks));
        own->side = i && own->side_offset == own[-1].side_offset
                        ? own[-1].side
                        : side_share(w, fetcher, plus(w, first_index, own->side_offset));
    }
}

// Gives the elements left, or 0 where a window shuts out that element of the chunk.
static reg within_windows(struct writer *w, const struct fetcher *fetcher, const struct share *side,
                          const struct share *depth, unsigned element) {
    reg left = depth->elements_left;
    for (unsigned i = 0; i < fetcher->form->window_count; i++) {
        size_t window = window_at(fetcher, i);
        reg coordinate = compute(w, B32, "add.s32 $, %s, %s", side->coordinates[i], depth->coordinates[i]);
        if (element)
            coordinate =
                compute(w, B32, "mad.lo.s32 $, %s, %u, %s",
                        argument_at(w, B32, window + offsetof(struct window, steps[DEPTH])), element, coordinate);
        reg limit = argument_at(w, B32, window + offsetof(struct window, limit));
        left = compute(w, B32, "selp.b32 $, %s, 0, %s", left,
                       compute(w, PRED, "setp.lt.u32 $, %s, %s", coordinate, limit));
    }
    return left;
}

static enum number_type word_type(const struct factor_form *form) {
    return form->type == NUMBER_F64 ? form->type : NUMBER_S32;
}

static void load_chunk(struct writer *w, const struct fetcher *fetcher, struct chunk *chunk,
                       const struct share *depth) {
    const struct factor_form *form = fetcher->form;
    reg address = compute(w, B64, "add.s64 $, %s, %s", chunk->side.address, depth->address), left = NULL;
    for (unsigned i = 0; i < (form->has_vectors ? 1 : chunk_elements(w->variant)); i++) {
        if (!i || form->windows_slide) left = within_windows(w, fetcher, &chunk->side, depth, i);
        if (i) address = compute(w, B64, "add.s64 $, %s, %s", address, first_stride(w, fetcher->tensor, DEPTH));
        reg is_there = compute(w, PRED, "setp.gt.s32 $, %s, %u", left, i);
        if (w->variant->copies_ahead)
            emit(w, "cp.async.ca.shared.global [%s+%u], [%s], %d, %s",
                 compute(w, B32, "add.s32 $, %s, %s", fetcher->copied_stage, chunk->place),
                 factor_offset(w->variant, fetcher->side), address, CHUNK_BYTES,
                 compute(w, B32, "selp.b32 $, %d, 0, %s", CHUNK_BYTES, is_there));
        else if (form->has_vectors)
            load(w, is_there, "ld.global", word_type(form), chunk->values, CHUNK_BYTES / number_bytes(word_type(form)),
                 address);
        else
            load(w, is_there, "ld.global", form->type, &chunk->values[i], 1, address);
    }
}

static void load_step(struct writer *w, struct fetcher *fetcher, reg step) {
    reg first = compute(w, B32, "mad.lo.s32 $, %s, %u, %s", step, step_depth(w->variant), fetcher->first_depth);
    struct share depth = {0};
    for (struct chunk *chunk = fetcher->chunks; chunk < fetcher->chunks + fetcher->count; chunk++) {
        if (chunk == fetcher->chunks || chunk->depth_offset != chunk[-1].depth_offset)
            depth = depth_share(w, fetcher, plus(w, first, chunk->depth_offset));
        load_chunk(w, fetcher, chunk, &depth);
    }
}

static reg stored_word(struct writer *w, const struct factor_form *form, const reg *values, unsigned word) {
    if (form->stored_type == NUMBER_TF32) return compute(w, B32, "cvt.rna.tf32.f32 $, %s", values[word]);
    if (form->has_vectors) return values[word];
    if (form->stored_type != form->type) return widen(w, values[word], form->type, form->stored_type);
    unsigned bits = 8 * number_bytes(form->type), count = MAX(32 / bits, 1);
    const reg *own = values + (size_t)word * count;
    reg packed = *own;
    for (unsigned i = 1; i < count; i++)
        packed = compute(w, B32, "bfi.b32 $, %s, %s, %u, %u", own[i], packed, i * bits, bits);
    return packed;
}

static void store_step(struct writer *w, const struct fetcher *fetcher, reg stage) {
    enum number_type type = word_type(fetcher->form);
    unsigned count = CHUNK_BYTES / number_bytes(type);
    reg tile = plus(w, stage, factor_offset(w->variant, fetcher->side));
    for (const struct chunk *chunk = fetcher->chunks; chunk < fetcher->chunks + fetcher->count; chunk++) {
        reg words[CHUNK_BYTES / 4];
        for (unsigned i = 0; i < count; i++) words[i] = stored_word(w, fetcher->form, chunk->values, i);
        store(w, NULL, "st.shared", type, words, count, compute(w, B32, "add.s32 $, %s, %s", tile, chunk->place));
    }
}

// The first turn only fetches. The last fetches too, though in vain: past the depth's end that reads nothing.
static void sum_through_registers(struct writer *w, struct fetcher fetchers[2]) {
    unsigned bytes = stage_bytes(w->variant->tile);
    reg step = compute(w, B32, "mov.b32 $, %s", w->first_step), filling = zero(w, B32);
    const char *again = new_label(w), *multiplied = new_label(w);
    place_label(w, again);
    for (enum axis side = ROWS; side <= COLUMNS; side++) load_step(w, &fetchers[side], step);
    reg stage = compute(w, B32, "add.s32 $, %s, %s", w->tiles, filling);
    emit(w, "xor.b32 %s, %s, %u", filling, filling, bytes);
    emit(w, "@%s bra %s", compute(w, PRED, "setp.eq.u32 $, %s, %s", step, w->first_step), multiplied);
    multiply_stage(w, compute(w, B32, "add.s32 $, %s, %s", w->tiles, filling));
    place_label(w, multiplied);
    for (enum axis side = ROWS; side <= COLUMNS; side++) store_step(w, &fetchers[side], stage);
    if (w->variant->multiplier == BY_WGMMA) emit(w, "fence.proxy.async.shared::cta");
    await_stages(w, 0);
    emit(w, "bar.sync 0");
    emit(w, "add.s32 %s, %s, 1", step, step);
    emit(w, "@%s bra %s", compute(w, PRED, "setp.le.u32 $, %s, %s", step, w->end_step), again);
}

static reg stage_of(struct writer *w, reg step) {
    return compute(w, B32, "mad.lo.s32 $, %s, %u, %s", remainder_of(w, step, COPIED_STAGES),
                   stage_bytes(w->variant->tile), w->tiles);
}

// While one stage is multiplied, the one before it may still be too, and the rest are being filled.
static void sum_copying_ahead(struct writer *w, struct fetcher fetchers[2]) {
    enum { LEAD = COPIED_STAGES - 2 };
    reg step = compute(w, B32, "mov.b32 $, %s", w->first_step);
    const char *again = new_label(w), *multiplied = new_label(w), *copied = new_label(w);
    place_label(w, again);
    emit(w, "@%s bra %s", compute(w, PRED, "setp.lt.u32 $, %s, %s", step, plus(w, w->first_step, LEAD)), multiplied);
    emit(w, "cp.async.wait_group %d", LEAD - 1);
    emit(w, "fence.proxy.async.shared::cta");
    emit(w, "bar.sync 0");
    multiply_stage(w, stage_of(w, plus(w, step, COPIED_STAGES - LEAD)));
    place_label(w, multiplied);
    emit(w, "@%s bra %s", compute(w, PRED, "setp.ge.u32 $, %s, %s", step, w->end_step), copied);
    for (enum axis side = ROWS; side <= COLUMNS; side++) {
        fetchers[side].copied_stage = stage_of(w, step);
        load_step(w, &fetchers[side], step);
    }
    place_label(w, copied);
    emit(w, "cp.async.commit_group");
    await_stages(w, 1);
    emit(w, "add.s32 %s, %s, 1", step, step);
    emit(w, "@%s bra %s", compute(w, PRED, "setp.lt.u32 $, %s, %s", step, plus(w, w->end_step, LEAD)), again);
    await_stages(w, 0);
    emit(w, "bar.sync 0");
}

void sum_fetching_by_threads(struct writer *w) {
    struct fetcher fetchers[2];
    for (enum axis side = ROWS; side <= COLUMNS; side++) prepare(w, &fetchers[side], side);
    (w->variant->copies_ahead ? sum_copying_ahead : sum_through_registers)(w, fetchers);
}
