// Products in which an element is hardly used twice, as in a depthwise convolution. They need no tiles.

INLINE void finish(const struct thin_product *product, struct forms at, real sum, global const number *addend,
                   global const number *bias, global number *output) {
    at = advanced(at, 1, product->start);
    real value = (real)product->blend.alpha * sum;
    if ((real)product->blend.beta != 0) value += (real)product->blend.beta * load(addend + at.of[ADDEND]);
    if (bias) value += load(bias + at.of[BIAS]);
    store(output + at.of[OUTPUT], product->rectifies && value < 0 ? 0 : value);
}

kernel void thin_product(struct thin_product product, global const number *left, global const number *right,
                         global const number *addend, global const number *bias, global number *output,
                         global real *parts) {
    local real4 room[GROUP_ITEMS];
    struct member member = member_of(&product.shares);
    real sum = 0;
    EACH_ITEM(item, product.shares, member) {
        struct forms at = walk_on(&product.shares.summed, item, advanced(member.at, 1, product.start));
        for (uint i = 0; i < product.run; i++, at = advanced(at, 1, product.run_steps)) {
            bool is_inside = true;
#pragma unroll
            for (uint side = 0; side < MOST_SIDES; side++)
                is_inside &= (uint)at.of[LEFT_COORDINATES + side] < product.limits[side];
            real weight = right ? load(right + at.of[RIGHT]) : 1;
            sum += weight * (is_inside ? load(left + at.of[LEFT]) : 0);
        }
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
