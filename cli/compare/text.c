#include "cli/compare/formats.h"

#define PAIRING_HINT "--pair NAME_IN_A=NAME_IN_B pairs two kernels, and --stage NAME=REGEX takes several as one."

enum { MOST_SETTINGS = 8, MOST_SETTINGS_IN_BRIEF = 3, MOST_UNPAIRED_IN_BRIEF = 4 };

static void print_file(const char *letter, const struct recording *recording) {
    printf("%s: %s", letter, recording->path);
    if (recording->processes.count) {
        char *title = process_title(&recording->processes, 0);
        printf(", from %s", title);
        free(title);
    }
    if (recording->processes.count > 1) printf(" and %zu more", recording->processes.count - 1);
    putchar('\n');
}

static void print_settings(const struct kernel_pair *kernel, size_t most) {
    json_t *settings = differing_settings(kernel->a, kernel->b), *values = NULL;
    const char *key = NULL;
    size_t shown = 0;
    json_object_foreach (settings, key, values) {
        if (shown++ == most) break;
        char *text = describe_setting(key, values, true);
        printf("   %s in A\n", text);
        free(text);
    }
    if (shown > most) printf("   and %zu more keys differ\n", json_object_size(settings) - most);
    json_decref(settings);
}

static void print_files(const struct pairing *pairing, size_t most_settings) {
    for (int side = 0; side < 2; side++) print_file(pairing->letters[side], pairing->runs[side]);
    array_each (kernel, &pairing->kernels) {
        if (!is_paired(kernel)) continue;
        print_settings(kernel, most_settings);
        break;
    }
}

// Too many for a first screen are in its ranking. Returns whether each run has some.
static bool print_unpaired(const struct pairing *pairing, size_t most) {
    size_t count[2] = {0};
    array_each (kernel, &pairing->kernels) count[!kernel->a] += !is_paired(kernel) && !kernel->stage;
    bool are_listed = count[0] + count[1] <= most;
    if (count[0] + count[1] && are_listed) puts("\nUnpaired");
    array_each (kernel, &pairing->kernels) {
        if (is_paired(kernel) || kernel->stage || !are_listed) continue;
        const struct launch_pair *first = kernel->pairs.items[0];
        printf("  only in %s: %s (launch %lu", pairing->letters[!kernel->a], (kernel->a ?: kernel->b)->kernel,
               (first->a ?: first->b)->id);
        if (kernel->pairs.count > 1) printf(" and %zu more", kernel->pairs.count - 1);
        puts(")");
    }
    return count[0] && count[1];
}

static void print_in_full(void *context, const struct comparison *comparison) {
    (void)context;
    print_comparison(comparison, EVERYTHING);
}

static void print_in_brief(const struct overview *overview) {
    const struct pairing *pairing = overview->pairing;
    bool is_one_kernel =
        pairing->kernels.count == 1 && is_paired(pairing->kernels.items) && overview->parts.items->kind == PART_KERNEL;
    print_first_screen(overview, is_one_kernel);
    if (is_one_kernel) {
        print_comparison(overview->comparisons, WHAT_DIFFERS);
        return;
    }
    bool could_pair = print_unpaired(pairing, MOST_UNPAIRED_IN_BRIEF);
    puts("\n--kernel REGEX shows a kernel's counters and source lines side by side, and --details shows all.");
    if (could_pair) puts(PAIRING_HINT);
    if (pairing->runs[0]->has_ranges && pairing->runs[1]->has_ranges && !pairing->runs[0]->view->depth)
        puts("--by-range DEPTH ranks the NVTX ranges in place of the kernels.");
}

void print_text(const struct request *request) {
    const struct pairing *pairing = request->overview->pairing;
    print_files(pairing, request->wants_details ? MOST_SETTINGS : MOST_SETTINGS_IN_BRIEF);
    if (!pairing->kernels.count) {
        puts(pairing->runs[0]->launches.count || pairing->runs[1]->launches.count ? "\nNo launch matches --kernel."
                                                                                  : "\nNeither file has a launch.");
    } else if (!request->wants_details) {
        print_in_brief(request->overview);
    } else {
        if (request->is_whole)
            print_first_screen(request->overview, true);
        else
            print_pairings(request->overview, SIZE_MAX);
        each_comparison(request, print_in_full, NULL);
        if (print_unpaired(pairing, SIZE_MAX)) puts("  " PAIRING_HINT);
    }
}
