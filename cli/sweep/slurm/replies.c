#include "cli/sweep/slurm/replies.h"

#include "base/alloc.h"
#include "base/words.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { DEFAULT_ARRAY_SIZE = 1001 };

// Finds "name = 12" or "name=12".
static size_t number_after(const char *text, const char *name, size_t absent) {
    const char *found = strstr(text, name);
    if (!found) return absent;
    found += strlen(name);
    return strtoull(found + strspn(found, " ="), NULL, 10);
}

struct slurm_limits slurm_parse_limits(const char *config) {
    // MaxArraySize bounds the index, which starts at 0, and max_array_tasks the count.
    size_t size = number_after(config, "MaxArraySize", DEFAULT_ARRAY_SIZE);
    return (struct slurm_limits){.array_tasks = MIN(size, number_after(config, "max_array_tasks", size)),
                                 .jobs = number_after(config, "MaxJobCount", SIZE_MAX)};
}

bool slurm_parse_job(const char *line, struct slurm_job *job) {
    char *end = NULL;
    line += strspn(line, " \t");
    uint64_t number = isdigit((unsigned char)*line) ? strtoull(line, &end, 10) : 0;
    if (!number) return false;
    const char *cluster = end + (*end == ';');
    size_t length = *end == ';' ? strcspn(cluster, " \t\r\n") : 0;
    if (!strchr("\n", cluster[length + strspn(cluster + length, " \t\r")])) return false;
    *job = (struct slurm_job){.number = number};
    snprintf(job->cluster, sizeof job->cluster, "%.*s", (int)length, cluster);
    return true;
}

// A site's banners and warnings may stand around it, and a site's wrapper may ignore --parsable.
bool slurm_find_job(char *output, struct slurm_job *job) {
    static const char sentence[] = "Submitted batch job ";
    bool found = false;
    for (char *line = NULL; (line = strsep(&output, "\n"));) {
        const char *cluster = strstr(line, " on cluster ");
        char *plain = strncmp(line, sentence, strlen(sentence))
                          ? must_strdup(line)
                          : must_format("%llu;%s", strtoull(line + strlen(sentence), NULL, 10),
                                        cluster ? strrchr(line, ' ') + 1 : "");
        found |= slurm_parse_job(plain, job);
        free(plain);
    }
    return found;
}

// Such as "7", "12_7" or "12_[0-8:2,11%4]". A job that is no array has none.
static void visit_indices(const char *array, const char *indices, const char *state, task_visitor *visit,
                          void *context) {
    const char *mark = strchr(indices, '_');
    char *at = (char *)(mark ? mark + 1 : indices);
    for (at += *at == '['; isdigit((unsigned char)*at); at += *at == ',') {
        struct slurm_tasks tasks = {.first = strtoull(at, &at, 10), .step = 1};
        tasks.last = *at == '-' ? strtoull(at + 1, &at, 10) : tasks.first;
        if (*at == ':') tasks.step = strtoul(at + 1, &at, 10) ?: 1;
        visit(context, array, tasks, state);
    }
}

// Each line that counts has an array's name, some of its tasks and their state, which "by 1000" or a '+' may follow.
void slurm_visit_tasks(char *output, task_visitor *visit, void *context) {
    for (char *line = NULL, *place = NULL; (line = strsep(&output, "\n"));) {
        const char *fields[3];
        for (size_t i = 0; i < COUNT_OF(fields); i++) fields[i] = strtok_r(i ? NULL : line, " \t\r|+", &place);
        if (fields[2]) visit_indices(fields[0], fields[1], fields[2], visit, context);
    }
}

enum slurm_phase slurm_phase_of(const char *state) {
    // Any other, such as SUSPENDED, COMPLETING or STAGE_OUT, belongs to a task that has its node.
    static const char *const states[SLURM_RUNNING] = {
        [SLURM_UNLISTED] = "REVOKED",
        [SLURM_FAILED] = "CANCELLED DEADLINE FAILED OUT_OF_MEMORY TIMEOUT",
        [SLURM_MAY_REQUEUE] = "BOOT_FAIL LAUNCH_FAILED NODE_FAIL PREEMPTED",
        [SLURM_COMPLETED] = "COMPLETED",
        [SLURM_QUEUED] = "CONFIGURING PENDING REQUEUED REQUEUE_FED REQUEUE_HOLD RESV_DEL_HOLD SPECIAL_EXIT",
    };
    enum slurm_phase phase = SLURM_UNLISTED;
    while (phase < SLURM_RUNNING && word_index(states[phase], (struct word){state, strlen(state)}) < 0) phase++;
    return phase;
}
