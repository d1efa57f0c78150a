// Products in which an element is hardly used twice, as in a depthwise convolution. They need no tiles.

INLINE void finish(const struct thin_product *product, struct forms at, real sum, global const number *addend,
                   global const number *bias, global number *output) {
    at = advanced(at, 1, product->start);
    real value = (real)product->blend.alpha * sum;
    if ((real)product->blend.beta != 0) value += (real)product->blend.beta * load(addend + at.of[ADDEND]);
    if (bias) value += load(bias + at.of[BIAS]);
    store(output + at.of[OUTPUT], product->rectifies && value < 0 ? 0 : value);
}

// One run's sums for so many outputs, which share their right factor.
INLINE real4 run_sums(const struct thin_product *product, struct forms at, uint outputs, global const number *left,
                      global const number *right) {
    real4 sums = 0;
    at = advanced(at, 1, product->start);
    for (uint i = 0; i < product->run; i++, at = advanced(at, 1, product->run_steps)) {
        real4 values = 0;
#pragma unroll
        for (uint output = 0; output < outputs; output++) {
            struct forms own = advanced(at, output, product->bundle_steps);
            bool is_inside = true;
#pragma unroll
            for (uint side = 0; side < MOST_SIDES; side++)
                is_inside &= (uint)own.of[LEFT_COORDINATES + side] < product->limits[side];
            values[output] = is_inside ? load(left + own.of[LEFT]) : 0;
        }
        sums += values * (right ? load(right + at.of[RIGHT]) : 1);
    }
    return sums;
}

// For many outputs with short sums. A work-item takes a bundle of them.
kernel void thin_product_in_bundles(struct thin_product product, global const number *left, global const number *right,
                                    global const number *addend, global const number *bias, global number *output) {
    OWN_ELEMENT(product.shares.kept);
    real4 sums = 0;
    for (uint item = 0; item < product.shares.summed.count; item++)
        sums += run_sums(&product, walk_on(&product.shares.summed, item, at), BUNDLE, left, right);
#pragma unroll
    for (uint i = 0; i < BUNDLE; i++)
        finish(&product, advanced(at, i, product.bundle_steps), sums[i], addend, bias, output);
}

kernel void thin_product(struct thin_product product, global const number *left, global const number *right,
                         global const number *addend, global const number *bias, global number *output,
                         global real *parts) {
    local real4 room[GROUP_ITEMS];
    struct member member = member_of(&product.shares);
    real sum = 0;
    EACH_ITEM (item, product.shares, member) {
        sum += run_sums(&product, walk_on(&product.shares.summed, item, member.at), 1, left, right).x;
    }
    sum = team_fold(&member, TOTAL, sum, room).x;
    if (member.leads && parts) parts[member.part * product.shares.kept.count + member.kept] = sum;
    if (member.leads && !parts) finish(&product, member.at, sum, addend, bias, output);
}

kernel void add_thin_parts(struct thin_product product, global const number *addend, global const number *bias,
                           global number *output, global const real *parts) {
    OWN_ELEMENT(product.shares.kept);
    real sum = 0;
    for (uint part = 0; part < product.shares.parts; part++)
        sum += parts[part * product.shares.kept.count + get_global_id(0)];
    finish(&product, at, sum, addend, bias, output);
}
