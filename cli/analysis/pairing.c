#include "cli/analysis/pairing.h"

#include "base/fifo.h"
#include "device/config/text.h"

#include <assert.h>
#include <string.h>

// Kernel names fall into classes, which renames join. Within a class, launches pair in order.
struct name_class {
    uint32_t joined_to;   // itself for the one that stands for the class
    FIFO(size_t) waiting; // positions of B's launches
};

struct classes {
    struct names numbers[2]; // by A's names and by B's
    ARRAY(struct name_class) all;
};

static const struct kernel_group *group_named(const struct recording *recording, const char *name, size_t length) {
    array_each (group, &recording->groups)
        if (strlen(group->kernel) == length && !memcmp(group->kernel, name, length)) return group;
    return NULL;
}

// A C++ name may hold an '=' itself, so each is tried.
static bool split_rename(const char *rename, const struct recording *a, const struct recording *b,
                         const char *names[2]) {
    for (const char *sign = strchr(rename, '='); sign; sign = strchr(sign + 1, '=')) {
        const struct kernel_group *first = group_named(a, rename, sign - rename),
                                  *second = group_named(b, sign + 1, strlen(sign + 1));
        if (!first || !second) continue;
        names[0] = first->kernel;
        names[1] = second->kernel;
        return true;
    }
    return false;
}

bool check_rename(const char *rename, const struct recording *a, const struct recording *b, struct reason *why) {
    const char *names[2], *sign = strchr(rename, '=');
    if (split_rename(rename, a, b, names)) return true;
    if (!sign) return because(why, "--pair is '%s'; give a kernel of each file, as in --pair 'gemm<16>=gemm'", rename);
    bool first_is_known = group_named(a, rename, sign - rename);
    const struct recording *lacking = first_is_known ? b : a;
    char *name = first_is_known ? must_strdup(sign + 1) : must_format("%.*s", (int)(sign - rename), rename);
    struct nearest nearest = {.typed = name};
    array_each (group, &lacking->groups) nearest_offer(&nearest, group->kernel);
    because(why, "--pair %s: %s has no kernel '%s'%s%s%s", rename, lacking->path, name,
            nearest.name ? "; did you mean '" : "", nearest.name ?: "", nearest.name ? "'?" : "");
    free(name);
    return false;
}

static struct name_class *class_of(struct classes *classes, bool in_b, const char *name) {
    uint32_t number = names_find(&classes->numbers[in_b], name, strlen(name));
    if (number == NAME_ABSENT) {
        names_set(&classes->numbers[in_b], name, strlen(name), number = classes->all.count);
        array_push(&classes->all, {.joined_to = number});
    }
    assert(number < classes->all.count && classes->all.items);
    while (classes->all.items[number].joined_to != number) number = classes->all.items[number].joined_to;
    return &classes->all.items[number];
}

static void join(struct classes *classes, const char *in_a, const char *in_b) {
    uint32_t first = class_of(classes, false, in_a)->joined_to;
    class_of(classes, true, in_b)->joined_to = first;
}

// A name that a rename mentions no longer pairs with its namesake.
static void form_classes(struct classes *classes, const struct pairing *pairing, struct pairing_rules rules) {
    const char *names[2];
    for (size_t i = 0; i < rules.rename_count; i++)
        if (split_rename(rules.renames[i], pairing->a, pairing->b, names)) join(classes, names[0], names[1]);
    array_each (group, &pairing->a->groups) {
        size_t length = strlen(group->kernel);
        if (names_find(&classes->numbers[0], group->kernel, length) == NAME_ABSENT &&
            names_find(&classes->numbers[1], group->kernel, length) == NAME_ABSENT)
            join(classes, group->kernel, group->kernel);
    }
}

static void add_pair(struct pairing *pairing, struct pairing_rules rules, struct launch_pair pair) {
    if (!(pair.a && matches(rules.kernels, group_of(pairing->a, pair.a)->kernel)) &&
        !(pair.b && matches(rules.kernels, group_of(pairing->b, pair.b)->kernel)))
        return;
    array_push(&pairing->launches, pair);
    if (pair.a && group_of(pairing->a, pair.a)->timed) pairing->a_ns += pair.a->measures.of[M_NANOSECONDS];
    if (pair.b && group_of(pairing->b, pair.b)->timed) pairing->b_ns += pair.b->measures.of[M_NANOSECONDS];
}

static void group_pairs(struct pairing *pairing) {
    struct names numbers = {0};
    uint32_t(*keys)[2] = must_calloc(pairing->launches.count + 1, sizeof *keys);
    array_each (pair, &pairing->launches) {
        uint32_t *key = keys[pair - pairing->launches.items];
        key[0] = pair->a ? pair->a->group : NAME_ABSENT;
        key[1] = pair->b ? pair->b->group : NAME_ABSENT;
        pair->kernel_pair = names_find(&numbers, (const char *)key, sizeof *keys);
        if (pair->kernel_pair == NAME_ABSENT) {
            names_set(&numbers, (const char *)key, sizeof *keys, pair->kernel_pair = pairing->kernels.count);
            array_push(&pairing->kernels, {.a = pair->a ? group_of(pairing->a, pair->a) : NULL,
                                           .b = pair->b ? group_of(pairing->b, pair->b) : NULL});
        }
        array_push(&pairing->kernels.items[pair->kernel_pair].pairs, pair);
    }
    names_free(&numbers);
    free(keys);
}

void pair_launches(struct pairing *pairing, const struct recording *a, const struct recording *b,
                   struct pairing_rules rules) {
    *pairing = (struct pairing){.a = a, .b = b};
    struct classes classes = {0};
    form_classes(&classes, pairing, rules);
    array_each (launch, &b->launches) {
        struct name_class *class = class_of(&classes, true, group_of(b, launch)->kernel);
        fifo_push(&class->waiting, launch - b->launches.items);
    }
    array_each (launch, &a->launches) {
        struct name_class *class = class_of(&classes, false, group_of(a, launch)->kernel);
        struct launch_pair pair = {
            .a = launch, .b = fifo_length(&class->waiting) ? &b->launches.items[*fifo_front(&class->waiting)] : NULL};
        if (pair.b) fifo_drop(&class->waiting, 1);
        add_pair(pairing, rules, pair);
    }
    array_each (class, &classes.all) {
        for (size_t i = class->waiting.first; i < class->waiting.count; i++)
            add_pair(pairing, rules, (struct launch_pair){.b = &b->launches.items[class->waiting.items[i]]});
        fifo_free(&class->waiting);
    }
    names_free(&classes.numbers[0]);
    names_free(&classes.numbers[1]);
    array_free(&classes.all);
    group_pairs(pairing);
}

void pairing_free(struct pairing *pairing) {
    array_each (kernel, &pairing->kernels) array_free(&kernel->pairs);
    array_free(&pairing->kernels);
    array_free(&pairing->launches);
}
