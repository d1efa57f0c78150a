#include "device/queues/self_start.h"

#include "base/host/bell.h"
#include "base/host/clock.h"
#include "device/queues/engine_thread.h"
#include "device/queues/timeline.h"

// Work starts once the program has made no call for so many seconds.
static const double pauses[] = {[MAY_WATCH] = 0.25, [EXPECTS] = 0.02};
static const double shortest_pause = 0.0005;

enum {
    // However busy the program keeps, the oldest work lies untouched for at most so many pauses.
    MOST_PAUSES = 10,
    // After so many starts in a row the program is known to wait without calls, and each halves the pause.
    FULL_PAUSE_STARTS = 2,
};

static struct self_start {
    enum interest interest;
    bool is_running;
    double last_call, slept; // the second since an old command finished
    uint64_t first_young;    // the number of the first command that was queued since then
    unsigned starts;         // since a call advanced time
} state;

static double pause_seconds(void) {
    int halvings = (int)MAX(state.starts, FULL_PAUSE_STARTS) - FULL_PAUSE_STARTS;
    return MAX(ldexp(pauses[state.interest], -halvings), shortest_pause);
}

static void begin_to_age(void) {
    state.slept = 0;
    state.first_young = timeline_commands_queued();
}

void self_start_note_interest(enum interest interest) {
    if (interest <= state.interest || !timeline_backlog()) return;
    state.interest = interest;
    state.last_call = host_seconds();
    begin_to_age();
    engine_thread_wake_by(state.last_call + pause_seconds());
}

void self_start_note_call(bool advances) {
    if (state.interest) state.last_call = host_seconds();
    if (advances) state.starts = 0;
}

void self_start_note_finish(uint64_t command_number) {
    if (command_number < state.first_young) begin_to_age();
    if (timeline_backlog()) return;
    state.interest = NO_INTEREST;
    state.is_running = false;
}

bool self_start_is_due(double *ask_again) {
    *ask_again = FOR_EVER;
    if (!state.interest || state.is_running) return state.is_running;
    double now = host_seconds(), pause = pause_seconds();
    *ask_again = MIN(state.last_call + pause, now + MOST_PAUSES * pause - state.slept);
    state.is_running = *ask_again <= now;
    state.starts += state.is_running;
    return state.is_running;
}

bool self_start_is_running(void) { return state.is_running; }

void self_start_note_sleep(double seconds) { state.slept += MIN(seconds, pause_seconds()); }

void self_start_after_fork(void) { state = (struct self_start){0}; }
