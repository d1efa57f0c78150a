#include "cli/pairing/pairing.h"

#include <assert.h>

#include "base/fifo.h"

typedef FIFO(const struct recorded_launch *) launch_queue;

static void add_pair(struct pairing *pairing, bool *const is_wanted[2], struct launch_pair pair) {
    if (!(pair.a && is_wanted[0][pair.a->group]) && !(pair.b && is_wanted[1][pair.b->group])) return;
    array_push(&pairing->launches, pair);
    for (int side = 0; side < 2; side++) {
        const struct recorded_launch *launch = side ? pair.b : pair.a;
        if (launch && group_of(pairing->runs[side], launch)->timed)
            pairing->sum_ns[side] += launch->measures.of[M_NANOSECONDS];
    }
}

static void pair_in_order(struct pairing *pairing, bool *const is_wanted[2]) {
    const struct families *families = &pairing->families;
    launch_queue *waiting = NEW_ARRAY(launch_queue, families->likeness.count + 1); // B's, by family
    array_each (launch, &pairing->runs[1]->launches) fifo_push(&waiting[families->of_group[1][launch->group]], launch);
    array_each (launch, &pairing->runs[0]->launches) {
        launch_queue *partners = &waiting[families->of_group[0][launch->group]];
        struct launch_pair pair = {.a = launch, .b = fifo_length(partners) ? *fifo_front(partners) : NULL};
        if (pair.b) fifo_drop(partners, 1);
        add_pair(pairing, is_wanted, pair);
    }
    array_each (launch, &pairing->runs[1]->launches) {
        launch_queue *left = &waiting[families->of_group[1][launch->group]];
        if (!fifo_length(left) || *fifo_front(left) != launch) continue;
        fifo_drop(left, 1);
        add_pair(pairing, is_wanted, (struct launch_pair){.b = launch});
    }
    for (size_t i = 0; i < families->likeness.count; i++) fifo_free(&waiting[i]);
    free(waiting);
}

static struct kernel_pair kernel_pair_of(const struct pairing *pairing, const struct pairing_rules *rules,
                                         const struct launch_pair *pair) {
    const struct kernel_group *a = pair->a ? group_of(pairing->runs[0], pair->a) : NULL,
                              *b = pair->b ? group_of(pairing->runs[1], pair->b) : NULL;
    assert(pair->a || pair->b);
    return (struct kernel_pair){.a = a,
                                .b = b,
                                .family = pairing->families.of_group[!pair->a][(pair->a ?: pair->b)->group],
                                .stage = stage_of(rules, a) ?: stage_of(rules, b)};
}

static void group_pairs(struct pairing *pairing, const struct pairing_rules *rules) {
    struct names numbers = {0};
    uint32_t(*keys)[2] = must_calloc(pairing->launches.count + 1, sizeof *keys);
    array_each (pair, &pairing->launches) {
        uint32_t *key = keys[pair - pairing->launches.items];
        key[0] = pair->a ? pair->a->group : NAME_ABSENT;
        key[1] = pair->b ? pair->b->group : NAME_ABSENT;
        pair->kernel_pair = names_find(&numbers, (const char *)key, sizeof *keys);
        if (pair->kernel_pair == NAME_ABSENT) {
            names_set(&numbers, (const char *)key, sizeof *keys, pair->kernel_pair = pairing->kernels.count);
            array_push(&pairing->kernels, kernel_pair_of(pairing, rules, pair));
        }
        array_push(&pairing->kernels.items[pair->kernel_pair].pairs, pair);
    }
    names_free(&numbers);
    free(keys);
}

// By group.
static bool *find_wanted(const struct recording *run, const regex_t *kernels) {
    bool *is_wanted = NEW_ARRAY(bool, run->groups.count + 1);
    for (size_t i = 0; i < run->groups.count; i++) is_wanted[i] = matches(kernels, run->groups.items[i].kernel);
    return is_wanted;
}

void pair_launches(struct pairing *pairing, const struct recording *a, const struct recording *b, const char *letter,
                   const struct pairing_rules *rules) {
    *pairing = (struct pairing){.runs = {a, b}, .letters = {"A", letter}};
    struct rename *renames = NEW_ARRAY(struct rename, rules->rename_count + 1);
    size_t count = 0;
    for (size_t i = 0; i < rules->rename_count; i++) count += split_rename(rules->renames[i], a, b, &renames[count]);
    find_families(&pairing->families, pairing->runs, renames, count);
    bool *is_wanted[] = {find_wanted(a, &rules->kernels), find_wanted(b, &rules->kernels)};
    pair_in_order(pairing, is_wanted);
    group_pairs(pairing, rules);
    free(is_wanted[0]);
    free(is_wanted[1]);
    free(renames);
}

void pairing_free(struct pairing *pairing) {
    array_each (kernel, &pairing->kernels) array_free(&kernel->pairs);
    array_free(&pairing->kernels);
    array_free(&pairing->launches);
    families_free(&pairing->families);
}
