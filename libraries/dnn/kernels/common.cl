// What all of cuDNN's kernels use. `number` and `result` are types in memory, where ushort stands for bfloat16, and
// `real` is that of the arithmetic. A pointer is NULL for a tensor that is absent.

#define OVERLOAD static __attribute__((overloadable))
#define INLINE static __attribute__((always_inline))

OVERLOAD real load(global const float *at) { return *at; }
OVERLOAD real load(global const double *at) { return *at; }
OVERLOAD real load(global const half *at) { return vload_half(0, at); }
OVERLOAD real load(global const ushort *at) { return from_bfloat16(*at); }
OVERLOAD void store(global float *at, real value) { *at = value; }
OVERLOAD void store(global double *at, real value) { *at = value; }
OVERLOAD void store(global half *at, real value) { vstore_half(value, 0, at); }
OVERLOAD void store(global ushort *at, real value) { *at = to_bfloat16(value); }

#define BLEND(blend, at, value)                                                                                        \
    store(at, (real)(blend).alpha * (value) + ((real)(blend).beta != 0 ? (real)(blend).beta * load(at) : 0))

INLINE struct forms advanced(struct forms at, int count, struct forms steps) {
#pragma unroll
    for (int i = 0; i < FORMS; i++) at.of[i] += count * steps.of[i];
    return at;
}

// Unrolled, so that the walk stays among the kernel's parameters.
INLINE struct forms walk_on(const struct walk *walk, uint index, struct forms at) {
#pragma unroll
    for (uint i = 0; i < MOST_RANK; i++) {
        uint rest = i + 1 < walk->rank ? index / walk->extents[i] : 0;
        at = advanced(at, index - rest * walk->extents[i], walk->steps[i]);
        if (i + 1 >= walk->rank) break;
        index = rest;
    }
    return at;
}

// Declares `at`, the forms of the work-item's own element, or returns.
#define OWN_ELEMENT(walk)                                                                                              \
    if (get_global_id(0) >= (walk).count) return;                                                                      \
    struct forms at = walk_on(&(walk), get_global_id(0), (struct forms){0})

// A work-item's place in its team. A team past the last kept element stands by, with nothing to sum and no leader.
struct member {
    uint kept, part, rank, team_size;
    uint neighbour;     // how far off the next of its team is in the work-group
    uint first, stride; // of its items
    bool leads;
    struct forms at; // of the kept element
};

INLINE struct member member_of(const struct shares *shares) {
    uint thread = get_local_id(0), size = shares->team_size, teams = GROUP_ITEMS >> (31 - clz(size));
    uint groups = (shares->kept.count + teams - 1) / teams, group = get_group_id(0);
    uint neighbour = shares->is_across ? teams : 1, rank = thread >> (31 - clz(neighbour)) & (size - 1);
    uint kept = group % groups * teams + (shares->is_across ? thread & (teams - 1) : thread >> (31 - clz(size)));
    bool works = kept < shares->kept.count;
    struct member member = {works ? kept : 0, group / groups, rank, size, neighbour};
    member.first = works ? member.part * size + rank : shares->summed.count;
    member.stride = shares->parts * size;
    member.leads = works && !rank;
    member.at = walk_on(&shares->kept, member.kept, (struct forms){0});
    return member;
}

#define EACH_ITEM(item, shares, member)                                                                                \
    for (uint item = (member).first; item < (shares).summed.count; item += (member).stride)

enum fold { TOTAL, LARGEST };

// The whole work-group calls this. Each member gets its team's result. `room` has GROUP_ITEMS places.
INLINE real4 team_fold(const struct member *member, enum fold fold, real4 value, local real4 *room) {
    if (member->team_size == 1) return value;
    local real4 *own = room + get_local_id(0);
    for (uint left = member->team_size; left; left /= 2) {
        if (member->rank < left && left < member->team_size) {
            real4 other = own[left * member->neighbour];
            value = fold == TOTAL ? value + other : fmax(value, other);
        }
        if (member->rank < left) *own = value;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    value = *(own - member->rank * member->neighbour);
    barrier(CLK_LOCAL_MEM_FENCE);
    return value;
}
