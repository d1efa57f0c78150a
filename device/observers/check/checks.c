#include "device/observers/check/checks.h"

#include "device/config/settings.h"
#include "device/config/text.h"
#include "device/memory/address_space.h"
#include "device/observers/check/buffers.h"
#include "device/observers/check/findings.h"
#include "timing/chip.h"

const char *const check_names[CHECK_COUNT] = {"memory", "race", "init", "sync"};

static unsigned checks_on;

static bool read_name(const char *name, unsigned *checks, struct reason *why) {
    unsigned named = strcasecmp(name, "all") ? 0 : low_bits(CHECK_COUNT);
    struct nearest nearest = {.typed = name};
    nearest_offer(&nearest, "all");
    for (enum check check = 0; check < CHECK_COUNT; check++) {
        if (!strcasecmp(name, check_names[check])) named = 1U << check;
        nearest_offer(&nearest, check_names[check]);
    }
    *checks |= named;
    return named || because(why,
                            "--check (TWINWARP_CHECK) has no check '%s'; did you mean '%s'? Give any of "
                            "memory,race,init,sync, or all",
                            name, nearest.name);
}

bool checks_read(const char *list, unsigned *checks, struct reason *why) {
    if (!list) return true;
    char *copy = must_strdup(list), *rest = copy;
    bool ok = true;
    for (const char *name = NULL; ok && (name = setting_next_item(&rest, ','));) ok = read_name(name, checks, why);
    free(copy);
    return ok;
}

bool checks_attach(unsigned checks, struct reason *why) {
    static const struct observer *const checkers[] = {&memory_checker, &race_checker, &init_checker, &sync_checker};
    checks_on = checks;
    if (!checks) return true;
    if (check_is_on(CHECK_MEMORY)) memory_use_guard_zones();
    bool ok = buffers_attach(why);
    each_bit (check, checks) ok = ok && observer_attach(checkers[check], NULL, why);
    if (check_is_on(CHECK_RACE))
        ok = ok && observer_attach(&overlap_checker, NULL, why) && observer_attach(&register_checker, NULL, why);
    if (check_is_on(CHECK_SYNC)) ok = ok && observer_attach(&byte_count_checker, NULL, why);
    return ok && observer_attach(&findings_keeper, NULL, why);
}

bool check_is_on(enum check check) { return checks_on >> check & 1; }

block_states block_states_create(const struct observed_launch *launch) {
    return must_calloc(launch->chip->config->gpu_sms, sizeof *(block_states)NULL);
}

void block_states_free(void *states, const struct observed_launch *launch) {
    (void)launch;
    free(states);
}

bool uses_async_proxy(const struct ir_kernel *kernel) {
    array_each (op, &kernel->ops)
        if (op->inst->opcode == IR_WGMMA || ir_ops[op->inst->opcode].unit == IR_UNIT_BULK) return true;
    return false;
}
