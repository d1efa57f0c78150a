// Batch normalisation. Each kept element of the shares is a channel. For training, a first kernel adds up parts of each
// channel, and every team of the second adds up those parts for itself.
//
// The sums are those of d, d^2, dy and dy d, where d is x less a value near the mean, so that the variance loses no
// digits. That value is stored after the parts.

#define EACH_AT_ONCE(i) _Pragma("unroll") for (uint i = 0; i < ITEMS_AT_ONCE; i++)
#define EACH_TURN(first, shares, member)                                                                               \
    for (uint first = (member).first; first < (shares).summed.count; first += ITEMS_AT_ONCE * (member).stride)

// One past the end repeats the turn's first, so that it can be loaded.
struct item {
    bool exists;
    struct forms at;
    real x, other; // the addend, or dy
};

// Where ReLU followed, `y` is given, and shuts off `other`.
INLINE void load_turn(struct item *items, const struct shares *shares, const struct member *member, uint first,
                      global const number *x, global const number *other, int other_form, global const number *y) {
    EACH_AT_ONCE (i) {
        uint index = first + i * member->stride;
        items[i].exists = index < shares->summed.count;
        items[i].at = walk_on(&shares->summed, items[i].exists ? index : first, member->at);
        items[i].other = 0;
    }
    EACH_AT_ONCE (i) items[i].x = load(x + items[i].at.of[X]);
    if (other)
        EACH_AT_ONCE (i) items[i].other = load(other + items[i].at.of[other_form]);
    if (y)
        EACH_AT_ONCE (i) items[i].other = load(y + items[i].at.of[Y]) > 0 ? items[i].other : 0;
}

kernel void normalisation_sums(struct shares shares, global const number *x, global const number *dy,
                               global const number *y, global const real *saved_mean, global real4 *parts) {
    local real4 room[GROUP_ITEMS];
    struct member member = member_of(&shares);
    real near_mean = saved_mean ? saved_mean[member.at.of[PARAMETER]] : load(x + member.at.of[X]);
    real4 sums = 0;
    EACH_TURN (first, shares, member) {
        struct item items[ITEMS_AT_ONCE];
        load_turn(items, &shares, &member, first, x, dy, DY, y);
        EACH_AT_ONCE (i) {
            real d = items[i].x - near_mean;
            if (items[i].exists) sums += (real4)(d, d * d, items[i].other, items[i].other * d);
        }
    }
    sums = team_fold(&member, TOTAL, sums, room);
    if (member.leads) parts[member.part * shares.kept.count + member.kept] = sums;
    if (member.leads && !member.part) parts[shares.parts * shares.kept.count + member.kept].x = near_mean;
}

struct moments {
    real mean, variance;
    real dy_sum, dy_moment; // the second is about the mean
};

INLINE struct moments moments_of(const struct shares *shares, const struct member *member, global const real4 *parts,
                                 uint part_count, bool has_mean, local real4 *room) {
    real4 sums = 0;
    real near_mean = parts[part_count * shares->kept.count + member->kept].x;
    for (uint part = member->rank; part < part_count; part += member->team_size)
        sums += parts[part * shares->kept.count + member->kept];
    sums = team_fold(member, TOTAL, sums, room);
    real count = shares->summed.count, shift = has_mean ? 0 : sums.x / count, variance = sums.y / count - shift * shift;
    return (struct moments){near_mean + shift, variance < 0 ? 0 : variance, sums.z, sums.w - shift * sums.z};
}

INLINE void normalise(const struct shares *shares, const struct member *member, struct blend blend, real mean,
                      real scale, real bias, bool rectifies, global const number *x, global const number *z,
                      global number *y) {
    EACH_TURN (first, *shares, *member) {
        struct item items[ITEMS_AT_ONCE];
        load_turn(items, shares, member, first, x, z, ADDEND, NULL);
        EACH_AT_ONCE (i) {
            real value = (items[i].x - mean) * scale + bias + items[i].other;
            if (items[i].exists) BLEND(blend, y + items[i].at.of[RESULT], rectifies && value < 0 ? 0 : value);
        }
    }
}

kernel void normalisation_inference(struct shares shares, struct blend blend, double epsilon, global const real *scale,
                                    global const real *bias, global const real *mean, global const real *variance,
                                    global const number *x, global number *y) {
    struct member member = member_of(&shares);
    int own = member.at.of[PARAMETER];
    real factor = scale[own] * rsqrt(variance[own] + (real)epsilon);
    normalise(&shares, &member, blend, mean[own], factor, bias[own], false, x, NULL, y);
}

kernel void normalisation_training(struct shares shares, global const real4 *parts, uint part_count, struct blend blend,
                                   double epsilon, global const real *scale, global const real *bias,
                                   struct blend averaging, global real *running_mean, global real *running_variance,
                                   global real *saved_mean, global real *saved_inverse, int rectifies,
                                   global const number *x, global const number *z, global number *y) {
    local real4 room[GROUP_ITEMS];
    struct member member = member_of(&shares);
    struct moments moments = moments_of(&shares, &member, parts, part_count, false, room);
    int own = member.at.of[PARAMETER];
    real inverse = rsqrt(moments.variance + (real)epsilon), count = shares.summed.count;
    normalise(&shares, &member, blend, moments.mean, scale[own] * inverse, bias[own], rectifies, x, z, y);
    if (!member.leads || member.part) return;
    if (running_mean) BLEND(averaging, running_mean + own, moments.mean);
    if (running_variance) BLEND(averaging, running_variance + own, moments.variance * count / fmax(count - 1, 1));
    if (saved_mean) saved_mean[own] = moments.mean;
    if (saved_inverse) saved_inverse[own] = inverse;
}

kernel void normalisation_gradient(struct shares shares, global const real4 *parts, uint part_count, struct blend blend,
                                   double epsilon, global const real *scale, global const real *saved_inverse,
                                   struct blend parameter_blend, global real *dscale, global real *dbias,
                                   global const number *x, global const number *dy, global const number *y,
                                   global number *dz, global number *dx) {
    local real4 room[GROUP_ITEMS];
    struct member member = member_of(&shares);
    struct moments moments = moments_of(&shares, &member, parts, part_count, saved_inverse, room);
    int own = member.at.of[PARAMETER];
    real inverse = saved_inverse ? saved_inverse[own] : rsqrt(moments.variance + (real)epsilon);
    real count = shares.summed.count, factor = scale[own] * inverse;
    real dy_mean = moments.dy_sum / count, slope = moments.dy_moment * inverse * inverse / count;
    EACH_TURN (first, shares, member) {
        struct item items[ITEMS_AT_ONCE];
        load_turn(items, &shares, &member, first, x, dy, DY, y);
        EACH_AT_ONCE (i) {
            if (!items[i].exists) continue;
            if (dz) store(dz + items[i].at.of[ADDEND], items[i].other);
            BLEND(blend, dx + items[i].at.of[RESULT],
                  factor * (items[i].other - dy_mean - (items[i].x - moments.mean) * slope));
        }
    }
    if (!member.leads || member.part) return;
    BLEND(parameter_blend, dscale + own, moments.dy_moment * inverse);
    BLEND(parameter_blend, dbias + own, moments.dy_sum);
}
