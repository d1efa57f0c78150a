#include "frontend-cuda/common/variables.h"

#include <stdio.h>
#include <strings.h>

struct cuda_variables cuda_variables;

struct gpu_list {
    struct tw_gpu *items[MAX_DEVICES];
    unsigned count;
};

static long number_in(const char *variable) { return strtol(getenv(variable) ?: "", NULL, 10); }

static cuda_error refuse_unimplemented(void) {
    static const char *const debugging[] = {"CUDA_DEVICE_WAITS_ON_EXCEPTION", "CUDA_ENABLE_COREDUMP_ON_EXCEPTION",
                                            "CUDA_ENABLE_USER_TRIGGERED_COREDUMP"};
    for (size_t i = 0; i < COUNT_OF(debugging); i++) {
        if (!number_in(debugging[i])) continue;
        say_error("twinwarp does not implement %s; unset it, and use `twinwarp debug`, which stops at a fault",
                  debugging[i]);
        return CUDA_NOT_SUPPORTED;
    }
    // Without the service's daemon, these do nothing on hardware either.
    static const char *const limits[][2] = {{"CUDA_MPS_ACTIVE_THREAD_PERCENTAGE", "gpu.sms"},
                                            {"CUDA_MPS_PINNED_DEVICE_MEM_LIMIT", "gpu.memory_bytes"}};
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (getenv(limits[i][0]))
            say_note("%s limits nothing, as on a machine that runs no MPS daemon; --set %s makes a smaller GPU",
                     limits[i][0], limits[i][1]);
    return CUDA_OK;
}

static double speed_of(const struct tw_gpu *gpu) {
    const struct gpu_config *config = tw_gpu_config(gpu);
    return (double)config->gpu_sms * config->sm_subcores * config->gpu_clock_mhz / config->fp32_interval;
}

// Unless it is asked for another, the order is that of --gpu, which is also that of the PCI addresses.
static cuda_error order_gpus(struct gpu_list *gpus) {
    const char *order = getenv("CUDA_DEVICE_ORDER") ?: "PCI_BUS_ID";
    bool is_by_speed = !strcmp(order, "FASTEST_FIRST");
    if (!is_by_speed && strcmp(order, "PCI_BUS_ID") != 0) {
        say_error("CUDA_DEVICE_ORDER must be FASTEST_FIRST or PCI_BUS_ID, not '%s'", order);
        return CUDA_INVALID_DEVICE;
    }
    while (gpus->count < MIN(tw_gpu_count(), MAX_DEVICES)) {
        struct tw_gpu *gpu = tw_gpu_at(gpus->count), **place = &gpus->items[gpus->count++];
        for (; is_by_speed && place > gpus->items && speed_of(place[-1]) < speed_of(gpu); place--) *place = place[-1];
        *place = gpu;
    }
    return CUDA_OK;
}

// What follows a whole UUID does not count.
static bool uuid_starts_with(const struct tw_gpu *gpu, const char *start) {
    uint8_t uuid[UUID_BYTES];
    device_uuid(gpu, uuid);
    char text[3 * sizeof uuid], *end = text;
    for (int i = 0; i < UUID_BYTES; i++)
        end += sprintf(end, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x", uuid[i]);
    return *start && strncasecmp(text, start, MIN(strlen(start), strlen(text))) == 0;
}

static bool is_uuid(const char *name) { return !strncmp(name, "GPU-", strlen("GPU-")); }

// The GPU that a number or the start of one UUID names, or NULL.
static struct tw_gpu *gpu_named(const struct gpu_list *gpus, const char *name) {
    char *end;
    unsigned long number = strtoul(name, &end, 10);
    if (end != name) return number < gpus->count ? gpus->items[number] : NULL;
    struct tw_gpu *found = NULL;
    for (unsigned i = 0; is_uuid(name) && i < gpus->count; i++) {
        if (!uuid_starts_with(gpus->items[i], name + strlen("GPU-"))) continue;
        if (found) return NULL;
        found = gpus->items[i];
    }
    return found;
}

// As with NVIDIA's driver, the list ends at the first entry that names no GPU, and is void if it repeats an entry.
static cuda_error choose_gpus(const struct gpu_list *gpus, const char *choice, struct tw_gpu **visible,
                              unsigned *count) {
    char *list = must_strdup(choice), *rest = list;
    cuda_error error = CUDA_OK;
    bool is_by_uuid[MAX_DEVICES];
    for (const char *entry; !error && (entry = strsep(&rest, ","));) {
        entry += strspn(entry, " ");
        struct tw_gpu *gpu = gpu_named(gpus, entry);
        if (!gpu && (*entry || !*count))
            say_warning("CUDA_VISIBLE_DEVICES=%s leaves the program %u of the %u simulated GPUs, as '%s' names none; "
                        "they are numbered from 0, and --gpu adds more",
                        choice, *count, gpus->count, entry);
        if (!gpu) break;
        unsigned place = 0;
        while (place < *count && visible[place] != gpu) place++;
        if (place == *count) {
            is_by_uuid[place] = is_uuid(entry);
            visible[(*count)++] = gpu;
        } else if (is_by_uuid[place] == is_uuid(entry)) {
            say_error("CUDA_VISIBLE_DEVICES=%s names a GPU twice, so the program sees none", choice);
            error = CUDA_INVALID_DEVICE;
        }
    }
    free(list);
    return error;
}

static unsigned connections_in(const char *variable) {
    long count = number_in(variable);
    return MIN(MAX(count, 0), MAX_CONNECTIONS);
}

cuda_error read_cuda_variables(struct tw_gpu *visible[MAX_DEVICES], unsigned *count) {
    const char *priority = "CUDA_GRAPHS_USE_NODE_PRIORITY";
    unsigned connections = connections_in("CUDA_DEVICE_MAX_CONNECTIONS");
    cuda_variables = (struct cuda_variables){
        .loads_eagerly = !strcasecmp(getenv("CUDA_MODULE_LOADING") ?: "", "EAGER"),
        .kernel_connections = connections,
        .copy_connections = connections_in("CUDA_DEVICE_MAX_COPY_CONNECTIONS") ?: connections,
        .graph_priority = !getenv(priority)     ? AS_INSTANTIATED
                          : number_in(priority) ? NODE_PRIORITY
                                                : STREAM_PRIORITY,
    };
    struct gpu_list gpus = {0};
    *count = 0;
    TRY(refuse_unimplemented());
    TRY(order_gpus(&gpus));
    const char *choice = getenv("CUDA_VISIBLE_DEVICES");
    if (choice && gpus.count) TRY(choose_gpus(&gpus, choice, visible, count));
    for (; !choice && *count < gpus.count; ++*count) visible[*count] = gpus.items[*count];
    return *count ? CUDA_OK : CUDA_NO_DEVICE;
}

void log_mistake(const char *call, const char *text) {
    const char *path = getenv("CUDA_LOG_FILE") ?: "";
    if (!*path || !strcmp(path, "stderr")) return; // where it has been said
    FILE *log = strcmp(path, "stdout") != 0 ? fopen(path, "ae") : stdout;
    bool is_written = log && fprintf(log, "[CUDA][E] %s: %s\n", call, text) > 0;
    if ((log && (log == stdout ? fflush : fclose)(log)) || !is_written)
        say_error("cannot write CUDA_LOG_FILE, %s: %m", path);
}
