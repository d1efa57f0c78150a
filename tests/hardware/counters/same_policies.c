// A plug-in with the policies that the model inlines, under other names.
#include "timing/policy/plugin.h"

extern const struct tw_policy greedy_oldest_scheduler, greedy_youngest_scheduler, hashed_address_map, hashed_index;

static struct tw_policy copies[4];
static const struct tw_policy *const policies[] = {&copies[0], &copies[1], &copies[2], &copies[3], NULL};

__attribute__((constructor)) static void copy_policies(void) {
    const struct tw_policy *const originals[] = {&greedy_oldest_scheduler, &greedy_youngest_scheduler,
                                                 &hashed_address_map, &hashed_index};
    static const char *const names[] = {"same-greedy-oldest", "same-greedy-youngest", "same", "same"};
    for (unsigned i = 0; i < 4; i++) {
        copies[i] = *originals[i];
        copies[i].name = names[i];
    }
}

TW_PLUGIN(.name = "same", .policies = policies);
