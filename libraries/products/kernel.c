// A whole kernel. The grid's x counts the tiles, rows first, and then the batches. Its y counts the parts of the depth.
#include "libraries/products/writer.h"

unsigned block_threads(const struct variant *variant) {
    return tile_threads(variant->tile) + (variant->uses_tma ? 32 : 0);
}

char *kernel_name(const struct variant *variant) {
    static const char *const multipliers[] = {[BY_FMA] = "fma", [BY_MMA] = "mma", [BY_WGMMA] = "wgmma"};
    if (variant->multiplier == BY_NONE) return must_strdup("add_split_products");
    const struct factor_form *form = variant->factors;
    return must_format("product_%s_%s%s_%ux%u", type_name(form->stored_type == NUMBER_TF32 ? NUMBER_TF32 : form->type),
                       multipliers[variant->multiplier], variant->uses_tma ? "_tma" : "", variant->tile.sides[ROWS],
                       variant->tile.sides[COLUMNS]);
}

static void find_own_work(struct writer *w) {
    w->thread = compute(w, B32, "mov.u32 $, %%tid.x");
    w->lane = compute(w, B32, "and.b32 $, %s, 31", w->thread);
    w->warp = compute(w, B32, "shr.u32 $, %s, 5", w->thread);
    w->barriers = compute(w, B32, "mov.u32 $, shared");
    w->tiles = compute(w, B32, "add.s32 $, %s, %d", w->barriers, BARRIER_BYTES);
    w->batch = compute(w, B32, "mov.u32 $, %%ctaid.x");
    for (enum axis side = ROWS; side <= COLUMNS; side++)
        w->origins[side] = compute(w, B32, "mul.lo.s32 $, %s, %u", take_digit(w, &w->batch, AT(tiles[side])),
                                   w->variant->tile.sides[side]);
    w->part = compute(w, B32, "mov.u32 $, %%ctaid.y");
    w->first_step = compute(w, B32, "mul.lo.s32 $, %s, %s", w->part, ARGUMENT_32(w, part_steps));
    reg end = compute(w, B32, "add.s32 $, %s, %s", w->first_step, ARGUMENT_32(w, part_steps));
    w->end_step = compute(w, B32, "min.u32 $, %s, %s", end, ARGUMENT_32(w, steps));
}

char *kernel_ptx(const struct variant *variant, const char *name) {
    char *body = NULL;
    size_t length;
    struct writer w = {variant, .body = open_memstream(&body, &length)};
    find_own_work(&w);
    if (variant->multiplier != BY_NONE) {
        for (unsigned i = 0; i < sum_count(variant); i++) w.sums[i] = zero(&w, class_of(variant->sum_type));
        (variant->uses_tma ? sum_fetching_by_tma : sum_fetching_by_threads)(&w);
    }
    finish_tile(&w);
    emit(&w, "exit");
    fclose(w.body);
    char *text = module_text(&w, name, block_threads(variant), body);
    free(body);
    arena_free(&w.names);
    return text;
}
