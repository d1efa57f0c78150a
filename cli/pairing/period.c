// Each kernel is tried as the anchor: the one that is launched once in a step. Its launches cut a sequence into
// stretches, and the kind of stretch that recurs most is the usual step. Stretches are of one kind if they have the
// same launches in any order, which sums of hashes tell at once.
#include "cli/pairing/period.h"

#include "base/hash.h"
#include "base/names.h"

#include <string.h>

enum { LEAST_STEPS = 3 };
// The shares that a step must explain. One of a single kernel is more often chance, or a loop within the real step.
static const struct demand {
    double of_launches, of_best_anchor;
} on_several_kernels = {0.2, 0.6}, on_one_kernel = {0.51, 0.78};
static const double LEAST_USUAL = 0.3; // of the stretches
static const double MOST_STEPS = 0.6;  // what is in this share of the steps counts as in all

// A sequence, indexed.
struct track {
    struct sequence sequence;
    uint64_t *sums;      // of the hashes before each launch
    size_t *first_place; // by kernel, in `places`
    size_t *places;      // of each kernel's launches in turn
    uint32_t *tally;     // by kernel; zero between uses
    uint64_t *memo_keys; // by kernel
    struct names memo;   // what a kind of stretch explains with so many steps
};

struct stretch {
    uint64_t kind;
    size_t start, length;
};

// How well a kernel does as the anchor, in one track or in both.
struct trial {
    size_t steps;
    size_t explained; // launches
    size_t skips;     // stretches that are long enough to be two steps
    bool has_several_kernels;
    struct stretch usual;
};

static size_t launches_of(const struct track *track, uint32_t kernel) {
    return track->first_place[kernel + 1] - track->first_place[kernel];
}

static struct track make_track(struct sequence sequence, size_t kernel_count) {
    struct track track = {.sequence = sequence,
                          .sums = NEW_ARRAY(uint64_t, sequence.length + 1),
                          .first_place = NEW_ARRAY(size_t, kernel_count + 1),
                          .places = NEW_ARRAY(size_t, sequence.length + 1),
                          .tally = NEW_ARRAY(uint32_t, kernel_count + 1),
                          .memo_keys = NEW_ARRAY(uint64_t, kernel_count + 1)};
    for (size_t i = 0; i < sequence.length; i++) {
        track.sums[i + 1] = track.sums[i] + hash_word(hash_word(0, sequence.kernels[i]), 0);
        track.first_place[sequence.kernels[i]]++;
    }
    for (size_t kernel = 0; kernel < kernel_count; kernel++) track.first_place[kernel + 1] += track.first_place[kernel];
    for (size_t i = sequence.length; i-- > 0;) track.places[--track.first_place[sequence.kernels[i]]] = i;
    return track;
}

static void track_free(struct track *track) {
    free(track->sums);
    free(track->first_place);
    free(track->places);
    free(track->tally);
    free(track->memo_keys);
    names_free(&track->memo);
}

static struct stretch stretch_between(const struct track *track, size_t start, size_t end) {
    return (struct stretch){track->sums[end] - track->sums[start], start, end - start};
}

static int by_length_and_kind(const void *left, const void *right) {
    const struct stretch *a = left, *b = right;
    return (a->length > b->length) - (a->length < b->length) ?: (a->kind > b->kind) - (a->kind < b->kind);
}

static size_t run_length(const struct stretch *first, const struct stretch *end) {
    const struct stretch *next = first;
    while (next < end && next->kind == first->kind) next++;
    return next - first;
}

// The shortest of the common kinds, since every other step may have more. NULL if none is common. It sorts them.
static const struct stretch *find_usual(struct stretch *stretches, size_t count) {
    qsort(stretches, count, sizeof *stretches, by_length_and_kind);
    const struct stretch *end = stretches + count;
    size_t most = 0, run = 0;
    for (const struct stretch *at = stretches; at < end; at += run) {
        run = run_length(at, end);
        most = MAX(most, run);
    }
    if (most < 2 || (double)most < LEAST_USUAL * (double)count) return NULL;
    const struct stretch *usual = stretches;
    while ((run = run_length(usual, end)) < 2 || 2 * run < most) usual += run;
    return usual;
}

// The launches that the steps would hold, of the usual step's kernels that are launched often enough to be in them.
static size_t count_explained(struct track *track, struct stretch usual, size_t steps) {
    const uint32_t *kernels = track->sequence.kernels + usual.start;
    for (size_t i = 0; i < usual.length; i++) track->tally[kernels[i]]++;
    size_t explained = 0;
    for (size_t i = 0; i < usual.length; i++) {
        size_t expected = track->tally[kernels[i]] * steps, launches = launches_of(track, kernels[i]);
        if ((double)launches >= MOST_STEPS * (double)expected) explained += MIN(launches, expected);
        track->tally[kernels[i]] = 0;
    }
    return explained;
}

static struct trial try_anchor(struct track *track, uint32_t anchor) {
    struct trial trial = {.steps = launches_of(track, anchor)};
    if (trial.steps < LEAST_STEPS) return trial;
    const size_t *places = track->places + track->first_place[anchor];
    size_t count = trial.steps - 1;
    struct stretch *stretches = NEW_ARRAY(struct stretch, count);
    for (size_t i = 0; i < count; i++) stretches[i] = stretch_between(track, places[i], places[i + 1]);
    const struct stretch *usual = find_usual(stretches, count);
    if (usual) {
        trial.usual = *usual;
        trial.has_several_kernels = usual->length > 1;
        for (size_t i = 0; i < count; i++) trial.skips += 2 * stretches[i].length >= 3 * usual->length;
        // Most kernels of a step give the same stretch, which must not be walked for each of them.
        uint64_t *key = &track->memo_keys[anchor];
        *key = hash_word(usual->kind, trial.steps);
        trial.explained = names_find(&track->memo, (const char *)key, sizeof *key);
        if (trial.explained == NAME_ABSENT)
            names_set(&track->memo, (const char *)key, sizeof *key,
                      trial.explained = count_explained(track, *usual, trial.steps));
    }
    free(stretches);
    return trial;
}

static const struct demand *demand_on(struct trial trial) {
    return trial.has_several_kernels ? &on_several_kernels : &on_one_kernel;
}

// It explains nothing unless it does enough in each.
static struct trial try_in_both(struct track tracks[2], uint32_t anchor) {
    struct trial both = {0};
    for (struct track *track = tracks; track < tracks + 2; track++) {
        struct trial trial = try_anchor(track, anchor);
        if (!trial.explained ||
            (double)trial.explained < demand_on(trial)->of_launches * (double)track->sequence.length)
            return (struct trial){0};
        both.steps += trial.steps;
        both.explained += trial.explained;
        both.skips += trial.skips;
        both.has_several_kernels |= trial.has_several_kernels;
    }
    return both;
}

static size_t first_launch(const struct track *track, uint32_t kernel) {
    return track->places[track->first_place[kernel]];
}

// The step is the shortest that explains much: a sort in every tenth would explain all, with ten steps as one. Its
// best anchor misses no step, is not launched by the set-up too, and comes first.
static uint32_t choose_anchor(struct track tracks[2], size_t kernel_count) {
    struct trial *trials = NEW_ARRAY(struct trial, kernel_count + 1);
    size_t most_explained = 0, most_steps = 0;
    for (uint32_t kernel = 0; kernel < kernel_count; kernel++) {
        trials[kernel] = try_in_both(tracks, kernel);
        most_explained = MAX(most_explained, trials[kernel].explained);
    }
    for (struct trial *trial = trials; trial < trials + kernel_count; trial++) {
        if ((double)trial->explained < demand_on(*trial)->of_best_anchor * (double)most_explained) trial->steps = 0;
        most_steps = MAX(most_steps, trial->steps);
    }
    uint32_t best = NAME_ABSENT;
    for (uint32_t kernel = 0; kernel < kernel_count; kernel++) {
        const struct trial *trial = &trials[kernel];
        if (!trial->steps || (double)trial->steps < MOST_STEPS * (double)most_steps) continue;
        bool is_better = best == NAME_ABSENT                  ? true
                         : trial->skips != trials[best].skips ? trial->skips < trials[best].skips
                         : trial->steps != trials[best].steps
                             ? trial->steps < trials[best].steps
                             : first_launch(tracks, kernel) < first_launch(tracks, best);
        if (is_better) best = kernel;
    }
    free(trials);
    return best;
}

// The last step goes on while its launches fit into a usual one. It may have others among them, as the earlier steps
// had. Gives its end, and how many launches it lacks.
static size_t end_last_step(struct track *track, const uint32_t *usual, size_t first, size_t last, size_t *lacking) {
    const uint32_t *kernels = track->sequence.kernels;
    size_t end = last;
    for (size_t i = last; i < track->sequence.length; i++) {
        uint32_t kernel = kernels[i];
        if (usual[kernel]) {
            if (track->tally[kernel]++ == usual[kernel]) break;
            --*lacking;
            end = i + 1;
        } else if (first_launch(track, kernel) >= last || launches_of(track, kernel) < LEAST_STEPS ||
                   track->places[track->first_place[kernel + 1] - 2] < first) {
            break;
        } else if (!*lacking) {
            end = i + 1;
        }
    }
    return end;
}

// The place before the launches that the last step lacks, or before others that stand in for them, but not before
// `least`. The tally is still the last step's.
static size_t step_back(const struct track *track, const uint32_t *usual, size_t place, size_t lacking, size_t least) {
    size_t start = place;
    for (size_t found = 0; found < lacking; start--) {
        uint32_t kernel = start > least ? track->sequence.kernels[start - 1] : NAME_ABSENT;
        if (kernel == NAME_ABSENT || (usual[kernel] && track->tally[kernel] >= usual[kernel]))
            return MAX(start, place - lacking);
        found += usual[kernel] > 0;
    }
    return start;
}

// What the last step lacks comes before the anchor in each step.
static struct period cut_into_steps(struct track *track, uint32_t anchor, size_t kernel_count) {
    struct trial trial = try_anchor(track, anchor);
    struct period period = {.is_usual = NEW_ARRAY(bool, trial.steps + 1), .usual = NEW_ARRAY(uint32_t, kernel_count)};
    for (size_t i = 0; i < trial.usual.length; i++) period.usual[track->sequence.kernels[trial.usual.start + i]]++;
    const size_t *places = track->places + track->first_place[anchor];
    size_t lacking = trial.usual.length;
    size_t end = end_last_step(track, period.usual, places[0], places[trial.steps - 1], &lacking);
    if (lacking > places[0]) lacking = 0; // then the run ended within a step
    for (size_t i = 0; i < trial.steps; i++)
        array_push(&period.starts, step_back(track, period.usual, places[i], lacking, i ? places[i - 1] + 1 : 0));
    array_push(&period.starts, end);
    for (size_t i = 0; i < trial.steps; i++)
        period.is_usual[i] =
            stretch_between(track, period.starts.items[i], period.starts.items[i + 1]).kind == trial.usual.kind;
    return period;
}

bool find_periods(const struct sequence sequences[2], size_t kernel_count, struct period periods[2]) {
    struct track tracks[] = {make_track(sequences[0], kernel_count), make_track(sequences[1], kernel_count)};
    uint32_t anchor = choose_anchor(tracks, kernel_count);
    for (int side = 0; side < 2; side++) {
        periods[side] =
            anchor == NAME_ABSENT ? (struct period){0} : cut_into_steps(&tracks[side], anchor, kernel_count);
        track_free(&tracks[side]);
    }
    return anchor != NAME_ABSENT;
}

void period_free(struct period *period) {
    array_free(&period->starts);
    free(period->is_usual);
    free(period->usual);
}
